// Reads what people type into forms.

/** Something typed that cannot be sent. `box` is the name under which the form holds it. */
export class BadEntry extends Error {
  constructor(
    problem: string,
    readonly box?: string,
  ) {
    super(problem);
  }
}

export class MissingEntry extends BadEntry {
  constructor(box: string) {
    super("it must be filled in.", box);
  }
}

export function filled<Value>(box: string, value: Value | undefined): Value {
  if (value === undefined) throw new MissingEntry(box);
  return value;
}

export const textOf = (text?: string) => text?.trim() || undefined;

export const linesOf = (text = "") => text.split(/\r?\n/).filter((line) => line.trim() !== "");

export const listOf = (text?: string) =>
  linesOf(text).length > 0 ? linesOf(text).map((line) => line.trim()) : undefined;

export function oneOf<Choice extends string>(box: string, choices: readonly Choice[], text = ""): Choice | undefined {
  const choice = choices.find((other) => other === text);
  if (choice || text === "") return choice;
  throw new BadEntry(`expected one of ${choices.join(", ")}, got “${text}”.`, box);
}

export function flagOf(box: string, text?: string): boolean | undefined {
  return text === undefined ? undefined : oneOf(box, ["true", "false"], text) === "true";
}

export function wholeNumber(box: string, text = ""): number | undefined {
  if (text.trim() === "") return undefined;
  if (!/^(\d+|\d{1,3}(,\d{3})+)$/.test(text.trim())) throw new BadEntry(`expected a whole number, got “${text}”.`, box);
  return Number(text.replaceAll(",", ""));
}

export function assignments(box: string, text = ""): Record<string, string> | undefined {
  const pairs = linesOf(text).map((line): [string, string] => {
    const equals = line.indexOf("=");
    if (equals < 1) throw new BadEntry(`expected NAME=VALUE on each line, got “${line}”.`, box);
    return [line.slice(0, equals).trim(), line.slice(equals + 1)];
  });
  return pairs.length > 0 ? Object.fromEntries(pairs) : undefined;
}

/** Splits at spaces and follows a POSIX shell's quotes, but expands nothing. */
export function shellWords(box: string, text: string): string[] {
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
    if (part === undefined) throw new BadEntry("a quote is not closed.", box);
    word = (word ?? "") + part;
  }
  return word === undefined ? words : [...words, word];
}

export function jsonObject(box: string, text: string): object {
  let value: unknown;
  try {
    value = JSON.parse(text.trim() || "{}");
  } catch (error) {
    throw new BadEntry((error as Error).message, box);
  }
  if (typeof value === "object" && value !== null && !Array.isArray(value)) return value;
  throw new BadEntry("expected a JSON object.", box);
}

/** A name as one atom of a label expression. */
export function quoteLabel(name: string): string {
  return /^[\w.=-]+$/.test(name) ? name : `"${name.replace(/["\\]/g, "\\$&")}"`;
}
