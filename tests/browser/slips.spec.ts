import { expect, type Locator } from "@playwright/test";
import type { Agent, Page } from "../../web/src/api/types";
import { button, shell, status, test } from "./support/fixtures";

test.use({ hasTouch: true, viewport: { width: 360, height: 740 } });

/** Taps, and taps the same spot again as soon as that button has gone, which is when a second tap does harm. */
async function doubleTap(target: Locator): Promise<void> {
  await expect(target).toBeEnabled();
  await target.scrollIntoViewIfNeeded();
  const { x = 0, y = 0, height = 0 } = (await target.boundingBox()) ?? {};
  const page = target.page();
  // The page's clock all but stands still between the taps, so that a slow machine cannot make two presses of them.
  await page.clock.pauseAt((await page.evaluate(() => Date.now())) + 5000);
  await page.touchscreen.tap(x + 15, y + height / 2);
  await expect.poll(() => page.clock.runFor(1).then(() => target.count())).toBe(0);
  // Some phones report the second tap as a first click.
  await page.mouse.click(x + 15, y + height / 2);
  await page.clock.resume();
}

test("the second half of a double tap or click does nothing", async ({ farm, page, open }) => {
  await page.clock.install();
  await farm.startAgents({ one: [] });
  await farm.saveTarget("kept", { spec: { command: ["true"] } });
  await farm.start({ command: shell("true"), on: "absent", queue: true });
  const writes: string[] = [];
  await open("/grinds/1");
  page.on("request", (request) => {
    if (request.method() !== "GET" && !request.url().endsWith("/session")) writes.push(new URL(request.url()).pathname);
  });

  await doubleTap(button(page, "Cancel"));
  await expect(status(page)).toHaveText("Cancelled");

  await page.goto(`${farm.url}/agents`);
  await doubleTap(button(page, "Drain"));
  await expect(button(page, "Resume")).toBeEnabled();
  expect((await farm.call<Page<Agent>>("/agents")).items[0]?.drained).toBe(true);

  await page.goto(`${farm.url}/targets/kept/edit`);
  await button(page, "Delete…").dblclick();
  await button(page, "Keep it").click();
  await doubleTap(button(page, "Delete…"));
  await expect(button(page, "Delete it, and keep its grinds")).toBeEnabled();
  expect(writes).toEqual(["/api/v1/grinds/1/cancel", "/api/v1/agents/one/drain"]);
});
