import { expect } from "@playwright/test";
import { expectNoMarkup, field, link, MARKUP, panel, rateRows, shell, test } from "./support/fixtures";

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

test("grinds are found by name and verdict, and a flaky one leads to its history", async ({ farm, page, open }) => {
  await farm.startAgents({ one: ["linux"] });
  await farm.grind({ name: "Steady", command: ["true"], runs: 2 });
  for (const runs of [2, 4]) await farm.grind({ name: MARKUP, command: shell("[ $GRINDER_RUN != 1 ]"), runs });
  await farm.start({ name: "Waiting", command: ["true"], on: "absent", queue: true });
  await open("/");
  await expect(panel(page, "Running and queued").getByRole("row", { name: "Waiting" })).toContainText(
    /Queued.*by admin/,
  );
  await expect(panel(page, "Fleet")).toContainText(/0 of 1 slot busy.*Online 1/);

  const listed = panel(page, "Grinds").getByRole("rowheader");
  await field(page, "Search by name").fill("steady");
  await expect(listed).toHaveText([/^#1 Steady/]);
  for (const [text, found] of [
    ["#3", /^#3 /],
    ["#4 Wait", /^#4 /],
    ["steady ", /^#1 /],
  ] as const) {
    await field(page, "Search by name").fill(text);
    await expect(listed).toHaveText([found]);
  }
  await page.reload();
  await expect(field(page, "Search by name")).toHaveValue("steady ");
  await link(page, "Flaky").click();
  await expect(panel(page, "Grinds")).toContainText("No grind matches.");
  await field(page, "Search by name").clear();
  await expect(listed).toHaveText([/^#3 /, /^#2 /]);

  await link(page, "Clear the filters").click();
  await expect(rateRows(page, "test")).toContainText(["2 of 6:"]);
  await link(page, "Tests").click();
  await link(page, MARKUP).click();
  await expect(panel(page, "Summary")).toContainText("Failed 2 of 6");
  await expect(rateRows(page, "agent")).toHaveText([/^one.*2 of 6:/]);
  await expect(rateRows(page, "day").first()).toHaveText(/^\d{4}-\d\d-\d\d/);
  await expect(panel(page, "Latest grinds").getByRole("rowheader")).toHaveText([/^#3 /, /^#2 /]);
  await expectNoMarkup(page);
});

test("a search is listed by what it found, and only runs that started are counted", async ({ farm, page, open }) => {
  await farm.startAgents({ one: [] });
  const search = { kind: "bisect" as const, range: [0, 99] };
  await farm.grind({ name: "quiet", command: ["true"], runs: 3, search });
  for (const [name, runs] of [
    ["short", 8],
    ["long", 1000],
  ] as const) {
    await farm.grind({ name, command: shell("[ $GRINDER_VALUE -lt 37 ]"), runs, search });
  }
  await farm.startAgents({ gone: [] });
  await farm.stopAgent("gone");
  await farm.grind({ name: "deserted", command: ["true"], runs: 5, on: "gone", agent_wait: 0.1 });
  await open("/");
  const rows = panel(page, "Latest grinds").locator("tbody tr");
  await expect(rows).toHaveText([/^No verdict#4 .*0 of 5 runs/, /^Found#3 /, /^Undecided#2 /, /^Not reproduced#1 /]);
  await link(page, "Passed").click();
  await expect(panel(page, "Grinds")).toContainText("No grind matches.");
  await link(page, "No verdict").click();
  await expect(panel(page, "Grinds").getByRole("rowheader")).toHaveText([/^#4 /, /^#2 /, /^#1 /]);
});

test("a grind that does not exist is said not to", async ({ page, open, expectedErrors }) => {
  expectedErrors.push(/status of 404/);
  await open("/grinds/99");
  await expect(page.getByRole("main")).toContainText("There is no grind #99.");
});
