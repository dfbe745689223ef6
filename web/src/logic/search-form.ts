// The form that starts a bisection or narrowing from a grind: what it starts with, and the request that it stands for.
import type { Submission } from "../api/client";
import type { SearchInput, Spec } from "../api/types";
import { ORDER_BOXES } from "./case-form";
import { blank, changedValues } from "./form-values";
import { failureChoice, pinValues, sharedChanges, sharedValues } from "./rerun-form";
import type { Values } from "./routes";
import { BadEntry, filled, linesOf, listOf, oneOf, textOf, wholeNumber } from "./typed-text";

export const SEARCHED = [
  { value: "commits", name: "Commits" },
  { value: "range", name: "A range of numbers" },
  { value: "values", name: "A list of values" },
  { value: "lines", name: "The lines of a file" },
  { value: "cases", name: "The cases that ran before a test case" },
];

export function searchValues(spec: Spec): Values {
  return {
    ...sharedValues(spec),
    ...pinValues(spec),
    ...blank("on", "runs", "variant", "group", "good", "bad", "range", "values", "items", "needs", "run"),
    among: "commits",
    find: "break",
    git: spec.git ?? "",
    setup: spec.setup ?? "",
  };
}

/** A link that gives a range, say, need not also choose to search among one. */
export function withImpliedSearch(linked: Values): Values {
  const among = linked.range ? "range" : linked.values ? "values" : linked.items ? "lines" : undefined;
  return among ? { among, ...linked } : linked;
}

function rangeIn(text = ""): number[] {
  const ends = /^\s*(-?\d+)\s*\.\.\s*(-?\d+)\s*$/.exec(filled("range", textOf(text)));
  if (!ends) throw new BadEntry(`expected two whole numbers, such as 0..200, got “${text}”.`, "range");
  return ends.slice(1).map(Number);
}

function searchOf(values: Values): SearchInput["search"] {
  if (values.among === "lines") return { items: filled("items", listOf(values.items) && linesOf(values.items)) };
  if (values.among === "cases") {
    filled("case", textOf(values.case));
    return { find: oneOf("needs", ["pass"] as const, values.needs) };
  }
  const find = oneOf("find", ["break", "fix"], values.find) === "fix" ? "fix" : undefined;
  switch (values.among) {
    case "commits":
      return { find, good: filled("good", textOf(values.good)), bad: textOf(values.bad) };
    case "range":
      return { find, range: rangeIn(values.range) };
    case "values":
      return { find, values: filled("values", listOf(values.values)) };
    default:
      throw new BadEntry("choose one from the menu.", "among");
  }
}

/** The boxes that are out of sight in this kind of search. What they hold is not sent. */
const hiddenBoxes = (among?: string) => [
  ...(among === "commits" ? ["ref", "newest", "ship", "files"] : ["git", "setup"]),
  ...(among === "cases" ? ORDER_BOXES : ["run"]),
];

export function searchSubmission(of: number, original: Values, all: Values): Submission {
  const hidden = hiddenBoxes(all.among);
  const values = Object.fromEntries(Object.entries(all).filter(([name]) => !hidden.includes(name)));
  const changed = changedValues(original, values);
  const search = searchOf(values);
  if (values.among === "commits") filled("git", textOf(values.git));
  const source = { git: textOf(changed.git), setup: textOf(changed.setup) };
  const run = wholeNumber("run", values.run);
  const body = { ...sharedChanges(original, values), ...failureChoice(changed), ...source, search, run };
  return { kind: values.among === "lines" || values.among === "cases" ? "narrow" : "bisect", of, body };
}
