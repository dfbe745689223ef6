import { listGrinds } from "../api/client";
import type { GrindBrief, Page } from "../api/types";
import { Age } from "../components/Age";
import { Badge } from "../components/Badge";
import { JoinAnAgent, StartAGrind } from "../components/FirstSteps";
import { Link } from "../components/Link";
import { ListTable } from "../components/ListTable";
import { Loaded } from "../components/Loaded";
import { Panel } from "../components/Panel";
import { Progress } from "../components/Progress";
import { TallyText } from "../components/RateTable";
import { plural } from "../logic/format";
import { isLive, statusOf } from "../logic/grind";
import { grindPath, withQuery } from "../logic/routes";
import { POLL_IDLE_MS, POLL_LIVE_MS, useResource } from "../state/use-resource";
import { useTitle } from "../state/use-title";

const COLUMNS = ["Status", "Grind", "Failures", "Progress", "Created"];
const VARIANTS_LISTED = 3;

export function GrindsPage({ cursor }: { cursor?: string }) {
  useTitle("Grinds");
  const grinds = useResource(() => listGrinds(cursor), {
    pollMs: ({ items }) => (items.some(isLive) ? POLL_LIVE_MS : POLL_IDLE_MS),
  });
  return (
    <>
      <h1>Grinds</h1>
      <Loaded resource={grinds}>
        {(page) =>
          page.items.length === 0 && !cursor ? (
            <Panel title="No grinds yet" aside="A grind runs one test many times, and shows where it fails.">
              <JoinAnAgent />
              <StartAGrind />
            </Panel>
          ) : (
            <GrindTable page={page} isFirstPage={!cursor} />
          )
        }
      </Loaded>
    </>
  );
}

function GrindTable({ page, isFirstPage }: { page: Page<GrindBrief>; isFirstPage: boolean }) {
  return (
    <>
      <ListTable label="Grinds" columns={COLUMNS}>
        {page.items.map((grind) => (
          <GrindRow key={grind.id} grind={grind} />
        ))}
      </ListTable>
      <nav class="pager" aria-label="Pages">
        {!isFirstPage && <Link href="/">Newest grinds</Link>}
        {page.next_cursor !== null && <Link href={withQuery("/", { cursor: page.next_cursor })}>Older grinds</Link>}
      </nav>
    </>
  );
}

function GrindRow({ grind }: { grind: GrindBrief }) {
  const variants = grind.by_variant;
  return (
    <tr>
      <td>
        <Badge status={statusOf(grind)} />
      </td>
      <th scope="row">
        <Link class="clamped" href={grindPath(grind.id)}>
          <span class="muted">#{grind.id}</span> {grind.name}
        </Link>
        {grind.spec.on && (
          <small class="muted clamped">
            on <code>{grind.spec.on}</code>
          </small>
        )}
      </th>
      <td>
        {variants.slice(0, VARIANTS_LISTED).map((variant) => (
          <div key={variant.name}>
            {variants.length > 1 && <span class="chip">{variant.name}</span>} <TallyText tally={variant} />
          </div>
        ))}
        {variants.length > VARIANTS_LISTED && (
          <small class="muted">and {plural(variants.length - VARIANTS_LISTED, "more variant")}</small>
        )}
      </td>
      <td class="muted">
        <Progress grind={grind} />
        {grind.waiting && <small>{grind.waiting}</small>}
      </td>
      <td class="muted">
        <Age time={grind.created_at} />
      </td>
    </tr>
  );
}
