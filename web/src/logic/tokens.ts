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
};

export function statusOfToken({ revoked, expires_at }: Token, now: number): TokenStatus {
  if (revoked) return "revoked";
  return expires_at !== null && Date.parse(expires_at) <= now ? "expired" : "active";
}

export function tokenRequest({ name = "", role, agent = "", expires }: Values): TokenInput {
  if (name.trim() === "") throw new BadEntry("Give the token a name.");
  return {
    name: name.trim(),
    role: role as Token["role"],
    agent: (role === "agent" && agent.trim()) || undefined,
    expires_in: expires || undefined,
  };
}

export function questionBeforeRevoking({ name, role }: Token, caller: Caller): string {
  if (name === caller.name) return "You are signed in with it, and will be signed out.";
  return role === "agent" ? "Its agents will be disconnected." : "It stops working at once, in browsers too.";
}
