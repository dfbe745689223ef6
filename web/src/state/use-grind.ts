import { getGrind } from "../api/client";
import { isLive } from "../logic/grind";
import { POLL_RARE_MS, useResource } from "./use-resource";

/** A grind that has ended can still gain a late failure, a rerun's evidence, or lose its logs. */
export function useGrind(id: number, whileLiveMs: number, testCase?: string) {
  return useResource(() => getGrind(id, testCase), {
    version: testCase,
    pollMs: (grind) => (isLive(grind) ? whileLiveMs : POLL_RARE_MS),
    rememberAs: `grind ${id} ${testCase ?? ""}`,
  });
}
