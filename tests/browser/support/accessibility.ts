import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, type Page } from "@playwright/test";
import type Axe from "../../../web/node_modules/axe-core";
import { expectNoMarkup } from "./fixtures";

const AXE_SOURCE = readFileSync(join(__dirname, "../../../web/node_modules/axe-core/axe.min.js"), "utf8");

/** Evaluated and not added as a script, which the page's policy would refuse. */
export async function loadAxe(page: Page): Promise<void> {
  await page.evaluate(AXE_SOURCE);
}

/** The serious and critical findings of all the rules, or of these. */
export function seriousFindings(page: Page, rules?: string[]): Promise<string[]> {
  return page.evaluate(async (runOnly) => {
    const { axe } = window as unknown as { axe: typeof Axe };
    const { violations } = await axe.run({ ...(runOnly && { runOnly }), resultTypes: ["violations"], preload: false });
    return violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary = "" }) => `${id}: ${html} ${failureSummary}`));
  }, rules);
}

/** The elements that reach past the window, other than those in a box that scrolls sideways, and a page that does. */
export function overflowing(page: Page): Promise<string[]> {
  return page.evaluate(() => {
    const { clientWidth, scrollWidth } = document.documentElement;
    // A panel hides what reaches past its edge.
    const edgeOf = (part: Element) => part.closest(".panel")?.getBoundingClientRect().right ?? clientWidth;
    const parts = [...document.querySelectorAll("body *:not(.scrolls *, .log-rows *, .clamped *)")]
      .filter((part) => part.getBoundingClientRect().right > Math.min(clientWidth, edgeOf(part)) + 0.5)
      .map((part) => `${part.nodeName} ${part.classList.value}`);
    return scrollWidth > clientWidth ? ["the page", ...parts] : parts;
  });
}

/** Checks the page as it is now: users' text is only text, nothing serious bars its use, and it fits a phone. */
export async function expectUsable(page: Page, name: string): Promise<void> {
  const directory = process.env.GRINDER_SCREENSHOTS;
  await expectNoMarkup(page);
  await loadAxe(page);
  expect.soft(await seriousFindings(page), name).toEqual([]);
  for (const width of [320, 1280]) {
    await page.setViewportSize({ width, height: 740 });
    expect.soft(await overflowing(page), `${name} at ${width} pixels`).toEqual([]);
    if (directory) await page.screenshot({ path: join(directory, `${name}-${width}.png`), fullPage: true });
  }
}
