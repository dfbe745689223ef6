import { expect } from "@playwright/test";
import { button, expectCopied, field, link, openLog, panel, shell, test } from "./support/fixtures";

// All of it, but for the rounding of a pixel.
const WHOLLY = { ratio: 0.95 };

test.beforeEach(({ farm }) => farm.startAgents({ one: ["linux"] }));

test("a line near the end of a log is brought into the window, and can be linked to", async ({ farm, page, open }) => {
  const script = String.raw`seq 2000; [ $GRINDER_RUN = 1 ] || { printf 'it broke\n\tat Deep.java\n'; exit 1; }`;
  await farm.grind({ command: shell(script), runs: 2 });
  await farm.grind({ command: shell("seq 2000; echo always broken; exit 1"), runs: 1 });
  const address = `${farm.url}/grinds/1/runs/2`;
  const current = page.locator(".log-row.current");
  async function expectLine(text: string) {
    await expect(current).toHaveText(text);
    await expect(current).toBeInViewport(WHOLLY);
  }

  await open("/grinds/2/runs/1");
  await expectLine("always broken");
  for (const viewport of [
    { width: 320, height: 568 },
    { width: 740, height: 200 },
    { width: 1280, height: 720 },
  ]) {
    await page.setViewportSize(viewport);
    await page.goto(address);
    await expectLine("it broke");
    await page.goto("about:blank");
    // The marks of a long log come late, and their controls take room above it.
    const late = current.waitFor();
    await page.route("**/marks", (route) => late.then(() => route.continue()), { times: 1 });
    await page.goto(`${address}#L2002`);
    await expect(panel(page, "Log")).toContainText("2 lines only in failures");
    await expectLine("at Deep.java");
  }

  await link(page, "Line 1999").click();
  await expect(page).toHaveURL(`${address}#L1999`);
  await page.evaluate(() => scrollTo(0, 0));
  await field(page, "Search the log").fill("\tat deep");
  await expect(panel(page, "Log")).toContainText("1 of 1");
  await expectLine("at Deep.java");
  await expect(field(page, "Search the log")).toBeInViewport(WHOLLY);
  await expect(page).toHaveURL(`${address}#L2002`);
  await button(page, "Copy a link to line 2002").click();
  await expectCopied(page, `${address}#L2002`);

  await page.goto(`${address}#L2003`);
  await expect(panel(page, "Log").getByRole("note")).toHaveText("This log has no line 2003.");
});

test("a log that was cut opens at the failure, and not at the cut", async ({ farm, page, open }) => {
  const script =
    "[ $GRINDER_RUN = 1 ] && lines=1 || lines=6000; yes $TEXT | head -n $lines; [ $lines = 1 ] || ! echo broke";
  await farm.grind({ command: shell(script), env: { TEXT: "some words ".repeat(91) }, runs: 2 });
  await open("/grinds/1");
  await expect(panel(page, "How it fails").locator("pre")).toHaveText("broke");
  await openLog(page, 2);
  await expect(panel(page, "Log")).toContainText("1 line only in failures");
  await expect(page.locator(".log-row.current")).toHaveText("broke");
  await expect(page.locator(".log-row.current")).toBeInViewport(WHOLLY);
  await button(page, "The cut of 745.2 KiB").click();
  await expect(page.locator(".log-row.current")).toHaveText("[grinder: 763126 bytes cut]");
});

test("live output stands still while it is read or searched", async ({ farm, page, open }) => {
  // Each part is 200 KB, so the third pushes the first out.
  const part = (name: string) => `seq -f '${name} %094g' 2000`;
  const parts = ["aaaa", "bbbb", "cccc", "dddd", "eeee"].map(
    (name, at) => `${part(name)}; GRINDER_RUN=${at}; ${farm.gate}`,
  );
  await farm.start({ command: shell(parts.join("; ")), runs: 1 });
  await open("/grinds/1/runs/1");
  const live = panel(page, "Live output");
  const output = panel(page, "Output of run 1");
  const rows = output.locator(".log-row");
  await expect(rows.last()).toHaveText(/^aaaa 0+2000$/);
  await expect(rows.last()).toBeInViewport(WHOLLY);

  await field(page, "Search the log").fill("0000500");
  await expect(output.locator(".current")).toHaveText(/^aaaa 0+500$/);
  await output.evaluate((box) => box.scrollTo(0, 0));
  await expect(rows.first()).toHaveText(/^aaaa 0+1$/);
  farm.release(0);
  await expect(live).toContainText("4,000 lines");
  await expect(rows.first(), "new output does not return to the match").toHaveText(/^aaaa 0+1$/);

  await button(page, "Next match").click();
  farm.release(1);
  await expect(live).toContainText(/Paused while you read\. It has printed [\d.]+ KiB more/);
  await expect(output.locator(".current")).toHaveText(/^bbbb 0+500$/);
  await expect(output.locator("mark.chosen")).toHaveText("0000500");

  await button(page, "Follow the output").click();
  await expect(rows.last()).toHaveText(/^cccc 0+2000$/);
  await expect(live).toContainText(/The first 74 KiB are not shown\.$/);

  await output.evaluate((box) => box.scrollTo(0, 0));
  await expect(rows.first(), "it starts with a whole line").toHaveText(/^aaaa 0+759$/);
  farm.release(2);
  await expect(live).toContainText("Paused while you read.");
  await expect(rows.first()).toHaveText(/^aaaa 0+759$/);
  await output.press("End");
  await expect(rows.last()).toHaveText(/^dddd 0+2000$/);
  farm.release(3);
  await expect(rows.last()).toHaveText(/^eeee 0+2000$/);
});
