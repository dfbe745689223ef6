// Turns what a test printed, which may be any bytes, into plain text.

/* eslint-disable no-control-regex -- control characters are what these remove */
const TERMINAL_ESCAPES = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])/g;
const OTHER_CONTROLS = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]/g;
/* eslint-enable no-control-regex */

export function plainText(text: string): string {
  return text.replace(TERMINAL_ESCAPES, "").replace(/\r\n?/g, "\n").replace(OTHER_CONTROLS, "\ufffd");
}

/** A tail starts in the middle of a line, perhaps of a character, so that line is dropped unless it is the only one. */
export function decodeLog(bytes: Uint8Array, isTail: boolean): string {
  const text = new TextDecoder().decode(bytes);
  const start = isTail ? text.trimEnd().indexOf("\n") + 1 : 0;
  return plainText(text.slice(start));
}
