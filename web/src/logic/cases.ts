// How lists of test cases are arranged.
import type { CaseItem, CaseOfRun, CasePage } from "../api/types";

export const CASE_CLASSES = ["flaky", "broken", "passed", "skipped"] as const;

export const countCases = (counts: CasePage["counts"]) => CASE_CLASSES.reduce((sum, name) => sum + counts[name], 0);

type Member = Pick<CaseItem, "name" | "together">;

export interface Cluster<Item> {
  cases: Item[];
  /** How many fail together, here or not. It is 1 for a case that fails by itself. */
  size: number;
  /** Some of those that a search or the end of the page has left out. */
  elsewhere: string[];
}

const namesAround = ({ name, together }: Member) => (together ? [name, ...together.names] : []);

/** Cases that fail in the same runs are neighbours in the list, and each names the first few of its cluster. */
export function clustersOf<Item extends Member>(items: Item[]): Cluster<Item>[] {
  const clusters: Cluster<Item>[] = [];
  for (const item of items) {
    const last = clusters.at(-1);
    const known = last?.cases.slice(0, 1).flatMap(namesAround) ?? [];
    if (last && namesAround(item).some((name) => known.includes(name))) {
      last.cases.push(item);
      last.elsewhere = last.elsewhere.filter((name) => name !== item.name);
    } else {
      clusters.push({ cases: [item], size: 1 + (item.together?.count ?? 0), elsewhere: item.together?.names ?? [] });
    }
  }
  return clusters;
}

/** Those that fit, each with its place in the whole run. */
export function findInRun(cases: CaseOfRun[], text: string, isOnlyFailed: boolean) {
  const sought = text.trim().toLowerCase();
  return cases
    .map((item, index) => ({ ...item, place: index + 1 }))
    .filter(({ name, result }) => (!isOnlyFailed || result === "failed") && name.toLowerCase().includes(sought));
}
