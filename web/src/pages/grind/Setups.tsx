import { listSetups, setupLogUrl } from "../../api/client";
import type { Grind } from "../../api/types";
import { Badge } from "../../components/Badge";
import { Panel } from "../../components/Panel";
import { isLive } from "../../logic/grind";
import { POLL_IDLE_MS, useResource } from "../../state/use-resource";
import { LogRow } from "./LogRow";

export function Setups({ grind }: { grind: Grind }) {
  const { data } = useResource(() => listSetups(grind.id), {
    version: grind.state,
    pollMs: () => (isLive(grind) ? POLL_IDLE_MS : null),
  });
  if (!data?.items.length) return null;
  return (
    <Panel title="Set-up" aside="What prepared each workspace">
      <div class="rows">
        {data.items.map(({ id, agent, variant, ok }) => (
          <LogRow
            key={id}
            name="Set-up"
            badge={<Badge status={ok ? "ready" : "error"} />}
            agent={agent}
            variant={grind.by_variant.length > 1 ? variant : undefined}
            logUrl={setupLogUrl(grind.id, id)}
          />
        ))}
      </div>
    </Panel>
  );
}
