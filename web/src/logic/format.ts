// Numbers, times and commands as people read them.

export const formatCount = (count: number) => count.toLocaleString("en-US");

export const plural = (count: number, noun: string) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

export const capitalise = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

export function formatDuration(seconds: number): string {
  if (seconds > 0 && seconds < 0.9995) return `${Math.max(1, Math.round(seconds * 1000))} ms`;
  if (seconds < 10) return `${Number(seconds.toFixed(1))} s`;
  const whole = Math.round(seconds);
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return twoUnits(whole, "min", "s");
  return twoUnits(Math.round(whole / 60), "h", "min");
}

function twoUnits(sixtieths: number, large: string, small: string): string {
  const rest = sixtieths % 60;
  return `${Math.floor(sixtieths / 60)} ${large}${rest > 0 ? ` ${rest} ${small}` : ""}`;
}

export function formatAge(seconds: number): string {
  if (seconds < 60) return "just now";
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ago`;
  if (seconds < 86_400) return `${Math.floor(seconds / 3600)} h ago`;
  return `${plural(Math.floor(seconds / 86_400), "day")} ago`;
}

/** A time as the API gives it, to the minute. */
export const formatMoment = (time: string) => `${time.slice(0, 16).replace("T", " ")} UTC`;

export function formatBytes(bytes: number): string {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${units[power] ?? ""}`;
}

/** Twelve digits, which git still takes. */
export const shortCommit = (commit: string) => commit.slice(0, 12);

/** An argument list that can be pasted into a POSIX shell. */
export function formatCommand(words: string[]): string {
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)).join(" ");
}

/** Any value of a spec. */
export function formatValue(value: unknown): string {
  if (value === null || value === undefined) return "unset";
  return typeof value === "string" ? value : JSON.stringify(value);
}

export const formatRatio = (ratio: number) => `${ratio >= 10 ? ratio.toFixed(0) : ratio.toFixed(2)}×`;

/** Never rounds to 0% or 100% what is neither. */
export function formatShare(share: number): string {
  if (share > 0 && share < 0.001) return "<0.1%";
  if (share > 0.999 && share < 1) return ">99.9%";
  return `${(share * 100).toFixed((share > 0 && share < 0.1) || (share > 0.99 && share < 1) ? 1 : 0)}%`;
}

export function listSome(names: string[], most: number): string {
  const rest = names.length - most;
  return names.slice(0, most).join(", ") + (rest > 0 ? ` and ${formatCount(rest)} more` : "");
}
