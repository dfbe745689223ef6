import { useRef } from "preact/hooks";
import { startGrind, type Submission } from "../api/client";
import { grindPath } from "../logic/routes";
import { navigate } from "./address";

// crypto.randomUUID is missing on pages served over plain HTTP.
const randomKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** Starts a grind and goes to it. A second press after a lost reply finds the grind that the first one started. */
export function useStart(): (submission: Submission) => Promise<void> {
  const keys = useRef(new Map<string, string>()).current;
  return async (submission) => {
    const request = JSON.stringify(submission);
    const key = keys.get(request) ?? randomKey();
    keys.set(request, key);
    navigate(grindPath((await startGrind(submission, key)).id));
  };
}
