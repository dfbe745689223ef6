import { existsSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import type { Farm } from "./support/farm";
import { expectRates, link, panel, rateRows, runRows, shell, test, title } from "./support/fixtures";

const DAYS = 15;

/** Restarts the coordinator under libfaketime, and gives the function that moves it to noon of a day in January. */
async function takeClock(farm: Farm): Promise<(day: number) => void> {
  const file = join(farm.directory, "clock");
  function setDay(day: number) {
    writeFileSync(`${file}.new`, `@2030-01-${String(day).padStart(2, "0")} 12:00:00`);
    renameSync(`${file}.new`, file);
  }
  const libraries = readdirSync("/usr/lib").map((name) => `/usr/lib/${name}/faketime/libfaketimeMT.so.1`);
  const library = libraries.find((path) => existsSync(path));
  expect(library, "libfaketime is installed").toBeDefined();
  setDay(1);
  await farm.restartCoordinator(undefined, {
    TZ: "UTC",
    LD_PRELOAD: library,
    FAKETIME_TIMESTAMP_FILE: file,
    FAKETIME_NO_CACHE: "1",
    FAKETIME_DONT_FAKE_MONOTONIC: "1",
    FAKETIME_FORCE_MONOTONIC_FIX: "0",
    NO_FAKE_STAT: "1",
    // ASan's allocator would otherwise ask for the time, which allocates.
    ASAN_OPTIONS: "verify_asan_link_order=0:allocator_release_to_os_interval_ms=-1",
  });
  return setDay;
}

test("a history says where and since when, and its figures lead to their runs", async ({ farm, page, open }) => {
  const setDay = await takeClock(farm);
  await farm.startAgents({ one: ["linux", "s390x"], two: ["linux"] });
  for (let day = 1; day <= DAYS; day++) {
    setDay(day);
    const command = day < 12 ? ["true"] : shell('[ $GRINDER_AGENT = two ] || { echo "error: wrong sum"; exit 1; }');
    await farm.grind({ name: "nightly", command, runs: 3, spread: "each" });
  }
  await open("/history?name=nightly");
  await expect(panel(page, "Summary")).toContainText(
    /^It fails on s390x or one, and has done so since 2030-01-12 \(grind 12\)\./,
  );
  await expect(panel(page, "Summary")).toContainText(/12 of 12 there, 0 of 12 elsewhere.*12 of 24.*against 0 of 66/);
  await expect(rateRows(page, "label")).toHaveText([/^s390x.*12 of 45:/]);
  await expect(panel(page, "Failure rates")).toContainText("All its machines have linux.");
  await expect(panel(page, "Failure rates")).toContainText("The last 14 days with runs, newest first");
  const map = page.getByRole("table", { name: "Failures by day and label" });
  const heading = (name: string) => map.getByRole("columnheader", { name });
  await map.scrollIntoViewIfNeeded();
  for (const day of ["01-15", "01-02"]) await expect(heading(day)).toBeInViewport({ ratio: 0.9 });
  await expect(map.getByRole("cell")).toContainText(["3 of 3", "3 of 3", "3 of 3", "3 of 3", "0 of 3"]);

  const points = page.getByRole("group", { name: "Failure rate by day" }).getByRole("link");
  await expect(points).toHaveCount(DAYS);
  const heightOf = async (day: number) =>
    -(
      (
        await points
          .nth(day - 1)
          .locator("circle")
          .boundingBox()
      )?.y ?? NaN
    );
  expect(await heightOf(12)).toBeGreaterThan(await heightOf(11));
  await points.nth(12).click();
  await expect(runRows(page)).toHaveText(Array<RegExp>(3).fill(/of #13 Fail one/));
  await map.getByRole("link").nth(4).click();
  await expect(runRows(page)).toHaveText(Array<RegExp>(3).fill(/of #11 Pass one/));
  await expect(runRows(page).first()).toBeInViewport();
  for (const way of [
    link(rateRows(page, "label"), "s390x"),
    panel(page, "How it has failed").getByRole("link", { name: "wrong sum" }),
  ]) {
    await way.click();
    await expect(runRows(page)).toHaveText(Array<RegExp>(10).fill(/Fail one .*wrong sum/));
  }
  await panel(page, "Runs").getByRole("button", { name: "Show more" }).click();
  await expect(runRows(page)).toHaveCount(12);
  await runRows(page).last().click();
  await expect(page).toHaveURL(/grinds\/12\/runs\/\d$/);
  await page.goBack();

  await page.setViewportSize({ width: 360, height: 740 });
  await map.scrollIntoViewIfNeeded();
  await expect(heading("01-15")).toBeInViewport();
  await heading("01-02").scrollIntoViewIfNeeded();
  await expect(map.getByRole("rowheader")).toBeInViewport();

  const grindsOn = (day: string) => panel(page, `Grinds named nightly that ran on ${day} (UTC)`).getByRole("rowheader");
  await link(rateRows(page, "day"), "2030-01-09").click();
  await expect(grindsOn("2030-01-09")).toHaveText([/^#9 /]);
  await page.goBack();
  await link(panel(page, "How it has failed"), "2030-01-12").click();
  await expect(grindsOn("2030-01-12")).toHaveText([/^#12 /]);
});

test("a history's figures agree with each other and with its grinds", async ({ farm, page, open }) => {
  const setDay = await takeClock(farm);
  await farm.startAgents({ one: ["s390x"], two: [] });
  const sums = { name: "sums", command: shell("[ $GRINDER_RUN -gt 13 ]") };
  await farm.grind({ ...sums, runs: 40, on: "one" });
  setDay(2);
  await farm.grind({ ...sums, runs: 2, on: "two" });
  await farm.finished((await farm.call<{ id: number }>("/grinds/1/rerun", { run: 1, runs: 5 })).id);
  await open("/history?name=sums");
  await expect(panel(page, "Summary")).toContainText(/Failed 15 of 42.*in 2 grinds.*That leaves out 1 grind/);
  await expect(panel(page, "Latest grinds").locator("tbody tr")).toHaveText([
    /^(?=.*5 of 5).*Not counted in the history: it repeats one seed/,
    /^(?!.*Not counted).*2 of 2/,
    /^(?!.*Not counted).*13 of 40/,
  ]);
  await expectRates(rateRows(page, "label"), ["s390x 13 of 40: 32% (19% to 49%)"]);
  await expectRates(rateRows(page, "day and label"), ["s390x not run 32% 13 of 40"]);
  await page.getByRole("group", { name: "Failure rate by grind" }).getByRole("link", { name: "13 of 40: 32%" }).click();
  await expect(title(page)).toHaveText("#1 sums");
});

test("a queued grind and a bisection have a history, which fills as runs count", async ({ farm, page, open }) => {
  await farm.start({ name: "waits", command: ["true"], runs: 2, on: "late", queue: true });
  await open("/grinds/1");
  await link(page, "History").click();
  await expect(panel(page, "Summary")).toContainText("No run of this test counts yet.");
  await farm.startAgents({ late: [] });
  await expect(panel(page, "Summary")).toContainText("It has not failed in 2 runs.");

  await farm.grind({ name: "sought", command: ["true"], runs: 3, search: { kind: "bisect", range: [0, 9] } });
  await page.goto(`${farm.url}/grinds/2`);
  await link(page, "History").click();
  await expect(panel(page, "Latest grinds")).toContainText("Not counted in the history: it is a search");
});

test("a flaky test stays listed behind a thousand other grinds", async ({ farm, page, open }) => {
  await farm.startAgents({ one: [] });
  await farm.grind({ name: "flake", command: shell("[ $GRINDER_RUN != 1 ]"), runs: 4 });
  for (let batch = 0; batch < 45; batch++) {
    await Promise.all(Array.from({ length: 23 }, () => farm.start({ command: ["true"], on: "absent", queue: true })));
  }
  await farm.grind({ name: "flake", command: ["true"], runs: 2 });
  await open("/tests");
  await expect(rateRows(page, "test")).toHaveText([/^flake\s*2 grinds, last #1037.*1 of 6:/]);
});
