import { getInquiry, type InquiryKind } from "../api/inquiries";
import { isLive } from "../logic/grind";
import { POLL_LIVE_MS, useResource } from "./use-resource";

/** A hunt or triage that has ended never changes. */
export function useInquiry<Kind extends InquiryKind>(kind: Kind, id: number) {
  return useResource(() => getInquiry(kind, id), {
    pollMs: (inquiry) => (isLive(inquiry) ? POLL_LIVE_MS : null),
    rememberAs: `${kind} ${id}`,
  });
}
