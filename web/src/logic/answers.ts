// Sorts a grind's conclusions under the questions that a reader brings.
import type { Grind } from "../api/types";
import { mixesCandidates } from "./grind";

export function answersOf(grind: Grind): { headline: string; where: string[]; other: string[]; commands: string[] } {
  // Of a verification, people ask whether the fix holds, not what the rate is.
  const headline = (grind.state === "done" && grind.search?.text) || grind.summary;
  const placings = [grind, grind.investigation, ...grind.by_variant, ...grind.groups].flatMap(
    (part) => part?.suspects?.text || [],
  );
  const isPlacing = (text: string) => placings.some((placing) => text.endsWith(placing));
  const texts = grind.conclusions.map(({ text }) => text).filter((text) => text !== headline);
  const where = texts.filter(isPlacing);
  const ran = grind.by_agent.filter(({ runs }) => runs > 0);
  if (where.length === 0 && grind.total.failures > 0 && ran.length === 1 && !mixesCandidates(grind)) {
    where.push(`On ${ran[0]?.name ?? ""}, the only agent that ran it.`);
  }
  const commands = [...new Set(grind.conclusions.flatMap(({ command }) => command || []))];
  const example = grind.groups[0]?.example;
  if (commands.length === 0 && example) commands.push(`grinder replay ${grind.id} ${example}`);
  return { headline, where, other: texts.filter((text) => !isPlacing(text)), commands };
}
