import { expect, type Page } from "@playwright/test";
import { button, field, test, title } from "./support/fixtures";

test("only the right token signs in, and the page asked for follows", async ({ farm, page, expectedErrors }) => {
  expectedErrors.push(/status of 40[13]/);
  await page.goto(`${farm.url}/agents`);
  const submit = async (token: string) => {
    await page.getByLabel("Token").fill(token);
    await page.keyboard.press("Enter");
  };

  await submit("not-the-token");
  await expect(page.getByRole("alert")).toHaveText("That token was not accepted.");
  await submit(farm.token("agent"));
  await expect(page.getByRole("alert")).toContainText("That token cannot sign in here");
  await submit(` ${farm.token("admin")} `);
  await expect(page.getByRole("heading", { name: "No agents yet" })).toBeVisible();
  await expect(page).toHaveURL(`${farm.url}/agents`);
});

test("a link signs in, and leaves its token where no script can read it", async ({ farm, page, open }) => {
  await open("/");
  await expect(page).toHaveURL(`${farm.url}/`);
  expect(await page.evaluate(() => [document.cookie, localStorage.length, sessionStorage.length])).toEqual(["", 0, 0]);
  await page.reload();
  await expect(page.getByRole("heading", { name: "No grinds yet" })).toBeVisible();
});

test("a link with a wrong token says so", async ({ farm, page, expectedErrors }) => {
  expectedErrors.push(/status of 401/);
  await page.goto(`${farm.url}/#token=wrong`);
  await expect(page.getByRole("alert")).toHaveText("That token was not accepted.");
  await expect(page).toHaveURL(`${farm.url}/`);
});

test("signing out outlasts a reload", async ({ page, open, expectedErrors }) => {
  expectedErrors.push(/status of 401/);
  await open("/");
  await button(page, "Sign out").click();
  await expect(page.getByLabel("Token")).toBeFocused();
  await page.reload();
  await expect(page.getByLabel("Token")).toBeVisible();
});

async function signInAgain(page: Page, token: string): Promise<void> {
  await field(page, "Token").fill(token);
  await page.keyboard.press("Enter");
}

test("a token that ends says why and what became of Start, and what was typed is kept", async ({
  farm,
  page,
  open,
  expectedErrors,
}) => {
  expectedErrors.push(/status of 401/);
  const revoked = await farm.newToken("developer", "user");
  await open("/grinds/new?queue=true", revoked);
  await field(page, "Command").fill("echo typed");
  await page.route(
    "**/api/v1/grinds",
    async (route) => {
      await farm.call("/tokens/developer", undefined, "DELETE");
      await route.continue();
    },
    { times: 1 },
  );
  await button(page, "Start").click();
  await expect(page.getByRole("note")).toHaveText(/^The token of developer has been revoked\. Nothing was started\./);
  await signInAgain(page, revoked);
  await expect(page.getByRole("alert")).toHaveText("That token has been revoked.");
  await field(page, "Token").fill(farm.token("admin"));
  await expect(page.getByRole("alert")).toHaveCount(0);
  await page.keyboard.press("Enter");
  await expect(field(page, "Command")).toBeVisible();
  await expect(field(page, "Command")).toHaveValue("echo typed");
  await expect(page).toHaveTitle("New grind · grinder");
  expect(await farm.countGrinds()).toBe(0);
  await button(page, "Start").click();
  await expect(title(page)).toHaveText("#1 echo typed");
});

test("a target's definition outlasts an expired token", async ({ farm, page, open, expectedErrors }) => {
  expectedErrors.push(/status of 401/);
  await open("/targets?new");
  await field(page, "Name").fill("typed");
  // The cookie changes behind the page, so that the token's short life need not cover the steps above.
  // On a busy machine it may expire even before it has signed in, so that is tried again.
  await expect(async () => {
    const brief = { name: `brief-${Date.now()}`, role: "admin", expires_in: 2 };
    const { token } = await farm.call<{ token: string }>("/tokens", brief);
    await page.request.post(`${farm.url}/api/v1/session`, { data: { token }, failOnStatusCode: true });
  }).toPass();
  await expect(page.getByRole("note")).toHaveText(/has expired\./);
  await signInAgain(page, farm.token("admin"));
  await button(page, "Save").click();
  await expect(title(page)).toHaveText("typed");
});

test("where anyone may read, the bar drops the name of a revoked token", async ({ farm, page, open }) => {
  await farm.restartCoordinator("anonymous_read = true");
  await open("/agents", await farm.newToken("developer", "user"));
  await farm.call("/tokens/developer", undefined, "DELETE");
  await expect(page.getByRole("note")).toHaveText(/^The token of developer has been revoked\./);
  await button(page, "Go on without signing in").click();
  await expect(button(page, "Sign in")).toBeVisible();
  await expect(page.getByRole("banner")).not.toContainText("developer");

  await page.goto(`${farm.url}/login`);
  await signInAgain(page, farm.token("admin"));
  await expect(title(page)).toHaveText("Grinds");
  await expect(page).toHaveURL(`${farm.url}/`);
});
