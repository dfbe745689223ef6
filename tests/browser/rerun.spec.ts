import { join } from "node:path";
import { expect } from "@playwright/test";
import type { Page, Run } from "../../web/src/api/types";
import { button, expectRates, field, link, panel, rateRows, test, title } from "./support/fixtures";
import { ALL_OF_5, FAILS_ON_ONE, MACHINES, NONE_OF_5 } from "./support/openj9";
import { commit } from "./support/repository";

test.beforeEach(async ({ farm, open }) => {
  await farm.startAgents(MACHINES);
  await open(`/grinds/${(await farm.grind({ ...FAILS_ON_ONE, on: "s390x && !x86" })).id}`);
});

test("Rerun keeps the label expression", async ({ farm, page }) => {
  await button(page, "Rerun").click();

  await expect(page).toHaveURL(`${farm.url}/grinds/2`);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("#2 DoubleAccumulatorTest");
  await expect(panel(page, "What was run")).toContainText("Runs ons390x && !x86");
  await expect(panel(page, "Summary").getByRole("link", { name: "#1" })).toBeVisible();
  await expectRates(rateRows(page, "agent"), [`ub18-390-1 ${ALL_OF_5}`, `ub16-390-1 ${NONE_OF_5}`]);
  expect((await farm.finished(2)).spec.on).toBe("s390x && !x86");
});

test("a rerun where it failed lands on that agent alone, and says what changed", async ({ page }) => {
  await button(page, "Only where it failed").press("Enter");

  await expect(page.getByRole("list", { name: "Changes" })).toContainText(/on from s390x && !x86 to .*ub18-390-1/);
  await expectRates(rateRows(page, "agent"), [`ub18-390-1 ${ALL_OF_5}`]);
});

test("pressing Rerun again after a lost reply starts no second grind", async ({ farm, page, expectedErrors }) => {
  expectedErrors.push(/net::ERR_FAILED/);
  await page.route(
    "**/rerun",
    (route) => route.fetch({ headers: { ...route.request().headers(), origin: farm.url } }).then(() => route.abort()),
    { times: 1 },
  );
  await button(page, "Rerun").click();
  await expect(page.getByRole("alert")).toHaveText("The coordinator cannot be reached.");
  expect((await farm.finished(2)).rerun_of).toBe(1);

  await button(page, "Rerun").click();
  await expect(page).toHaveURL(`${farm.url}/grinds/2`);
});

test("More runs shows what differs before it starts", async ({ farm, page }) => {
  await link(page, "More runs…").click();
  await expect(panel(page, "What will run")).toContainText("runs from 5 to 25");
  await field(page, "Runs").fill("many");
  await expect(panel(page, "What will run")).toContainText("Runs: expected a whole number");
  await field(page, "Runs").fill("6");
  await expect(panel(page, "What will run")).toContainText("runs from 5 to 6");
  await expect(page).toHaveURL(`${farm.url}/grinds/1/rerun?runs=6`);
  await button(page, "Start the rerun").click();
  await expect(rateRows(page, "agent")).toContainText(["6 of 6:", "0 of 6:"]);
});

test("the form matches agents as it is typed, and warns of a pointless experiment", async ({
  farm,
  page,
  expectedErrors,
}) => {
  expectedErrors.push(/status of 400/);
  const preview = panel(page, "What will run");
  const matching = page.getByRole("group", { name: "Matching agents" }).getByRole("listitem");
  await link(page, "Add a variant…").click();
  await expect(matching).toHaveText(["ub16-390-1", "ub18-390-1"]);
  await expect(preview.getByRole("note")).toHaveCount(0);

  await field(page, "Agents").fill("ub16");
  await expect(matching).toHaveText(["ub16-390-1"]);
  await expect(preview.getByRole("note")).toContainText("ub18-390-1");
  await field(page, "Agents").fill("ub18 &&");
  await expect(preview.getByRole("note")).toHaveText(/^Agents: /);
  await field(page, "Agents").fill("sparc");
  await expect(preview).toContainText("0 agents match");
  expect(await farm.countGrinds()).toBe(1);

  await field(page, "Agents").fill("ub18 && s390x");
  await field(page, "Variant name").fill("fix");
  await field(page, "Its environment").fill("FIXED=1");
  await expect(preview).toContainText("variants from unset to fix (env FIXED=1)");
  await button(page, "Start the rerun").click();
  await expect(rateRows(page, "variant")).toContainText([ALL_OF_5, NONE_OF_5]);
});

test("a fix is verified where the test failed", async ({ page }) => {
  await link(page, "Verify a fix…").click();
  await field(page, "Environment").fill("FIXED=1");
  await expect(panel(page, "What will run")).toContainText("env.FIXED from unset to 1");
  await expect(page.getByRole("group", { name: "Matching agents" }).getByRole("listitem")).toHaveText(["ub18-390-1"]);
  await button(page, "Start verifying").click();
  await expect(panel(page, "Summary")).toContainText(/^Fixed/);
});

test("a link fills the form in, hides nothing and starts nothing", async ({ farm, page }) => {
  await page.goto(`${farm.url}/grinds/1/rerun?env=FIXED%3D1&where_failed=true&start=now`);
  await expect(field(page, "Environment")).toBeVisible();
  await expect(field(page, "Only where it failed")).toBeChecked();
  await expect(panel(page, "What will run")).toContainText(/no such field: start.*env.FIXED from unset to 1/);
  expect(await farm.countGrinds()).toBe(1);
});

test("what a link shows is sent, in whatever case it is written, or else refused", async ({ farm, page }) => {
  const preview = panel(page, "What will run");
  await page.goto(`${farm.url}/grinds/1/rerun?where_failed=True&vs=checked&vs_tool=Memcheck`);
  await expect(field(page, "Only where it failed")).toBeChecked();
  await expect(field(page, "Its Valgrind tool")).toHaveValue("memcheck");
  await expect(preview).toContainText(/1 agent matches ub18-390-1.*to checked \(tool memcheck\)/);

  await page.goto(`${farm.url}/grinds/1/rerun?where_failed=yes&vs=checked&vs_tool=massif`);
  await expect(preview.getByRole("note")).toHaveText(/^Its Valgrind tool: expected one of memcheck, .* got “massif”/);
  await field(page, "Its Valgrind tool").selectOption("drd");
  await expect(preview.getByRole("note")).toHaveText(/^Only where it failed: .* got “yes”/);
  await field(page, "Only where it failed").selectOption("true");
  await expect(preview).toContainText("1 agent matches");
});

test("a rerun says which commit and variants it runs, and both can be changed", async ({ farm, page }) => {
  const git = join(farm.directory, "repository");
  const old = commit(git, "Fail", { "test.sh": "false" });
  const variants = [
    { name: "slow", env: { SLOW: "1" } },
    { name: "own", ref: "main" },
  ];
  await farm.grind({ command: ["sh", "test.sh"], git, ref: "main", runs: 1, variants });
  const pushed = commit(git, "Pass", { "test.sh": "true" });
  const preview = panel(page, "What will run");
  await page.goto(`${farm.url}/grinds/2/rerun`);
  await expect(field(page, "Branch, tag or commit")).toHaveAccessibleDescription(new RegExp(old.slice(0, 12)));
  await expect(preview).toContainText(new RegExp(`at commit ${old.slice(0, 12)}.*2 variants.*slowenv SLOW=1`));

  await field(page, "Take its newest commit").check();
  await field(page, "Keep slow").uncheck();
  await expect(preview).toContainText(/at what main names when the grind starts.*1 variant beside/);
  await button(page, "Start the rerun").click();
  await expect(title(page)).toContainText("#3");
  expect(await farm.finished(3)).toMatchObject({
    verdict: "passed",
    spec: { commit: pushed, variants: [{ name: "own", commit: pushed }] },
  });
});

test("one run is repeated with its seed, on its agent, and more runs get fresh seeds", async ({ farm, page }) => {
  await panel(page, "Summary")
    .getByRole("link", { name: /^run \d+$/ })
    .click();
  const seed = await panel(page, "Command").locator("dd").first().innerText();
  await link(page, "Repeat this run…").click();
  await button(page, "Start the rerun").click();
  await expect(title(page)).toContainText("#2");
  expect((await farm.finished(2)).spec).toMatchObject({ run_seed: Number(seed), on: "ub18-390-1" });
  await expect(panel(page, "What was run")).toContainText(`all with the same seed, ${seed}`);
  await expect(page.getByText(`give every run the seed ${seed} again`)).toBeVisible();

  await link(page, "More runs…").click();
  const sameSeed = field(page, `Give every run the seed ${seed} again`);
  await sameSeed.check();
  await expect(panel(page, "What will run")).toContainText("all with the same seed");
  await page.goto(`${farm.url}/grinds/2/rerun?runs=3`);
  await expect(sameSeed).not.toBeChecked();
  await button(page, "Start the rerun").click();
  await expect(title(page)).toContainText("#3");
  await farm.finished(3);
  const { items } = await farm.call<Page<Run>>("/grinds/3/runs");
  expect(new Set(items.map((run) => run.seed)).size).toBe(3);
});

test("the suggested next step opens as a form", async ({ farm, page, open }) => {
  await farm.startAgents({ "ub18-390-2": ["ub18", "s390x"] });
  await open(`/grinds/${(await farm.grind({ ...FAILS_ON_ONE, runs: 12, on: "!ub18-390-2" })).id}`);
  await expect(panel(page, "Summary")).toContainText(/WhereFailures follow.*Nextgrinder rerun 2 --on ub18-390-2/);
  await link(page, "Set this up").click();
  await expect(field(page, "Agents")).toHaveValue("ub18-390-2");
  await expect(field(page, "The build is unchanged")).toBeChecked();
});
