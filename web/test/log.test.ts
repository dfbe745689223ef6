import { expect, test } from "@playwright/test";
import type { LiveOutput } from "../src/api/types";
import { extendTail, NO_OUTPUT, startOf, tailToShow } from "../src/logic/live-output";
import {
  findMatches,
  findSections,
  lastOwnLine,
  spansOfRow,
  startOfLine,
  stepFrom,
  wrapRows,
} from "../src/logic/log-rows";
import { plainText, readLog } from "../src/logic/log-text";

function draw(raw: string, columns: number, wanted = "") {
  const log = readLog(raw);
  const rows = wrapRows(log.text, columns);
  return rows.starts.map((_, row) => spansOfRow(log, rows, row, findMatches(log.text, wanted)));
}

test("a log loses its terminal codes, and only a line feed ends a line", () => {
  expect(plainText("\x1b[1;31mred\x1b(B\x1b[m\r\n\x1b]0;title\x07a\tb\r100%\0")).toBe("red\na\tb 100%\ufffd");
});

test("a colour lasts across lines until it is reset", () => {
  const rows = draw("\x1b[1;31ma\nb\x1b[22;38;5;46mc\x1b[48;2;1;31;0md\x1b[38;2;0;0;255me\x1b[mf", 80);
  expect(rows.flat().map(({ text, style }) => `${text} ${style}`)).toEqual([
    "a ansi-bold ansi-red",
    "b ansi-bold ansi-red",
    "c ansi-green",
    "d ansi-green",
    "e ansi-blue",
    "f ",
  ]);
});

test("long lines wrap, between characters, and keep their numbers", () => {
  const raw = "abcdefgh\n\nabc😀d\n";
  expect(draw(raw, 4).map((spans) => spans.map(({ text }) => text).join(""))).toEqual([
    "abcd",
    "efgh",
    "",
    "abc😀",
    "d",
  ]);
  const rows = wrapRows(raw, 4);
  expect(rows.lines).toEqual([1, 1, 2, 3, 3]);
  expect([1, 2, 3, 4].map((line) => startOfLine(rows, line))).toEqual([0, 9, 10, undefined]);
});

test("a search is for text in any case, and crosses colours and rows", () => {
  const spans = draw("xxA.\x1b[31m(b a-(b", 3, "a.(B").flat();
  expect(spans.filter(({ match }) => match === 2).map(({ text }) => text)).toEqual(["A", ".", "(b"]);
  expect(spans.filter(({ match }) => match !== undefined)).toHaveLength(3);
  expect([stepFrom([2, 9], 2, 1), stepFrom([2, 9], 9, 1), stepFrom([2, 9], 2, -1), stepFrom([], 0, 1)]).toEqual([
    9,
    2,
    9,
    undefined,
  ]);
});

test("a search may hold a tab", () => {
  expect(findMatches(readLog("a\n\tat b\tc").text, "\tat b\t")).toEqual({ starts: [2], length: 12 });
});

test("a test's own output ends before what the agent adds", () => {
  expect(["a\nbc\n\n", "a\nbc\n\n[grinder adds: stacks]\nd\n", "a", ""].map(lastOwnLine)).toEqual([2, 2, 0, 0]);
});

test("a section starts at a line of its own", () => {
  expect(findSections("say [grinder adds: no]\n[grinder adds: stacks]\n")).toEqual([{ heading: "stacks", start: 23 }]);
  expect(findSections("a\n[grinder: 2048 bytes cut]\nb")).toEqual([{ heading: "the cut of 2 KiB", start: 2 }]);
});

function piece(attempt: number, offset: number, text: string): LiveOutput {
  return { state: "running", agent: "a", attempt, offset, next_offset: offset + text.length, bytes: btoa(text) };
}
const textOf = ({ bytes }: typeof NO_OUTPUT) => new TextDecoder().decode(bytes);

test("live output is joined, but not across a gap or a new attempt", () => {
  const tail = extendTail(NO_OUTPUT, piece(1, 0, "ab"));
  expect(textOf(extendTail(tail, piece(1, 2, "cd")))).toBe("abcd");
  expect(textOf(extendTail(tail, piece(1, 9, "yz")))).toBe("yz");
  expect(extendTail(tail, piece(2, 2, "cd"))).toBe(NO_OUTPUT);
  expect(extendTail(tail, { ...piece(0, 0, ""), state: "waiting" })).toBe(tail);
});

test("live output loses whole lines, and not while they are being read", () => {
  const first = extendTail(NO_OUTPUT, piece(1, 0, "abcd\n"));
  const longer = extendTail(first, piece(1, 5, "ef\n"));
  const overflowing = extendTail(longer, piece(1, 8, "x".repeat(512 * 1024 - 6)));
  expect([startOf(overflowing), textOf(overflowing).slice(0, 4)]).toEqual([5, "ef\nx"]);
  expect(textOf(extendTail(first, piece(1, 99, "ment\nwhole\n")))).toBe("whole\n");
  expect(tailToShow(first, longer, false)).toBe(longer);
  expect(tailToShow(longer, overflowing, false)).toBe(longer);
  expect(tailToShow(longer, overflowing, true)).toBe(overflowing);
});
