import { expect } from "@playwright/test";
import { button, expectNoMarkup, field, link, panel, rateRows, shell, test, title } from "./support/fixtures";

test("agents are found by expression, drained, resumed and seen to leave", async ({
  farm,
  page,
  open,
  expectedErrors,
}) => {
  expectedErrors.push(/status of 400/);
  const label = "<img/src=x>";
  await farm.startAgents({ "ub18-390-1": ["ub18", label], "ub16-390-1": ["ub16"] });
  await open("/agents");
  await expect(panel(page, "Add a machine")).toContainText(
    `grinder-agent --server ${farm.url} --token-file agent.token`,
  );
  await link(page, label).click();
  await expect(page.getByRole("rowheader")).toHaveText(["ub18-390-1"]);
  await expectNoMarkup(page);
  await field(page, "Label expression").fill("ub18 &&");
  await expect(page.getByRole("note")).toContainText("on: ");
  await field(page, "Label expression").fill("!ub16");

  const row = page.getByRole("row", { name: "ub18-390-1" });
  await expect(row).toContainText(/Online.*0 of 1 busy/);
  await button(page, "Drain").click();
  await expect(row).toContainText("Draining");
  await button(page, "Resume").click();
  await expect(row).toContainText("Online");

  await farm.grind({ command: ["true"], runs: 2, on: "ub18" });
  await page.goto(`${farm.url}/grinds/1`);
  await expect(rateRows(page, "label")).toContainText([label]);
  await expectNoMarkup(page);
  await page.goto(`${farm.url}/agents`);
  await farm.stopAgent("ub18-390-1");
  await expect(row).toContainText("Offline");
});

test("an agent's page shows what it runs, and where it is benched", async ({ farm, page, open }) => {
  await farm.startAgents({ sound: [], broken: [] });
  await farm.start({ command: shell(`[ $GRINDER_AGENT = sound ] || exit 127; ${farm.gate}`), runs: 20 });
  await open("/agents");
  await expect(page.getByRole("row", { name: "broken" })).toContainText("Benched for its errors in #1");
  await link(page, "sound").click();
  await expect(title(page)).toHaveText("sound");
  await panel(page, "Now")
    .getByRole("link", { name: /^Run \d+ of #1$/ })
    .first()
    .click();
  await expect(panel(page, "Live output")).toBeVisible();
});
