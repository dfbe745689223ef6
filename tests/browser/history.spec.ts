import { existsSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import type { Farm } from "./support/farm";
import { link, panel, rateRows, test } from "./support/fixtures";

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
  await farm.killCoordinator();
  await farm.startCoordinator(undefined, {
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

test("a history's map shows the newest days, and a day leads to its grinds", async ({ farm, page, open }) => {
  const setDay = await takeClock(farm);
  await farm.startAgents({ one: ["linux"] });
  for (let day = 1; day <= DAYS; day++) {
    setDay(day);
    await farm.grind({ name: "nightly", command: [day < 12 ? "true" : "false"], runs: 1 });
  }
  await open("/history?name=nightly");
  await expect(panel(page, "Failure rates")).toContainText("The last 14 days with runs, newest first");
  const map = page.getByRole("table", { name: "Failures by day and label" });
  const heading = (name: string) => map.getByRole("columnheader", { name });
  await map.scrollIntoViewIfNeeded();
  for (const day of ["01-15", "01-02"]) await expect(heading(day)).toBeInViewport({ ratio: 0.9 });
  await expect(map.getByRole("cell")).toContainText(["1 of 1", "1 of 1", "1 of 1", "1 of 1", "0 of 1"]);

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
