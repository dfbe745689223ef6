import { useMemo } from "preact/hooks";
import { getStrip } from "../../api/client";
import type { Grind, StripCell, StripPage } from "../../api/types";
import { Link } from "../../components/Link";
import { Loaded } from "../../components/Loaded";
import { formatCount, plural } from "../../logic/format";
import { EVERY_OUTCOME, isLive } from "../../logic/grind";
import { runPath, runsPath } from "../../logic/routes";
import { useRemembered } from "../../state/use-remembered";
import { POLL_IDLE_MS, useResource } from "../../state/use-resource";

// With fewer columns than this, a cell would be a slab.
const FEWEST_COLUMNS = 40;

/** Each agent's runs on one axis, so that a burst shows, and whether it struck several machines at once. */
export function Strip({ grind, variant }: { grind: Grind; variant: string }) {
  const [cursors, setCursors] = useRemembered<string[]>(`strip ${variant}`, []);
  const cursor = cursors.at(-1);
  const strip = useResource(() => getStrip(grind.id, variant, cursor), {
    version: `${grind.state} ${cursor ?? ""}`,
    pollMs: () => (isLive(grind) ? POLL_IDLE_MS : null),
    rememberAs: `strip ${grind.id} ${variant} ${cursor ?? ""}`,
  });
  const { data } = strip;
  // Thousands of cells, which need not be compared again each time the grind's numbers change.
  const lanes = useMemo(() => data && <Lanes id={grind.id} variant={variant} page={data} />, [data]);
  const next = data?.next_cursor;
  return (
    <div class="strip padded" role="group" aria-label="Runs in order">
      <header class="muted">
        <span>Runs in order{data && data.width > 1 && `, ${formatCount(data.width)} to a column`}</span>
        <span class="strip-key">
          <i class="failing" /> failed <i class="passing" /> passed <i class="other" /> not counted
        </span>
      </header>
      <Loaded resource={strip}>{() => lanes}</Loaded>
      <div class="actions">
        {cursor && (
          <button class="quiet small" onClick={() => setCursors(cursors.slice(0, -1))}>
            Previous agents
          </button>
        )}
        {next && (
          <button class="quiet small" onClick={() => next !== cursor && setCursors([...cursors, next])}>
            Next agents
          </button>
        )}
      </div>
    </div>
  );
}

function Lanes({ id, variant, page }: { id: number; variant: string; page: StripPage }) {
  const columns = Math.max(page.columns, FEWEST_COLUMNS);
  const pathOf = (agent: string, { first_run, last_run }: StripCell) =>
    first_run === last_run
      ? runPath(id, first_run)
      : runsPath(id, { agent, variant, from: String(first_run), to: String(last_run), outcome: EVERY_OUTCOME });
  return (
    <>
      {page.items.map(({ agent, cells }) => (
        <div key={agent} class="lane">
          <Link href={runsPath(id, { agent, variant, outcome: EVERY_OUTCOME })}>{agent}</Link>
          <div class="cells">
            {cells.map((cell) => (
              // The agent's link leads a keyboard to the same runs, without hundreds of stops.
              <Link
                key={cell.column}
                href={pathOf(agent, cell)}
                tabIndex={-1}
                title={describeCell(cell)}
                class={cell.failures > 0 ? "failing" : cell.runs > 0 ? "passing" : "other"}
                style={{
                  left: `${(100 * cell.column) / columns}%`,
                  width: `${100 / columns}%`,
                  "--share": cell.failures / Math.max(1, cell.runs),
                }}
              />
            ))}
          </div>
        </div>
      ))}
    </>
  );
}

function describeCell({ first_run, last_run, runs, failures, others }: StripCell): string {
  if (first_run === last_run)
    return `Run ${first_run}: ${failures > 0 ? "failed" : runs > 0 ? "passed" : "not counted"}`;
  const uncounted = others > 0 ? `, ${formatCount(others)} not counted` : "";
  return `Runs ${first_run} to ${last_run}: ${plural(failures, "failure")} in ${formatCount(runs)}${uncounted}`;
}
