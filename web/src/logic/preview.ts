// A preview in words. It fetches nothing, so a build that is still to be pinned looks as if it had lost its pins.
import type { Preview, Spec } from "../api/types";
import { shortCommit } from "./format";

export function describeSource({ dir, ship, git, ref, commit, search, downloads, setup }: Spec): string {
  if (dir) return `Runs start in ${dir} on the agent.`;
  if (ship) return "Runs start in a copy of the uploaded files.";
  if (!git) return `Runs start in ${(downloads ?? setup) ? "a new workspace" : "an empty directory"}.`;
  if (search?.good) return `Runs start in a checkout of each commit of ${git} that is tried.`;
  const which = commit ? `commit ${shortCommit(commit)}` : `what ${ref ?? "HEAD"} names when the grind starts`;
  return `Runs start in a checkout of ${git}, at ${which}.`;
}

const SHELL_OPERATOR = /^(&&|\|\|?|&|\d?>>?|<|2>&1)$/;

/** The coordinator's warnings, which repeat for each variant, and one about a command that was typed for a shell. */
export function warningsIn({ spec: { command }, warnings }: Preview): string[] {
  const forShell = command.find((word, index) => (index === 0 ? /^\w+=/ : SHELL_OPERATOR).test(word));
  const own =
    forShell && `No shell reads the command, so ${forShell} is an ordinary word. For a shell, write sh -c '…'.`;
  return [...new Set([warnings, own ?? []].flat())];
}

export function differencesIn({ spec, changes }: Preview): Preview["changes"] {
  return changes.flatMap((change) => {
    const { field, to } = change;
    if (field === "seed" || (field === "tree" && to === null)) return [];
    if (field === "commit" && to === null) {
      return spec.git
        ? [{ field, from: shortCommit(String(change.from)), to: `what ${spec.ref ?? "HEAD"} names` }]
        : [];
    }
    if (field === "pins" && to === null) return [{ field: "downloads", from: "the old files", to: "fetched again" }];
    if (field === "sources" && to === null)
      return [{ field, from: "the old ones", to: "those that it finds when it starts" }];
    return [change];
  });
}
