import { listSetups, setupLogUrl } from "../../api/client";
import type { Grind } from "../../api/types";
import { Badge } from "../../components/Badge";
import { Panel } from "../../components/Panel";
import { useShowAll } from "../../components/ShowAll";
import { isLive } from "../../logic/grind";
import { POLL_IDLE_MS, useResource } from "../../state/use-resource";
import { LogRow } from "./LogRow";

const SETUPS_AT_FIRST = 5;

export function Setups({ grind }: { grind: Grind }) {
  const { data } = useResource(() => listSetups(grind.id), {
    version: grind.state,
    pollMs: () => (isLive(grind) ? POLL_IDLE_MS : null),
    rememberAs: `set-ups ${grind.id}`,
  });
  const failedFirst = [...(data?.items ?? [])].sort((a, b) => Number(a.ok) - Number(b.ok));
  const { most, toggle } = useShowAll(failedFirst.length, SETUPS_AT_FIRST, "set-up");
  if (failedFirst.length === 0) return null;
  return (
    <Panel title="Set-up" aside="What prepared each workspace">
      <div class="rows">
        {failedFirst.slice(0, most).map(({ id, agent, variant, ok, build }) => (
          <LogRow
            key={id}
            name="Set-up"
            badge={<Badge status={ok ? "ready" : "error"} />}
            agent={agent}
            variant={grind.by_variant.length > 1 ? variant : undefined}
            reason={build ?? undefined}
            logUrl={grind.expired ? undefined : setupLogUrl(grind.id, id)}
          />
        ))}
        {toggle}
      </div>
    </Panel>
  );
}
