// What a token is good for, in words.
import type { Caller, Token, TokenInput } from "../api/types";
import type { Values } from "./routes";
import { BadEntry } from "./typed-text";

export type TokenStatus = "active" | "expired" | "revoked";

export const ROLES: Record<Token["role"], string> = {
  viewer: "Reads everything, and changes nothing.",
  trigger: "Reads everything, and starts saved targets. It chooses no command, so it suits scripts.",
  user: "Reads everything, and runs any command on every agent.",
  admin: "Runs any command, saves targets, drains agents and manages tokens.",
  agent: "Joins as an agent, and does nothing else.",
  recorder: "Records the CI builds of one project. It reads and runs nothing.",
};

/** An admin’s token may record every project, and the others none. */
export const canHaveProject = (role?: string) => role === "recorder" || role === "trigger" || role === "user";

export function statusOfToken({ revoked, expires_at }: Token, now: number): TokenStatus {
  if (revoked) return "revoked";
  return expires_at !== null && Date.parse(expires_at) <= now ? "expired" : "active";
}

export function tokenRequest({ name = "", role, agent = "", project = "", main, expires }: Values): TokenInput {
  if (name.trim() === "") throw new BadEntry("Give the token a name.");
  if (role === "recorder" && project.trim() === "") throw new BadEntry("Name the project that it records.");
  const bound = (canHaveProject(role) && project.trim()) || undefined;
  return {
    name: name.trim(),
    role: role as Token["role"],
    agent: (role === "agent" && agent.trim()) || undefined,
    project: bound,
    main_branch: (bound && main === "true") || undefined,
    expires_in: expires || undefined,
  };
}

export function questionBeforeRevoking({ name, role }: Token, caller: Caller): string {
  if (name === caller.name) return "You are signed in with it, and will be signed out.";
  return role === "agent" ? "Its agents will be disconnected." : "It stops working at once, in browsers too.";
}
