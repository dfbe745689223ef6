import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { button, openLog, panel, rateRows, shell, test } from "./support/fixtures";

const MARKUP = "<img src=x onerror=alert(1)><b id=injected>bold</b>";

test.beforeEach(({ farm }) => farm.startAgents({ one: ["linux"] }));

test("markup in a name or a log stays text", async ({ farm, page, open }) => {
  const script = `echo starting; [ $GRINDER_RUN != 2 ] || { printf '\\033[31merror: %s\\033[0m\\nbyte \\377\\n' "$TEXT"; exit 1; }`;
  await farm.grind({ name: MARKUP, command: shell(script), env: { TEXT: MARKUP }, runs: 4 });
  await open("/");
  await page.getByRole("link", { name: MARKUP }).click();

  await expect(page.getByRole("heading", { level: 1 })).toHaveText(`#1 ${MARKUP}`);
  await expect(panel(page, "How it fails").getByRole("figure")).toContainText(`error: ${MARKUP}`);
  await expect(panel(page, "How it fails").getByRole("figure")).not.toContainText("starting");
  await expect(await openLog(page, 2)).toHaveText(`starting\nerror: ${MARKUP}\nbyte \ufffd\n`);
  await expect(page.locator("main img, #injected")).toHaveCount(0);
});

test("a long log opens at its end, and the whole of it is a click away", async ({ farm, page, open }) => {
  await farm.grind({ command: shell("seq 100000; exit 1"), runs: 1 });
  await open("/grinds/1");
  const log = await openLog(page, 1);
  await expect(log).toContainText("99999 100000");
  await expect(panel(page, "Runs")).toContainText("The last 128 KiB of 575.1 KiB");
  expect(await log.evaluate((box) => box.scrollHeight - box.scrollTop - box.clientHeight)).toBeLessThan(2);

  const href = await page.getByRole("link", { name: "Open the whole log" }).getAttribute("href");
  expect(await (await page.request.get(farm.url + String(href))).text()).toMatch(/^1\n2\n3\n/);
});

test("more failing runs come a page at a time", async ({ farm, page, open }) => {
  await farm.grind({ command: ["false"], runs: 30 });
  await open("/grinds/1");
  const rows = panel(page, "Runs").locator("summary");
  await expect(rows).toHaveCount(25);
  await button(page, "Show more").click();
  await expect(rows).toHaveText(Array.from({ length: 30 }, (_, index) => new RegExp(`^Run ${index + 1} `)));
  await expect(button(page, "Show more")).toHaveCount(0);
});

test("a flaky test case is named, and its run's files can be downloaded", async ({ farm, page, open }) => {
  const script = `[ $GRINDER_RUN = 3 ] && result='not ok' || result=ok
    printf '1..2\\nok 1 - steady\\n%s 2 - wobbly\\n' "$result" > "$GRINDER_OUT/report.tap"`;
  await farm.grind({ command: shell(script), runs: 5 });
  await open("/grinds/1");
  await expect(panel(page, "Test cases").getByRole("rowheader")).toHaveText([/wobbly/]);
  await expect(panel(page, "Test cases")).toContainText("1 of 5 on linux");

  await openLog(page, 3);
  await expect(panel(page, "Runs")).toContainText("It printed nothing.");
  await expect(panel(page, "Runs")).toContainText(/1 passed, 1 failed, 0 skipped.*report\.tap/s);
  const download = page.waitForEvent("download");
  await page.getByRole("link", { name: "Download as .tar.zst" }).click();
  const zstdMagic = "28b52ffd";
  expect(readFileSync(await (await download).path()).toString("hex", 0, 4)).toBe(zstdMagic);
});

test("errors stand apart from failures", async ({ farm, page, open }) => {
  await farm.grind({ command: ["no-such-program"], runs: 2 });
  await open("/grinds/1");
  await expect(panel(page, "Summary").getByRole("status")).toHaveText("No verdict");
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
