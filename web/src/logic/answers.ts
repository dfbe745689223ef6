// Sorts a grind's conclusions under the questions that a reader brings.
import type { Grind, NextStep } from "../api/types";
import { mixesCandidates } from "./grind";

export interface Suggestion {
  command: string;
  step: NextStep;
}

/** Each step once. Where no conclusion has one, the commonest failure is worth a replay. */
function suggestionsOf({ id, conclusions, groups }: Grind): Suggestion[] {
  const byCommand = new Map<string, Suggestion>();
  for (const { command, step } of conclusions) {
    if (command && step) byCommand.set(command, { command, step });
  }
  const run = groups[0]?.example;
  if (byCommand.size > 0 || !run) return [...byCommand.values()];
  return [{ command: `grinder replay ${id} ${run}`, step: { action: "replay", grind: id, run } }];
}

export function answersOf(grind: Grind): { headline: string; where: string[]; other: string[]; next: Suggestion[] } {
  // Of a verification, people ask whether the fix holds, not what the rate is.
  const headline = (grind.state === "done" && grind.search?.text) || grind.summary;
  const rest = grind.conclusions.filter(({ text }) => text !== headline);
  const where = rest.filter(({ topic }) => topic === "suspects").map(({ text }) => text);
  const other = rest.filter(({ topic }) => topic !== "suspects").map(({ text }) => text);
  const ran = grind.by_agent.filter(({ runs }) => runs > 0);
  if (where.length === 0 && grind.total.failures > 0 && ran.length === 1 && !mixesCandidates(grind)) {
    where.push(`On ${ran[0]?.name ?? ""}, the only agent that ran it.`);
  }
  return { headline, where, other, next: suggestionsOf(grind) };
}
