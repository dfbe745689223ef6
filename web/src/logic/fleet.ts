// The fleet in a few numbers.
import type { Agent, Pool } from "../api/types";

export const AGENT_STATES = ["online", "draining", "benched", "offline"] as const;

export function countFleet(agents: Agent[]) {
  const present = agents.filter(({ state }) => state !== "offline");
  return {
    slots: present.reduce((sum, { slots }) => sum + slots, 0),
    busy: present.reduce((sum, { running }) => sum + running, 0),
    byState: AGENT_STATES.map((state) => ({ state, count: agents.filter((agent) => agent.state === state).length })),
  };
}

/** A pool has one job for each agent, so its other jobs are agents that have not joined. */
export function describePoolLoad({ agents, jobs, max_agents }: Pick<Pool, "agents" | "jobs" | "max_agents">): string {
  const parts = [agents > 0 && `${agents} joined`, jobs > agents && `${jobs - agents} asked for`].filter(Boolean);
  return `${parts.join(", ") || "None now"}; at most ${max_agents}`;
}
