import { useRef } from "preact/hooks";
import { startGrind, type Submission } from "../api/client";
import { asApiError } from "../api/http";
import { type HuntSubmission, startHunt } from "../api/hunts";
import { capitalise } from "../logic/format";
import { grindPath, huntPath } from "../logic/routes";
import { navigate } from "./address";
import { noteOutcome } from "./session";

export const NOT_STARTED = "Nothing was started.";

// crypto.randomUUID is missing on pages served over plain HTTP.
const randomKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** Starts a grind or a hunt, and goes to it. A second press after a lost reply finds what the first one started. */
export function useStart(): (submission: Submission | HuntSubmission) => Promise<void> {
  const keys = useRef(new Map<string, string>()).current;
  return async (submission) => {
    const request = JSON.stringify(submission);
    const key = keys.get(request) ?? randomKey();
    keys.set(request, key);
    const isHunt = submission.kind === "hunt";
    const noun = isHunt ? "hunt" : "grind";
    noteOutcome(`It is not known yet whether the ${noun} was started.`);
    try {
      const { id } = await (isHunt ? startHunt(submission, key) : startGrind(submission, key));
      navigate(isHunt ? huntPath(id) : grindPath(id));
      noteOutcome(`${capitalise(noun)} #${id} was started.`);
    } catch (error) {
      if (!asApiError(error).isTemporary) noteOutcome(NOT_STARTED);
      throw error;
    }
  };
}
