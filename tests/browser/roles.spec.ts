import { expect } from "@playwright/test";
import { button, field, panel, shell, status, test, title } from "./support/fixtures";

test.beforeEach(async ({ farm }) => {
  await farm.startAgents({ one: [] });
  await farm.saveTarget("slow", { spec: { command: shell(farm.gate), runs: 1 } });
  await farm.start({ command: shell(farm.gate), runs: 1 });
});

test("each role is offered what it may do, and told why not the rest", async ({ farm, page, open }) => {
  const main = page.getByRole("main");
  await open("/targets/slow", await farm.newToken("reader", "viewer"));
  await expect(button(page, "Start")).toBeDisabled();
  await expect(main).toContainText("It takes the trigger role to start a target, and yours is viewer.");

  await open("/grinds/new", await farm.newToken("pipeline", "trigger"));
  await expect(button(page, "Start")).toBeDisabled();
  await expect(main).toContainText("It takes the user role to start a new grind, and yours is trigger.");
  await page.goto(`${farm.url}/grinds/1`);
  for (const name of ["Rerun", "More runs…", "Cancel"]) await expect(button(page, name)).toBeDisabled();
  await expect(main).toContainText("It takes the user role to cancel someone else’s grind");
  await page.goto(`${farm.url}/targets/slow`);
  await expect(panel(page, "What will run")).toContainText("1 agent matches");
  await button(page, "Start").click();
  await expect(panel(page, "Summary")).toContainText("by pipeline");
  await expect(button(page, "Rerun")).toBeEnabled();
  await button(page, "Cancel").click();
  await expect(status(page)).toHaveText("Cancelled");

  await open("/grinds/1", await farm.newToken("developer", "user"));
  for (const name of ["Rerun", "Cancel"]) await expect(button(page, name)).toBeEnabled();
  for (const [path, name] of Object.entries({
    "/agents": "Drain",
    "/targets": "New target",
    "/targets/slow/edit": "Save",
  })) {
    await page.goto(farm.url + path);
    await expect(button(page, name)).toBeDisabled();
    await expect(main).toContainText("It takes the admin role");
  }
});

test("an anonymous reader is offered sign-in, and comes back to the same page", async ({ farm, page }) => {
  await farm.restartCoordinator("anonymous_read = true");
  await page.goto(`${farm.url}/grinds/1`);
  await expect(page.getByRole("main")).toContainText("Sign in to rerun or verify.");
  await button(page, "Sign in").click();
  await field(page, "Token").fill(farm.token("admin"));
  await page.keyboard.press("Enter");
  await expect(title(page)).toContainText("#1");
  await expect(button(page, "Rerun")).toBeEnabled();
  await button(page, "Sign out").click();
  await expect(button(page, "Rerun")).toBeDisabled();
});
