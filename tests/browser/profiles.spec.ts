import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { field, panel, test } from "./support/fixtures";

const PROGRAM = `#include <stdlib.h>
volatile int sink;
void work(int amount) { for (int i = 0; i < amount * 10000; ++i) ++sink; }
int main(void) { work(*getenv("WORK") - '0'); }`;

test("two profiled variants open on their difference, and equal ones say so", async ({ farm, page, open }) => {
  const program = join(farm.directory, "counted");
  // Static, since Valgrind then starts several times faster.
  execFileSync("cc", ["-g", "-static", "-x", "c", "-o", program, "-"], { input: PROGRAM });
  await farm.startAgents({ one: [] });
  const variants = [{ name: "more", env: { WORK: "3" } }, { name: "same" }];
  const grind = await farm.grind({ command: [program], tool: "cachegrind", env: { WORK: "1" }, runs: 2, variants });
  await open(`/grinds/${grind.id}`);
  const profile = panel(page, "Profile");
  await expect(profile).toContainText(
    /Self cost of more against default.*instructions \(Ir\) in the mean of 2 runs of more/,
  );
  await expect(profile.getByRole("table", { name: "Difference by function" }).locator("tbody tr")).toHaveText([
    /^work.*\+[\d,]+$/,
  ]);
  await expect(profile.getByRole("link")).toHaveText([/^Run \d$/]);
  await expect(panel(page, "Time and memory")).toContainText("too few runs to trust a ratio");

  await field(page, "Profile of").selectOption("same on one");
  await expect(profile).toContainText("No function’s self cost differs between same and default.");
});
