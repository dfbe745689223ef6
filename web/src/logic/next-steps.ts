// The page that takes a suggested step, if there is one that does all of it.
import type { Grind, NextStep, RerunInput, SearchInput } from "../api/types";
import { casesPath, rerunPath, runPath, searchPath, type Values, verifyPath } from "./routes";

function asValues(fields: Record<string, string | number | boolean | undefined>): Values {
  return Object.fromEntries(
    Object.entries(fields).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]])),
  );
}

function rerunValuesFor(request: RerunInput): Values | undefined {
  const { on, spread, where_failed, stop, runs, parallel, same_build, ...rest } = request;
  const { case: name, alone, preceded_by, shuffle, ...others } = rest;
  const { decided, failures, ...otherRules } = stop ?? {};
  if (Object.keys({ ...others, ...otherRules }).length > 0) return undefined;
  const each = spread && spread === "each";
  const limits = { until_decided: decided, until_failures: failures, runs, parallel };
  const cases = { case: name, alone, preceded_by: preceded_by && [preceded_by].flat().join("\n"), shuffle };
  return asValues({ on, each, where_failed, ...limits, same_build, ...cases });
}

function narrowValuesFor({ case: name, run, search: { find, ...search }, ...others }: SearchInput): Values | undefined {
  if (Object.keys({ ...others, ...search }).length > 0) return undefined;
  return asValues({ among: "cases", case: name, needs: find, run });
}

/** `shown` is the grind whose page suggests the step. */
export function pageOfStep(
  { action, grind, run, request }: NextStep,
  shown: Pick<Grind, "id" | "spec" | "seenBy">,
): { path: string; label: string } | undefined {
  if (!grind) return undefined;
  if (run && (action === "replay" || action === "log")) return { path: runPath(grind, run), label: `Open run ${run}` };
  if (action === "cases") return { path: casesPath(grind), label: "See the cases" };
  if (!request) return undefined;
  const values = action === "narrow" ? narrowValuesFor(request as SearchInput) : rerunValuesFor(request as RerunInput);
  // The step's command keeps a fixed seed, which the form would drop.
  const keepsSeed = action === "rerun" && grind === shown.id && shown.spec.run_seed !== undefined;
  const carried = { case: shown.seenBy, same_seed: keepsSeed ? "true" : undefined };
  const pathOf = action === "narrow" ? searchPath : action === "verify" ? verifyPath : rerunPath;
  return values && { path: pathOf(grind, { ...carried, ...values }), label: "Set this up" };
}
