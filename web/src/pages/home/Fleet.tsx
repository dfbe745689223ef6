import { listAgents, listPools } from "../../api/client";
import { Badge } from "../../components/Badge";
import { Link } from "../../components/Link";
import { Loaded } from "../../components/Loaded";
import { Notice } from "../../components/Notice";
import { Panel } from "../../components/Panel";
import { Meter } from "../../components/Tables";
import { countFleet } from "../../logic/fleet";
import { formatCount, plural } from "../../logic/format";
import { agentsPath } from "../../logic/routes";
import { POLL_IDLE_MS, useResource } from "../../state/use-resource";

export function Fleet({ isBusy }: { isBusy: boolean }) {
  const fleet = useResource(() => Promise.all([listAgents(), listPools()]), {
    version: String(isBusy),
    pollMs: () => (isBusy ? POLL_IDLE_MS : 2 * POLL_IDLE_MS),
    rememberAs: "fleet",
  });
  return (
    <Panel title="Fleet" aside={fleet.data && <Link href="/agents">{plural(fleet.data[0].length, "agent")}</Link>}>
      <Loaded resource={fleet}>
        {([agents, pools]) => {
          const { slots, busy, byState } = countFleet(agents);
          return (
            <div class="fleet padded">
              <p>
                <b>{formatCount(busy)}</b> of {plural(slots, "slot")} busy
              </p>
              <Meter share={slots > 0 ? busy / slots : 0} />
              <ul>
                {byState.map(({ state, count }) => (
                  <li key={state} class={count === 0 ? "none" : ""}>
                    <Link href={agentsPath({ state })}>
                      <Badge status={state} /> <b>{formatCount(count)}</b>
                    </Link>
                  </li>
                ))}
              </ul>
              {pools.map(
                ({ name, problem }) => problem && <Notice kind="warning">{`Pool ${name}: ${problem}`}</Notice>,
              )}
            </div>
          );
        }}
      </Loaded>
    </Panel>
  );
}
