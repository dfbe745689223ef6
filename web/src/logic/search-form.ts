// The form that starts a bisection or narrowing from a grind: what it starts with, and the request that it stands for.
import type { Submission } from "../api/client";
import type { Grind, SearchInput } from "../api/types";
import { blank, changedValues, failureChoice, listOf, sharedChanges, sharedValues, textOf } from "./rerun-form";
import type { Values } from "./routes";
import { BadEntry, linesOf } from "./typed-text";

export const SEARCHED = [
  { value: "commits", name: "Commits" },
  { value: "range", name: "A range of numbers" },
  { value: "values", name: "A list of values" },
  { value: "lines", name: "The lines of a file" },
];

export function searchValues({ spec }: Grind): Values {
  return {
    ...sharedValues(spec),
    ...blank("on", "runs", "variant", "group", "good", "bad", "range", "values", "items"),
    among: "commits",
    find: "break",
    git: spec.git ?? "",
    setup: spec.setup ?? "",
  };
}

function filled<Value>(label: string, value: Value | undefined): Value {
  if (value === undefined) throw new BadEntry(`Fill in “${label}”.`);
  return value;
}

function rangeIn(text = ""): number[] {
  const ends = /^\s*(-?\d+)\s*\.\.\s*(-?\d+)\s*$/.exec(text);
  if (!ends) throw new BadEntry(`Range: expected two whole numbers, such as 0..200, got “${text}”.`);
  return ends.slice(1).map(Number);
}

function searchOf(values: Values): SearchInput["search"] {
  if (values.find !== "break" && values.find !== "fix") throw new BadEntry("Choose what to find.");
  const find = values.find === "fix" ? "fix" : undefined;
  switch (values.among) {
    case "commits":
      return { find, good: filled("Good commit", textOf(values.good)), bad: textOf(values.bad) };
    case "range":
      return { find, range: rangeIn(values.range) };
    case "values":
      return { find, values: filled("Values", listOf(values.values)) };
    case "lines":
      return { items: filled("Lines", listOf(values.items) && linesOf(values.items)) };
    default:
      throw new BadEntry("Choose what to search among.");
  }
}

export function searchSubmission(of: number, original: Values, values: Values): Submission {
  const changed = changedValues(original, values);
  const source = values.among === "commits" ? { git: textOf(changed.git), setup: textOf(changed.setup) } : {};
  const body = { ...sharedChanges(changed), ...failureChoice(changed), ...source, search: searchOf(values) };
  return { kind: values.among === "lines" ? "narrow" : "bisect", of, body };
}
