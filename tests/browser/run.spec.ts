import { expect } from "@playwright/test";
import { button, field, link, panel, shell, status, test, title } from "./support/fixtures";

test.beforeEach(({ farm }) => farm.startAgents({ one: ["linux"] }));

test("a log of 5 MiB is drawn a screen at a time, searched and linked to", async ({ farm, page, open }) => {
  const script =
    "[ $GRINDER_RUN = 1 ] && { echo 1; exit; }; seq 400000; echo Needle; seq 400001 750000; echo last needle; exit 1";
  await farm.grind({ command: shell(script), runs: 2 });
  await open("/grinds/1/runs/2");
  const log = panel(page, "Log of run 2");
  const row = (text: string) => log.getByText(text, { exact: true });
  await expect(panel(page, "Log")).toContainText("750,002 lines, 4.9 MiB");
  await expect(row("Needle"), "it opens at the first line that only failures print").toBeInViewport({
    timeout: 120_000,
  });
  expect(await log.locator(".log-row").count()).toBeLessThan(150);

  await field(page, "Search the log").fill("needle");
  await expect(panel(page, "Log")).toContainText("1 of 2");
  await page.keyboard.press("Enter");
  await expect(panel(page, "Log")).toContainText("2 of 2");
  await expect(page).toHaveURL(/#L750002$/);
  await expect(row("needle")).toBeInViewport();

  await log.press("Home");
  await expect(row("1")).toBeInViewport();
  await link(log, "Line 5").click();
  await expect(page).toHaveURL(/#L5$/);
  await page.goto("about:blank");
  await page.goto(`${farm.url}/grinds/1/runs/2#L123456`);
  await expect(log.locator(".current")).toHaveText("123456");
  await expect(log.locator(".current")).toBeInViewport();
});

test("a run shows exactly how it was started, or says why it cannot", async ({ farm, page, open }) => {
  await farm.grind({ command: ["test", "{{run}}", "-gt", "2"], runs: 20 });
  await open("/grinds/1/runs/1");
  await expect(panel(page, "Command")).toContainText(/test 1 -gt 2.*GRINDER_AGENT=one/s);
  await expect(panel(page, "Machine")).toContainText(/one.*linux/);
  await expect(panel(page, "Summary")).toContainText(`grinder replay 1 1 --server ${farm.url}`);
  await link(page, "Next failure: run 2").click();
  await expect(title(page)).toHaveText("Run 2");

  await page.goto(`${farm.url}/grinds/1/runs/20`);
  await expect(panel(page, "Log")).toContainText("No log was kept");
  await expect(panel(page, "Command")).toContainText(/From the spec.*test '\{\{run\}\}' -gt 2.*Seed\d{9}/);
});

test("a hang's stacks are a click away", async ({ farm, page, open }) => {
  await farm.grind({ command: shell("echo waiting; exec sleep 600"), timeout: 1, runs: 1 });
  await open("/grinds/1/runs/1");
  await expect(status(page)).toHaveText("Timeout");
  await page
    .getByRole("group", { name: "Sections of the log" })
    .getByRole("button", { name: /stack/i })
    .first()
    .click();
  await expect(panel(page, "Log of run 1").locator(".current")).toContainText(/^\[grinder adds: .*stack/i);
});

test("output is shown while a run goes on, and then its result", async ({ farm, page, open }) => {
  const script = `seq 300; ${farm.gate}; echo second part; GRINDER_RUN=2; ${farm.gate}; exit 3`;
  await farm.start({ command: shell(script), runs: 1 });
  await open("/grinds/1");
  await panel(page, "Running now").getByRole("link", { name: "Run 1" }).click();
  const output = panel(page, "Output of run 1");
  await expect(output.locator(".log-row").last()).toHaveText("300");

  await output.evaluate((box) => box.scrollTo(0, 400));
  await expect(output.locator(".log-row").first()).toHaveText("1");
  farm.release(1);
  await expect(panel(page, "Live output")).toContainText("301 lines");
  expect(await output.evaluate((box) => box.scrollTop)).toBe(400);

  farm.release(2);
  await expect(status(page)).toHaveText("Fail");
  await field(page, "Search the log").fill("second");
  await button(page, "Next match").click();
  await expect(panel(page, "Log of run 1").locator(".current")).toHaveText("second part");
});
