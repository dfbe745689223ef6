// The forms for a rerun and a verification: what they start with, and the requests that they stand for.
import type { RerunInput, Spec, VerifyInput } from "../api/types";
import { caseValues } from "./case-form";
import { blank, changedValues, flag } from "./form-values";
import { formatCommand } from "./format";
import type { Values } from "./routes";
import { planFields, testFields, uploadFields } from "./spec-form";
import { assignments, flagOf, listOf, textOf, wholeNumber } from "./typed-text";
import { addedVariants, BLANK_VARIANTS } from "./variant-form";

export function sharedValues(spec: Spec): Values {
  return {
    ...blank("env", "jit", "downloads", "parameters", "ship", "files"),
    ...caseValues(spec),
    command: formatCommand(spec.command),
    ref: spec.ref ?? "",
    timeout: String(spec.timeout),
    allow_retries: flag(spec.allow_retries),
    chaos: spec.chaos?.join(",") ?? "",
    pause_at: spec.pause_at?.join("\n") ?? "",
  };
}

/** Whether the grind's ref may have moved on from the commit that it ran. */
function mayHaveNewerCommit({ commit, ref, search }: Spec): boolean {
  return commit !== undefined && !search?.good && !(ref && ref.length >= 7 && commit.startsWith(ref));
}

/** A switch for each thing that the old grind has fixed, and that no other box shows. */
export function pinValues(spec: Spec): Values {
  return {
    ...(mayHaveNewerCommit(spec) && { newest: flag(false) }),
    ...((spec.pins ?? spec.sources) && { download_again: flag(false) }),
    ...(spec.setup_family !== undefined && { fresh_setup: flag(false) }),
    ...(spec.run_seed !== undefined && { same_seed: flag(false) }),
  };
}

/** The form of a rerun that changes nothing but the seeds. */
export function rerunValues(spec: Spec): Values {
  // The rerun of a verification is an ordinary grind, without its plan.
  const plan = spec.search?.kind === "verify" ? undefined : spec;
  return {
    ...sharedValues(spec),
    ...pinValues(spec),
    ...BLANK_VARIANTS,
    ...blank("run"),
    ...(spec.variants?.length ? blank("without") : {}),
    on: spec.on ?? "",
    runs: String(spec.runs),
    parallel: String(spec.parallel ?? ""),
    each: flag(plan?.spread === "each"),
    until_failures: String(plan?.stop?.failures ?? ""),
    until_decided: flag(plan?.stop?.decided),
    where_failed: flag(false),
    queue: flag(spec.queue),
    same_build: flag(false),
  };
}

/** A verification or a search runs one variant as a grind of its own, so its form starts from that variant's settings. */
export function asSeenBy(spec: Spec, name?: string): Spec {
  const variant = spec.variants?.find((other) => other.name === name);
  if (!variant) return spec;
  const hasOwnFiles = variant.dir !== undefined || variant.ship !== undefined;
  return {
    ...spec,
    ...(hasOwnFiles && { git: undefined, ref: undefined, commit: undefined }),
    ...((hasOwnFiles || variant.git !== undefined) && { dir: undefined, ship: undefined }),
    ...variant,
  };
}

export function verifyValues(spec: Spec): Values {
  // A verification of a verification looks for the same failure.
  const { variant = "", group = "" } = spec.search?.kind === "verify" ? spec.search : {};
  const switches = { same_build: flag(false), no_control: flag(false) };
  return { ...sharedValues(spec), ...blank("on", "runs", "below"), ...switches, variant, group };
}

/** The fields that are cleared when their box is emptied. */
const CLEARED = {
  chaos: "chaos",
  on: "on",
  ref: "ref",
  setup: "setup",
  parallel: "parallel",
  until_failures: "stop.failures",
};

function unsetFields(original: Values, values: Values): string[] {
  const isEmptied = (name: string) => original[name] && values[name]?.trim() === "";
  return [
    ...Object.entries(CLEARED).flatMap(([name, field]) => (isEmptied(name) ? [field] : [])),
    ...(isEmptied("case") ? ["case"] : []),
    // New names would be added to the old ones, and the box holds them all.
    ...(original.preceded_by && values.preceded_by !== undefined && values.preceded_by !== original.preceded_by
      ? ["preceded_by"]
      : []),
    ...(flagOf("newest", values.newest) ? ["commit"] : []),
    ...(flagOf("download_again", values.download_again) ? ["pins", "sources"] : []),
    ...(flagOf("fresh_setup", values.fresh_setup) ? ["setup_family"] : []),
    ...(flagOf("same_seed", values.same_seed) === false ? ["run_seed"] : []),
    // New places would be added to the old ones, and the box holds them all.
    ...(original.pause_at && values.pause_at !== original.pause_at ? ["pause_at"] : []),
    // A browser leaves nothing out of an upload.
    ...(values.ship ? ["exclude"] : []),
    ...(listOf(values.without) ?? []).map((name) => `variants.${name}`),
  ];
}

export function sharedChanges(original: Values, values: Values) {
  const changed = changedValues(original, values);
  const unset = unsetFields(original, values);
  return {
    ...testFields(changed),
    ...uploadFields(changed),
    ref: textOf(changed.ref),
    parameters: assignments("parameters", changed.parameters),
    same_build: flagOf("same_build", changed.same_build),
    unset: unset.length > 0 ? unset : undefined,
  };
}

/** A variant with a commit of its own keeps it, unless it is given its ref again. */
function variantsAtNewest(spec: Spec, values: Values) {
  const removed = listOf(values.without) ?? [];
  return (values.newest === "true" ? (spec.variants ?? []) : [])
    .filter(({ name, commit }) => commit !== undefined && !removed.includes(name))
    .map(({ name, git, ref }) => ({ name, ref: ref ?? (git ? spec.ref : textOf(values.ref)) ?? "HEAD" }));
}

export function rerunRequest(spec: Spec, values: Values): RerunInput {
  const original = rerunValues(spec);
  const changed = changedValues(original, values);
  const moved = variantsAtNewest(spec, values);
  const added = addedVariants(values);
  const variants = [
    ...added.map((variant) => ({ ...variant, ref: variant.ref ?? moved.find(isNamed(variant.name))?.ref })),
    ...moved.filter(({ name }) => !added.some(isNamed(name))),
  ];
  return {
    ...sharedChanges(original, values),
    ...planFields(changed),
    where_failed: flagOf("where_failed", changed.where_failed),
    run: wholeNumber("run", changed.run),
    variants: variants.length > 0 ? variants : undefined,
  };
}

const isNamed = (name: string) => (variant: { name: string }) => variant.name === name;

/** An emptied choice is sent too, since it undoes that of an earlier verification. */
export const failureChoice = ({ variant, group }: Values) => ({
  variant: variant === "" ? "default" : variant,
  group,
});

export function verifyRequest(original: Values, values: Values): VerifyInput {
  const changed = changedValues(original, values);
  return {
    ...sharedChanges(original, values),
    ...failureChoice(changed),
    below: textOf(changed.below),
    no_control: flagOf("no_control", changed.no_control),
  };
}
