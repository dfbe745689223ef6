// Turns what a test printed, which may be any bytes, into plain text and the places where its colour changes.

/* eslint-disable no-control-regex -- control characters are what these remove */
const TERMINAL_ESCAPES = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])/g;
const COLOUR_ESCAPE = /^\x1b\[([\d;]*)m$/;
const OTHER_CONTROLS = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]/g;
/* eslint-enable no-control-regex */

/** Only a line feed ends a line, as the coordinator counts them. */
function printable(text: string): string {
  return text.replace(/\r+(\n|$)?/g, (_, end?: string) => end ?? " ").replace(OTHER_CONTROLS, "\ufffd");
}

export const plainText = (text: string) => printable(text.replace(TERMINAL_ESCAPES, ""));

/** Tabs become spaces, so that a row's width is its length. */
export const withoutTabs = (text: string) => text.replaceAll("\t", "    ");

export interface LogText {
  text: string;
  /** `styles[i]` holds from `styleStarts[i]` until the next. A style is a list of CSS classes. */
  styleStarts: number[];
  styles: string[];
}

interface Pen {
  bold?: boolean;
  colour?: string;
}

const COLOURS = ["grey", "red", "green", "yellow", "blue", "magenta", "cyan", undefined];

/** Every colour becomes one of a few that stay readable on both themes. */
function nearestColour(channels: number[]): string | undefined {
  const brightest = Math.max(...channels);
  return COLOURS[channels.reduce((index, level, bit) => index + (level > brightest * 0.6 ? 1 << bit : 0), 0)];
}

function paletteColour(index: number): string | undefined {
  if (index < 16) return COLOURS[index % 8];
  if (index >= 232) return "grey";
  return nearestColour([36, 6, 1].map((step) => Math.floor((index - 16) / step) % 6));
}

function afterCodes(before: Pen, codes: number[]): Pen {
  let pen = { ...before };
  for (let at = 0; at < codes.length; at++) {
    const code = codes[at] ?? 0;
    if (code === 0) pen = {};
    else if (code === 1 || code === 22) pen.bold = code === 1;
    else if (code === 38 || code === 48) {
      const isIndex = codes[at + 1] === 5;
      const colour = isIndex ? paletteColour(codes[at + 2] ?? 7) : nearestColour(codes.slice(at + 2, at + 5));
      if (code === 38) pen.colour = colour;
      at += isIndex ? 2 : 4;
    } else if ([3, 9].includes(Math.floor(code / 10))) pen.colour = COLOURS[code % 10];
  }
  return pen;
}

const styleOf = ({ bold, colour }: Pen) => [bold && "ansi-bold", colour && `ansi-${colour}`].filter(Boolean).join(" ");

export function readLog(raw: string): LogText {
  const log: LogText = { text: "", styleStarts: [0], styles: [""] };
  const append = (part: string) => (log.text += withoutTabs(printable(part)));
  let pen: Pen = {};
  let read = 0;
  for (const escape of raw.matchAll(TERMINAL_ESCAPES)) {
    append(raw.slice(read, escape.index));
    read = escape.index + escape[0].length;
    const codes = COLOUR_ESCAPE.exec(escape[0])?.[1];
    if (codes === undefined) continue;
    pen = afterCodes(pen, codes.split(";").map(Number));
    log.styleStarts.push(log.text.length);
    log.styles.push(styleOf(pen));
  }
  append(raw.slice(read));
  return log;
}
