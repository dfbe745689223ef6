// Who is using this browser. Scripts cannot see the cookie, so the coordinator is asked.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { closeSession, openSession } from "../api/client";
import { asApiError, refusals } from "../api/http";
import type { Caller } from "../api/types";
import { tokenInFragment } from "../logic/routes";
import { replaceFragment } from "./address";
import { createStore } from "./store";
import { forgetReplies } from "./use-resource";

/** "open" shows the pages, until the coordinator refuses a request. */
type Session = { state: "open" | "changing" } | { state: "signing-in"; problem?: string; isOptional?: boolean };

export const session = createStore<Session>({ state: "open" });

export const CallerContext = createContext<Caller>({ name: null, role: "viewer", version: "" });
export const useCaller = () => useContext(CallerContext);

refusals.addEventListener("unauthorized", () => {
  forgetReplies();
  if (session.get().state === "open") session.set({ state: "signing-in" });
});

function explainRefusal(error: unknown): string {
  const { status, message } = asApiError(error);
  if (status === 401) return "That token was not accepted.";
  if (status === 403) return `That token cannot sign in here: ${message}`;
  return message;
}

export const offerSignIn = () => session.set({ state: "signing-in", isOptional: true });
export const showPages = () => session.set({ state: "open" });

export async function signIn(token: string): Promise<void> {
  try {
    await openSession(token.trim());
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
