import { expect, type Page } from "@playwright/test";
import type { Hunt, Triage } from "../../web/src/api/inquiries";
import type { Page as ListPage, Target } from "../../web/src/api/types";
import { expectUsable } from "./support/accessibility";
import { button, expectCopied, field, link, MARKUP, panel, status, test, title } from "./support/fixtures";
import { FLAKE, OLD_CASES, Project } from "./support/triages";

const finding = (page: Page, name: string) => page.getByRole("article", { name, exact: true });

test("a red build is triaged, and its flake is hunted", async ({ farm, page, open, expectedErrors }) => {
  const main = page.getByRole("main");
  await farm.startAgents({ one: [], two: [] });
  const project = new Project(farm);
  await project.saveTarget("tests", ":", { triage_refs: ["refs/pull/*/head"] });
  for (const flakeFails of [false, true, false]) await project.recordMain(flakeFails);
  const build = await project.recordChange({ url: "https://ci.example.org/till/7" });

  await test.step("the form starts from the only target, and names a box that is wrong", async () => {
    expectedErrors.push(/status of 400/);
    await open(`/builds/${build.id}`);
    await link(page, "Triage…").click();
    await expect(field(page, "Target")).toHaveValue("tests");
    await expect(field(page, "Base")).toHaveValue("main");
    await expect(field(page, "Part")).toHaveCount(0);
    for (const [label, wrong, right] of [
      ["Budget", "soon", "3m"],
      ["Base", "nowhere", "main"],
    ] as const) {
      await field(page, label).fill(wrong);
      await button(page, "Start the triage").click();
      await expect(page.getByRole("alert")).toContainText(`Not started. ${label}: `);
      await expect(field(page, label)).toHaveAttribute("aria-invalid", "true");
      await field(page, label).fill(right);
    }
    await field(page, "SUITE").fill("till");
    await expectUsable(page, "triage-form");
    await button(page, "Start the triage").click();
    await expect(page).toHaveURL(`${farm.url}/triages/1`);
  });
  const triage = await farm.ended<Triage>("/triages/1");
  expect(triage).toMatchObject({ budget: 180, base: project.base, spec: { parameters: { SUITE: "till" } } });
  const pays = triage.cases.find(({ name }) => name === "pays");

  await test.step("each case has its finding and its rates, and a large group is folded", async () => {
    await expect(status(page)).toHaveText("New");
    await expect(panel(page, "Summary")).toContainText(triage.summary);
    await expect(page.getByRole("article").getByRole("heading")).toHaveText(["New pays", `Flake ${FLAKE}`]);
    await expect(finding(page, "pays")).toContainText(pays?.summary ?? "its sentence");
    await expect(finding(page, "pays")).toContainText(/With the change(\d+) of \1:.*Without it0 of \d+/);
    await expect(finding(page, FLAKE)).toContainText(`In the buildtimed out ${MARKUP}`);
    await expect(finding(page, FLAKE)).toContainText("On the main branch1 of 3:");
    await expect(button(page, "Hunt"), "only the flake has one").toHaveCount(1);
    await expectUsable(page, "triage");
    await panel(page, "Failed cases").getByText("4 cases", { exact: true }).click();
    for (const name of OLD_CASES) await expect(finding(page, name)).toContainText(`Broken before ${name}`);
    await expectUsable(page, "triage-unfolded");
  });

  await test.step("it can be copied", async () => {
    await button(page, "Copy as a comment").click();
    const report = await (await page.request.get(`${farm.url}/api/v1/triages/1/report`)).text();
    await expectCopied(page, report);
  });

  await test.step("it leads to its evidence, the history and the build, and they lead back", async () => {
    expectedErrors.push(/status of 404/);
    await expect(link(page, "Open in CI")).toHaveAttribute("href", "https://ci.example.org/till/7");
    await expect(panel(page, "Steps").getByRole("link")).toHaveText(
      triage.steps.map(({ id, question }) => `#${id} ${question}`),
    );
    await link(finding(page, "pays"), `Evidence in #${pays?.grind ?? 0}`).click();
    const question = triage.steps.find(({ id }) => id === pays?.grind)?.question ?? "its question";
    await expect(main).toContainText(`This grind is a step of triage #1. ${question}`);
    await expect(main).toContainText(/Judged by.*pays/s);
    await link(page, "triage #1").click();
    await link(finding(page, FLAKE), "History in CI").click();
    await expect(panel(page, "Latest failures")).toContainText("timed out");
    await page.goBack();
    await link(page, `Build ${build.id} of till`).click();
    await expect(panel(page, "Triages").locator("tbody tr")).toHaveText([/^New#1 /]);
    await expectUsable(page, "triage-build");
  });

  await test.step("lists show it in place of its steps, and the number alone finds it", async () => {
    await link(page, "Grinds").click();
    await expect(panel(page, "Latest triages").locator("tbody tr")).toHaveText([/^New#1 .*of build 4 of till/]);
    await expect(page.getByRole("table", { name: "Grinds" })).toHaveCount(0);
    await page.goto(`${farm.url}/grinds/1`);
    await expect(page).toHaveURL(`${farm.url}/triages/1`);
    await page.goto(`${farm.url}/triages`);
    await expect(main.getByRole("rowheader")).toHaveText([/^#1 /]);
  });

  await test.step("a viewer cannot hunt or triage", async () => {
    await open("/triages/1", await farm.newToken("reader", "viewer"));
    await expect(button(page, "Hunt")).toBeDisabled();
    await expect(finding(page, FLAKE)).toContainText("and yours is viewer.");
    await page.goto(`${farm.url}/builds/${build.id}`);
    await expect(button(page, "Triage…")).toBeDisabled();
    await expect(main).toContainText("It takes the trigger role to triage a build, and yours is viewer.");
  });

  await test.step("a terminal's flake is hunted there", async () => {
    await page.route("**/api/v1/triages/1", (route) => route.fulfill({ json: { ...triage, local: true } }), {
      times: 1,
    });
    await open("/triages/1");
    await expect(button(page, "Hunt")).toBeDisabled();
    await expect(finding(page, FLAKE)).toContainText("Only its terminal can hunt it");
  });

  await test.step("a trigger token’s double click starts one hunt of the flake", async () => {
    await open("/triages/1", await farm.newToken("pipeline", "trigger"));
    await button(page, "Hunt").dblclick();
    await expect(title(page)).toContainText("Hunt #");
    const { items } = await farm.call<ListPage<Hunt>>("/hunts");
    expect(items).toMatchObject([{ case: FLAKE, started_by: "pipeline" }]);
  });
});

test("a trigger token triages one part of a pull request, once the target allows its ref", async ({
  farm,
  page,
  open,
  expectedErrors,
}) => {
  expectedErrors.push(/status of 40[03]/);
  await farm.startAgents({ big: ["s390x"], little: ["x86"] });
  const project = new Project(farm);
  await project.saveTarget("held", farm.gate);
  await farm.saveTarget("other", { spec: { command: ["true"] }, parameters: { COLOUR: "red" } });
  await project.recordChange({ build: "matrix", shard: "intel", labels: ["x86"] });
  const build = await project.recordChange({ build: "matrix", shard: MARKUP, labels: ["s390x"] });
  const start = () => button(page, "Start the triage").click();

  await open(`/builds/${build.id}/triage`, await farm.newToken("pipeline", "trigger"));
  await start();
  await expect(page.getByRole("alert")).toHaveText("Not started. Target: it must be filled in.");
  await field(page, "Target").selectOption("other");
  await expect(field(page, "COLOUR")).toHaveValue("red");
  await expect(field(page, "Base")).toHaveValue("origin/main");
  await start();
  await expect(page.getByRole("alert")).toContainText("Not started. Target: a triage needs the repository");
  await field(page, "Target").selectOption("held");
  await expect(field(page, "COLOUR")).toHaveCount(0);
  await field(page, "Part").selectOption(`${MARKUP} (s390x)`);
  await field(page, "SUITE").fill("gc");
  await start();
  await expect(page.getByRole("alert")).toContainText(
    /^Not started\. Commit .* allows\. An admin can add one to the target’s “Refs for triage”$/,
  );
  await expect(page).toHaveURL(/parameters\.SUITE=gc/);

  await project.saveTarget("held", farm.gate, { triage_refs: ["refs/pull/*/head"] });
  await page.reload();
  await start();
  await expect(panel(page, "Summary")).toContainText(/Now.+ No run has finished in #\d+/);
  expect(await farm.call<Triage>("/triages/1")).toMatchObject({
    build: { labels: ["s390x"] },
    spec: { target: "held", parameters: { SUITE: "gc" } },
  });
  await expect(finding(page, "pays").getByRole("heading")).toHaveText("Undecided pays");
  await expectUsable(page, "triage-running");
  await button(page, "Cancel").click();
  await expect(status(page)).toHaveText("Cancelled");
  await expect(button(page, "Cancel")).toHaveCount(0);
});

test("what went wrong outside any case is a problem of the build", async ({ farm, page, open }) => {
  await farm.startAgents({ one: [] });
  const project = new Project(farm);
  const build = await project.recordChange({ reports: [{ text: "1..3\nok 1 - pays\nBail out! no disk\n" }] });
  const green = await project.recordChange({ reports: [{ text: "1..1\nok 1 - pays\n" }] });
  await open(`/builds/${green.id}`);
  await expect(panel(page, "Where it ran")).toBeVisible();
  await expect(link(page, "Triage…"), "a green build offers none").toHaveCount(0);
  await page.goto(`${farm.url}/builds/${build.id}`);
  await link(page, "Triage…").click();
  await expect(page.getByRole("main")).toContainText("there is none yet");

  await project.saveTarget("tests");
  const { id, cases } = await project.triage(build, "tests");
  expect(cases).toMatchObject([{ is_case: false }]);
  await page.goto(`${farm.url}/triages/${id}`);
  await expect(panel(page, "A problem of the build")).toContainText(cases[0]?.summary ?? "its sentence");
  await expect(panel(page, "Failed cases")).toHaveCount(0);
  await expect(link(page, "History in CI")).toHaveCount(0);
  await expectUsable(page, "triage-problem");
});

test("the form asks for a change that the build did not record, and notices a changed target", async ({
  farm,
  page,
  open,
}) => {
  const project = new Project(farm);
  await farm.startAgents({ one: [] });
  await project.saveTarget("tests");
  const build = await project.recordChange({ commit: undefined });
  await open(`/builds/${build.id}/triage`);
  await button(page, "Start the triage").click();
  await expect(page.getByRole("alert")).toHaveText("Not started. Change: it must be filled in.");
  await field(page, "Change").fill("refs/pull/7/head");
  await project.saveTarget("tests", farm.gate);
  await button(page, "Start the triage").click();
  await expect(page.getByRole("alert")).toHaveText(/^Not started\. Someone changed this target/);
  await button(page, "Start the triage").click();
  await expect(panel(page, "Summary")).toContainText(`Change${project.change.slice(0, 12)}`);
  await expect(title(page)).toContainText("Triage #1");
});

test("a build of the main branch is compared with the commit before, and a warning is shown", async ({
  farm,
  page,
  open,
}) => {
  await farm.startAgents({ one: ["x86_64"] });
  const project = new Project(farm);
  await project.saveTarget("held", farm.gate);
  const build = await project.recordMain(true, { labels: ["s390x"] });
  await open(`/builds/${build.id}/triage`);
  await button(page, "Start the triage").click();
  await expect(panel(page, "Summary")).toContainText(`Base${project.first.slice(0, 12)}`);
  await expect(panel(page, "Summary")).toContainText("No matching agent has the label s390x");
});

test("the editor keeps, changes and removes a target's refs for triage", async ({ farm, page, open }) => {
  const refs = ["refs/pull/*/head", "refs/heads/release-*"];
  await new Project(farm).saveTarget("tests", ":", { triage_refs: refs });
  async function refsAfterSaving(label: string, text: string) {
    await field(page, label).fill(text);
    await button(page, "Save").click();
    await link(page, "Edit").click();
    return (await farm.call<Target>("/targets/tests")).triage_refs ?? [];
  }
  await open("/targets/tests/edit");
  await expect(field(page, "Refs for triage")).toHaveValue(refs.join("\n"));
  expect(await refsAfterSaving("Description", "The till's tests")).toEqual(refs);
  expect(await refsAfterSaving("Refs for triage", " refs/changes/* \n\n")).toEqual(["refs/changes/*"]);
  expect(await refsAfterSaving("Refs for triage", "")).toEqual([]);
});
