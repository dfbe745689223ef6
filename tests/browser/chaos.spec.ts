import { expect } from "@playwright/test";
import { button, field, link, panel, test } from "./support/fixtures";

const SCRIPT = "/bin/true; exit 1";

test("chaos is started from a form, names its condition, and leads on to a pause", async ({ farm, page, open }) => {
  await farm.startAgents({ one: ["linux"] });
  const command = `sh -c '[ -z "$PYTHONHASHSEED" ]'`;
  await open(`/grinds/new?command=${encodeURIComponent(command)}&runs=3`);
  await page.getByRole("heading", { name: "Provoke failures" }).click();
  await field(page, "Chaos").selectOption("hash-seed");
  await button(page, "Start").click();
  await expect(panel(page, "Summary")).toContainText(/Failed 3 of 3.* under chaos/);

  await farm.grind({
    command: ["sh", "-c", '[ -z "$PYTHONHASHSEED" ]'],
    chaos: "hash-seed,time-zone",
    runs: 60,
    seed: 1,
  });
  await page.goto(`${farm.url}/grinds/2`);
  await expect(panel(page, "Summary")).toContainText("The failures follow the condition hash-seed");
  const conditions = panel(page, "Failure rates under chaos").getByRole("table", { name: "Failures by condition" });
  await expect(conditions.getByRole("row").nth(1)).toContainText(/hash-seed.*100%/);
  await page.goto(farm.url);
  await expect(page.getByRole("table", { name: "Grinds" }).getByText("under chaos")).toHaveCount(2);

  await farm.grind({
    command: ["sh", "-c", SCRIPT],
    chaos: "time-zone",
    pause_at: "start:true,30ms",
    runs: 2,
    parallel: 1,
  });
  // The first run fails before the agent has learned where the place is.
  await page.goto(`${farm.url}/grinds/3/runs/2`);
  await expect(panel(page, "Chaos")).toContainText(/Drewtime-zone.*TZ=.*Longest stall/s);
  await link(panel(page, "Chaos"), "Pause only here, in every run…").click();
  await expect(field(page, "Places to pause at")).toHaveValue(/^after:start:true,main,\d+ms$/);
  await button(page, "Start the rerun").click();
  await expect(page).toHaveURL(/\/grinds\/4$/);
  await expect(panel(page, "Summary")).toContainText(/Failed 2 of 2.* under chaos/);
  await expect(panel(page, "What was run")).toContainText(/Changed from #3.*pause_at.*after:start:true/s);
  await expect(page.getByRole("table", { name: "Failures by condition" })).toHaveCount(0);
});
