import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import {
  button,
  expectCopied,
  expectNoMarkup,
  link,
  MARKUP,
  openLog,
  panel,
  rateRows,
  runRows,
  shell,
  status,
  test,
  title,
} from "./support/fixtures";

test.beforeEach(({ farm }) => farm.startAgents({ one: ["linux"] }));

test("markup in a name or a log stays text", async ({ farm, page, open }) => {
  const script = `echo starting; [ $GRINDER_RUN != 2 ] || { printf '\\033[31merror: %s\\033[0m\\nbyte \\377\\n' "$TEXT"; exit 1; }`;
  await farm.grind({ name: MARKUP, command: shell(script), env: { TEXT: MARKUP }, runs: 4 });
  await open("/");
  await expect(link(panel(page, "Flakiest tests"), MARKUP)).toBeVisible();
  await expectNoMarkup(page);
  await link(panel(page, "Latest grinds"), `#1 ${MARKUP}`).click();

  await expect(title(page)).toHaveText(`#1 ${MARKUP}`);
  await expect(panel(page, "How it fails").getByRole("figure")).toContainText(`error: ${MARKUP}`);
  await expect(panel(page, "How it fails").getByRole("figure")).not.toContainText("starting");
  await expectNoMarkup(page);

  const log = await openLog(page, 2);
  await expect(log.locator(".log-row")).toHaveText(["starting", `error: ${MARKUP}`, "byte \ufffd"]);
  await expect(log.locator(".ansi-red")).toHaveText(`error: ${MARKUP}`);
  await expect(log.locator(".marked")).toHaveText([`error: ${MARKUP}`, "byte \ufffd"]);
  await expect(panel(page, "Command")).toContainText(`TEXT='${MARKUP}'`);
  await expectNoMarkup(page);
});

test("more failing runs come a page at a time, and Back finds them again", async ({ farm, page, open }) => {
  await farm.grind({ command: shell("exit $((GRINDER_RUN % 7 + 1))"), runs: 30 });
  await open("/grinds/1");
  await link(page, "Failing").click();
  const rows = runRows(page);
  await expect(rows).toHaveCount(25);
  await button(page, "Show more").click();
  await expect(rows).toHaveText(Array.from({ length: 30 }, (_, index) => new RegExp(`^Run ${index + 1} `)));
  await expect(button(page, "Show more")).toHaveCount(0);
  await button(page, "Show all 7 kinds").click();
  const kinds = panel(page, "How it fails").getByRole("article");

  await openLog(page, 30);
  await expect(title(page)).toHaveText("Run 30");
  await page.goBack();
  await expect(rows).toHaveCount(30);
  await expect(kinds).toHaveCount(7);
  await expect(rows.last()).toBeInViewport();

  await link(page, "Grinds").click();
  await page.getByRole("link", { name: /^#1 / }).click();
  await expect(rows, "a new visit starts afresh").toHaveCount(25);
  await expect(kinds).toHaveCount(5);
});

test("a flaky test case is named, and its run's files can be downloaded", async ({ farm, page, open }) => {
  const script = `[ $GRINDER_RUN = 3 ] && result='not ok' || result=ok
    printf '1..2\\nok 1 - steady\\n%s 2 - wobbly\\n' "$result" > "$GRINDER_OUT/<img src=x>.tap"`;
  await farm.grind({ command: shell(script), runs: 5 });
  await open("/grinds/1");
  await expect(panel(page, "Test cases").getByRole("rowheader")).toHaveText(["wobbly", "steady"]);
  await expect(panel(page, "Test cases")).toContainText("1 of 5 on one");

  await link(page, "wobbly").click();
  await expect(title(page)).toHaveText("wobbly");
  await expect(rateRows(page, "label")).toContainText([/linux.*1 of 5/]);
  await link(page, "History").click();
  await expect(page).toHaveURL(/history.*case=wobbly/);
  await expect(title(page)).toContainText("wobbly");
  await expect(panel(page, "Summary")).toContainText("Failed 1 of 5");
  await page.goto(`${farm.url}/grinds/1`);
  await panel(page, "Test cases").getByRole("link", { name: "1 of 5:" }).click();
  await expect(panel(page, "Runs")).toContainText("in which this case failed");
  await expect(runRows(page)).toHaveText([/^Run 3 /]);

  await openLog(page, 3);
  await expect(panel(page, "Log")).toContainText("It printed nothing.");
  await expect(panel(page, "Summary")).toContainText("1 passed, 1 failed, 0 skipped");
  await expect(panel(page, "Kept files")).toContainText("out/<img src=x>.tap");
  await expectNoMarkup(page);
  const download = page.waitForEvent("download");
  await page.getByRole("link", { name: "Download as .tar.zst" }).click();
  const zstdMagic = "28b52ffd";
  expect(readFileSync(await (await download).path()).toString("hex", 0, 4)).toBe(zstdMagic);
});

test("errors stand apart from failures", async ({ farm, page, open }) => {
  await farm.grind({ command: ["no-such-program"], runs: 2 });
  await open("/grinds/1");
  await expect(status(page)).toHaveText("No verdict");
  await expect(rateRows(page, "agent")).toContainText(["not run"]);
  await expect(panel(page, "Runs")).toContainText("No failing runs.");
  await expect(panel(page, "Not counted").locator("summary").first()).toContainText(/Error one .*no-such-program/);
  await expect(button(page, "Only where it failed")).toBeDisabled();
});

test("the log of a failed set-up can be read", async ({ farm, page, open }) => {
  await farm.grind({ command: ["true"], setup: "echo no compiler here; exit 1", runs: 1 });
  await open("/grinds/1");
  await panel(page, "Set-up").locator("summary", { hasText: "Error" }).first().click();
  await expect(panel(page, "Log of set-up")).toContainText("no compiler here");
});

test("a grind is copied as Markdown, and its runs are exported", async ({ farm, page, open }) => {
  await farm.grind({ name: "exported", command: shell("[ $GRINDER_RUN != 2 ]"), runs: 3 });
  await open("/grinds/1");
  const report = await (await page.request.get(`${farm.url}/api/v1/grinds/1/report`)).text();
  await button(page, "Copy as Markdown").click();
  await expectCopied(page, report);

  // Over plain HTTP, browsers offer no clipboard API.
  await page.evaluate(() => Object.defineProperty(window, "isSecureContext", { value: false }));
  await button(page, "Copy").click();
  await expectCopied(page, "grinder replay 1 2");

  for (const [name, content] of Object.entries({
    CSV: /^run,(.*\r?\n){4}$/,
    "JSON Lines": /^(\{.*\n){3}$/,
    JUnit: /<testsuite/,
  })) {
    const download = page.waitForEvent("download");
    await link(page, name).click();
    expect(readFileSync(await (await download).path(), "utf8")).toMatch(content);
  }
});

test("a retried failure shows its real message, and a rerun can allow it", async ({ farm, page, open }) => {
  const report = `<testcase name="restocks"><flakyFailure message="expected 4 but was 17"/></testcase>`;
  await farm.grind({ command: shell(`echo '${report}' > "$GRINDER_OUT/a.xml"`), runs: 2 });
  await open("/grinds/1/runs/2");
  await expect(page.getByRole("region", { name: "Summary" })).toContainText("Messageexpected 4 but was 17");
  await open("/grinds/1");
  await expect(panel(page, "How it fails")).toContainText("In run 1: expected 4 but was 17");

  await open("/grinds/1/rerun");
  await page.getByText("Change the test or the build").click();
  await page.getByLabel("Allow retries").check();
  await expect(panel(page, "What will run")).toContainText("allow_retries");
  await button(page, "Start the rerun").click();
  await expect(page).toHaveURL(`${farm.url}/grinds/2`);
  expect((await farm.finished(2)).verdict).toBe("passed");
});
