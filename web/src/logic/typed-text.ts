// Reads what people type into forms.

/** Something typed that cannot be sent. Its message is shown as it is. */
export class BadEntry extends Error {}

export const linesOf = (text = "") => text.split(/\r?\n/).filter((line) => line.trim() !== "");

export function wholeNumber(label: string, text = ""): number | undefined {
  if (text.trim() === "") return undefined;
  if (!/^(\d+|\d{1,3}(,\d{3})+)$/.test(text.trim()))
    throw new BadEntry(`${label}: expected a whole number, got “${text}”.`);
  return Number(text.replaceAll(",", ""));
}

export function assignments(label: string, text = ""): Record<string, string> | undefined {
  const pairs = linesOf(text).map((line): [string, string] => {
    const equals = line.indexOf("=");
    if (equals < 1) throw new BadEntry(`${label}: expected NAME=VALUE on each line, got “${line}”.`);
    return [line.slice(0, equals).trim(), line.slice(equals + 1)];
  });
  return pairs.length > 0 ? Object.fromEntries(pairs) : undefined;
}

/** Splits at spaces and follows a POSIX shell's quotes, but expands nothing. */
export function shellWords(label: string, text: string): string[] {
  const words: string[] = [];
  let word: string | undefined;
  const parts = /(\s+|\\\n)|'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^\s'"\\]+)|./gs;
  for (const [, space, single, double, escaped, bare] of text.matchAll(parts)) {
    if (space) {
      if (word !== undefined) words.push(word);
      word = undefined;
      continue;
    }
    const part = single ?? double?.replace(/\\(["\\$`])/g, "$1") ?? escaped ?? bare;
    if (part === undefined) throw new BadEntry(`${label}: a quote is not closed.`);
    word = (word ?? "") + part;
  }
  return word === undefined ? words : [...words, word];
}

export function jsonObject(label: string, text: string): object {
  let value: unknown;
  try {
    value = JSON.parse(text.trim() || "{}");
  } catch (error) {
    throw new BadEntry(`${label}: ${(error as Error).message}`);
  }
  if (typeof value === "object" && value !== null && !Array.isArray(value)) return value;
  throw new BadEntry(`${label}: expected a JSON object.`);
}

/** A name as one atom of a label expression. */
export function quoteLabel(name: string): string {
  return /^[\w.=-]+$/.test(name) ? name : `"${name.replace(/["\\]/g, "\\$&")}"`;
}
