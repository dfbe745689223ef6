import { expect } from "@playwright/test";
import { button, panel, rateRows, runRows, shell, status, test, title } from "./support/fixtures";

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
    await expect(status(page)).toHaveText("Cancelled");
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
    await expect(status(page)).toHaveText("Flaky");
    await expect(page.getByRole("alert")).toHaveCount(0);
  });
});

test("Cancel answers at once while a run is slow to stop", async ({ farm, page, open }) => {
  await farm.startAgents({ one: ["linux"] });
  await farm.start({ command: shell(`trap '' TERM; echo ready; ${farm.gate}`), runs: 1 });
  await open("/grinds/1");
  await expect(panel(page, "Running now").getByRole("link", { name: "Run 1" })).toBeInViewport();
  let letThrough = () => {};
  const seen = new Promise<void>((resolve) => (letThrough = resolve));
  await page.route("**/cancel", (route) => seen.then(() => route.continue()));
  await button(page, "Cancel").click();
  await expect(button(page, "Cancelling…")).toBeDisabled();
  await expect(page.getByRole("note").first()).toContainText("The agents are stopping its runs");
  letThrough();
  await expect(status(page)).toHaveText("Cancelled");
  await expect(page.getByText("The agents are stopping its runs")).toHaveCount(0);
});

test("a page that was not found appears when its subject does", async ({ farm, page, open, expectedErrors }) => {
  expectedErrors.push(/status of 404/);
  await farm.startAgents({ one: ["linux"] });
  await open("/grinds/1/runs/1");
  await expect(page).toHaveTitle(/^Not found/);
  await farm.grind({ command: ["true"], runs: 1 });
  await expect(title(page)).toHaveText("Run 1");
  await expect(page).toHaveTitle(/^Run 1 of #1/);
});

test("a queued grind says why it waits, and starts when its agent joins", async ({ farm, page, open }) => {
  const { waiting } = await farm.start({ command: ["true"], runs: 3, on: "s390x", queue: true });
  await open("/grinds/1");
  await expect(status(page)).toHaveText("Queued");
  await expect(panel(page, "Summary").getByRole("note"), "it is said once").toHaveText([String(waiting)]);
  await farm.startAgents({ mainframe: ["s390x"] });
  await expect(status(page)).toHaveText(["Passed"]);
});
