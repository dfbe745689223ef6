import { writeFileSync } from "node:fs";
import { join } from "node:path";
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
  await expect(row).toContainText(/Drained.*It has no runs left/);
  await button(page, "Resume").click();
  await expect(row).toContainText("Online");

  await farm.grind({ command: ["true"], runs: 2, on: "ub18" });
  await page.goto(`${farm.url}/grinds/1`);
  await expect(rateRows(page, "label")).toContainText([label]);
  await expectNoMarkup(page);
  await page.goto(`${farm.url}/agents`);
  await farm.stopAgent("ub18-390-1");
  await expect(row).toContainText("Offline since just now: its grinder-agent was stopped.");
  await link(row, "ub18-390-1").click();
  await expect(panel(page, "Now")).toContainText(/Offline since \d{4}-\d\d-\d\d \d\d:\d\d UTC: its grinder-agent/);
});

test("an agent's page shows what it runs, and where it is benched", async ({ farm, page, open }) => {
  await farm.startAgents({ sound: [], broken: [] });
  await farm.start({
    command: shell(`[ $GRINDER_AGENT = sound ] || exit 127; ${farm.gate}`),
    runs: 20,
  });
  await open("/agents");
  await expect(page.getByRole("row", { name: "broken" })).toContainText(
    /Benched in #1 \(default\): exit 127: a program/,
  );
  await link(page, "sound").click();
  await expect(title(page)).toHaveText("sound");
  await button(page, "Drain").click();
  await expect(panel(page, "Now")).toContainText(/Draining.*1 of 1 busy.*It is finishing its runs/);
  await panel(page, "Now")
    .getByRole("link", { name: /^Run \d+ of #1$/ })
    .first()
    .click();
  await expect(panel(page, "Live output")).toBeVisible();
});

test("a broken agent is benched with its error, and one that is lent to another job is not", async ({
  farm,
  page,
  open,
}) => {
  await farm.startAgents({ sound: [], broken: [] });
  const command = shell("[ $GRINDER_AGENT = sound ] || exit 127");
  for (const name of ["first", "second"]) await farm.grind({ name, command, runs: 4, spread: "each" });
  writeFileSync(join(farm.directory, "building"), "");
  farm.startAgentAsTyped(
    `grinder-agent --server ${farm.url} --token-file data/agent.token --name lent --work lent --busy-file building`,
  );
  await open("/agents?state=paused");
  await expect(page.getByRole("row", { name: "lent" })).toContainText(
    /Paused.*Another job has the machine.*building exists/,
  );
  await expect(button(page, "Resume")).toHaveCount(0);
  await link(page, "Benched").click();
  await expect(page.getByRole("rowheader")).toHaveText(["broken"]);
  await link(page, "broken").click();
  await expect(panel(page, "Now")).toContainText(
    /Benched for errors .*: exit 127: a program.*It could not run first, second/,
  );
});
