import { expect, test } from "@playwright/test";
import type { Spec } from "../src/api/types";
import { formatCommand } from "../src/logic/format";
import { pageOfCommand, rerunRequest, rerunValues } from "../src/logic/rerun-form";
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

test("a suggested command becomes a form only if the form can do all of it", () => {
  expect(pageOfCommand("grinder rerun 3 --on 'a && b' -n 50 --same-build")?.path).toBe(
    "/grinds/3/rerun?on=a%20%26%26%20b&runs=50&same_build=true",
  );
  expect(pageOfCommand("grinder log 3 17")?.path).toBe("/grinds/3/runs/17");
  expect(pageOfCommand("grinder rerun 3 --priority 2")).toBeUndefined();
});
