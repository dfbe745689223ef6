// Five hundred real agents would not fit a small machine, so these tests multiply what a real coordinator says.
import { expect, type Page } from "@playwright/test";
import type { Agent, Grind } from "../../web/src/api/types";
import { button, panel, rateRows, test } from "./support/fixtures";

const MOST_ELEMENTS = 2500;

const copies = <Item>(count: number, make: (name: string) => Item) =>
  Array.from({ length: count }, (_, index) => make(`copy-${index}`));

async function alter<Reply>(page: Page, url: string, change: (reply: Reply) => Reply): Promise<void> {
  await page.route(url, async (route) =>
    route.fulfill({ json: change((await (await route.fetch()).json()) as Reply) }),
  );
}

test.beforeEach(async ({ farm }) => {
  await farm.startAgents({ one: ["linux"] });
  await farm.grind({ command: ["false"], runs: 2 });
});

test("500 agents and 100 groups make a page of bounded size", async ({ farm, page, open }) => {
  await alter<Grind>(page, "**/api/v1/grinds/1", (grind) => ({
    ...grind,
    groups: grind.groups.flatMap((group) => copies(100, (signature) => ({ ...group, signature }))),
    by_variant: grind.by_variant.map((variant) => ({
      ...variant,
      by_agent: copies(500, (name) => ({ ...variant, name })),
    })),
  }));
  await alter<{ items: Agent[] }>(page, "**/api/v1/agents", ({ items }) => ({
    items: items.flatMap((agent) => copies(500, (name) => ({ ...agent, name }))),
  }));
  await open("/grinds/1");
  await expect(rateRows(page, "agent")).toHaveCount(12);
  await expect(panel(page, "How it fails").getByRole("article")).toHaveCount(5);
  expect(await page.locator("*").count()).toBeLessThan(MOST_ELEMENTS);
  await button(page, "Show 100 more of 500").click();
  await expect(rateRows(page, "agent")).toHaveCount(112);

  await page.goto(`${farm.url}/agents`);
  await expect(panel(page, "500 agents").getByRole("rowheader")).toHaveCount(50);
  expect(await page.locator("*").count()).toBeLessThan(MOST_ELEMENTS);
  await page.unrouteAll({ behavior: "wait" });
});

test("a grind that someone else is cancelling says so", async ({ page, open }) => {
  await alter<Grind>(page, "**/api/v1/grinds/1", (grind) => ({ ...grind, state: "running", cancelling: true }));
  await open("/grinds/1");
  await expect(button(page, "Cancelling…")).toBeDisabled();
  await expect(panel(page, "Summary")).toContainText("Cancelling…");
  await page.unrouteAll({ behavior: "wait" });
});

test("a grind whose logs have expired says so", async ({ farm, page, open }) => {
  await alter<Grind>(page, "**/api/v1/grinds/1", (grind) => ({ ...grind, expired: true }));
  await open("/grinds/1");
  await expect(panel(page, "Summary")).toContainText("removed by retention");
  await page.goto(`${farm.url}/grinds/1/runs/1`);
  await expect(panel(page, "Log")).toContainText("removed by retention");
  await page.unrouteAll({ behavior: "wait" });
});
