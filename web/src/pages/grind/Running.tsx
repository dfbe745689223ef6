import { listRunning } from "../../api/client";
import type { Grind } from "../../api/types";
import { Badge } from "../../components/Badge";
import { Link } from "../../components/Link";
import { Panel } from "../../components/Panel";
import { useShowAll } from "../../components/ShowAll";
import { formatDuration } from "../../logic/format";
import { runPath } from "../../logic/routes";
import { POLL_IDLE_MS, useResource } from "../../state/use-resource";

const RUNS_AT_FIRST = 3;

export function Running({ grind }: { grind: Grind }) {
  const { data: runs = [] } = useResource(() => listRunning(grind.id), {
    version: grind.state,
    pollMs: () => POLL_IDLE_MS,
    rememberAs: `running ${grind.id}`,
  });
  const { most, toggle } = useShowAll(runs.length, RUNS_AT_FIRST, "run");
  if (grind.state !== "running") return null;
  return (
    <Panel title="Running now" aside="The oldest first. Open one to watch its output">
      <div class="rows">
        {runs.length === 0 && <p class="placeholder">No run is under way.</p>}
        {runs.slice(0, most).map(({ run, agent, variant, seconds }) => (
          <Link key={run} class="run-row" href={runPath(grind.id, run)}>
            <b>Run {run}</b> <Badge status="running" />{" "}
            <span class="where">
              {agent} {grind.by_variant.length > 1 && <span class="chip">{variant}</span>}
            </span>{" "}
            <span class="reason" /> <span class="trailing muted">{formatDuration(seconds)}</span>
          </Link>
        ))}
        {toggle}
      </div>
    </Panel>
  );
}
