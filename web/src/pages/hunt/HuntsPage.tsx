import { listHunts } from "../../api/hunts";
import { HuntTable } from "../../components/HuntTable";
import { Link } from "../../components/Link";
import { Loaded } from "../../components/Loaded";
import { PageHeading } from "../../components/PageHeading";
import { isLive } from "../../logic/grind";
import { huntsPath } from "../../logic/routes";
import { POLL_IDLE_MS, POLL_LIVE_MS, useResource } from "../../state/use-resource";
import { useTitle } from "../../state/use-title";

const PAGE_SIZE = 25;

export function HuntsPage({ cursor }: { cursor?: string }) {
  useTitle("Hunts");
  const hunts = useResource(() => listHunts(PAGE_SIZE, cursor), {
    rememberAs: huntsPath(cursor),
    pollMs: ({ items }) => (items.some(isLive) ? POLL_LIVE_MS : POLL_IDLE_MS),
  });
  return (
    <>
      <PageHeading title="Hunts" parent={{ name: "Grinds", path: "/" }} />
      <Loaded resource={hunts}>
        {({ items, next_cursor }) => (
          <>
            <div class="panel">
              {items.length > 0 ? (
                <HuntTable hunts={items} />
              ) : (
                <p class="placeholder">There are no hunts. Start one from a grind that has failures.</p>
              )}
            </div>
            <nav class="pager" aria-label="Pages">
              {cursor && <Link href={huntsPath()}>Newest hunts</Link>}
              {next_cursor !== null && <Link href={huntsPath(next_cursor)}>Older hunts</Link>}
            </nav>
          </>
        )}
      </Loaded>
    </>
  );
}
