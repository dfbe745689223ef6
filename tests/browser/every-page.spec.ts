import { join } from "node:path";
import { expect, type Page } from "@playwright/test";
import { loadAxe, overflowing, seriousFindings } from "./support/accessibility";
import { button, field, panel, shell, test, title } from "./support/fixtures";
import { stockFarm } from "./support/showcase";

const DESKTOP = { width: 1280, height: 900 };
const PHONE = { width: 320, height: 740 };

/** What each page must show, which also says that it has loaded. */
const CONTENT: Record<string, RegExp> = {
  home: /Running and queued.*Flakiest tests.*JSR166TestCase.*slots busy/,
  new: /Choose files.*Files: it must be filled in/s,
  grind: /Failures follow.*power9, ppc64le.*Runs in order.*AssertionFailedError.*PassedtestConstructor.*Run \d+ Fail/s,
  case: /Judged by.*testAccumulateAndGetMT.*Failure rates.*Run \d+ Fail/s,
  variants: /Variants.*no-z15.*Time and memory.*Run \d+ Fail/s,
  bisection: /first bad value is 11.*Chance that it is the first bad one.*?11(9\d|>99)/s,
  profile: /Counts.*Function that varies.*Profile.*Inclusive.*KCachegrind/s,
  running: /Running now.*Run 8 .*Failure rates.*No failing runs so far/s,
  "live-run": /Live output.*heap is 2 GiB/s,
  run: /only in failures.*FAILED testAccumulateAndGetMT.*Passed testConstructor.*results\.tap/s,
  rerun: /What will run.*ub18-390-1.*1 agent matches/s,
  verify: /1 agent matches/,
  search: /1 agent matches/,
  hunt: /Case.*testAccumulateAndGetMT.*Steps.*What is hunted/s,
  tests: /JSR166TestCase.*net\/reconnect_test/,
  history: /It fails on z15.*Over time.*By label.*By day.*How it has failed.*Run \d+ of #2.*Latest grinds.*#1 /s,
  builds: /Build 14 of shop.*OrderTest.pays/s,
  "ci-build": /1 of 3 cases failed.*OrderTest.pays.*Where it ran/s,
  "triage-form": /Target.*Base.*Budget.*SUITE.*Start the triage/s,
  triage: /Failed cases.*New pays.*With the change.*Steps.*What is run/s,
  "case-history": /failures follow s390x.*By label.*CI build 14/s,
  agents: /5 agents/,
  agent: /Run \d+ of #7.*power9/,
  tokens: /New token.*2 tokens/s,
  targets: /nightly/,
  target: /Set by the link.*PARALLEL.*5 agents match.*#6 /s,
  "edit-target": /Definition of nightly/,
  "not-found": /There is no page at this address/,
};

async function photograph(page: Page, name: string, fullPage = true): Promise<void> {
  const directory = process.env.GRINDER_SCREENSHOTS;
  if (directory) await page.screenshot({ path: join(directory, `${name}.png`), fullPage });
}

test("every page is accessible, light and dark, and fits a phone", async ({ farm, page, open }) => {
  test.setTimeout(600_000);
  const pages = await stockFarm(farm);
  expect(Object.keys(pages)).toEqual(Object.keys(CONTENT));
  await open("/");
  for (const [name, content] of Object.entries(CONTENT)) {
    await page.setViewportSize(DESKTOP);
    await page.emulateMedia({ colorScheme: "light" });
    await page.goto(farm.url + (pages[name] ?? ""));
    await expect.soft(page.getByRole("main"), name).toHaveText(content);
    await expect(page.locator(".loading")).toHaveCount(0);
    await photograph(page, name);
    if (name === "grind") await photograph(page, "dashboard", false);
    await loadAxe(page);
    expect.soft(await seriousFindings(page), name).toEqual([]);

    await page.emulateMedia({ colorScheme: "dark" });
    await photograph(page, `${name}-dark`);
    expect.soft(await seriousFindings(page, ["color-contrast", "link-in-text-block"]), `${name}, dark`).toEqual([]);

    await page.setViewportSize(PHONE);
    expect.soft(await overflowing(page), `${name}, on a phone`).toEqual([]);
    await photograph(page, `${name}-phone`);
  }
});

test("the keyboard alone gets from the list to a log, and to a rerun", async ({ farm, page, open }) => {
  await farm.startAgents({ one: [] });
  await farm.grind({ name: "Long".repeat(40), command: shell("echo it broke; exit 1"), runs: 2 });
  await page.setViewportSize(PHONE);
  await open("/");
  async function tabTo(target: ReturnType<Page["locator"]>) {
    await expect(target).toBeVisible();
    expect(await overflowing(page)).toEqual([]);
    for (
      let presses = 0;
      presses < 40 && !(await target.evaluate((element) => element === document.activeElement));
      presses++
    ) {
      await page.keyboard.press("Tab");
    }
    await expect(target).toBeFocused();
  }

  await tabTo(page.getByRole("link", { name: "#1 Long" }));
  await page.keyboard.press("Enter");
  await tabTo(panel(page, "Summary").getByRole("link", { name: "Open run 1" }));
  await page.keyboard.press("Enter");
  await tabTo(field(page, "Search the log"));
  await page.keyboard.type("broke");
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL(/runs\/1#L1$/);
  await page.goBack();
  await tabTo(button(page, "Rerun"));
  await page.keyboard.press("Space");
  await expect(title(page)).toContainText("#2");
});
