import { expect } from "@playwright/test";
import { button, test } from "./support/fixtures";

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
