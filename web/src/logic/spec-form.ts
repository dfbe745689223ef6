// From the boxes that several forms have to the fields of a request. Each function is given only what was changed.
import { caseFields } from "./case-form";
import type { Values } from "./routes";
import { assignments, BadEntry, flagOf, listOf, MissingEntry, shellWords, textOf, wholeNumber } from "./typed-text";

export function commandIn(text = ""): string[] {
  const words = shellWords("command", text);
  if (words.length === 0) throw new MissingEntry("command");
  return words;
}

export function testFields(changed: Values) {
  return {
    ...caseFields(changed),
    on: textOf(changed.on),
    runs: wholeNumber("runs", changed.runs),
    command: changed.command === undefined ? undefined : commandIn(changed.command),
    timeout: textOf(changed.timeout),
    env: assignments("env", changed.env),
    jit: listOf(changed.jit),
    downloads: assignments("downloads", changed.downloads),
    allow_retries: flagOf("allow_retries", changed.allow_retries),
    chaos: listOf(changed.chaos),
    pause_at: listOf(changed.pause_at),
  };
}

export function planFields(changed: Values) {
  const failures = wholeNumber("until_failures", changed.until_failures);
  const decided = flagOf("until_decided", changed.until_decided);
  const each = flagOf("each", changed.each);
  return {
    spread: each === undefined ? undefined : each ? ("each" as const) : ("even" as const),
    stop: failures === undefined && decided === undefined ? undefined : { failures, decided },
    parallel: wholeNumber("parallel", changed.parallel),
    queue: flagOf("queue", changed.queue),
  };
}

/** `files` names what was chosen, and `ship` is its hash once it has been uploaded. */
export function uploadFields({ files, ship }: Values) {
  if (files && !ship) throw new BadEntry("they have not been uploaded yet.", "ship");
  // It must not read as a path, which `grinder verify` would ship again from wherever it is typed.
  return { ship: textOf(ship), shipped_from: files ? `an upload of ${files}` : undefined };
}
