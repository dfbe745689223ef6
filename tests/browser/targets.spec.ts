import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import type { Target } from "../../web/src/api/types";
import { button, expectNoMarkup, field, link, MARKUP, panel, shell, status, test, title } from "./support/fixtures";

const GREET = { spec: { command: shell('test "$WORD" = "a b"'), runs: 2 }, parameters: { WORD: "hello" } };

test("a target is saved, started with parameters, edited and deleted", async ({ farm, page, open, expectedErrors }) => {
  expectedErrors.push(/status of 412/);
  await farm.startAgents({ one: [] });
  await open("/targets");
  await link(page, "New target").click();
  await field(page, "Name").fill("greet");
  await field(page, "Description").fill(MARKUP);
  await field(page, "Parameters").fill(JSON.stringify(GREET.parameters));
  await field(page, "Spec").fill("{");
  await button(page, "Save").click();
  await expect(page.getByRole("alert")).toHaveText(/^Spec: /);
  await field(page, "Spec").fill(JSON.stringify(GREET.spec));
  await expect(page.getByRole("alert")).toHaveCount(0);
  await button(page, "Save").click();

  await expect(field(page, "WORD")).toHaveValue("hello");
  await expect(page.getByRole("main")).toContainText(MARKUP);
  await expectNoMarkup(page);
  await field(page, "WORD").fill("a b");
  await button(page, "Start").click();
  await expect(status(page)).toHaveText("Passed");
  await link(page, "greet, with the same parameters").click();
  await expect(field(page, "WORD")).toHaveValue("a b");
  await expect(panel(page, "Latest grinds").getByRole("rowheader")).toHaveText([/^#1 /]);

  await link(page, "Edit").click();
  await field(page, "Parameters").fill('{"WORD": "bye"}');
  await button(page, "Save").click();
  await expect(field(page, "WORD")).toHaveValue("bye");

  await page.goto(`${farm.url}/targets?new`);
  await field(page, "Name").fill("greet");
  await button(page, "Save").click();
  await expect(page.getByRole("alert")).toHaveText("There is already a target named greet.");

  await page.goto(`${farm.url}/targets/greet/edit`);
  await button(page, "Delete…").click();
  await button(page, "Delete it, and keep its grinds").click();
  await expect(page.getByRole("main")).toContainText("No targets yet.");
});

test("a target that is changed behind its form runs what the form shows, or not at all", async ({
  farm,
  page,
  open,
}) => {
  await farm.startAgents({ one: [] });
  await farm.saveTarget("greet", GREET);
  await open("/targets/greet");
  await expect(field(page, "WORD")).toHaveValue("hello");
  await farm.saveTarget("greet", { ...GREET, parameters: { WORD: "bye" } });
  await button(page, "Start").click();
  await expect(title(page)).toContainText("#1");
  expect((await farm.finished(1)).spec.parameters).toEqual({ WORD: "hello" });

  await page.goto(`${farm.url}/targets/greet`);
  await expect(field(page, "WORD")).toHaveValue("bye");
  await farm.saveTarget("greet", { ...GREET, spec: { command: ["echo", "other"] } });
  await button(page, "Start").click();
  await expect(page.getByRole("alert")).toHaveText(/^Not started\. Someone changed this target/);
  await expect(panel(page, "What will run")).toContainText("echo other");
  expect(await farm.countGrinds()).toBe(1);
  await button(page, "Start").click();
  await expect(title(page)).toContainText("#2");
});

test("the editor warns of a stray placeholder, and never undoes another's save unasked", async ({
  farm,
  page,
  open,
  expectedErrors,
}) => {
  expectedErrors.push(/status of 412/);
  const suite = { spec: { command: ["echo", "{{SUITE}}"] }, parameters: { SUITE: "all" } };
  const stored = () => farm.call<Target>("/targets/suite");
  await farm.saveTarget("suite", suite);
  await open("/targets/suite/edit");
  await field(page, "Description").fill("Mine");
  await page.keyboard.press("Enter");
  await farm.saveTarget("suite", { ...suite, description: "Theirs", parameters: { SUITE: "net" } });
  await button(page, "Save").click();
  await expect(page.getByRole("alert")).toHaveText(/^Someone else saved.*Theirs.*"net".*both changed “Description”/s);
  expect((await stored()).description).toBe("Theirs");
  await button(page, "Save").click();
  await expect(title(page)).toHaveText("suite");
  expect(await stored()).toMatchObject({ description: "Mine", parameters: { SUITE: "net" } });

  await link(page, "Edit").click();
  await field(page, "Spec").fill('{"command": ["echo", "{{SUIT}}"]}');
  await button(page, "Save").click();
  await expect(page.getByRole("note")).toHaveText(/\{\{SUIT}}/);
  expect((await stored()).spec).toEqual(suite.spec);
  await farm.call("/targets/suite", undefined, "DELETE");
  await button(page, "Save anyway").click();
  await expect(page.getByRole("alert")).toHaveText(/^Someone else has deleted this target/);
  await button(page, "Save anyway").click();
  await expect(panel(page, "What will run")).toContainText("{{SUIT}} ");
});

test("Jenkins links lead to the target, its form and its grinds", async ({ farm, page, open, expectedErrors }) => {
  await farm.startAgents({ one: [] });
  await farm.saveTarget("greet", GREET);
  await farm.grind({ command: ["true"], runs: 1 });
  await open("/job/greet/");
  await expect(title(page)).toHaveText("greet");

  await open("//job/greet/parambuild/?NOVEL=1&amp;WORD=a+b");
  await expect(field(page, "WORD")).toHaveValue("a b");
  await expect(panel(page, "What will run")).toContainText(/no such field: NOVEL.*1 agent matches/);
  expect(await farm.countGrinds()).toBe(1);
  await button(page, "Start").click();
  await expect(status(page)).toHaveText("Passed");

  await expect(panel(page, "Summary")).toContainText("Build 1 of greet");

  for (const [path, grindPath] of Object.entries({
    "/job/greet/1/": "/grinds/2",
    "//job/greet/1/console": "/grinds/2",
    "/job/greet/lastSuccessfulBuild/consoleFull": "/grinds/2",
    "/job/greet/1/rebuild/parameterized": "/grinds/2/rerun",
    "/view/All/job/greet/1/testReport/": "/grinds/2#cases",
    "/job/greet/1/parameters/": "/grinds/2#request",
  })) {
    await page.goto(farm.url + path);
    await expect(page).toHaveURL(farm.url + grindPath);
    await expect(page.getByRole("main")).toContainText("#2 greet");
  }
  await expect(panel(page, "What was run")).toBeFocused();
  await expect(panel(page, "What was run")).toContainText("Parameters'WORD=a b'");
  await page.goto(`${farm.url}/job/greet/build?delay=0sec`);
  await expect(panel(page, "What will run")).toContainText("1 agent matches");
  await expect(panel(page, "What will run")).not.toContainText("delay");
  await page.goto(`${farm.url}/job/`);
  await expect(title(page)).toHaveText("Targets");

  expectedErrors.push(/status of 404/);
  await farm.call("/targets/greet", undefined, "DELETE");
  await page.goto(`${farm.url}/job/greet/`);
  await expect(page.getByRole("note")).toContainText("This target has been deleted.");
  await expect(panel(page, "Latest grinds").getByRole("rowheader")).toHaveText([/^#2 greet\s*build 1/]);
  await page.goto(`${farm.url}/job/greet/1/`);
  await expect(title(page)).toHaveText("#2 greet");
  await page.goto(`${farm.url}/job/never/`);
  await expect(title(page)).toHaveText("Not found");
});

test("an old Rerun in Grinder link fills the form in, after signing in", async ({ farm, page, expectedErrors }) => {
  expectedErrors.push(/status of 401/);
  const parameters = {
    JDK_VERSION: "11",
    JDK_IMPL: "openj9",
    BUILD_LIST: "openjdk",
    PLATFORM: "s390x_linux",
    TARGET: "jdk_custom",
    SDK_RESOURCE: "nightly",
    CUSTOM_TARGET: "test/jdk/java/util/concurrent/tck/JSR166TestCase.java",
  };
  const query = Object.entries(parameters).map((pair) => pair.join("="));
  const address = `${farm.url}//job/Grinder/parambuild/?${query.join("&")}`;
  await farm.saveTarget(
    "Grinder",
    JSON.parse(readFileSync(join(__dirname, "../../deploy/aqa/Grinder.json"), "utf8")) as object,
  );
  await page.goto(address);
  await field(page, "Token").fill(farm.token("admin"));
  await page.keyboard.press("Enter");

  for (const [name, value] of Object.entries(parameters)) await expect(field(page, name)).toHaveValue(value);
  await expect(page).toHaveURL(address);
  await expect(page.getByRole("group", { name: "Matching agents" })).toContainText("s390x");
  await expect(panel(page, "What will run")).not.toContainText("Ignored");
  expect(await farm.countGrinds()).toBe(0);
});
