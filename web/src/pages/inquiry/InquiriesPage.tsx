import { type InquiryKind, listInquiries } from "../../api/inquiries";
import { InquiryTable } from "../../components/InquiryTable";
import { Link } from "../../components/Link";
import { Loaded } from "../../components/Loaded";
import { PageHeading } from "../../components/PageHeading";
import { capitalise } from "../../logic/format";
import { isLive } from "../../logic/grind";
import { inquiriesPath } from "../../logic/routes";
import { POLL_IDLE_MS, POLL_LIVE_MS, useResource } from "../../state/use-resource";
import { useTitle } from "../../state/use-title";

const PAGE_SIZE = 25;

const KINDS = {
  hunt: { parent: { name: "Grinds", path: "/" }, origin: "a grind that has failures" },
  triage: { parent: { name: "Builds", path: "/builds" }, origin: "a red CI build" },
};

export function InquiriesPage({ kind, cursor }: { kind: InquiryKind; cursor?: string }) {
  const title = `${capitalise(kind)}s`;
  const { parent, origin } = KINDS[kind];
  useTitle(title);
  const inquiries = useResource(() => listInquiries(kind, { limit: PAGE_SIZE, cursor }), {
    rememberAs: inquiriesPath(kind, cursor),
    pollMs: ({ items }) => (items.some(isLive) ? POLL_LIVE_MS : POLL_IDLE_MS),
  });
  return (
    <>
      <PageHeading title={title} parent={parent} />
      <Loaded resource={inquiries}>
        {({ items, next_cursor }) => (
          <>
            <div class="panel">
              {items.length > 0 ? (
                <InquiryTable kind={kind} inquiries={items} />
              ) : (
                <p class="placeholder">
                  There are no {kind}s. Start one from {origin}.
                </p>
              )}
            </div>
            <nav class="pager" aria-label="Pages">
              {cursor && <Link href={inquiriesPath(kind)}>Newest {kind}s</Link>}
              {next_cursor !== null && <Link href={inquiriesPath(kind, next_cursor)}>Older {kind}s</Link>}
            </nav>
          </>
        )}
      </Loaded>
    </>
  );
}
