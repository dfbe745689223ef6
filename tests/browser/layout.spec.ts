import { expect, type Locator } from "@playwright/test";
import { overflowing } from "./support/accessibility";
import { button, shell, test, title } from "./support/fixtures";

// The widths between are the narrowest at which the top bar keeps each of its forms.
const SIZES = [1280, 721, 481, 320].map((width) => ({ width, height: 700 }));

const isCut = (text: Locator) => text.evaluate(({ scrollHeight, clientHeight }) => scrollHeight > clientHeight + 2);

test("long names are whole in their headings, and widen no page", async ({ farm, page, open, expectedErrors }) => {
  const long = (start: string, length: number) => start.padEnd(length, "W");
  const [name, agent, target] = [long("test", 200), long("agent", 60), long("target", 60)];
  const command = shell(`echo ${name}; [ $GRINDER_RUN != 1 ]`);
  await farm.startAgents({ [agent]: [long("label", 60)] });
  await farm.saveTarget(target, { description: name, spec: { command }, parameters: { [long("KEY", 60)]: name } });
  await farm.grind({ name, command, runs: 2, variants: [{ name: long("variant", 40), env: { A: name } }] });
  await open("/", await farm.newToken(long("user", 60), "admin"));

  const headings = {
    "/": "Grinds",
    "/grinds/1": name,
    "/grinds/1/runs/1": "Run 1",
    "/grinds/1/rerun": "Rerun",
    [`/history?name=${name}`]: name,
    "/agents": "Agents",
    [`/agents/${agent}`]: agent,
    "/tokens": "Tokens",
    "/targets": "Targets",
    [`/targets/${target}`]: target,
  };
  for (const [path, heading] of Object.entries(headings)) {
    await page.goto(farm.url + path);
    await expect(title(page)).toContainText(heading);
    await expect(page.locator(".loading")).toHaveCount(0);
    for (const size of SIZES) {
      await page.setViewportSize(size);
      expect.soft(await isCut(title(page)), `${path} at ${size.width}`).toBe(false);
      expect.soft(await overflowing(page), `${path} at ${size.width}`).toEqual([]);
    }
  }

  expectedErrors.push(/status of 401/);
  await button(page, "Sign out").click();
  await expect(button(page, "Sign in")).toBeVisible();
  expect(await overflowing(page), "the sign-in page").toEqual([]);
});

test("the error of a failed Drain reads as a sentence", async ({ farm, page, open, expectedErrors }) => {
  expectedErrors.push(/net::ERR_(CONNECTION_|EMPTY_RESPONSE|CONTENT_LENGTH)/);
  await farm.startAgents({ one: ["linux"] });
  await open("/agents");
  await expect(button(page, "Drain")).toBeVisible();
  await farm.killCoordinator();
  await button(page, "Drain").click();
  const error = page.getByRole("row").getByRole("alert");
  await expect(error).toContainText("cannot be reached");
  for (const size of SIZES) {
    await page.setViewportSize(size);
    expect((await error.boundingBox())?.height, "three lines at most").toBeLessThan(90);
    expect(await overflowing(page)).toEqual([]);
  }
});
