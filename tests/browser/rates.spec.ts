import { expect } from "@playwright/test";
import { expectRates, link, panel, rateRows, runRows, status, test, title } from "./support/fixtures";
import { ALL_OF_5, FAILS_ON_ONE, MACHINES, NONE_OF_5 } from "./support/openj9";

test.beforeEach(({ farm }) => farm.startAgents(MACHINES));

test("rates are shown by label and by agent, worst first", async ({ farm, page, open }) => {
  const grind = await farm.grind(FAILS_ON_ONE);
  await open(`/grinds/${grind.id}`);

  await expect(panel(page, "Summary")).toContainText(grind.summary);
  await expect(status(page)).toHaveText("Flaky");
  await expectRates(rateRows(page, "label"), [
    "s390x 5 of 10: 50% (19% to 81%)",
    "ub18 5 of 15: 33% (12% to 62%)",
    // Equal counts, but on three different machines.
    ...["ppc64le", "ub16", "x86"].map((label) => `${label} ${NONE_OF_5}`),
  ]);
  await expectRates(rateRows(page, "agent"), [
    `ub18-390-1 ${ALL_OF_5}`,
    ...["ub16-390-1", "ub18-ppcle-1", "ub18-x86-1"].map((agent) => `${agent} ${NONE_OF_5}`),
  ]);

  const bar = rateRows(page, "label").first();
  const widthOf = async (part: string) => (await bar.locator(`rect.${part}`).boundingBox())?.width ?? NaN;
  expect((await widthOf("rate")) / (await widthOf("track"))).toBeCloseTo(0.5);
});

test("rates and the strip lead to their runs", async ({ farm, page, open }) => {
  await open(`/grinds/${(await farm.grind(FAILS_ON_ONE)).id}`);
  const runs = panel(page, "Runs");
  await expect(runRows(page)).toHaveText(Array<RegExp>(5).fill(/Fail ub18-390-1/));

  await link(rateRows(page, "agent"), "ub16-390-1").click();
  await page.reload();
  await expect(runRows(page)).toHaveText(Array<RegExp>(5).fill(/Pass ub16-390-1/));
  await expect(runs.getByRole("heading")).toBeInViewport();

  await link(rateRows(page, "label"), "s390x").click();
  await link(runs, "All").click();
  await expect(runRows(page)).toHaveText(Array<RegExp>(10).fill(/ub1[68]-390-1/));

  const failures = page.getByRole("group", { name: "Runs in order" }).getByRole("link", { name: /^Run \d+: failed$/ });
  await expect(failures).toHaveCount(5);
  await failures.last().click();
  await expect(title(page)).toHaveText(/^Run \d+$/);
  await expect(panel(page, "Summary")).toContainText(/Fail.*on ub18-390-1/);
});

test("variants are never pooled", async ({ farm, page, open }) => {
  const grind = await farm.grind({
    ...FAILS_ON_ONE,
    on: "ub18-390-1",
    variants: [{ name: "fix", env: { FIXED: "1" } }],
  });
  await open("/");
  await expect(panel(page, "Latest grinds")).toContainText(`default ${ALL_OF_5}fix ${NONE_OF_5}`);

  await page.goto(`${farm.url}/grinds/${grind.id}`);
  await expectRates(rateRows(page, "variant"), [`default the baseline ${ALL_OF_5}`, `fix env FIXED=1 ${NONE_OF_5}`]);
  await expectRates(rateRows(page, "agent"), [`ub18-390-1 ${ALL_OF_5}`]);
  await link(page.getByRole("navigation", { name: "Variant" }), "fix").click();
  await expectRates(rateRows(page, "agent"), [`ub18-390-1 ${NONE_OF_5}`]);
  await expectRates(rateRows(page, "variant and label"), ["s390x, ub18 100% 5 of 5 0% 0 of 5"]);
  await expect(panel(page, "Time and memory").getByRole("row", { name: /^fix/ })).toContainText("×");
  await expect(page.getByRole("main")).not.toContainText("5 of 10");
});

test("labels of machines that could run nothing do not share a row", async ({ farm, page, open }) => {
  const grind = await farm.grind({ command: ["no-such-program"], runs: 2, spread: "each", on: "s390x" });
  await open(`/grinds/${grind.id}`);
  await expect(rateRows(page, "label").getByRole("rowheader")).toHaveText(["s390x", "ub16", "ub18"]);
  await link(rateRows(page, "label"), "ub16").click();
  await expect(runRows(page)).toHaveText(Array<RegExp>(2).fill(/Error ub16-390-1/));
});
