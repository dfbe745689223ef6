// Sorts a grind's answer and conclusions under the questions that a reader brings.
import type { Grind, NextStep } from "../api/types";
import { mixesCandidates } from "./grind";

export interface Suggestion {
  command: string;
  step: NextStep;
}

export interface Answers {
  where: string[];
  other: string[];
  next?: Suggestion;
  /** What the answer leaves out. */
  further: { texts: string[]; steps: Suggestion[] };
}

function furtherSteps({ answer, conclusions }: Grind): Suggestion[] {
  const byCommand = new Map<string, Suggestion>();
  for (const { command, step } of conclusions) {
    if (command && step && command !== answer.command) byCommand.set(command, { command, step });
  }
  return [...byCommand.values()];
}

export function answersOf(grind: Grind): Answers {
  const { text: headline, details, command, step } = grind.answer;
  const isAboutMachines = (detail: string) =>
    grind.conclusions.some(({ topic, text }) => topic === "suspects" && text === detail);
  const where = details.filter(isAboutMachines);
  const ran = grind.by_agent.filter(({ runs }) => runs > 0);
  if (where.length === 0 && grind.total.failures > 0 && ran.length === 1 && !mixesCandidates(grind)) {
    where.push(`On ${ran[0]?.name ?? ""}, the only agent that ran it.`);
  }
  const texts = grind.conclusions
    .map(({ text }) => text)
    .filter((text) => text !== headline && !details.includes(text));
  return {
    where,
    other: details.filter((detail) => !isAboutMachines(detail)),
    next: command && step ? { command, step } : undefined,
    further: { texts, steps: furtherSteps(grind) },
  };
}
