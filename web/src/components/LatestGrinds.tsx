import { listGrinds } from "../api/client";
import { isLive } from "../logic/grind";
import { type GrindFilter, homePath } from "../logic/routes";
import { POLL_IDLE_MS, POLL_RARE_MS, useResource } from "../state/use-resource";
import { GrindTable } from "./GrindTable";
import { Link } from "./Link";
import { Loaded } from "./Loaded";
import { Panel } from "./Panel";

const LISTED = 10;

export function LatestGrinds({ filter }: { filter: GrindFilter }) {
  const grinds = useResource(() => listGrinds(filter, LISTED), {
    pollMs: ({ items }) => (items.some(isLive) ? POLL_IDLE_MS : POLL_RARE_MS),
  });
  return (
    <Panel title="Latest grinds" aside={grinds.data?.next_cursor && <Link href={homePath(filter)}>See all</Link>}>
      <Loaded resource={grinds}>
        {({ items }) =>
          items.length > 0 ? (
            <GrindTable grinds={items} areOfOneTest={!!filter.name} />
          ) : (
            <p class="placeholder">None yet.</p>
          )
        }
      </Loaded>
    </Panel>
  );
}
