// What a bisection or narrowing tried, in words.
import type { Spec } from "../api/types";
import { formatCount, plural, shortCommit } from "./format";

const COMMIT = /\b(?:[0-9a-f]{40}|[0-9a-f]{64})\b/g;

/** Only a bisection's text is known to hold commits, and no other hashes. */
export const shortenCommits = ({ search }: Spec, text: string) =>
  search?.bad ? text.replace(COMMIT, shortCommit) : text;

export const nounOfItems = ({ search }: Spec) => (search?.of === "cases" ? "earlier case" : "line");

/** A narrowing writes "19+30+34" for the first 19 lines of its file, with lines 30 and 34. */
function describeItems(value: string, noun: string): string {
  const [start = 0, ...kept] = value.split("+").map(Number);
  const parts = [...(start > 0 ? [start > 1 ? `1–${start}` : "1"] : []), ...kept];
  if (parts.length === 0) return `no ${noun}s`;
  return `${noun}${start + kept.length === 1 ? "" : "s"} ${parts.join(", ")}`;
}

export function describeCandidate(spec: Spec, value: string): string {
  return spec.search?.kind === "narrow" ? describeItems(value, nounOfItems(spec)) : shortenCommits(spec, value);
}

export function describeSearch(spec: Spec): string | undefined {
  const { kind, good, bad, find, range, values = [], items = [] } = spec.search ?? {};
  if (kind === "narrow") return `Narrows ${plural(items.length, nounOfItems(spec))}`;
  if (kind !== "bisect") return undefined;
  const [older = "", newer = ""] = find === "fix" ? [bad, good] : [good, bad];
  const purpose = find === "fix" ? ", to find the fix" : "";
  if (bad) return shortenCommits(spec, `Bisects the commits from ${older} to ${newer}${purpose}`);
  if (range) return `Bisects from ${range.join(" to ")}${purpose}`;
  return `Bisects ${formatCount(values.length)} values, from ${values[0] ?? ""} to ${values.at(-1) ?? ""}${purpose}`;
}
