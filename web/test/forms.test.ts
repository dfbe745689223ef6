import { expect, test } from "@playwright/test";
import type { RerunInput, Spec } from "../src/api/types";
import { formatCommand } from "../src/logic/format";
import { pageOfStep, rerunRequest, rerunValues } from "../src/logic/rerun-form";
import { assignments, shellWords } from "../src/logic/typed-text";

const SPEC: Spec = {
  command: ["t"],
  name: "t",
  runs: 5,
  on: "s390x",
  spread: "each",
  stop: { failures: 3 },
  agent_wait: 600,
  priority: 0,
  seed: 7,
  timeout: 90,
};

function requestFor(entered: Record<string, string>): unknown {
  const original = rerunValues(SPEC);
  return JSON.parse(JSON.stringify(rerunRequest(original, { ...original, ...entered })));
}

test("a rerun asks for only what was changed", () => {
  expect(requestFor({})).toEqual({});
  expect(requestFor({ runs: "1,000", each: "false" })).toEqual({ runs: 1000, spread: "even" });
  expect(requestFor({ on: " ", until_failures: "" })).toEqual({ unset: ["on", "stop.failures"] });
  expect(requestFor({ vs: "v", vs_jit: "-Xint\r\n\r\n-Xmx1g " })).toEqual({
    variants: [{ name: "v", jit: ["-Xint", "-Xmx1g"] }],
  });
});

test("an entry that makes no sense is named, never dropped", () => {
  expect(() => requestFor({ runs: "1,5" })).toThrow("Runs: expected a whole number");
  expect(() => requestFor({ vs_jit: "-Xint" })).toThrow("Give the variant a name.");
  expect(() => requestFor({ command: "sh -c 'x" })).toThrow("Command: a quote is not closed.");
  expect(() => assignments("Environment", "A=1\nB")).toThrow("got “B”");
});

test("a command survives being shown and read back", () => {
  const words = ["sh", "-c", `echo 'a' "$B" \\ \n;`, "", "é"];
  expect(shellWords("", formatCommand(words))).toEqual(words);
  expect(shellWords("", `a" b\\"c"d\\ e`)).toEqual([`a b"cd e`]);
});

test("a suggested step becomes a form only if the form can do all of it", () => {
  const pathOf = (request: RerunInput) => pageOfStep({ action: "rerun", grind: 3, request })?.path;
  expect(pathOf({ on: "a && b", runs: 50, same_build: true })).toBe(
    "/grinds/3/rerun?on=a%20%26%26%20b&runs=50&same_build=true",
  );
  expect(pageOfStep({ action: "log", grind: 3, run: 17 })?.path).toBe("/grinds/3/runs/17");
  expect(pathOf({ priority: 2 })).toBeUndefined();
  expect(pathOf({ stop: { passes: 2 } })).toBeUndefined();
  expect(pageOfStep({ action: "show_commit", commit: "3f9c2e1" })).toBeUndefined();
});

test("the form of a step makes the step's request", () => {
  const request = {
    on: "a",
    spread: "even",
    where_failed: true,
    stop: { failures: 10, decided: true },
    runs: 9,
  } as const;
  const address = new URL(pageOfStep({ action: "rerun", grind: 3, request })?.path ?? "", "http://localhost");
  expect(requestFor(Object.fromEntries(address.searchParams))).toEqual(request);
});
