import { expect } from "@playwright/test";
import { button, panel, rateRows, runRows, shell, test } from "./support/fixtures";

test.describe("while a grind runs", () => {
  test.beforeEach(async ({ farm, page, open }) => {
    await farm.startAgents({ one: ["linux"] });
    await farm.start({ command: shell(`${farm.gate}; seq 200; [ $((GRINDER_RUN % 2)) = 0 ]`), runs: 4 });
    await open("/grinds/1");
    await expect(panel(page, "Summary")).toContainText("0 of 4 runs");
    farm.release(1);
    await expect(rateRows(page, "label")).toContainText(["1 of 1:"]);
  });

  test("new results move neither the focus nor what is being read", async ({ farm, page }) => {
    await page.setViewportSize({ width: 1000, height: 300 });
    const row = runRows(page).first();
    await row.focus();
    await row.evaluate((element) => element.scrollIntoView());
    const top = async () => (await row.boundingBox())?.y ?? NaN;
    const topBefore = await top();

    farm.release(2, 3);
    await expect(rateRows(page, "label")).toContainText(["2 of 3:"]);
    await expect(runRows(page)).toHaveText([/^Run 1 /, /^Run 3 /]);
    await expect(row).toBeFocused();
    expect(await page.evaluate(() => scrollY)).toBeGreaterThan(0);
    expect(Math.abs((await top()) - topBefore)).toBeLessThan(2);
  });

  test("Cancel ends it, and keeps what is known", async ({ farm, page }) => {
    await button(page, "Cancel").click();
    await expect(panel(page, "Summary").getByRole("status")).toHaveText("Cancelled");
    await expect(button(page, "Cancel")).toHaveCount(0);
    await expect(rateRows(page, "label")).toContainText(["1 of 1:"]);
    expect((await farm.finished(1)).state).toBe("cancelled");
  });

  test("the page outlasts a restart of the coordinator", async ({ farm, page, expectedErrors }) => {
    expectedErrors.push(/net::ERR_(CONNECTION_|EMPTY_RESPONSE|CONTENT_LENGTH)/);
    await farm.killCoordinator();
    await expect(page.getByRole("alert").first()).toContainText("cannot be reached");
    await expect(rateRows(page, "label")).toContainText(["1 of 1:"]);

    await farm.startCoordinator();
    farm.release(2, 3, 4);
    await expect(rateRows(page, "label")).toContainText(["2 of 4:"]);
    await expect(panel(page, "Summary").getByRole("status")).toHaveText("Flaky");
    await expect(page.getByRole("alert")).toHaveCount(0);
  });
});

test("a queued grind says why it waits, and starts when its agent joins", async ({ farm, page, open }) => {
  const { waiting } = await farm.start({ command: ["true"], runs: 3, on: "s390x", queue: true });
  await open("/grinds/1");
  await expect(panel(page, "Summary").getByRole("status")).toHaveText("Queued");
  await expect(panel(page, "Summary").getByRole("note").first()).toHaveText(String(waiting));
  await farm.startAgents({ mainframe: ["s390x"] });
  await expect(panel(page, "Summary").getByRole("status")).toHaveText(["Passed"]);
});
