// How a test's history is laid out.
import type { History, NamedTally, Tally } from "../api/types";
import { formatMoment } from "./format";
import { allRuns } from "./rates";

const DAY_MS = 86_400_000;
const DAYS_PLOTTED = 365;
/** With fewer days than this, the grinds make a better plot. */
const DAYS_FOR_A_PLOT = 3;

export type PlotUnit = "day" | "grind";

export interface PlotPoint {
  /** The day, or the grind's number. */
  key: string;
  name: string;
  tally: Tally;
  /** Its place on the axis, from 0. Days without runs leave gaps. */
  slot: number;
}

export interface Plot {
  points: PlotPoint[];
  slots: number;
  /** The first slot with the new rate, if the change is within the plot. */
  changeAt?: number;
  isCut: boolean;
}

export function plotUnitOf({ by_day }: History, chosen?: string): PlotUnit {
  if (chosen === "day" || chosen === "grind") return chosen;
  return by_day.length < DAYS_FOR_A_PLOT ? "grind" : "day";
}

function dayPoints({ by_day }: History): PlotPoint[] {
  const numberOf = (day = "") => Date.parse(day) / DAY_MS;
  const days = by_day.filter(({ name }) => numberOf(name) > numberOf(by_day.at(-1)?.name) - DAYS_PLOTTED);
  return days.map((tally) => ({
    key: tally.name,
    name: tally.name,
    tally,
    slot: numberOf(tally.name) - numberOf(days[0]?.name),
  }));
}

function grindPoints({ by_grind }: History): PlotPoint[] {
  return by_grind.map(({ id, started_at, total }, slot) => ({
    key: String(id),
    name: `#${id}, ${formatMoment(started_at)}`,
    tally: total,
    slot,
  }));
}

export function plotOf(history: History, unit: PlotUnit): Plot {
  const points = unit === "day" ? dayPoints(history) : grindPoints(history);
  const changed = history.change && String(history.change[unit]);
  return {
    points,
    slots: (points.at(-1)?.slot ?? 0) + 1,
    changeAt: points.find(({ key }) => key === changed)?.slot,
    isCut: points.length < (unit === "day" ? history.by_day.length : history.grinds),
  };
}

/** A label that every run had says nothing about where the test fails. */
export function splitLabels({ total, by_label }: Pick<History, "total" | "by_label">): {
  telling: NamedTally[];
  shared: string[];
} {
  const isShared = (label: NamedTally) => allRuns(label) === allRuns(total);
  return {
    telling: by_label.filter((label) => !isShared(label)),
    shared: by_label.filter(isShared).map(({ name }) => name),
  };
}
