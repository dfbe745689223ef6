import { listAgents } from "../../api/client";
import type { Agent } from "../../api/types";
import { Badge } from "../../components/Badge";
import { WhyNot } from "../../components/Button";
import { asCode, type Fact, Facts } from "../../components/Facts";
import { Loaded } from "../../components/Loaded";
import { PageHeading } from "../../components/PageHeading";
import { Panel } from "../../components/Panel";
import { whyNot } from "../../logic/permissions";
import { quoteLabel } from "../../logic/typed-text";
import { useCaller } from "../../state/session";
import { POLL_IDLE_MS, useResource } from "../../state/use-resource";
import { useTitle } from "../../state/use-title";
import { NotFoundPage } from "../NotFoundPage";
import { Activity, Labels, Orders } from "./AgentParts";

export function AgentPage({ name }: { name: string }) {
  useTitle(name);
  const caller = useCaller();
  const matching = useResource(() => listAgents(quoteLabel(name)), { pollMs: () => POLL_IDLE_MS });
  return (
    <Loaded resource={matching}>
      {(agents) => {
        const agent = agents.find((other) => other.name === name);
        if (!agent) return <NotFoundPage what={`agent named ${name}`} />;
        return (
          <>
            <PageHeading title={name} parent={{ name: "Agents", path: "/agents" }}>
              <Orders agent={agent} onDone={matching.reload} />
            </PageHeading>
            <WhyNot reasons={[whyNot(caller, "drain or resume agents")]} />
            <Panel title="Now" aside={<Badge status={agent.status} />}>
              <div class="padded">
                <Activity agent={agent} most={Infinity} isInFull />
              </div>
            </Panel>
            <Panel title="Machine">
              <div class="padded">
                <Facts facts={factsOf(agent)} />
              </div>
            </Panel>
          </>
        );
      }}
    </Loaded>
  );
}

function factsOf({ labels, aliases, tools, pool, targets_only, facts }: Agent): Fact[] {
  return [
    ["Labels", labels.length > 0 && <Labels labels={labels} />],
    ["Also answers to", aliases.length > 0 && <Labels labels={aliases} />],
    ["Tools", tools.join(", ") || "None found"],
    ["Pool", pool],
    ["Runs", targets_only && "Saved targets only"],
    ...Object.entries(facts).map(asCode),
  ];
}
