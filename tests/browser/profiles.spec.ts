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

  const counted = grind.profiles[1]?.function_count ?? 0;
  await profile.getByRole("button", { name: `Show the top 25 of ${counted} functions` }).click();
  await expect(profile.getByRole("table", { name: "Cost by function" }).locator("tbody tr")).toHaveCount(25);
  await expect(profile).toContainText(`The other ${counted - 25} are in the raw profiles.`);

  await field(page, "Profile of").selectOption("same on one");
  await expect(profile).toContainText("No function’s self cost differs between same and default.");
});

test("a profile lists the costliest functions in either order, with no gap", async ({ farm, page, open }) => {
  // Each caller costs next to nothing itself, and each leaf more than the one before it.
  const numbers = Array.from({ length: 30 }, (_, index) => index + 1);
  const program = join(farm.directory, "layered");
  const source = [
    "volatile int sink;",
    ...numbers.map(
      (n) => `void leaf${n}(void) { for (int i = 0; i < ${n}0000; ++i) ++sink; } void caller${n}(void) { leaf${n}(); }`,
    ),
    `int main(void) { ${numbers.map((n) => `caller${n}();`).join(" ")} }`,
  ];
  execFileSync("cc", ["-g", "-static", "-x", "c", "-o", program, "-"], { input: source.join("\n") });
  await farm.startAgents({ one: [] });
  await open(`/grinds/${(await farm.grind({ command: [program], tool: "callgrind", runs: 1 })).id}`);
  const names = page.getByRole("table", { name: "Cost by function" }).getByRole("rowheader");
  await page.getByRole("button", { name: "Show the top 25 of" }).click();
  await expect(names).toHaveText(
    numbers
      .slice(5)
      .reverse()
      .map((n) => `leaf${n}`),
  );
  await page.getByRole("button", { name: "Sort by inclusive" }).click();
  await expect(names).toHaveCount(25);
  await expect(names).toContainText(["main", "caller30", "leaf30", "caller29"]);
});
