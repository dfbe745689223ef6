import { listAgents } from "../api/client";
import type { Agent } from "../api/types";
import { Badge } from "../components/Badge";
import { Disclosure } from "../components/Disclosure";
import { asCode, Facts } from "../components/Facts";
import { JoinAnAgent } from "../components/FirstSteps";
import { ListTable } from "../components/ListTable";
import { Loaded } from "../components/Loaded";
import { Panel } from "../components/Panel";
import { POLL_IDLE_MS, POLL_LIVE_MS, useResource } from "../state/use-resource";
import { useTitle } from "../state/use-title";

const COLUMNS = ["Status", "Agent", "Slots", "Labels"];

export function AgentsPage() {
  useTitle("Agents");
  const agents = useResource(listAgents, {
    pollMs: ({ items }) => (items.some(({ running }) => running > 0) ? POLL_LIVE_MS : POLL_IDLE_MS),
  });
  return (
    <>
      <h1>Agents</h1>
      <Loaded resource={agents}>
        {({ items }) =>
          items.length === 0 ? (
            <Panel title="No agents yet" aside="An agent runs tests on a build machine.">
              <JoinAnAgent />
            </Panel>
          ) : (
            <ListTable label="Agents" columns={COLUMNS}>
              {items.map((agent) => (
                <AgentRow key={agent.name} agent={agent} />
              ))}
            </ListTable>
          )
        }
      </Loaded>
    </>
  );
}

function AgentRow({ agent }: { agent: Agent }) {
  const facts = Object.entries(agent.facts);
  if (agent.aliases.length > 0) facts.unshift(["also answers to", agent.aliases.join(" ")]);
  return (
    <tr>
      <td>
        <Badge status={agent.state} />
      </td>
      <th scope="row">{agent.name}</th>
      <td class="muted">
        {agent.running} of {agent.slots} busy
      </td>
      <td>
        <ul class="chips">
          {agent.labels.map((label) => (
            <li key={label} class="chip">
              {label}
            </li>
          ))}
        </ul>
        {facts.length > 0 && (
          <Disclosure summary="About the machine">
            <Facts facts={facts.map(asCode)} />
          </Disclosure>
        )}
      </td>
    </tr>
  );
}
