import { test as base, expect, type Locator, type Page } from "@playwright/test";
import { Farm } from "./farm";

interface Fixtures {
  farm: Farm;
  /** Signs in through a link, and opens this path. */
  open: (path: string, token?: string) => Promise<void>;
  /** Any console error fails a test, unless the test has added a pattern for it here. */
  expectedErrors: RegExp[];
}

export const test = base.extend<Fixtures>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern
  farm: async ({}, use, testInfo) => {
    const farm = new Farm();
    try {
      await farm.startCoordinator();
      await use(farm);
    } finally {
      await farm.close();
      await testInfo.attach("coordinator and agents", { body: farm.output });
    }
    expect(farm.output).not.toMatch(/ERROR: \w+Sanitizer|runtime error:/);
  },

  open: async ({ farm, page }, use) => {
    await use(async (path, token = farm.token("admin")) => {
      // A change of the fragment alone would load no new page.
      if (page.url() !== "about:blank") await page.goto("about:blank");
      await page.goto(`${farm.url}${path}#token=${token}`);
      await expect(page.getByRole("button", { name: "Sign out" })).toBeVisible();
    });
  },

  expectedErrors: [
    async ({ farm, page }, use) => {
      const expected: RegExp[] = [];
      const errors: string[] = [];
      page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
      page.on("pageerror", (error) => errors.push(error.message));
      page.on("request", (request) => request.url().startsWith(farm.url) || errors.push(`loaded ${request.url()}`));
      await use(expected);
      expect(errors.filter((error) => !expected.some((pattern) => pattern.test(error)))).toEqual([]);
    },
    { auto: true },
  ],
});

export const shell = (script: string) => ["sh", "-c", script];

export const panel = (page: Page, name: string) => page.getByRole("region", { name, exact: true });

export const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });

/** Each row of a rate table, as its name followed by its figures. */
export const rateRows = (within: Page | Locator, noun: string) =>
  within.getByRole("table", { name: `Failures by ${noun}`, exact: true }).locator("tbody tr");

export async function expectRates(rows: Locator, expected: string[]): Promise<void> {
  const read = async () => (await rows.allInnerTexts()).map((text) => text.replace(/\s+/g, " ").trim());
  await expect.poll(read).toEqual(expected);
}

export const link = (within: Page | Locator, name: string) => within.getByRole("link", { name, exact: true });

export const field = (page: Page, label: string) => page.getByLabel(label, { exact: true });

export const title = (page: Page) => page.getByRole("heading", { level: 1 });

export const status = (page: Page) => panel(page, "Summary").getByRole("status");

export const expectCopied = (page: Page, text: string) =>
  expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe(text);

export const runRows = (page: Page) => panel(page, "Runs").getByRole("link", { name: /^Run \d/ });

export const MARKUP = "<img src=x onerror=alert(1)><b id=injected>bold</b>";

export const expectNoMarkup = (page: Page) => expect(page.locator("main img, #injected")).toHaveCount(0);

/** Follows a row of the list of runs, and returns that run's log. */
export async function openLog(page: Page, run: number): Promise<Locator> {
  await panel(page, "Runs").getByText(`Run ${run}`, { exact: true }).click();
  return panel(page, `Log of run ${run}`);
}
