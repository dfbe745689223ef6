// The forms for a rerun and a verification: what they start with, and the requests that they stand for.
import type { Grind, NextStep, RerunInput, Spec, VerifyInput } from "../api/types";
import { formatCommand } from "./format";
import { rerunPath, runPath, type Values, verifyPath } from "./routes";
import { assignments, BadEntry, linesOf, shellWords, wholeNumber } from "./typed-text";

export const TOOLS = ["memcheck", "helgrind", "drd", "cachegrind", "callgrind"] as const;

export const blank = (...names: string[]): Values => Object.fromEntries(names.map((name) => [name, ""]));
const flag = (isSet?: boolean) => String(isSet === true);

export function sharedValues(spec: Spec): Values {
  return {
    ...blank("env", "jit", "downloads", "parameters"),
    command: formatCommand(spec.command),
    ref: spec.ref ?? "",
    timeout: String(spec.timeout),
    same_build: flag(false),
    allow_retries: flag(spec.allow_retries),
  };
}

/** The form of a rerun that changes nothing. */
export function rerunValues(spec: Spec): Values {
  // The rerun of a verification is an ordinary grind, without its plan.
  const plan = spec.search?.kind === "verify" ? undefined : spec;
  return {
    ...sharedValues(spec),
    ...blank("run", "vs", "vs_jit", "vs_env", "vs_tool", "vs_parallel"),
    on: spec.on ?? "",
    runs: String(spec.runs),
    parallel: String(spec.parallel ?? ""),
    each: flag(plan?.spread === "each"),
    until_failures: String(plan?.stop?.failures ?? ""),
    until_decided: flag(plan?.stop?.decided),
    where_failed: flag(false),
    queue: flag(spec.queue),
    vs_noise: flag(false),
  };
}

export function verifyValues({ spec }: Grind): Values {
  // A verification of a verification looks for the same failure.
  const { variant = "", group = "" } = spec.search?.kind === "verify" ? spec.search : {};
  return { ...sharedValues(spec), ...blank("on", "runs", "below"), variant, group, no_control: flag(false) };
}

export function changedValues(original: Values, values: Values): Values {
  return Object.fromEntries(Object.entries(values).filter(([name, value]) => value !== original[name]));
}

export const listOf = (text?: string) =>
  linesOf(text).length > 0 ? linesOf(text).map((line) => line.trim()) : undefined;
export const textOf = (text?: string) => text?.trim() || undefined;
const flagOf = (text?: string) => (text === undefined ? undefined : text === "true");

export function sharedChanges(changed: Values) {
  return {
    on: textOf(changed.on),
    runs: wholeNumber("Runs", changed.runs),
    command: changed.command === undefined ? undefined : shellWords("Command", changed.command),
    ref: textOf(changed.ref),
    timeout: textOf(changed.timeout),
    env: assignments("Environment", changed.env),
    jit: listOf(changed.jit),
    downloads: assignments("Downloads", changed.downloads),
    parameters: assignments("Parameters", changed.parameters),
    same_build: flagOf(changed.same_build),
    allow_retries: flagOf(changed.allow_retries),
  };
}

function addedVariant(changed: Values): RerunInput["variants"] {
  const settings = {
    jit: listOf(changed.vs_jit),
    env: assignments("Its environment", changed.vs_env),
    tool: TOOLS.find((tool) => tool === changed.vs_tool),
    parallel: wholeNumber("Its runs at once", changed.vs_parallel),
    noise: flagOf(changed.vs_noise),
  };
  const name = textOf(changed.vs);
  if (name) return [{ name, ...settings }];
  if (Object.values(settings).some((value) => value !== undefined)) throw new BadEntry("Give the variant a name.");
  return undefined;
}

/** The fields that a rerun clears when their box is emptied. */
const CLEARED = { on: "on", ref: "ref", parallel: "parallel", until_failures: "stop.failures" };

export function rerunRequest(original: Values, values: Values): RerunInput {
  const changed = changedValues(original, values);
  const unset = Object.entries(CLEARED).flatMap(([name, field]) =>
    original[name] && changed[name]?.trim() === "" ? [field] : [],
  );
  const failures = wholeNumber("Stop after this many failures", changed.until_failures);
  const decided = flagOf(changed.until_decided);
  const spread = values.each === "true" ? "each" : "even";
  return {
    ...sharedChanges(changed),
    unset: unset.length > 0 ? unset : undefined,
    spread: "each" in changed ? spread : undefined,
    stop: failures === undefined && decided === undefined ? undefined : { failures, decided },
    parallel: wholeNumber("Runs at once", changed.parallel),
    where_failed: flagOf(changed.where_failed),
    queue: flagOf(changed.queue),
    run: wholeNumber("Run to repeat", changed.run),
    variants: addedVariant(changed),
  };
}

/** An emptied choice is sent too, since it undoes that of an earlier verification. */
export const failureChoice = ({ variant, group }: Values) => ({
  variant: variant === "" ? "baseline" : variant,
  group,
});

export function verifyRequest(original: Values, values: Values): VerifyInput {
  const changed = changedValues(original, values);
  return {
    ...sharedChanges(changed),
    ...failureChoice(changed),
    below: textOf(changed.below),
    no_control: flagOf(changed.no_control),
  };
}

/** The form that makes this request, or nothing if the form cannot say all of it. */
function valuesFor(request: RerunInput): Values | undefined {
  const { on, spread, where_failed, stop, runs, parallel, same_build, ...others } = request;
  const { decided, failures, ...otherRules } = stop ?? {};
  if (Object.keys({ ...others, ...otherRules }).length > 0) return undefined;
  const each = spread && spread === "each";
  const limits = { until_decided: decided, until_failures: failures, runs, parallel };
  const values = { on, each, where_failed, ...limits, same_build };
  return Object.fromEntries(
    Object.entries(values).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]])),
  );
}

/** The page that takes a suggested step, if there is one that does all of it. */
export function pageOfStep({ action, grind, run, request }: NextStep): { path: string; label: string } | undefined {
  if (!grind) return undefined;
  if (run && (action === "replay" || action === "log")) return { path: runPath(grind, run), label: `Open run ${run}` };
  const values = request && valuesFor(request);
  return values && { path: (action === "verify" ? verifyPath : rerunPath)(grind, values), label: "Set this up" };
}
