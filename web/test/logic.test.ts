import { expect, test } from "@playwright/test";
import type { NamedTally, Spec } from "../src/api/types";
import { formatBytes, formatCommand, formatDuration } from "../src/logic/format";
import { describePlan, otherSettings } from "../src/logic/grind";
import { heatRows, mergeLabels } from "../src/logic/labels";
import { whyNot, whyNotCancel } from "../src/logic/permissions";
import { axisEnd, rowsToShow } from "../src/logic/rates";
import { parseRoute, runsPath, tokenInFragment } from "../src/logic/routes";

function tally(name: string, failures: number, runs: number, high = 1): NamedTally {
  const outcomes = { pass: runs - failures, fail: failures, crash: 0, timeout: 0, empty: 0, error: 0, cancelled: 0 };
  const words = { text: "", text_parts: { counts: "", rate: "", interval: "" } };
  return { name, runs, failures, rate: runs > 0 ? failures / runs : null, low: 0, high, outcomes, ...words };
}

const routeOf = (path: string) => parseRoute(new URL(path, "http://localhost"));

test("a duration never rounds up to sixty of its smaller unit", () => {
  const seconds = [0, 0.0002, 0.25, 0.9999, 1.44, 59.6, 119.7, 3599.9, 5400];
  expect(seconds.map(formatDuration)).toEqual([
    "0 s",
    "1 ms",
    "250 ms",
    "1 s",
    "1.4 s",
    "1 min",
    "2 min",
    "1 h",
    "1 h 30 min",
  ]);
});

test("sizes use binary units", () => {
  expect([0, 1023, 1024, 5.5 * 2 ** 20].map(formatBytes)).toEqual(["0 B", "1023 B", "1 KiB", "5.5 MiB"]);
});

test("a command is quoted for a shell", () => {
  expect(formatCommand(["sh", "-c", "echo 'a' $B", "", "--x=1"])).toBe(`sh -c 'echo '\\''a'\\'' $B' '' --x=1`);
});

test("the axis holds every interval of a place that has run", () => {
  expect(axisEnd([tally("a", 1, 500, 0.011), tally("idle", 0, 0)])).toBe(0.02);
  expect(axisEnd([tally("a", 4, 5, 0.995)])).toBe(1);
  expect(axisEnd([tally("idle", 0, 0)])).toBe(1);
});

test("the worst rows are shown, and hold still while the grind runs", () => {
  const tallies = [tally("idle", 0, 0), tally("x10", 5, 10), tally("clean", 0, 10), tally("x9", 1, 10)];
  expect(rowsToShow(tallies, 4, false).map(({ name }) => name)).toEqual(["x10", "x9", "clean", "idle"]);
  expect(rowsToShow(tallies, 2, true).map(({ name }) => name)).toEqual(["x9", "x10"]);
});

test("a filter survives the address bar", () => {
  const filter = { agent: "a&b #1+", variant: "é=?" };
  expect(routeOf(runsPath(12, filter))).toEqual({ page: "grind", id: 12, filter, caseFilter: {} });
  for (const path of ["/grinds/0", "/grinds/x", "/grinds/1/more"]) expect(routeOf(path)).toEqual({ page: "unknown" });
});

test("only a sign-in link holds a token", () => {
  expect(["#token=a+b%2F=", "#token=%", "#runs", ""].map(tokenInFragment)).toEqual(["a+b/=", "%", null, null]);
});

test("a spec is put in words, and no field of it is hidden", () => {
  const spec: Spec = {
    command: ["t"],
    name: "t",
    runs: 1000,
    spread: "each",
    agent_wait: 600,
    priority: 0,
    seed: 7,
    timeout: 90,
  };
  expect(describePlan(spec)).toBe("1,000 runs on each agent");
  expect(describePlan({ ...spec, spread: "even", stop: { failures: 1, seconds: 60 } })).toBe(
    "At most 1,000 runs, shared between the agents, until 1 failure or 1 min",
  );
  expect(otherSettings({ name: "v", timeout: 90, env: { A: "b c" }, novel: { x: 1 } })).toEqual([
    ["timeout", "1 min 30 s"],
    ["env", "'A=b c'"],
    ["novel", '{"x":1}'],
  ]);
});

test("Jenkins links are understood as people paste them", () => {
  const pasted = (path: string) => parseRoute(new URL(`http://localhost${path}`));
  expect(pasted("//job/My%20Job/parambuild/?A=x+y&amp;B=&C=1%2B1")).toEqual({
    page: "target",
    name: "My Job",
    values: { A: "x y", B: "", C: "1+1" },
  });
  expect(pasted("/job/J/")).toEqual({ page: "target", name: "J", values: {} });
  expect(pasted("/job/J/7/console")).toEqual({ page: "jenkins-build", job: "J", build: "7", ending: "" });
  expect(pasted("/job/J/lastBuild/")).toEqual({ page: "jenkins-build", job: "J", build: "lastBuild", ending: "" });
  expect(pasted("/view/Test/job/J/7/testReport/junit/a.b/C/")).toMatchObject({
    job: "J",
    build: "7",
    ending: "#cases",
  });
  for (const path of ["/job/J/7/stop", "/job/J/..%2F..%2Fx/", "/job/%zz/"])
    expect(pasted(path)).toEqual({ page: "unknown" });
});

test("labels share a row only if they select the same machines", () => {
  const fleet = [
    { name: "a", labels: ["linux", "z15", "new"], aliases: [] },
    { name: "b", labels: ["linux", "x86", "moved"], aliases: [] },
    { name: "c", labels: ["linux", "ppc", "moved"], aliases: [] },
  ];
  const by_agent = [tally("a", 4, 5), tally("b", 0, 5), tally("c", 0, 5)];
  const by_label = [
    tally("linux", 4, 15),
    tally("z15", 4, 5),
    tally("new", 4, 5),
    tally("x86", 0, 5),
    tally("ppc", 0, 5),
    tally("moved", 0, 5),
  ];
  const rows = mergeLabels({ by_agent, by_label }, fleet);
  expect(rows.map(({ name, alike = [] }) => [name, ...alike].join())).toEqual([
    "linux",
    "z15,new",
    "x86",
    "ppc",
    "moved",
  ]);

  expect(heatRows([rows, rows])[0]).toEqual({ name: "z15", alike: ["new"] });
  expect(heatRows([rows, [tally("z15", 0, 9), tally("new", 0, 3)]])[0]).toEqual({ name: "z15", alike: [] });
});

test("a role is told what it lacks", () => {
  const trigger = { name: "ci", role: "trigger", version: "", refused: null } as const;
  expect(whyNot(trigger, "start a target")).toBeUndefined();
  expect(whyNot(trigger, "rerun or verify")).toBe("It takes the user role to rerun or verify, and yours is trigger.");
  expect(whyNotCancel(trigger, { started_by: "ci" })).toBeUndefined();
  expect(whyNotCancel(trigger, { started_by: "admin" })).toContain("user role");
  expect(whyNotCancel({ name: null, role: "viewer", version: "", refused: null }, { started_by: null })).toBe(
    "Sign in to cancel a grind.",
  );
});
