// A preview in words. It fetches nothing, so a build that is still to be pinned looks as if it had lost its pins.
import type { Preview, Spec } from "../api/types";

const COMMIT_SHOWN = 12;

export const shortCommit = (commit: string) => commit.slice(0, COMMIT_SHOWN);

export function describeSource({ dir, ship, git, ref, commit, search, downloads, setup }: Spec): string {
  if (dir) return `Runs start in ${dir} on the agent.`;
  if (ship) return "Runs start in a copy of the uploaded files.";
  if (!git) return `Runs start in ${(downloads ?? setup) ? "a new workspace" : "an empty directory"}.`;
  if (search?.good) return `Runs start in a checkout of each commit of ${git} that is tried.`;
  const which = commit ? `commit ${shortCommit(commit)}` : `what ${ref ?? "HEAD"} names when the grind starts`;
  return `Runs start in a checkout of ${git}, at ${which}.`;
}

export function differencesIn({ spec, changes }: Preview): Preview["changes"] {
  return changes.flatMap((change) => {
    const { field, to } = change;
    if (field === "seed" || (field === "tree" && to === null)) return [];
    if (field === "commit" && to === null) return spec.git ? [{ ...change, to: "the newest" }] : [];
    if (field === "pins" && to === null) return [{ field: "downloads", from: "the old files", to: "fetched again" }];
    return [change];
  });
}
