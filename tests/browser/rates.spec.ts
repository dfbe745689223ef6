import { expect } from "@playwright/test";
import { expectRates, panel, rateRows, test } from "./support/fixtures";
import { ALL_OF_5, FAILS_ON_ONE, MACHINES, NONE_OF_5 } from "./support/openj9";

test.beforeEach(({ farm }) => farm.startAgents(MACHINES));

test("rates are shown by label and by agent, worst first", async ({ farm, page, open }) => {
  const grind = await farm.grind(FAILS_ON_ONE);
  await open(`/grinds/${grind.id}`);

  await expect(panel(page, "Summary")).toContainText(grind.summary);
  await expect(panel(page, "Summary").getByRole("status")).toHaveText("Flaky");
  await expectRates(rateRows(page, "label"), [
    "s390x 5 of 10: 50% (19% to 81%)",
    "ub18 5 of 15: 33% (12% to 62%)",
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

test("an agent's rate leads to its runs", async ({ farm, page, open }) => {
  await open(`/grinds/${(await farm.grind(FAILS_ON_ONE)).id}`);
  const runs = panel(page, "Runs");
  await expect(runs.locator("summary")).toHaveText(Array<RegExp>(5).fill(/Fail ub18-390-1/));

  await page.getByRole("link", { name: "ub16-390-1" }).click();
  await expect(runs).toContainText("No failing runs.");
  await runs.getByRole("link", { name: "Passing" }).click();
  await page.reload();
  await expect(runs.locator("summary")).toHaveText(Array<RegExp>(5).fill(/Pass ub16-390-1/));
});

test("variants are never pooled", async ({ farm, page, open }) => {
  const grind = await farm.grind({
    ...FAILS_ON_ONE,
    on: "ub18-390-1",
    variants: [{ name: "fix", env: { FIXED: "1" } }],
  });
  const variant = (name: string) => page.getByRole("group", { name: `Variant ${name}` });
  await open("/");
  await expect(page.getByRole("row", { name: "#1" })).toContainText(`default ${ALL_OF_5}fix ${NONE_OF_5}`);

  await page.goto(`${farm.url}/grinds/${grind.id}`);
  await expectRates(rateRows(page, "variant"), [`default ${ALL_OF_5}`, `fix ${NONE_OF_5}`]);
  await expectRates(rateRows(variant("default"), "agent"), [`ub18-390-1 ${ALL_OF_5}`]);
  await expectRates(rateRows(variant("fix"), "agent"), [`ub18-390-1 ${NONE_OF_5}`]);
  await expect(variant("fix")).toContainText("env FIXED=1");
  await expect(page.getByRole("main")).not.toContainText("5 of 10");
});

test("every page fits a phone", async ({ farm, page, open }) => {
  const { id } = await farm.grind({ ...FAILS_ON_ONE, name: "Long".repeat(40) });
  await page.setViewportSize({ width: 360, height: 740 });
  await open("/");
  for (const path of ["/", "/agents", `/grinds/${id}`]) {
    await page.goto(farm.url + path);
    await expect(page.getByRole("rowheader").first()).toBeVisible();
    const rightEdge = () =>
      Math.max(...[...document.querySelectorAll("main *")].map((part) => part.getBoundingClientRect().right));
    expect(await page.evaluate(rightEdge), path).toBeLessThanOrEqual(360);
  }
});
