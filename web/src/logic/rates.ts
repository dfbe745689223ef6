// Which rates a chart shows, in what order, and on what scale.
import type { NamedTally, Tally } from "../api/types";
import { plural } from "./format";

const AXIS_ENDS = [0.0001, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5];

/** The smallest round rate that holds every interval, so that a rate of 0.3% is still a visible bar. */
export function axisEnd(tallies: Tally[]): number {
  const highest = tallies.reduce((most, tally) => (tally.runs > 0 ? Math.max(most, tally.high) : most), 0);
  return AXIS_ENDS.find((end) => highest > 0 && highest <= end) ?? 1;
}

export const formatAxisRate = (rate: number) => `${Number((rate * 100).toPrecision(3))}%`;

/** In the coordinator's own figures, so that one rate is never rounded in two ways. */
export const rateSeen = ({ failures, text_parts }: Tally) => (failures > 0 ? text_parts.rate : "0%");

/** The runs of every outcome, counted or not. */
export const allRuns = ({ outcomes }: Pick<Tally, "outcomes">) =>
  Object.values(outcomes).reduce((sum, runs) => sum + runs, 0);

const byName = (a: NamedTally, b: NamedTally) => a.name.localeCompare(b.name, "en", { numeric: true });
const worstFirst = (a: NamedTally, b: NamedTally) => (b.rate ?? -1) - (a.rate ?? -1) || byName(a, b);

/** The worst rows. While the rates still move they stand in name order, or they would trade places every second. */
export function rowsToShow<Row extends NamedTally>(tallies: Row[], most: number, live: boolean): Row[] {
  const worst = [...tallies].sort(worstFirst).slice(0, most);
  return live ? worst.sort(byName) : worst;
}

/** The runs that a rate leaves out, which would otherwise go unseen beside it. */
export function describeUncounted({ outcomes }: Tally): string {
  const errors = outcomes.error > 0 && plural(outcomes.error, "error");
  const empty = outcomes.empty > 0 && plural(outcomes.empty, "empty run");
  return [errors, empty].filter(Boolean).join(", ");
}
