// The fleet in a few numbers.
import type { Agent, Pool } from "../api/types";
import { capitalise, listSome } from "./format";

const TESTS_NAMED = 3;

export const AGENT_STATES = ["online", "paused", "draining", "drained", "benched", "offline"] as const;

export function countFleet(agents: Agent[]) {
  const present = agents.filter(({ state }) => state !== "offline");
  return {
    slots: present.reduce((sum, { slots }) => sum + slots, 0),
    busy: present.reduce((sum, { running }) => sum + running, 0),
    byState: AGENT_STATES.map((state) => ({ state, count: agents.filter((agent) => agent.status === state).length })),
  };
}

/** Why a connected agent takes no runs, and what would change that. */
export function explainRest({
  status,
  reason,
  drained,
  cannot_run,
}: Agent): { why: string; remedy?: string } | undefined {
  if (reason === null) return undefined;
  if (drained) {
    const why =
      status === "draining"
        ? "It is finishing its runs, and takes no more."
        : "It has no runs left, and takes no more.";
    return { why, remedy: "It was told to drain. Resume gives it runs again." };
  }
  if (status === "paused")
    return {
      why: `Another job has the machine (${reason}).`,
      remedy: "It takes runs again by itself once that file is gone.",
    };
  if (cannot_run.length === 0) return { why: `${capitalise(reason)}.` };
  return {
    why: `Benched for ${reason}`,
    remedy: `It could not run ${listSome(cannot_run, TESTS_NAMED)}. It gets one run now and then, and is back once one gives a result. Resume ends the wait.`,
  };
}

/** A pool has one job for each agent, so its other jobs are agents that have not joined. */
export function describePoolLoad({ agents, jobs, max_agents }: Pick<Pool, "agents" | "jobs" | "max_agents">): string {
  const parts = [agents > 0 && `${agents} joined`, jobs > agents && `${jobs - agents} asked for`].filter(Boolean);
  return `${parts.join(", ") || "None now"}; at most ${max_agents}`;
}
