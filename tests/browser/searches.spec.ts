import { join } from "node:path";
import { expect, type Page } from "@playwright/test";
import { button, expectCopied, field, link, panel, runRows, shell, test } from "./support/fixtures";
import { commit } from "./support/repository";

const candidate = (page: Page, name: string) =>
  panel(page, "Candidates")
    .getByRole("row")
    .filter({ has: page.getByRole("rowheader", { name, exact: true }) });

/** Six commits. The fourth does not build, and the test fails from the fifth. */
function makeRepository(directory: string): string[] {
  return [0, 1, 2, 3, 4, 5].map((number) =>
    commit(directory, `Change ${number}`, { "build.sh": `[ ${number} != 3 ]`, "test.sh": `[ ${number} -lt 4 ]` }),
  );
}

test("a bisection's candidates keep their order, and lead to their runs", async ({ farm, page, open }) => {
  await farm.startAgents({ one: [] });
  const grind = await farm.grind({
    command: shell("[ $GRINDER_VALUE -lt 11 ]"),
    search: { kind: "bisect", range: [0, 20] },
  });
  await open(`/grinds/${grind.id}`);
  await expect(panel(page, "What was run")).toContainText("Bisects from 0 to 20");
  await expect(panel(page, "How it fails")).toContainText(`${grind.total.failures} runs on one`);
  const values = (await panel(page, "Candidates").getByRole("rowheader").allInnerTexts()).map(Number);
  expect(values).toContain(11);
  expect(values).toEqual([...values].sort((a, b) => a - b));

  await page.setViewportSize({ width: 360, height: 740 });
  await panel(page, "Candidates").scrollIntoViewIfNeeded();
  await expect(candidate(page, "11").getByRole("link")).toBeInViewport({ ratio: 1 });

  for (const [value, outcome] of Object.entries({ 10: "Pass", 11: "Fail" })) {
    const runs = grind.search?.candidates.find((other) => other.value === value)?.runs ?? 0;
    await candidate(page, value).getByRole("link").click();
    await expect(panel(page, "Runs")).toContainText(`Only runs that tried ${value}.`);
    await expect(runRows(page)).toHaveText(Array<RegExp>(runs).fill(new RegExp(`${outcome} one ${value} `)));
  }
});

test("a commit that did not build is said to be skipped, and leaves the search open", async ({ farm, page, open }) => {
  await farm.startAgents({ one: [] });
  const git = join(farm.directory, "repository");
  const [good = "", , , broken = "", bad = ""] = makeRepository(git).map((hash) => hash.slice(0, 12));
  const search = { kind: "bisect", good, bad: "main" } as const;
  const grind = await farm.grind({ command: ["sh", "test.sh"], git: `file://${git}`, setup: "sh build.sh", search });
  await open(`/grinds/${grind.id}`);
  await expect(panel(page, "Summary")).toContainText(
    `Undecided: the first bad commit is one of 2, from ${broken} to ${bad} `,
  );
  await expect(panel(page, "Summary")).not.toContainText("once decided");
  await link(candidate(page, `${broken} Change 3`), "skipped").click();
  await expect(runRows(page).first()).toContainText(new RegExp(`Error.* ${broken} `));
});

test("a narrowing names the lines of each run, and its answer can be copied", async ({ farm, page, open }) => {
  await farm.startAgents({ one: [] });
  const grind = await farm.grind({
    command: shell("case $(cat $GRINDER_ITEMS) in *-Xb*-Xe*) exit 1;; esac"),
    search: { kind: "narrow", items: ["-Xa", "-Xb", "-Xc", "-Xd", "-Xe", "-Xf"] },
  });
  await open(`/grinds/${grind.id}`);
  await expect(panel(page, "What was run")).toContainText("Narrows 6 lines");
  await button(page, "Copy the lines").click();
  await expectCopied(page, "-Xb\n-Xe\n");
  await expect(runRows(page).first()).toContainText("lines 1–6");
  await runRows(page).filter({ hasText: "lines 2, 5" }).first().click();
  await link(panel(page, "Summary"), "lines 2, 5").click();
  await expect(panel(page, "Runs")).toContainText("Only runs that tried lines 2, 5.");
});

test("a grind leads to the commit that brought its failure", async ({ farm, page, open }) => {
  await farm.startAgents({ one: [] });
  const git = join(farm.directory, "repository");
  const [good = "", , , , culprit = ""] = makeRepository(git).map((hash) => hash.slice(0, 12));
  await open(`/grinds/${(await farm.grind({ command: ["sh", "test.sh"], git: `file://${git}`, runs: 2 })).id}`);
  await link(page, "Find the cause…").click();
  await expect(panel(page, "What will run")).toContainText("Good commit: it must be filled in.");
  await field(page, "Good commit").fill(good);
  await expect(panel(page, "What will run")).toContainText("1 agent matches");
  await button(page, "Start searching").click();
  await expect(panel(page, "Summary")).toContainText(new RegExp(`^The first bad commit is ${culprit} .*"Change 4"`));
  await expect(candidate(page, `${culprit} Change 4`)).toBeVisible();
});

test("a grind leads to the value that ends its failure, and to the lines that it needs", async ({
  farm,
  page,
  open,
}) => {
  await farm.startAgents({ one: [] });
  const script = '[ "${GRINDER_VALUE:-0}" -ge 6 ] || { [ -n "$GRINDER_ITEMS" ] && ! grep -q Xb "$GRINDER_ITEMS"; }';
  const { id } = await farm.grind({ command: shell(script), runs: 2 });
  await open(`/grinds/${id}/search?among=range&find=fix&range=0..9`);
  await button(page, "Start searching").click();
  await expect(panel(page, "Summary")).toContainText(/^The first value that no longer fails is 6 /);
  await expect(panel(page, "Candidates")).toContainText("From bad to good");

  await open(`/grinds/${id}/search`);
  await field(page, "Search among").selectOption("lines");
  await field(page, "Lines").fill("-Xa\n-Xb\n\n-Xc");
  await button(page, "Start searching").click();
  await expect(panel(page, "Summary")).toContainText(/^The failure needs 1 of the 3 lines .*: -Xb/);
});

test("a verification shows its control, and verifying again runs what the form shows", async ({ farm, page, open }) => {
  await farm.startAgents({ one: [] });
  const git = join(farm.directory, "repository");
  const [, , fix = ""] = makeRepository(git);
  const { id } = await farm.grind({ command: ["sh", "test.sh"], git: `file://${git}`, ref: "main", runs: 3 });
  await open(`/grinds/${id}/verify?ref=${fix}`);
  await expect(panel(page, "What will run")).toContainText("the old build beside them");
  await button(page, "Start verifying").click();
  await expect(panel(page, "Summary")).toContainText(/^Fixed: .*ControlThe old build failed/);
  await expect(runRows(page)).toHaveCount(0);
  await panel(page, "Summary")
    .getByRole("link", { name: /^\d+ of \d+ runs$/ })
    .click();
  await expect(runRows(page).first()).toContainText("Fail one control");

  await link(page, "Verify a fix…").click();
  await expect(field(page, "Branch, tag or commit")).toHaveValue(fix);
  await field(page, "Do not run the old build beside it").check();
  await field(page, "Show that the rate is below").fill("10%");
  await button(page, "Start verifying").click();
  await expect(panel(page, "Summary")).toContainText(/^Fixed: 29 clean runs.*weaker evidence/);
  expect((await farm.finished(id + 2)).spec.commit).toBe(fix);
});
