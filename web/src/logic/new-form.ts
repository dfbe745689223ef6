// The form for a grind that repeats no other: what it starts with, and the request that it stands for.
import type { SpecInput } from "../api/types";
import { caseValues } from "./case-form";
import { blank, changedValues, flag } from "./form-values";
import type { Values } from "./routes";
import { commandIn, planFields, testFields, uploadFields } from "./spec-form";
import { BadEntry, filled, listOf, oneOf, textOf } from "./typed-text";
import { addedVariants, BLANK_VARIANTS, TOOLS } from "./variant-form";

export const SOURCES = [
  { value: "none", name: "An empty directory" },
  { value: "git", name: "A git repository" },
  { value: "upload", name: "Uploaded files or an archive" },
  { value: "dir", name: "A directory on the agent" },
];

export const NEW_VALUES: Values = {
  ...blank("command", "name", "git", "ref", "ship", "files", "dir", "downloads", "setup", "on", "runs"),
  ...blank("until_failures", "parallel", "timeout", "env", "reports", "keep", "jit", "tool", "tool_args"),
  ...blank("chaos", "pause_at"),
  ...BLANK_VARIANTS,
  ...caseValues({}),
  source: "none",
  run_only: "",
  queue: flag(false),
  each: flag(false),
  until_decided: flag(false),
  allow_retries: flag(false),
};

/** A link that gives a repository, say, need not also choose that kind of source. */
export function withImpliedSource(linked: Values): Values {
  const source = linked.git || linked.ref ? "git" : linked.ship ? "upload" : linked.dir ? "dir" : undefined;
  return source ? { source, ...linked } : linked;
}

/** The boxes of the other sources are out of sight, so what they hold is not sent. */
function sourceFields(values: Values): SpecInput {
  switch (values.source) {
    case "none":
      return {};
    case "git":
      return { git: filled("git", textOf(values.git)), ref: textOf(values.ref) };
    case "upload":
      filled("ship", textOf(values.ship) ?? textOf(values.files));
      return uploadFields(values);
    case "dir":
      return { dir: filled("dir", textOf(values.dir)) };
    default:
      throw new BadEntry("choose one from the menu.", "source");
  }
}

export function newRequest(values: Values): SpecInput {
  const changed = changedValues(NEW_VALUES, values);
  const command = commandIn(values.command);
  const variants = addedVariants(values);
  return {
    ...sourceFields(values),
    ...testFields(changed),
    ...planFields(changed),
    command,
    name: textOf(values.name),
    setup: textOf(values.setup),
    run_only: listOf(values.run_only),
    reports: listOf(values.reports),
    keep: listOf(values.keep),
    tool: oneOf("tool", TOOLS, values.tool),
    tool_args: listOf(values.tool_args),
    variants: variants.length > 0 ? variants : undefined,
  };
}
