// Who is using this browser. Scripts cannot see the cookie, so the coordinator is asked.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { closeSession, getCaller, openSession } from "../api/client";
import { asApiError, refusals } from "../api/http";
import type { Caller } from "../api/types";
import { tokenInFragment } from "../logic/routes";
import { address, replaceAddress, replaceFragment } from "./address";
import { createStore } from "./store";
import { forgetReplies } from "./use-resource";

const SIGN_IN_PATH = /^\/login\/?$/;

export interface SigningIn {
  state: "signing-in";
  /** Why the session that this browser had is over. */
  ending?: string;
  /** Why the token that was just given is no good. */
  problem?: string;
}

/** "open" shows the pages, until the coordinator refuses a request. */
export const session = createStore<{ state: "open" | "changing" } | SigningIn>({ state: "open" });

export const CallerContext = createContext<Caller>({ name: null, role: "viewer", version: "", refused: null });
export const useCaller = () => useContext(CallerContext);

let knownName: string | null = null;

function explainEnding(reason?: string | null): string | undefined {
  const token = knownName === null ? "Your token" : `The token of ${knownName}`;
  if (reason === "revoked") return `${token} has been revoked.`;
  if (reason === "expired") return `${token}, or its session in this browser, has expired.`;
  if (reason) return `${token} is not one that the coordinator knows now.`;
  return knownName === null ? undefined : `You are no longer signed in as ${knownName}.`;
}

function endSession(reason?: string | null): void {
  forgetReplies();
  if (session.get().state === "open") session.set({ state: "signing-in", ending: explainEnding(reason) });
}

refusals.addEventListener("unauthorized", (event) => endSession((event as CustomEvent<string | null>).detail));

export const offerSignIn = () => session.set({ state: "signing-in" });
export const showPages = () => session.set({ state: "open" });

/** Where anyone may read, a session ends without a refusal: the caller only loses its name. */
export async function identify(): Promise<Caller> {
  const caller = await getCaller();
  if (knownName !== null && caller.name === null) endSession(caller.refused);
  knownName = caller.name;
  if (SIGN_IN_PATH.test(location.pathname)) {
    replaceAddress("/");
    if (caller.name === null) offerSignIn();
  }
  return caller;
}

const lastOutcome = createStore<{ text: string; visit: number } | undefined>(undefined);

/** Records what became of this page's last request, for the sign-in page to say if that takes its place. */
export const noteOutcome = (text: string) => lastOutcome.set({ text, visit: address.get().visit });

export function useLastOutcome(): string | undefined {
  const outcome = lastOutcome.use();
  return outcome?.visit === address.use().visit ? outcome.text : undefined;
}

function explainRefusal(error: unknown): string {
  const { status, message, reason } = asApiError(error);
  if (reason === "revoked") return "That token has been revoked.";
  if (reason === "expired") return "That token has expired.";
  if (status === 401) return "That token was not accepted.";
  if (status === 403) return `That token cannot sign in here: ${message}`;
  return message;
}

export async function signIn(token: string): Promise<void> {
  try {
    await openSession(token.trim());
    lastOutcome.set(undefined);
    refusals.dispatchEvent(new Event("lifted"));
    showPages();
  } catch (error) {
    session.set({ ...session.get(), state: "signing-in", problem: explainRefusal(error) });
  }
}

export async function signOut(): Promise<void> {
  await closeSession();
  // Loading afresh drops everything that was read, and finds out whether anyone may read.
  location.reload();
}

export function followSignInLink(): void {
  const token = tokenInFragment(location.hash);
  if (token === null) return;
  replaceFragment("");
  session.set({ state: "changing" });
  void signIn(token);
}
