// How a triage's cases are listed, and the request that its form stands for.
import type { Build } from "../api/builds";
import type { Triage, TriageCase, TriageInput } from "../api/inquiries";
import type { Target } from "../api/types";
import type { Values } from "./routes";
import { defaultsOf, shownParameters } from "./target-form";
import { filled, textOf, wholeNumber } from "./typed-text";

export interface CaseGroup extends Omit<Triage["groups"][number], "count"> {
  /** Unlike its place in the list, this stays the same while the triage runs. */
  key: string;
  cases: TriageCase[];
}

/** The entry for what went wrong outside any case is in none of the groups. */
export function groupsOfCases({ groups, cases }: Pick<Triage, "groups" | "cases">): CaseGroup[] {
  const all = groups.map(({ finding, message }): CaseGroup => ({
    key: JSON.stringify([finding, message]),
    finding,
    message,
    cases: [],
  }));
  for (const entry of cases) if (entry.is_case) all[entry.group]?.cases.push(entry);
  return all.filter((group) => group.cases.length > 0);
}

/** The parts that went wrong, if they ran on machines with different labels. One triage imitates only one of them. */
export function partsToChooseFrom({ parts }: Pick<Build, "parts">): Build["parts"] {
  const red = parts.filter(({ counts, problems }) => counts.failed > 0 || problems.length > 0);
  const labelSets = new Set(red.map(({ labels }) => JSON.stringify([...labels].sort())));
  return labelSets.size > 1 ? red : [];
}

/** A target's parameter may have any name, so its box is named as the coordinator's errors name it. */
export const PARAMETER_PREFIX = "parameters.";

export const chosenTarget = (targets: Target[], values: Values) => targets.find(({ name }) => name === values.target);

/** A build of the main branch is compared with the commit before it, and any other with what the target checks out. */
function usualBase({ main, commit }: Build, target?: Target): string {
  if (main && commit) return `${commit}~1`;
  const { ref }: { ref?: unknown } = target?.spec ?? {};
  return typeof ref === "string" && !ref.includes("{{") ? ref : "origin/main";
}

export function triageValues(build: Build, targets: Target[], entered: Values): Values {
  const likely = targets.length === 1 ? targets[0] : targets.find(({ name }) => name === build.project);
  const target = chosenTarget(targets, { target: likely?.name ?? "", ...entered });
  const [part] = partsToChooseFrom(build);
  const parameters = (target?.form ?? []).map((parameter): [string, string] => [
    PARAMETER_PREFIX + parameter.name,
    parameter.default,
  ]);
  return {
    target: likely?.name ?? "",
    base: usualBase(build, target),
    for: "",
    ...(build.commit === null && { ref: "" }),
    ...(part && { part: String(part.id) }),
    ...Object.fromEntries(parameters),
  };
}

export function triageRequest(build: Build, target: Target | undefined, values: Values) {
  const defaults = target ? defaultsOf(target) : {};
  const typed = Object.keys(defaults).map((name): [string, string] => [name, values[PARAMETER_PREFIX + name] ?? ""]);
  return {
    build: build.id,
    target: filled("target", textOf(values.target)),
    parameters: shownParameters(defaults, Object.fromEntries(typed)),
    base: filled("base", textOf(values.base)),
    ref: build.commit === null ? filled("ref", textOf(values.ref)) : undefined,
    part: wholeNumber("part", values.part),
    for: textOf(values.for),
  } satisfies TriageInput;
}
