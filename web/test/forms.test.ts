import { expect, test } from "@playwright/test";
import type { RerunInput, Spec } from "../src/api/types";
import { explainProblem, inFormWords } from "../src/logic/form-problems";
import { formatCommand } from "../src/logic/format";
import { pageOfStep } from "../src/logic/next-steps";
import { asSeenBy, rerunRequest, rerunValues, verifyRequest, verifyValues } from "../src/logic/rerun-form";
import type { Values } from "../src/logic/routes";
import { searchSubmission, searchValues } from "../src/logic/search-form";
import { shellWords } from "../src/logic/typed-text";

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

const SHOWN = { id: 3, spec: SPEC };

const asSent = (request: object): unknown => JSON.parse(JSON.stringify(request));
const requestFor = (entered: Values, spec = SPEC) => asSent(rerunRequest(spec, { ...rerunValues(spec), ...entered }));

test("a rerun asks for only what was changed", () => {
  expect(requestFor({})).toEqual({});
  const pinned = { ...SPEC, pins: { url: "sha256:0" }, run_seed: 9 };
  expect(requestFor({ download_again: "true" }, pinned)).toEqual({ unset: ["pins", "sources", "run_seed"] });
  expect(requestFor({ runs: "1,000", each: "false" })).toEqual({ runs: 1000, spread: "even" });
  expect(requestFor({ on: " ", until_failures: "" })).toEqual({ unset: ["on", "stop.failures"] });
  expect(requestFor({ vs: "v", vs_jit: "-Xint\r\n\r\n-Xmx1g " })).toEqual({
    variants: [{ name: "v", jit: ["-Xint", "-Xmx1g"] }],
  });
});

test("an entry that makes no sense is blamed on its box, never dropped", () => {
  const mistakes: [Values, string][] = [
    [{ runs: "1,5" }, "runs"],
    [{ vs_jit: "-Xint" }, "vs"],
    [{ vs3: "v", vs3_tool: "massif" }, "vs3_tool"],
    [{ command: "sh -c 'x" }, "command"],
    [{ command: " " }, "command"],
    [{ env: "A=1\nB" }, "env"],
    [{ queue: "1" }, "queue"],
    [{ files: "still on its way" }, "ship"],
  ];
  for (const [entered, box] of mistakes) expect(() => requestFor(entered)).toThrow(expect.objectContaining({ box }));
});

test("an error names the box, and advises only on boxes that the form has", () => {
  const labels = new Map(Object.entries({ env: "Environment", vs3_jit: "Its flags", good: "Good", runs: "Runs" }));
  const explain = (field: string, problem: string) =>
    explainProblem({ field, message: `${field}: ${problem}` }, labels, { vs: "a", vs3: "b" }).text;
  expect(explain("env.A", "too long")).toBe("Environment: too long");
  expect(explain("variants[1].jit[0]", "empty")).toBe("Its flags: empty");
  expect(explain("search.good", 'got "--ref"')).toBe('Good: got "--ref"');
  expect(explain("priority", "too high")).toBe("priority: too high");
  expect(inFormWords("too few; raise -n", labels)).toBe("too few; raise “Runs”");
  expect(inFormWords("no agent matches a. Use --queue to wait for one", labels)).toBe("no agent matches a");
});

test("a verification or search starts from its variant, and sends no box that is out of sight", () => {
  const spec = { ...SPEC, git: "g", ref: "main", setup: "make", variants: [{ name: "next", ref: "next" }] };
  const original = verifyValues(asSeenBy(spec, "next"));
  expect(asSent(verifyRequest(original, { ...original, ref: "main" }))).toEqual({ ref: "main" });
  expect(asSent(verifyRequest({ ...original, variant: "next" }, original))).toEqual({ variant: "default" });

  const start = searchValues(spec);
  const bodyFor = (entered: Values) => asSent(searchSubmission(1, start, { ...start, ...entered }).body);
  expect(bodyFor({ good: "v1", ref: "other", setup: "" })).toEqual({ search: { good: "v1" }, unset: ["setup"] });
  expect(bodyFor({ among: "range", range: "0..9", setup: "" })).toEqual({ search: { range: [0, 9] } });
});

test("a command survives being shown and read back", () => {
  const words = ["sh", "-c", `echo 'a' "$B" \\ \n;`, "", "é"];
  expect(shellWords("", formatCommand(words))).toEqual(words);
  expect(shellWords("", `a" b\\"c"d\\ e`)).toEqual([`a b"cd e`]);
});

test("a suggested step becomes a form only if the form can do all of it", () => {
  const pathOf = (request: RerunInput) => pageOfStep({ action: "rerun", grind: 3, request }, SHOWN)?.path;
  expect(pathOf({ on: "a && b", runs: 50, same_build: true })).toBe(
    "/grinds/3/rerun?on=a%20%26%26%20b&runs=50&same_build=true",
  );
  expect(pageOfStep({ action: "log", grind: 3, run: 17 }, SHOWN)?.path).toBe("/grinds/3/runs/17");
  expect(pathOf({ priority: 2 })).toBeUndefined();
  expect(pathOf({ stop: { passes: 2 } })).toBeUndefined();
  expect(pageOfStep({ action: "show_commit", commit: "3f9c2e1" }, SHOWN)).toBeUndefined();
});

test("the form of a step makes the step's request", () => {
  const request = {
    on: "a",
    spread: "even",
    where_failed: true,
    stop: { failures: 10, decided: true },
    runs: 9,
    case: "c",
    preceded_by: ["a b", "d"] as string[],
  } as const;
  const address = new URL(pageOfStep({ action: "rerun", grind: 3, request }, SHOWN)?.path ?? "", "http://localhost");
  expect(requestFor(Object.fromEntries(address.searchParams))).toEqual(request);
});

test("a step keeps the case that is shown and a fixed seed, and may be a search among cases", () => {
  const shown = { id: 3, spec: { ...SPEC, run_seed: 9 }, seenBy: "c" };
  expect(pageOfStep({ action: "rerun", grind: 3, request: { alone: true } }, shown)?.path).toBe(
    "/grinds/3/rerun?case=c&same_seed=true&alone=true",
  );
  const request = { case: "c", search: { find: "pass" } } as const;
  const address = new URL(pageOfStep({ action: "narrow", grind: 2, request }, SHOWN)?.path ?? "", "http://localhost");
  const start = searchValues(SPEC);
  const entered = { ...start, ...Object.fromEntries(address.searchParams), shuffle: "true" };
  expect(address.pathname).toBe("/grinds/2/search");
  expect(asSent(searchSubmission(2, start, entered))).toEqual({ kind: "narrow", of: 2, body: request });
});

test("the cases to run first replace the old ones, and an emptied case is cleared", () => {
  const spec = { ...SPEC, case: "c", preceded_by: ["a"] };
  expect(requestFor({}, spec)).toEqual({});
  expect(requestFor({ preceded_by: "b\na" }, spec)).toEqual({ preceded_by: ["b", "a"], unset: ["preceded_by"] });
  expect(requestFor({ preceded_by: "", case: "" }, spec)).toEqual({ unset: ["case", "preceded_by"] });
});
