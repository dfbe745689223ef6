// What a grind's state and spec mean, in words.
import type { Group, GrindBrief, Run, Spec } from "../api/types";
import { isProvoked } from "./chaos";
import { formatCommand, formatCount, formatDuration, formatValue, listSome, plural } from "./format";

export const FAILING_OUTCOMES = "fail,crash,timeout";
const UNCOUNTED_OUTCOMES = "error,empty,cancelled";
export const EVERY_OUTCOME = "all";
export const EXPIRED = "This grind’s logs and files have been removed by retention. Its results stay.";

/** The choices above a list of runs, each with the outcome that its address holds. */
export const RUN_VIEWS = [
  { name: "Failing", outcome: undefined },
  { name: "Passing", outcome: "pass" },
  { name: "Not counted", outcome: UNCOUNTED_OUTCOMES },
  { name: "All", outcome: EVERY_OUTCOME },
];

/** What to ask the coordinator for, given that outcome. */
export const outcomesOf = (view = FAILING_OUTCOMES) => (view === EVERY_OUTCOME ? undefined : view);

/** The view that shows what a rate rests on: its failures, else its passes, else whatever kept it from running. */
export function viewBehind({ failures, runs }: { failures: number; runs: number }): string | undefined {
  if (failures > 0) return undefined;
  return runs > 0 ? "pass" : UNCOUNTED_OUTCOMES;
}

export const isLive = ({ state }: Pick<GrindBrief, "state">) => state === "queued" || state === "running";

/** The one word for a grind: its result when it ran to the end, else its state. */
export function statusOf(grind: GrindBrief) {
  if (grind.state !== "done") return grind.state;
  // A search passes on good candidates and fails on bad ones, so its verdict says nothing.
  return grind.finding ?? grind.verdict ?? "no_verdict";
}

export function describeProgress(grind: GrindBrief): string {
  const started = grind.finished_runs - grind.unstarted_runs;
  const finished = plural(started, "run");
  // A search also stops like this when it can learn no more, with the answer still open.
  if (grind.stopped_by === "decided") return mixesCandidates(grind) ? finished : `${finished}, stopped once decided`;
  if (grind.stopped_by) return `${finished}, stopped by its limit on ${grind.stopped_by}`;
  if (started === grind.planned_runs) return finished;
  const most = (grind.spec.stop ?? grind.spec.search) ? "at most " : "";
  const sofar = `${formatCount(started)} of ${most}${plural(grind.planned_runs, "run")}`;
  if (!isLive(grind) || grind.seconds_left === null) return sofar;
  // An estimate of minutes is not good to the second.
  const step = grind.seconds_left < 60 ? 1 : 60;
  return `${sofar}, about ${formatDuration(step * Math.max(1, Math.round(grind.seconds_left / step)))} left`;
}

/** Why a grind is no part of its test's history, if it is not. */
export function whyNotInHistory({ in_history, spec }: GrindBrief): string | undefined {
  if (in_history) return undefined;
  if (spec.step_of) return `it is a step of #${spec.step_of}`;
  if (spec.search) return spec.search.kind === "verify" ? "it is a verification" : "it is a search";
  if (isProvoked(spec)) return "its failures were provoked";
  return spec.run_seed === undefined ? "it ran another command" : "it repeats one seed";
}

export function describePlan({ runs, spread, stop, variants, search, control, run_seed }: Spec): string {
  const limits = [
    stop?.failures && plural(stop.failures, "failure"),
    stop?.passes && plural(stop.passes, "passing run"),
    stop?.seconds && formatDuration(stop.seconds),
    stop?.decided && "the variants are decided",
  ].filter(Boolean);
  return [
    limits.length > 0 || search ? `At most ${plural(runs, "run")}` : plural(runs, "run"),
    variants?.length ? " of each variant" : "",
    // A verification gives each agent a share of its own.
    spread === "each" && search?.kind !== "verify" ? " on each agent" : ", shared between the agents",
    limits.length > 0 ? `, until ${limits.join(" or ")}` : "",
    control ? ", with as many runs of the old build beside them" : "",
    run_seed === undefined ? "" : `, all with the same seed, ${run_seed}`,
  ].join("");
}

const SHOWN_ELSEWHERE = new Set(["name", "command", "on", "runs", "spread", "stop", "variants"]);
/** These say nothing of what runs. */
export const BOOKKEEPING = new Set(["setup_family", "fetching", "step_of"]);
const ITEMS_NAMED = 10;
const DURATIONS = new Set(["timeout", "silence", "agent_wait"]);

/** The remaining fields of a spec or variant. Fields unknown here are listed too, so no setting is ever hidden. */
export function otherSettings(settings: object): [field: string, value: string][] {
  return Object.entries(settings)
    .filter(([field, value]) => value !== undefined && !SHOWN_ELSEWHERE.has(field) && !BOOKKEEPING.has(field))
    .map(([field, value]) => [field, describeSetting(field, value)]);
}

export function describeSetting(field: string, value: unknown): string {
  if (DURATIONS.has(field) && typeof value === "number") return formatDuration(value);
  if (field === "variants" && Array.isArray(value)) {
    return (value as { name: string }[]).map((variant) => `${variant.name} (${describeVariant(variant)})`).join("; ");
  }
  if (Array.isArray(value) && value.every((word) => typeof word === "string")) return formatCommand(value);
  if (field === "sources" && isMap(value)) {
    return Object.entries(value)
      .map(([name, source]) => `${name}: ${describeMember(field, source)}`)
      .join("; ");
  }
  if (["env", "parameters", "downloads", "pins", "stop"].includes(field) && isMap(value)) {
    return formatCommand(Object.entries(value).map(([name, text]) => `${name}=${formatValue(text)}`));
  }
  return formatValue(value);
}

export const isMap = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** What a field such as `env` or `sources` holds under one key. */
export function describeMember(field: string, value: unknown): string {
  if (field === "sources" && isMap(value)) return `${formatValue(value.from)} at ${formatValue(value.pin)}`;
  if (Array.isArray(value)) return listSome(value.map(formatValue), ITEMS_NAMED);
  return value === "" ? "''" : formatValue(value);
}

export function describeEnding(run: Run): string {
  if (run.reason) return run.reason;
  if (run.signal !== null) return `signal ${run.signal}`;
  return run.exit_code === null ? "" : `exit code ${run.exit_code}`;
}

/** The places where a failure was seen, most often first. */
export function placesOf(shares: Group["by_variant"][number]["by_agent"]) {
  return shares.filter(({ count }) => count > 0).sort((a, b) => b.count / b.runs - a.count / a.runs);
}

/** A bisection or narrowing runs different candidates, so a rate over all its runs would mean nothing. */
export const mixesCandidates = ({ spec }: GrindBrief) => spec.search !== undefined && spec.search.kind !== "verify";

/** What a variant changes, in one line. */
export function describeVariant(variant: object): string {
  return otherSettings(variant)
    .map((setting) => setting.join(" "))
    .join(", ");
}
