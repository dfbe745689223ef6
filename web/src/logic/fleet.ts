// The fleet in a few numbers.
import type { Agent } from "../api/types";

export const AGENT_STATES = ["online", "draining", "benched", "offline"] as const;

export function countFleet(agents: Agent[]) {
  const present = agents.filter(({ state }) => state !== "offline");
  return {
    slots: present.reduce((sum, { slots }) => sum + slots, 0),
    busy: present.reduce((sum, { running }) => sum + running, 0),
    byState: AGENT_STATES.map((state) => ({ state, count: agents.filter((agent) => agent.state === state).length })),
  };
}
