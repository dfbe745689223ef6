import { listAgents, listPools } from "../../api/client";
import type { Agent, Pool } from "../../api/types";
import { Badge } from "../../components/Badge";
import { WhyNot } from "../../components/Button";
import { Chips } from "../../components/Chips";
import { JoinAnAgent } from "../../components/FirstSteps";
import { Link } from "../../components/Link";
import { Loaded } from "../../components/Loaded";
import { Notice } from "../../components/Notice";
import { PageHeading } from "../../components/PageHeading";
import { Panel } from "../../components/Panel";
import { SearchBox } from "../../components/SearchBox";
import { Segments } from "../../components/Segments";
import { useShowAll } from "../../components/ShowAll";
import { ListTable } from "../../components/Tables";
import { AGENT_STATES, countFleet, describePoolLoad } from "../../logic/fleet";
import { capitalise, formatCount, plural } from "../../logic/format";
import { whyNot } from "../../logic/permissions";
import { agentPath, agentsPath } from "../../logic/routes";
import { replaceAddress } from "../../state/address";
import { useCaller } from "../../state/session";
import { POLL_IDLE_MS, POLL_RARE_MS, useResource } from "../../state/use-resource";
import { useTitle } from "../../state/use-title";
import { Activity, Labels, Orders } from "./AgentParts";

const COLUMNS = ["Status", "Agent", "Doing", "Labels", "Action"];
const AGENTS_AT_FIRST = 50;
const RUNS_NAMED = 2;

export function AgentsPage({ on, state }: { on?: string; state?: string }) {
  useTitle("Agents");
  const caller = useCaller();
  const agents = useResource(() => listAgents(on), { version: on, pollMs: () => POLL_IDLE_MS });
  const { data: pools = [] } = useResource(listPools, {
    pollMs: (items) => (items.length > 0 ? POLL_IDLE_MS : POLL_RARE_MS),
  });
  const isNew = !on && agents.data?.length === 0;
  const choices = [undefined, ...AGENT_STATES].map((choice) => ({
    name: capitalise(choice ?? "all"),
    path: agentsPath({ on, state: choice }),
    isCurrent: choice === state,
  }));
  return (
    <>
      <PageHeading title="Agents">
        <SearchBox
          label="Label expression"
          value={on}
          onSearch={(text) => replaceAddress(agentsPath({ on: text, state }))}
        />
        <Segments label="State" choices={choices} />
      </PageHeading>
      <WhyNot reasons={[whyNot(caller, "drain or resume agents")]} />
      {agents.error?.status === 400 ? (
        <Notice kind="problem">{agents.error.message}</Notice>
      ) : (
        <Loaded resource={agents}>
          {(items) =>
            !isNew && (
              <AgentList agents={items.filter((agent) => !state || agent.status === state)} onChange={agents.reload} />
            )
          }
        </Loaded>
      )}
      <Pools pools={pools} />
      <Panel
        title={isNew && pools.length === 0 ? "No agents yet" : "Add a machine"}
        aside="An agent runs tests on a build machine."
      >
        <JoinAnAgent />
      </Panel>
    </>
  );
}

function AgentList({ agents, onChange }: { agents: Agent[]; onChange: () => void }) {
  const { most, toggle } = useShowAll(agents.length, AGENTS_AT_FIRST, "agent");
  const { busy, slots } = countFleet(agents);
  if (agents.length === 0) return <p class="panel placeholder">No agent matches.</p>;
  return (
    <Panel title={plural(agents.length, "agent")} aside={`${formatCount(busy)} of ${plural(slots, "slot")} busy`}>
      <ListTable class="agents" label="Agents" columns={COLUMNS}>
        {agents.slice(0, most).map((agent) => (
          <tr key={agent.name}>
            <td>
              <Badge status={agent.status} />
            </td>
            <th scope="row">
              <Link class="clamped" href={agentPath(agent.name)}>
                {agent.name}
              </Link>
              {agent.pool && <small class="muted">from the pool {agent.pool}</small>}
              {agent.targets_only && <small class="muted">saved targets only</small>}
            </th>
            <td>
              <Activity agent={agent} most={RUNS_NAMED} />
            </td>
            <td>
              <Labels labels={agent.labels} />
            </td>
            <td>
              <Orders agent={agent} onDone={onChange} />
            </td>
          </tr>
        ))}
      </ListTable>
      {toggle}
    </Panel>
  );
}

function Pools({ pools }: { pools: Pool[] }) {
  if (pools.length === 0) return null;
  return (
    <Panel title="Pools" aside="They start agents when grinds need them">
      <ListTable class="pools" label="Pools" columns={["Pool", "Agents", "Labels"]}>
        {pools.map(({ name, engine, labels, problem, ...load }) => (
          <tr key={name}>
            <th scope="row">
              {name} <small class="muted">{capitalise(engine)}</small>
            </th>
            <td>
              {describePoolLoad(load)}
              {problem && <Notice kind="warning">{problem}</Notice>}
            </td>
            <td>
              <Chips noun="label" names={[labels].flat()} />
            </td>
          </tr>
        ))}
      </ListTable>
    </Panel>
  );
}
