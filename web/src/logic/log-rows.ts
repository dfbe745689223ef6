// Lays a log out in rows of one height, so that only those in sight need to be drawn.
import { formatBytes } from "./format";
import { type LogText, withoutTabs } from "./log-text";

export const MOST_MATCHES = 10_000;
const MOST_SECTIONS = 20;

export interface Rows {
  columns: number;
  /** Where each row starts in the text. */
  starts: number[];
  /** The line, from 1, that each row is part of. */
  lines: number[];
}

const isSecondHalf = (unit: number) => unit >= 0xdc00 && unit <= 0xdfff;

export function wrapRows(text: string, columns: number): Rows {
  const rows: Rows = { columns, starts: [], lines: [] };
  for (let at = 0, line = 1; at < text.length; line++) {
    const feed = text.indexOf("\n", at);
    const end = feed < 0 ? text.length : feed;
    do {
      rows.starts.push(at);
      rows.lines.push(line);
      at += columns;
      if (isSecondHalf(text.charCodeAt(at))) at++;
    } while (at < end);
    at = end + 1;
  }
  return rows;
}

/** How many of these sorted numbers are at most `value`. */
export function countUpTo(sorted: number[], value: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] ?? 0) <= value) low = middle + 1;
    else high = middle;
  }
  return low;
}

export const rowAt = ({ starts }: Rows, offset: number) => countUpTo(starts, offset) - 1;
export const startOfLine = ({ starts, lines }: Rows, line: number) => starts[countUpTo(lines, line - 1)];

export interface Matches {
  starts: number[];
  length: number;
}

/** Where the text holds what was typed, in any letter case. */
export function findMatches(text: string, typed: string): Matches {
  const wanted = withoutTabs(typed);
  const starts: number[] = [];
  if (wanted !== "") {
    for (const { index } of text.matchAll(new RegExp(wanted.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi"))) {
      if (starts.push(index) === MOST_MATCHES) break;
    }
  }
  return { starts, length: wanted.length };
}

/** What the agent wrote: where it cut a long log, and the stacks, tool reports and scripts' output that it added. */
export function findSections(text: string): { heading: string; start: number }[] {
  const sections = [];
  for (const { 1: added, 2: cut, index } of text.matchAll(/^\[grinder(?: adds: (.{1,200})|: (\d+) bytes cut)\]$/gm)) {
    const heading = added ?? `the cut of ${formatBytes(Number(cut))}`;
    if (sections.push({ heading, start: index }) === MOST_SECTIONS) break;
  }
  return sections;
}

/** Where the last line starts that the test itself printed, blank ones aside. */
export function lastOwnLine(text: string): number {
  const [own = ""] = text.split("\n[grinder adds: ", 1);
  return own.trimEnd().lastIndexOf("\n") + 1;
}

export interface Span {
  text: string;
  style: string;
  /** Where the match that it is part of starts. */
  match?: number;
}

/** One row, cut wherever its colour changes or a match starts or ends. */
export function spansOfRow(log: LogText, rows: Rows, row: number, matches: Matches): Span[] {
  const next = rows.starts[row + 1] ?? log.text.length;
  const end = log.text[next - 1] === "\n" ? next - 1 : next;
  const spans: Span[] = [];
  for (let at = rows.starts[row] ?? end; at < end;) {
    const stylesBegun = countUpTo(log.styleStarts, at);
    const matchesBegun = countUpTo(matches.starts, at);
    const match = matches.starts[matchesBegun - 1] ?? -Infinity;
    const isInMatch = at < match + matches.length;
    const matchEdge = isInMatch ? match + matches.length : (matches.starts[matchesBegun] ?? end);
    const until = Math.min(end, log.styleStarts[stylesBegun] ?? end, matchEdge);
    const style = log.styles[stylesBegun - 1] ?? "";
    spans.push({ text: log.text.slice(at, until), style, match: isInMatch ? match : undefined });
    at = until;
  }
  return spans;
}

/** The first of each stretch of consecutive lines. */
export const firstOfEachStretch = (lines: number[]) => lines.filter((line, index) => lines[index - 1] !== line - 1);

/** The next or previous of these sorted places, going round at the ends. */
export function stepFrom(places: number[], here: number, direction: 1 | -1): number | undefined {
  return direction === 1 ? (places[countUpTo(places, here)] ?? places[0]) : places.at(countUpTo(places, here - 1) - 1);
}
