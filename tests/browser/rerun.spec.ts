import { expect } from "@playwright/test";
import { button, expectRates, panel, rateRows, test } from "./support/fixtures";
import { ALL_OF_5, FAILS_ON_ONE, MACHINES, NONE_OF_5 } from "./support/openj9";

test.beforeEach(async ({ farm, open }) => {
  await farm.startAgents(MACHINES);
  await open(`/grinds/${(await farm.grind({ ...FAILS_ON_ONE, on: "s390x && !x86" })).id}`);
});

test("Rerun keeps the label expression", async ({ farm, page }) => {
  await button(page, "Rerun").click();

  await expect(page).toHaveURL(`${farm.url}/grinds/2`);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("#2 DoubleAccumulatorTest");
  await expect(panel(page, "Summary")).toContainText("Runs ons390x && !x86");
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
