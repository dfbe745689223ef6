import { expect } from "@playwright/test";
import { recordBuilds } from "./support/builds";
import { field, link, panel, test, title } from "./support/fixtures";

test("a case that turns builds red leads to its history, its builds and their failures", async ({
  farm,
  page,
  open,
}) => {
  await open("/builds");
  await expect(page.getByRole("main")).toContainText("grinder record");
  await recordBuilds(farm);

  await link(page, "Tests").click();
  const ranking = panel(page, "Cases that turned CI builds red");
  await expect(ranking).toContainText(/OrderTest.pays.*7 builds.*6 of the main branch/);
  await ranking.getByRole("link", { name: "OrderTest.pays" }).click();
  await expect(panel(page, "Summary")).toContainText(/failed 6 of 13.*follow s390x.*commit 222222222222/s);

  await link(page, "CI build 14").click();
  await expect(panel(page, "Summary")).toContainText(/1 of 3 cases failed.*change 812.*not of the main branch/s);
  await expect(link(page, "Open in CI")).toHaveAttribute("href", "https://ci.example.org/job/shop/14/");
  await page.getByText("expected:<2> but was:<b>1</b>").click();
  await expect(panel(page, "Failures")).toContainText("OrderTest.java:41");
  await field(page, "Part of a name").fill("SHIPS");
  await link(page, "OrderTest.ships").click();
  await expect(panel(page, "Summary")).toContainText("It has not failed in 13 runs on the main branch.");

  await link(page, "shop").click();
  await expect(title(page)).toHaveText("shop");
  const rows = page.getByRole("table", { name: "Builds", exact: true }).getByRole("rowheader");
  await expect(rows).toHaveCount(14);
  await link(page, "Red").click();
  await expect(rows).toHaveCount(7);
  await link(page, "change 812").click();
  await expect(rows).toHaveText([/Build 14 of shop/]);
});
