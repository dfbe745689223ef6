import { expect } from "@playwright/test";
import { button, field, link, panel, test } from "./support/fixtures";

test("an admin lists, creates and revokes tokens, and no one else does", async ({
  farm,
  page,
  open,
  expectedErrors,
}) => {
  expectedErrors.push(/status of 409/);
  const statusWith = async (token: string) =>
    (await fetch(`${farm.url}/api/v1/session`, { headers: { Authorization: `Bearer ${token}` } })).status;
  await open("/");
  await link(page, "Tokens").click();
  await expect(page.getByRole("rowheader")).toHaveText(["admin yours", "agent"]);

  await field(page, "Name").fill("jenkins");
  await field(page, "Role").selectOption("trigger");
  await field(page, "Expires").selectOption("90d");
  await button(page, "Create").click();
  const row = page.getByRole("row", { name: "jenkins" });
  await expect(row).toContainText(/Active.*trigger.*Until \d{4}-/);
  const secrets = panel(page, "New token").locator("code");
  const secret = await secrets.innerText();
  expect(await statusWith(secret)).toBe(200);

  await field(page, "Name").fill("jenkins");
  await button(page, "Create").click();
  await expect(page.getByRole("alert")).toContainText("there is a token named jenkins");
  await field(page, "Name").fill("of-box");
  await expect(page.getByRole("alert")).toHaveCount(0);
  await field(page, "Role").selectOption("agent");
  await field(page, "Agent").fill("box");
  await button(page, "Create").click();
  await expect(page.getByRole("row", { name: "of-box" })).toContainText("only as box");
  await expect(secrets).toHaveText([/^[0-9a-f]{64}$/, secret]);

  await field(page, "Name").fill("of-shop");
  await field(page, "Role").selectOption("recorder");
  await button(page, "Create").click();
  await expect(page.getByRole("alert")).toContainText("Name the project");
  await field(page, "Project").fill("shop");
  await page.getByLabel("May record the main branch").check();
  await button(page, "Create").click();
  await expect(page.getByRole("row", { name: "of-shop" })).toContainText("records shop, with its main branch");

  await row.getByRole("button", { name: "Revoke…" }).dblclick();
  await expect(row).toContainText("It stops working at once");
  expect(await statusWith(secret)).toBe(200);
  await button(page, "Revoke it").click();
  await expect(row).toContainText("Revoked");
  expect(await statusWith(secret)).toBe(401);

  await open("/tokens", await farm.newToken("dev", "user"));
  await expect(page.getByRole("main")).toContainText("It takes the admin role to manage tokens, and yours is user.");
  await expect(link(page, "Tokens")).toHaveCount(0);
});
