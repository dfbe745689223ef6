import { getHunt } from "../api/hunts";
import { isLive } from "../logic/grind";
import { POLL_LIVE_MS, useResource } from "./use-resource";

/** A hunt that has ended never changes. */
export function useHunt(id: number) {
  return useResource(() => getHunt(id), {
    pollMs: (hunt) => (isLive(hunt) ? POLL_LIVE_MS : null),
    rememberAs: `hunt ${id}`,
  });
}
