import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, type Page } from "@playwright/test";
import { overflowing } from "./support/accessibility";
import {
  button,
  expectNoMarkup,
  field,
  link,
  MARKUP,
  panel,
  rateRows,
  runRows,
  shell,
  status,
  test,
  title,
} from "./support/fixtures";

// `sways` and `follows` fail in every second run on the agent "bad", unless FIXED is set.
const SUITE = shell(`exec > "$GRINDER_OUT/suite.tap"
  echo "1..$((BROKEN + SOUND + 3))"
  seq -f 'not ok - broken %g' $BROKEN
  turns="$TURNS/$GRINDER_AGENT-$GRINDER_VARIANT"; count=$(cat "$turns" 2>/dev/null); echo $((count + 1)) > "$turns"
  [ $GRINDER_AGENT = bad ] && [ $((count % 2)) = 0 ] && [ -z "$FIXED" ] && not="not " || not=""
  echo "$not"ok - sways; echo "$not"ok - "follows $TEXT"; echo "ok - absent # SKIP"
  seq -f 'ok - sound %g' $SOUND
  exit 1`);

const POLLUTED = `
cache = {}
def test_harmless(): pass
def test_fills(): cache["word"] = 1
def test_victim(): assert not cache
def test_broken(): assert False
`;

const cases = (page: Page) => panel(page, "Test cases");
const names = (page: Page) => cases(page).getByRole("rowheader");

test("a flaky case is found among broken ones, and is rerun and verified", async ({
  farm,
  page,
  open,
  expectedErrors,
}) => {
  await farm.startAgents({ bad: [], good: [] });
  const env = { BROKEN: "30", SOUND: "2", TEXT: MARKUP, TURNS: farm.directory };
  await farm.grind({ name: "suite", command: SUITE, env, runs: 8, seed: 1, spread: "each" });
  await open("/");
  await expect(rateRows(page, "test case")).toHaveText([/^follows <img.*in suite.*4 of 16/, /^sways.*4 of 16/]);
  await link(page, "Tests").click();
  await expect(title(page)).toHaveText("Tests");
  await link(rateRows(page, "test case").last(), "#1").click();
  await expect(title(page)).toHaveText("sways");

  await page.goto(`${farm.url}/grinds/1`);
  await link(page, "See the cases").click();
  await expect(cases(page)).toBeFocused();
  await expect(cases(page).locator("tbody tr")).toContainText([
    "2 cases fail together",
    /^Flakyfollows <img.*4 of 16.*4 of 8 on badnever on 1 other agent.*4 runs, such as run \d/,
    /^Flakysways/,
    /^Brokenbroken 1\s*16 of 16/,
  ]);
  await expectNoMarkup(page);
  await button(page, "Next cases").click();
  await expect(names(page)).toHaveCount(15);
  await link(page, "sound 1").click();
  await expect(status(page)).toHaveText("Passed");
  await page.goBack();
  await expect(cases(page).getByRole("status")).toHaveText("Page 2: 15 of 35 cases");
  await link(page, "Skipped 1").click();
  await expect(names(page)).toHaveText(["absent"]);
  await field(page, "Search the cases").fill("SWAY");
  await expect(cases(page)).toContainText("No test case matches.");
  await link(page, "Flaky 2").click();
  await expect(names(page)).toHaveText(["sways"]);
  await expect(cases(page)).toContainText("Not on this page: follows");
  await page.setViewportSize({ width: 320, height: 740 });
  expect(await overflowing(page)).toEqual([]);

  await link(page, "sways").click();
  await expect(page).toHaveURL(`${farm.url}/grinds/1?case=sways`);
  await expect(status(page)).toHaveText("Flaky");
  await expect(rateRows(page, "agent")).toHaveText([/^bad\s*4 of 8/, /^good\s*0 of 8/]);
  await link(rateRows(page, "agent"), "bad").click();
  await expect(panel(page, "Runs")).toContainText("Only runs on bad.");
  await expect(runRows(page)).toHaveCount(4);
  await button(page, "Only where it failed").click();
  await expect(title(page)).toContainText("#2");
  expect(await farm.finished(2)).toMatchObject({ verdict: "flaky", spec: { case: "sways", on: "bad" } });

  await page.goto(`${farm.url}/grinds/1?case=sways`);
  await link(page, "More runs…").click();
  await link(page, "Verify a fix").click();
  await expect(page).toHaveURL(`${farm.url}/grinds/1/verify?case=sways`);
  await page.goto(`${farm.url}/grinds/1?case=sways`);
  await link(page, "Verify a fix…").click();
  await expect(field(page, "Test case")).toHaveValue("sways");
  await field(page, "Environment").fill("FIXED=1");
  await button(page, "Start verifying").click();
  await expect(panel(page, "Summary")).toContainText(/^Fixed.*Judged by.*sways/);
  await page.goto(`${farm.url}/grinds/3?case=broken 1`);
  await expect(panel(page, "Runs"), "a search is only filtered").toContainText("in which broken 1 failed");

  expectedErrors.push(/status of 400/);
  await page.goto(`${farm.url}/grinds/1?case=sawys`);
  await expect(page.getByRole("main")).toContainText(/No such test case.*sways/);
});

test("50,000 cases make a small page, for the grind and for a run", async ({ farm, page, open }) => {
  // With sanitizers, reading so many cases takes minutes on a busy machine.
  test.setTimeout(600_000);
  await farm.startAgents({ bad: [] });
  const env = { BROKEN: "1", SOUND: "49996", TURNS: farm.directory };
  await farm.grind({ command: SUITE, env, runs: 2, seed: 1, variants: [{ name: "mended", env: { FIXED: "1" } }] });
  await open("/grinds/1");
  await expect(cases(page).getByRole("status")).toHaveText("Page 1: 20 of 50,000 cases");
  expect(await page.locator("*").count()).toBeLessThan(1500);
  await field(page, "Search the cases").fill("sound 49996");
  await expect(names(page)).toHaveText([/^sound 49996/]);
  await link(cases(page), "mended").click();
  await expect(names(page)).toHaveText(["sound 49996 mended"]);
  await expect(link(page, "Flaky 0")).toBeVisible();

  await page.goto(`${farm.url}/grinds/1?class=flaky`);
  await cases(page)
    .getByRole("link", { name: /^run \d/ })
    .first()
    .click();
  const ran = cases(page).getByRole("listitem");
  await expect(ran).toHaveCount(20);
  await field(page, "Only those that failed").check();
  await expect(ran).toHaveText([/^1 Failed broken 1$/, /^2 Failed sways/, /^3 Failed follows/]);
  await field(page, "Only those that failed").uncheck();
  await field(page, "Search the cases").fill("sound 49996");
  await expect(ran).toHaveText(["50,000 Passed sound 49996"]);
});

test("the forms select and shuffle cases, and find the one that pollutes", async ({
  farm,
  page,
  open,
  expectedErrors,
}) => {
  expectedErrors.push(/status of 400/);
  const dir = join(farm.directory, "suite");
  mkdirSync(dir);
  writeFileSync(join(dir, "test_cache.py"), POLLUTED);
  await farm.startAgents({ one: [] });
  const command = "/usr/bin/python3 -m pytest -p no:cacheprovider";
  await open(`/grinds/new?${new URLSearchParams({ command, dir, runs: "2", vs: "apart" }).toString()}`);
  const preview = panel(page, "What will run");
  await page.getByRole("heading", { name: "Test cases" }).click();
  await field(page, "Run only that case").check();
  await expect(preview).toContainText("Run only that case: it needs a test case; fill in “Test case”");
  await field(page, "Run only that case").uncheck();
  await field(page, "Test case").fill("test_victim");
  await field(page, "It runs only the case").check();
  await button(page, "Start").click();
  await expect(rateRows(page, "variant")).toContainText(["2 of 2", "0 of 2"]);

  await link(page, "Find the cause…").click();
  await expect(field(page, "Which earlier cases does it need?")).toBeVisible();
  const failing = String((await farm.finished(1)).first_failure);
  await page.goto(`${farm.url}/grinds/1/runs/${failing}`);
  await expect(cases(page).locator("code")).toHaveText([/harmless$/, /fills$/, /victim$/, /broken$/]);
  await link(page, "Which earlier cases does it need?").first().click();
  await expect(field(page, "Take the order from run")).toHaveValue(failing);
  await button(page, "Start searching").click();
  await expect(title(page)).toContainText("#2");
  await farm.finished(2);
  await expect(panel(page, "Earlier cases that the failure needs").locator("pre")).toHaveText("test_cache.test_fills");

  await link(page, "Set this up").click();
  await expect(field(page, "Cases to run before it")).toHaveValue("test_cache.test_fills");
  await field(page, "Runs").fill("1");
  await button(page, "Start the rerun").click();
  await expect(names(page)).toHaveText(["test_cache.test_victim", "test_cache.test_fills"]);

  await page.goto(`${farm.url}/grinds/3/rerun?vs=mixed`);
  await field(page, "Cases to run before it").clear();
  await field(page, "Shuffle its cases").check();
  await expect(preview).toContainText(/mixed \(shuffle true\)/);
  await field(page, "Shuffle the cases").check();
  await expect(preview).toContainText(/preceded_by from test_cache.test_fills to unset.*shuffle from unset to true/);

  // It fails with no case before it, so the next step asks what it needs in order to pass.
  await page.goto(`${farm.url}/grinds/1/search?among=cases&case=test_broken`);
  await button(page, "Start searching").click();
  await expect(title(page)).toContainText("#4");
  await farm.finished(4);
  await expect(panel(page, "Summary")).toContainText("grinder narrow 1");
  await link(page, "Set this up").click();
  await expect(field(page, "Test case")).toHaveValue("test_cache.test_broken");
  await expect(field(page, "Which earlier cases does it need?")).toHaveValue("pass");
});
