import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { button, field, link, panel, test, title } from "./support/fixtures";
import { commit, writeFiles } from "./support/repository";

test.beforeEach(async ({ farm, open }) => {
  await farm.startAgents({ one: ["linux"] });
  await open("/", await farm.newToken("developer", "user"));
});

test("a user starts a new grind from git, and its errors name the boxes", async ({ farm, page, expectedErrors }) => {
  expectedErrors.push(/status of 400/);
  const git = join(farm.directory, "repository");
  const head = commit(git, "Add a test", { "test.sh": '[ -e built ] && [ -z "$BROKEN" ]' });
  const preview = panel(page, "What will run");
  await link(page, "New grind").click();
  await expect(preview.getByRole("note")).toHaveText("Command: it must be filled in.");
  await field(page, "Command").fill("./test.sh");
  await expect(preview.getByRole("note")).toHaveText(/^Command: .* Choose where it comes from under “Source”$/);
  await expect(field(page, "Command")).toHaveAttribute("aria-invalid", "true");

  await field(page, "Command").fill("make && make check");
  await expect(preview.getByRole("note")).toHaveText(/^No shell reads the command, so && is an ordinary word/);

  await field(page, "Command").fill("sh test.sh");
  await field(page, "Source").selectOption("git");
  await field(page, "Repository").fill(git);
  await field(page, "Branch, tag or commit").fill("mian");
  await field(page, "Set-up").fill("touch built");
  await field(page, "Runs").fill("2");
  await field(page, "Agents").fill("sparc");
  await expect(preview.getByRole("note")).toHaveText(/To wait for one, tick “Wait if no agent matches”$/);
  await field(page, "Agents").fill("linux");
  await page.getByText("Valgrind and JVM flags").click();
  await field(page, "JVM flags").fill("-Xint");
  await page.getByText("Variants", { exact: true }).click();
  await field(page, "Variant name").fill("checked");
  await field(page, "Its Valgrind tool").selectOption("memcheck");
  await button(page, "Add another variant").click();
  await field(page, "Variant name (2)").fill("checked");
  await expect(preview.getByRole("note")).toHaveText('Variant name (2): two variants are named "checked"');
  await field(page, "Variant name (2)").fill("broken");
  await field(page, "Its environment (2)").fill("BROKEN=1");
  await button(page, "Add another variant").click();
  await field(page, "Its JVM flags (3)").fill("-Xcomp");
  await expect(preview.getByRole("note")).toHaveText("Variant name (3): it must be filled in.");
  await button(page, "Remove variant 3").click();
  await field(page, "Runs at once").fill("2");
  await expect(preview.getByRole("note")).toHaveText([/^“Runs at once” of 2 cannot be reached/]);

  await button(page, "Start").click();
  await expect(page.getByRole("alert")).toHaveText(/^Not started\. Repository: .*mian/);
  await field(page, "Branch, tag or commit").fill("main");
  await expect(page.getByRole("alert")).toHaveCount(0);
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL(/ref=main/);
  await page.reload();
  await expect(preview).toContainText("2 variants beside the baseline");
  expect(await farm.countGrinds()).toBe(0);

  await button(page, "Start").click();
  await expect(title(page)).toHaveText("#1 sh test.sh");
  const { spec, by_variant, started_by } = await farm.finished(1);
  expect(started_by).toBe("developer");
  expect(spec).toMatchObject({ commit: head, on: "linux", jit: ["-Xint"], variants: [{ tool: "memcheck" }, {}] });
  expect(by_variant.map(({ name, failures, runs }) => `${name} ${failures}/${runs}`)).toEqual([
    "default 0/2",
    "checked 0/2",
    "broken 2/2",
  ]);
});

test("a new grind runs in a directory, an archive or a file, whose fix is uploaded", async ({ farm, page }) => {
  const deep = `${"long-name/".repeat(12)}données`;
  const build = join(farm.directory, "build");
  writeFiles(build, { check: `#!/bin/sh\ngrep -q fixed ${deep}`, [deep]: "fixed" });
  writeFiles(farm.directory, { check: "#!/bin/sh\nexit 1" });
  execFileSync("tar", ["-czf", `${build}.tar.gz`, "-C", build, "."]);

  async function start(verb: string, id: number) {
    await button(page, verb).click();
    await expect(title(page)).toContainText(`#${id} `);
    return farm.finished(id);
  }
  async function choose(label: string, path: string) {
    await field(page, label).setInputFiles(path);
    await expect(page.getByRole("status").filter({ hasText: "Uploaded as sha256:" })).toBeVisible();
  }

  await page.goto(`${farm.url}/grinds/new?command=sh+check&runs=1&dir=${build}`);
  expect(await start("Start", 1)).toMatchObject({ verdict: "passed", spec: { dir: build } });

  await page.goto(`${farm.url}/grinds/new?command=sh+check&runs=1&dir=${build}`);
  await field(page, "Source").selectOption("upload");
  await choose("Choose files…", `${build}.tar.gz`);
  const unpacked = await start("Start", 2);
  expect([unpacked.verdict, unpacked.spec.dir]).toEqual(["passed", undefined]);

  await page.goto(`${farm.url}/grinds/new?command=./check&runs=3&source=upload`);
  await choose("Choose files…", join(farm.directory, "check"));
  expect((await start("Start", 3)).verdict).toBe("failed");

  await link(page, "Verify a fix…").click();
  await choose("Choose a folder…", build);
  expect((await start("Start verifying", 4)).spec.shipped_from).toBe("an upload of build/");
  await expect(panel(page, "Summary")).toContainText(/^Fixed: .*The old build failed/);
});

test("the old files never run in place of new ones that did not arrive", async ({ farm, page, expectedErrors }) => {
  expectedErrors.push(/net::ERR_FAILED|status of 400/);
  const file = (name: string) => ({ name, mimeType: "text/plain", buffer: Buffer.from("exit 1") });
  await page.goto(`${farm.url}/grinds/new?command=sh+check&runs=1&source=upload`);
  await field(page, "Choose files…").setInputFiles(file("damaged.zip"));
  await expect(panel(page, "What will run")).toContainText("a copy of the uploaded files");
  await button(page, "Start").click();
  await expect(page.getByRole("alert")).toHaveText(/^Not started\. Files: it cannot be read as a tar or zip archive/);
  await field(page, "Choose files…").setInputFiles(file("check"));
  await expect(page.getByRole("status").filter({ hasText: "check Uploaded" })).toBeVisible();
  await button(page, "Start").click();

  await link(page, "Verify a fix…").click();
  await button(page, "Start verifying").click();
  await expect(page.getByRole("alert")).toHaveText(/Give the fix above, or tick “The fix lies outside the build”/);
  await page.route("**/blobs", (route) => route.abort());
  await field(page, "Choose files…").setInputFiles(file("check"));
  await button(page, "Start verifying").click();
  await expect(page.getByRole("alert")).toHaveText([
    "Not uploaded. The coordinator cannot be reached.",
    "Not started. New files: they have not been uploaded yet.",
  ]);
  expect(await farm.countGrinds()).toBe(1);
});
