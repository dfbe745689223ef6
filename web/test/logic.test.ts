import { expect, test } from "@playwright/test";
import type { NamedTally, Spec } from "../src/api/types";
import { formatBytes, formatCommand, formatDuration } from "../src/logic/format";
import { describePlan, otherSettings } from "../src/logic/grind";
import { decodeLog, plainText } from "../src/logic/log-text";
import { axisEnd, rowsToShow, splitTallyText } from "../src/logic/rates";
import { parseRoute, runsPath, tokenInFragment } from "../src/logic/routes";

function tally(name: string, failures: number, runs: number, high = 1): NamedTally {
  const outcomes = { pass: runs - failures, fail: failures, crash: 0, timeout: 0, empty: 0, error: 0, cancelled: 0 };
  return { name, runs, failures, rate: runs > 0 ? failures / runs : null, low: 0, high, outcomes, text: "" };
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

test("a tally's wording is split without losing a word", () => {
  expect(splitTallyText("4 of 5: 80% (28% to 99.5%)")).toEqual({
    counts: "4 of 5:",
    rate: "80%",
    interval: "(28% to 99.5%)",
  });
  expect(splitTallyText("0 of 300: below 1.0%")).toEqual({ counts: "0 of 300:", rate: "below 1.0%", interval: "" });
  expect(splitTallyText("not run")).toEqual({ counts: "", rate: "not run", interval: "" });
});

test("a log loses its terminal codes and keeps its text", () => {
  expect(plainText("\x1b[1;31mred\x1b(B\x1b[m\r\n\x1b]0;title\x07a\tb\r100%\0")).toBe("red\na\tb\n100%\ufffd");
  expect(decodeLog(Uint8Array.of(0x61, 0xff, 0x62), false)).toBe("a\ufffdb");
});

test("a tail starts at a whole line, if it has one", () => {
  const encode = (text: string) => new TextEncoder().encode(text);
  expect(decodeLog(encode("lf a line\nwhole\n"), true)).toBe("whole\n");
  expect(decodeLog(encode("one long line\n"), true)).toBe("one long line\n");
});

test("a filter survives the address bar", () => {
  const filter = { agent: "a&b #1+", variant: "é=?" };
  expect(routeOf(runsPath(12, filter))).toEqual({ page: "grind", id: 12, filter });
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
