import { useState } from "preact/hooks";
import { asApiError } from "../api/http";

/** Runs what a button asks for, one thing at a time, and keeps the reason if it is refused. */
export function useAction() {
  const [state, setState] = useState<{ busy: boolean; problem?: string }>({ busy: false });

  function start(action: () => Promise<unknown>): void {
    if (state.busy) return;
    setState({ busy: true });
    action().then(
      () => setState({ busy: false }),
      (error: unknown) => setState({ busy: false, problem: asApiError(error).message }),
    );
  }

  return { ...state, start };
}
