// What the forms do about a grind's build: its set-up, its pins, and who may move them.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, type Page } from "@playwright/test";
import { button, field, panel, test, title } from "./support/fixtures";
import { commit } from "./support/repository";

const changes = (page: Page) => page.getByRole("list", { name: "Changes" }).getByRole("listitem");

test.beforeEach(({ farm }) => farm.startAgents({ one: [] }));

test("a set-up is reused when a variable for the runs changes, unless a fresh one is ticked", async ({
  farm,
  page,
  open,
}) => {
  const record = join(farm.directory, "set-ups");
  const setup = `echo "[$WORD]" >> ${record}`;
  await open(
    `/grinds/new?${new URLSearchParams({ command: "false", runs: "1", setup, env: "WORD=a\nSAME=1" }).toString()}`,
  );
  async function start(verb: string, id: number): Promise<string> {
    await button(page, verb).click();
    await expect(title(page)).toContainText(`#${id}`);
    await farm.finished(id);
    return readFileSync(record, "utf8");
  }
  await field(page, "Variables for the runs only").fill("WORD");
  expect(await start("Start", 1)).toBe("[]\n");

  await page.goto(`${farm.url}/grinds/1/rerun?env=WORD%3Db`);
  expect(await start("Start the rerun", 2)).toBe("[]\n");
  await expect(changes(page)).toHaveText([/^seed /, "env.WORD from a to b"]);
  await page.getByText("Other settings").click();
  await expect(panel(page, "What was run")).toContainText("run_only");
  await expect(panel(page, "What was run")).not.toContainText("setup_family");

  await page.goto(`${farm.url}/grinds/2/rerun`);
  await page.getByText("Change the test or the build").click();
  await field(page, "Set up afresh").check();
  expect(await start("Start the rerun", 3)).toBe("[]\n[]\n");

  await page.goto(`${farm.url}/grinds/3/search?range=0..1`);
  await field(page, "Set up afresh").check();
  await expect(panel(page, "What will run")).toContainText("search.range from unset to 0, 1");
  expect(await start("Start searching", 4)).toBe("[]\n[]\n[]\n");
});

test("fetching again also frees the pinned sources", async ({ farm, page, open }) => {
  await farm.grind({ command: ["true"], runs: 1, sources: { TKG: { from: "TKG master", pin: "abc" } } });
  await open("/grinds/1/rerun");
  await page.getByText("Change the test or the build").click();
  await field(page, "Fetch the downloads again").check();
  await expect(panel(page, "What will run")).toContainText("sources from the old ones");
  await button(page, "Start the rerun").click();
  await expect(changes(page)).toHaveText([/^seed /, "sources.TKG from TKG master at abc to unset"]);
});

test("a trigger token is told why it cannot take a newer commit", async ({ farm, page, open, expectedErrors }) => {
  expectedErrors.push(/status of 403/);
  const git = join(farm.directory, "repository");
  commit(git, "Pass", { "test.sh": "true" });
  await farm.saveTarget("unit", { spec: { command: ["sh", "test.sh"], git, ref: "main", runs: 1 } });
  await farm.grind({ target: "unit" });
  await open("/grinds/1/rerun?newest=true", await farm.newToken("pipeline", "trigger"));
  await expect(panel(page, "What will run")).toContainText("A trigger token cannot change a target's commit");
  await field(page, "Take its newest commit").uncheck();
  await expect(field(page, "Take its newest commit")).toBeDisabled();
  await expect(page.getByText("It takes the user role to change a target’s build")).toBeVisible();
  await button(page, "Start the rerun").click();
  await expect(panel(page, "Summary")).toContainText("Build 2 of unit");
});
