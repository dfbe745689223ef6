import { listInquiries } from "../../api/inquiries";
import { InquiryTable } from "../../components/InquiryTable";
import { Loaded } from "../../components/Loaded";
import { Panel } from "../../components/Panel";
import { isLive } from "../../logic/grind";
import { POLL_IDLE_MS, POLL_LIVE_MS, useResource } from "../../state/use-resource";

const TRIAGES_LISTED = 20;

/** Shows nothing for a build that has no triage. */
export function BuildTriages({ build }: { build: number }) {
  const triages = useResource(() => listInquiries("triage", { build, limit: TRIAGES_LISTED }), {
    pollMs: ({ items }) => (items.some(isLive) ? POLL_LIVE_MS : POLL_IDLE_MS),
    rememberAs: `triages of build ${build}`,
  });
  if (!triages.data && !triages.error) return null;
  return (
    <Loaded resource={triages}>
      {({ items, next_cursor }) =>
        items.length > 0 && (
          <Panel title="Triages" aside={next_cursor !== null && `The newest ${TRIAGES_LISTED}`}>
            <InquiryTable kind="triage" inquiries={items} />
          </Panel>
        )
      }
    </Loaded>
  );
}
