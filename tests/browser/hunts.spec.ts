import { expect } from "@playwright/test";
import type { Hunt } from "../../web/src/api/inquiries";
import type { Grind } from "../../web/src/api/types";
import { expectUsable, seriousFindings } from "./support/accessibility";
import { button, expectCopied, field, link, MARKUP, panel, shell, status, test, title } from "./support/fixtures";

// `sways` fails on the agent "bad", unless FIXED is set.
const SUITE = shell(`exec > "$GRINDER_OUT/suite.tap"
  [ $GRINDER_AGENT = bad ] && [ -z "$FIXED" ] && not="not "
  echo 1..2; echo "ok - sound"; echo "$not"ok - "sways $TEXT"`);

test("a hunt is started, followed, cancelled, repeated and verified", async ({ farm, page, open, expectedErrors }) => {
  const main = page.getByRole("main");
  const summary = panel(page, "Summary");
  const shownHunt = async () => {
    await expect(page).toHaveURL(/\/hunts\/\d+$/);
    return farm.call<Hunt>(new URL(page.url()).pathname);
  };
  async function cancel() {
    await button(page, "Cancel").click();
    await expect(status(page)).toHaveText("Cancelled");
  }
  await farm.startAgents({ bad: ["z15"], good: ["z14"] });
  const suite = { name: `suite ${MARKUP}`, command: SUITE, env: { TEXT: MARKUP }, chaos: ["time-zone"], seed: 1 };
  await farm.grind({ ...suite, runs: 4, spread: "each" });

  await test.step("one press on a flaky case leads to its story", async () => {
    await open("/grinds/1");
    await expect(button(page, "Hunt this case"), "the sound case has none").toHaveCount(1);
    await expectUsable(page, "hunt-buttons");
    await button(page, "Hunt this case").click();
    await expect(title(page)).toHaveText(`Hunt #2 suite ${MARKUP}`);
  });
  const hunt = await farm.ended<Hunt>("/hunts/2");
  const recipe = hunt.recipe?.id ?? 0;

  await test.step("the story links to its evidence, and can be copied", async () => {
    await expect(status(page)).toHaveText("Explained");
    await expect(summary).toContainText(`Casesways ${MARKUP}`);
    await expect(summary).toContainText(/Where.*z15.*Repeat.*Then/s);
    await expect(link(summary, `#${recipe}`)).toHaveAttribute("href", `/grinds/${recipe}`);
    await expect(panel(page, "Steps").getByRole("link")).toHaveText(
      hunt.steps.map(({ id, question }) => `#${id} ${question}`),
    );
    await expectUsable(page, "hunt");
    await page.emulateMedia({ colorScheme: "dark" });
    expect.soft(await seriousFindings(page, ["color-contrast", "link-in-text-block"]), "dark").toEqual([]);
    await page.emulateMedia({ colorScheme: "light" });
    await button(page, "Copy").last().click();
    await expectCopied(page, "grinder verify 2");
    await button(page, "Copy as a bug report").click();
    await expectCopied(page, await (await page.request.get(`${farm.url}/api/v1/hunts/2/report`)).text());
    await panel(page, "Steps").getByRole("link").first().click();
    await expect(main).toContainText(`This grind is a step of hunt #2. ${hunt.steps[0]?.question ?? "?"}`);
    await link(page, "hunt #2").click();
    await expect(title(page)).toContainText("Hunt #2");
  });

  await test.step("lists fold the steps away, and the number alone finds the hunt", async () => {
    const grinds = page.getByRole("table", { name: "Grinds" }).getByRole("rowheader");
    await link(page, "Grinds").click();
    await expect(panel(page, "Latest hunts").locator("tbody tr")).toHaveText([/^Explained#2 suite/]);
    await expect(grinds).toHaveText([/^#1 /]);
    await expectUsable(page, "hunt-home");
    await field(page, "Search by name").fill("suite");
    await link(page, "List the steps too").click();
    await expect(grinds.filter({ hasText: "step of #2" })).toHaveCount(hunt.steps.length);
    expectedErrors.push(/status of 404/);
    await page.goto(`${farm.url}/grinds/2`);
    await expect(page).toHaveURL(`${farm.url}/hunts/2`);
  });

  await test.step("the recipe fails again, and proves a fix", async () => {
    await button(page, "Rerun the recipe").click();
    await expect(summary).toContainText(`Rerun of #${recipe}`);
    await expect(status(page)).toHaveText("Failed");
    await expect(main).not.toContainText("is a step of");
    await page.goBack();
    await link(page, "Verify a fix…").click();
    await field(page, "Environment").fill("FIXED=1");
    const sent = page.waitForRequest(`${farm.url}/api/v1/hunts/2/verify`);
    await button(page, "Start verifying").click();
    expect((await sent).postDataJSON()).toEqual({ env: { FIXED: "1" } });
    await expect(status(page)).toHaveText("Fixed");
    await expect(button(page, "Hunt")).toBeDisabled();
  });

  await test.step("the form takes a budget, and names a box that is wrong", async () => {
    expectedErrors.push(/status of 400/);
    await page.goto(`${farm.url}/grinds/1`);
    await link(page, "Set up a hunt…").click();
    await field(page, "Budget").fill("90s");
    await field(page, "A good commit").fill("v1");
    await button(page, "Start hunting").click();
    await expect(page.getByRole("alert")).toContainText("Not started. A good commit: give the repository too");
    await expectUsable(page, "hunt-form");
    await field(page, "A good commit").fill("");
    await button(page, "Start hunting").click();
    const { id, budget } = await shownHunt();
    expect(budget).toBe(90);
    await farm.call(`/hunts/${id}/cancel`, {});
  });

  await test.step("a grind is hunted with one press, unless it is a terminal's", async () => {
    await page.goto(`${farm.url}/grinds/1`);
    await button(page, "Hunt").click();
    const { id, budget } = await shownHunt();
    expect(budget).toBe(600);
    await farm.call(`/hunts/${id}/cancel`, {});
    const json = { ...(await farm.call<Grind>("/grinds/1")), local: true };
    await page.route("**/api/v1/grinds/1", (route) => route.fulfill({ json }), { times: 1 });
    await page.goto(`${farm.url}/grinds/1`);
    await expect(button(page, "Hunt")).toBeDisabled();
    await expect(main).toContainText("Only its terminal can hunt it: grinder hunt 1 --local");
  });

  await test.step("the form for a new grind hunts too", async () => {
    await page.goto(`${farm.url}/grinds/new?name=typed&command=${encodeURIComponent(`sh -c '${farm.gate}'`)}`);
    await button(page, "Hunt").click();
    await expect(title(page)).toHaveText(/^Hunt #\d+ typed$/);
    await cancel();
  });

  await test.step("a trigger token hunts a target, but no other grind", async () => {
    await farm.saveTarget("slow", { spec: { command: shell(farm.gate) }, parameters: { SUITE: "all" } });
    await open("/grinds/1", await farm.newToken("pipeline", "trigger"));
    for (const name of ["Hunt", "Hunt this case"]) await expect(button(page, name)).toBeDisabled();
    await expect(main).toContainText("It takes the user role to start a hunt, and yours is trigger.");
    await page.goto(`${farm.url}/targets/slow?SUITE=gc`);
    await button(page, "Hunt").click();
    await expect(summary).toContainText(/Now.+\? No run has finished in #\d+/);
    expect((await shownHunt()).spec).toMatchObject({ target: "slow", parameters: { SUITE: "gc" } });
    await expectUsable(page, "hunt-running");
    await cancel();
    await expect(link(page, "Verify a fix…")).toHaveCount(0);
    await link(page, "Hunts").click();
    await page.reload();
    await expect(main.getByRole("rowheader")).toHaveText([/slow/, /typed/, /suite/, /suite/, /^#2 suite/]);
  });
});
