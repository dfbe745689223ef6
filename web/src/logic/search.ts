// What a bisection or narrowing tried, in words.
import type { Spec } from "../api/types";
import { formatCount, plural } from "./format";

const COMMIT = /\b([0-9a-f]{12})(?:[0-9a-f]{28}|[0-9a-f]{52})\b/g;

/** Cuts the commits in a bisection's text to twelve digits, which git still takes. */
export const shortenCommits = ({ search }: Spec, text: string) => (search?.bad ? text.replace(COMMIT, "$1") : text);

/** A narrowing writes "19+30+34" for the first 19 lines of its file, with lines 30 and 34. */
function describeLines(value: string): string {
  const [start = 0, ...kept] = value.split("+").map(Number);
  const parts = [...(start > 0 ? [start > 1 ? `1–${start}` : "1"] : []), ...kept];
  if (parts.length === 0) return "no lines";
  return `${start + kept.length === 1 ? "line" : "lines"} ${parts.join(", ")}`;
}

export function describeCandidate(spec: Spec, value: string): string {
  return spec.search?.kind === "narrow" ? describeLines(value) : shortenCommits(spec, value);
}

export function describeSearch(spec: Spec): string | undefined {
  const { kind, good, bad, find, range, values = [], items = [] } = spec.search ?? {};
  if (kind === "narrow") return `Narrows ${plural(items.length, "line")}`;
  if (kind !== "bisect") return undefined;
  const [older = "", newer = ""] = find === "fix" ? [bad, good] : [good, bad];
  const purpose = find === "fix" ? ", to find the fix" : "";
  if (bad) return shortenCommits(spec, `Bisects the commits from ${older} to ${newer}${purpose}`);
  if (range) return `Bisects from ${range.join(" to ")}${purpose}`;
  return `Bisects ${formatCount(values.length)} values, from ${values[0] ?? ""} to ${values.at(-1) ?? ""}${purpose}`;
}
