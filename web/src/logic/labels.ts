// Which labels say the same thing about a grind.
import type { Agent, NamedTally, VariantTally } from "../api/types";
import { allRuns } from "./rates";

type Machine = Pick<Agent, "name" | "labels" | "aliases">;
type Variant = Pick<VariantTally, "by_agent" | "by_label">;

/** A tally under its first name, with the other labels that select the same machines. */
export type SharedTally = NamedTally & { alike?: string[] };

function machinesByLabel({ by_agent }: Variant, fleet: Machine[]): Map<string, NamedTally[]> {
  const ran = new Map(by_agent.map((agent) => [agent.name, agent]));
  const machines = new Map<string, NamedTally[]>();
  for (const { name, labels, aliases } of fleet) {
    const tally = ran.get(name);
    if (!tally) continue;
    for (const label of new Set([...labels, ...aliases])) {
      const having = machines.get(label) ?? [];
      having.push(tally);
      machines.set(label, having);
    }
  }
  return machines;
}

/**
 * Equal counts are not enough to share a row, since two clean machines have those. The fleet says which machines have
 * a label today, and is believed only where their runs add up to the label's. Errors are runs too here, or machines
 * that could run nothing would all look alike.
 */
export function mergeLabels(variant: Variant, fleet: Machine[]): SharedTally[] {
  const machines = machinesByLabel(variant, fleet);
  const runsOn = (agents: NamedTally[]) => agents.reduce((sum, agent) => sum + allRuns(agent), 0);
  const everywhere = runsOn(variant.by_agent);
  function selectionOf(label: NamedTally): unknown {
    if (allRuns(label) === everywhere) return true;
    const having = machines.get(label.name) ?? [];
    return runsOn(having) === allRuns(label) ? having.map((agent) => agent.name) : label.name;
  }
  const rows = new Map<string, SharedTally>();
  for (const label of variant.by_label) {
    const key = JSON.stringify([selectionOf(label), label.outcomes]);
    const row = rows.get(key);
    if (row) row.alike?.push(label.name);
    else rows.set(key, { ...label, alike: [] });
  }
  return [...rows.values()];
}

/** The labels of a heat map, worst first. They share a row only if they do in every column. */
export function heatRows(columns: SharedTally[][]): { name: string; alike: string[] }[] {
  const labels = new Map<string, { places: string[]; worst: number }>();
  columns.forEach((rows, column) => {
    for (const row of rows) {
      for (const name of [row.name, ...(row.alike ?? [])]) {
        const { places, worst } = labels.get(name) ?? { places: [], worst: 0 };
        labels.set(name, { places: [...places, `${column} ${row.name}`], worst: Math.max(worst, row.rate ?? 0) });
      }
    }
  });
  const merged = new Map<string, { name: string; alike: string[] }>();
  for (const [name, { places }] of [...labels].sort(([, a], [, b]) => b.worst - a.worst)) {
    const key = JSON.stringify(places);
    const row = merged.get(key);
    if (row) row.alike.push(name);
    else merged.set(key, { name, alike: [] });
  }
  return [...merged.values()];
}
