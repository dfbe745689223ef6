// Whether this browser is signed in. Scripts cannot see the cookie, so it is taken to be until a request is refused.
import { closeSession, openSession } from "../api/client";
import { asApiError, refusals } from "../api/http";
import { tokenInFragment } from "../logic/routes";
import { dropFragment } from "./address";
import { createStore } from "./store";

type Session = { state: "signed-in" } | { state: "following-link" } | { state: "signed-out"; problem?: string };

export const session = createStore<Session>({ state: "signed-in" });

refusals.addEventListener("unauthorized", () => {
  if (session.get().state === "signed-in") session.set({ state: "signed-out" });
});

function explainRefusal(error: unknown): string {
  const { status, message } = asApiError(error);
  if (status === 401) return "That token was not accepted.";
  if (status === 403) return `That token cannot sign in here: ${message}`;
  return message;
}

export async function signIn(token: string): Promise<void> {
  try {
    await openSession(token.trim());
    session.set({ state: "signed-in" });
  } catch (error) {
    session.set({ state: "signed-out", problem: explainRefusal(error) });
  }
}

export async function signOut(): Promise<void> {
  await closeSession();
  session.set({ state: "signed-out" });
}

export function followSignInLink(): void {
  const token = tokenInFragment(location.hash);
  if (token === null) return;
  dropFragment();
  session.set({ state: "following-link" });
  void signIn(token);
}
