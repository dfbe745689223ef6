import { expect } from "@playwright/test";
import { panel, test } from "./support/fixtures";

test("an empty list says how to begin, and fills without a reload", async ({ farm, page, open }) => {
  await open("/");
  await expect(panel(page, "No grinds yet")).toContainText(`grinder-agent --server ${farm.url}`);
  await expect(panel(page, "No grinds yet")).toContainText(`grinder run --server ${farm.url}`);

  await farm.startAgents({ one: ["linux"] });
  await farm.start({ name: "steady", command: ["true"], runs: 10 });
  await expect(page.getByRole("row", { name: "steady" })).toContainText(/Passed.*0 of 10: below 26%/);
  await page.getByRole("link", { name: "#1 steady" }).click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("#1 steady");
  await page.goBack();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Grinds");
});

test("older grinds are a page away", async ({ farm, page, open }) => {
  for (let count = 0; count < 27; count++)
    await farm.start({ name: "t", command: ["true"], on: "absent", queue: true });
  await open("/");
  await expect(page.getByRole("rowheader")).toHaveCount(25);
  await page.getByRole("link", { name: "Older grinds" }).click();
  await expect(page.getByRole("rowheader")).toHaveText([/^#2 t/, /^#1 t/]);
  await page.getByRole("link", { name: "Newest grinds" }).click();
  await expect(page.getByRole("rowheader").first()).toHaveText(/^#27 t/);
});

test("an agent is listed with its labels, and seen to leave", async ({ farm, page, open }) => {
  await farm.startAgents({ "ub18-390-1": ["ub18", "z15"] });
  await open("/");
  await page.getByRole("link", { name: "Agents" }).click();
  const row = page.getByRole("row", { name: "ub18-390-1" });
  await expect(row).toContainText(/Online.*0 of 1 busy/);
  await expect(row.getByRole("listitem")).toContainText(["ub18", "z15"]);
  await farm.stopAgent("ub18-390-1");
  await expect(row).toContainText("Offline");
});

test("a grind that does not exist is said not to", async ({ page, open, expectedErrors }) => {
  expectedErrors.push(/status of 404/);
  await open("/grinds/99");
  await expect(page.getByRole("main")).toContainText("There is no grind #99.");
});
