import { useState } from "preact/hooks";
import { type ApiError, asApiError } from "../api/http";
import { noteOutcome } from "./session";

/**
 * Runs what a button asks for, one thing at a time, and keeps the reason if it is refused. The sign-in page says
 * `undone` if the reason is that the session is over.
 */
export function useAction(undone = "What you last asked for was not done.") {
  const [state, setState] = useState<{ busy: boolean; error?: ApiError }>({ busy: false });

  function start(action: () => Promise<unknown>): void {
    if (state.busy) return;
    setState({ busy: true });
    action().then(
      () => setState({ busy: false }),
      (thrown: unknown) => {
        const error = asApiError(thrown);
        if (error.status === 401) noteOutcome(undone);
        setState({ busy: false, error });
      },
    );
  }

  const forgetProblem = () => setState((before) => (before.error ? { busy: before.busy } : before));

  return { ...state, problem: state.error?.message, start, forgetProblem };
}
