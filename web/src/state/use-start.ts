import { useRef } from "preact/hooks";
import { startGrind, type Submission } from "../api/client";
import { asApiError } from "../api/http";
import { grindPath } from "../logic/routes";
import { navigate } from "./address";
import { noteOutcome } from "./session";

export const NOT_STARTED = "Nothing was started.";

// crypto.randomUUID is missing on pages served over plain HTTP.
const randomKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** Starts a grind and goes to it. A second press after a lost reply finds the grind that the first one started. */
export function useStart(): (submission: Submission) => Promise<void> {
  const keys = useRef(new Map<string, string>()).current;
  return async (submission) => {
    const request = JSON.stringify(submission);
    const key = keys.get(request) ?? randomKey();
    keys.set(request, key);
    noteOutcome("It is not known yet whether the grind was started.");
    try {
      const { id } = await startGrind(submission, key);
      navigate(grindPath(id));
      noteOutcome(`Grind #${id} was started.`);
    } catch (error) {
      if (!asApiError(error).isTemporary) noteOutcome(NOT_STARTED);
      throw error;
    }
  };
}
