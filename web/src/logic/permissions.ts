// Why the caller may not do something. The coordinator decides; this only says so before the button is pressed.
import type { Hunt } from "../api/inquiries";
import type { Caller, GrindBrief } from "../api/types";

const RANKS: Caller["role"][] = ["viewer", "trigger", "user", "admin"];

const NEEDS = {
  "start a target": "trigger",
  "start a new grind": "user",
  "rerun or verify": "user",
  "change a target’s build": "user",
  "start a search": "user",
  "rerun a target’s grind": "trigger",
  "start a hunt": "user",
  "hunt a target’s grind": "trigger",
  "triage a build": "trigger",
  "cancel a grind": "trigger",
  "cancel someone else’s grind": "user",
  "change targets": "admin",
  "drain or resume agents": "admin",
  "manage tokens": "admin",
} as const;

export function whyNot({ name, role }: Caller, deed: keyof typeof NEEDS): string | undefined {
  if (RANKS.indexOf(role) >= RANKS.indexOf(NEEDS[deed])) return undefined;
  if (name === null) return `Sign in to ${deed}.`;
  return `It takes the ${NEEDS[deed]} role to ${deed}, and yours is ${role}.`;
}

export function whyNotCancel(caller: Caller, { started_by }: Pick<GrindBrief, "started_by">): string | undefined {
  const isOwn = caller.name === null || started_by === caller.name;
  return whyNot(caller, isOwn ? "cancel a grind" : "cancel someone else’s grind");
}

export function whyNotRerun(
  caller: Caller,
  { id, local, spec }: Pick<GrindBrief, "id" | "local" | "spec">,
  verb = "rerun",
): string | undefined {
  if (local) return `It ran in a terminal’s directory. Run it again there: grinder ${verb} ${id} --local`;
  return whyNot(caller, spec.as_saved ? "rerun a target’s grind" : "rerun or verify");
}

export function whyNotSearch(caller: Caller, grind: GrindBrief): string | undefined {
  return whyNotRerun(caller, grind) ?? whyNot(caller, "start a search");
}

export function whyNotHunt(
  caller: Caller,
  { id, local, spec }: Pick<GrindBrief, "id" | "local" | "spec">,
): string | undefined {
  if (local) return `Only its terminal can hunt it: grinder hunt ${id} --local`;
  return whyNot(caller, spec.as_saved ? "hunt a target’s grind" : "start a hunt");
}

export const whyNotRerunRecipe = (caller: Caller, hunt: Hunt, recipe: number) =>
  whyNotRerun(caller, { ...hunt, id: recipe });

export const whyNotVerifyHunt = (caller: Caller, hunt: Hunt) => whyNotRerun(caller, hunt, "verify");
