// What the list of agents and an agent's own page both show.
import { directAgent } from "../../api/client";
import type { Agent } from "../../api/types";
import { Age } from "../../components/Age";
import { Button } from "../../components/Button";
import { Chips } from "../../components/Chips";
import { Link } from "../../components/Link";
import { Notice } from "../../components/Notice";
import { explainRest } from "../../logic/fleet";
import { formatDuration, formatMoment } from "../../logic/format";
import { whyNot } from "../../logic/permissions";
import { agentsPath, grindPath, runPath } from "../../logic/routes";
import { quoteLabel } from "../../logic/typed-text";
import { useCaller } from "../../state/session";
import { useAction } from "../../state/use-action";

export function Labels({ labels }: { labels: string[] }) {
  return <Chips noun="label" names={labels} linkTo={(label) => agentsPath({ on: quoteLabel(label) })} />;
}

export function Orders({ agent, onDone }: { agent: Agent; onDone: () => void }) {
  const action = useAction();
  const refusal = whyNot(useCaller(), "drain or resume agents");
  const give = (order: "drain" | "resume") => action.start(() => directAgent(agent.name, order).then(onDone));
  const isBenched = agent.cannot_run.length > 0 || agent.benched_in.length > 0;
  return (
    <div class="actions" aria-busy={action.busy}>
      {isBenched && !agent.drained && (
        <Button class="small" whyNot={refusal} title="Let it off the bench" onClick={() => give("resume")}>
          Resume
        </Button>
      )}
      <Button
        class="small"
        whyNot={refusal}
        title={agent.drained ? "Give it runs again" : "Let it finish its runs, and give it no more"}
        onClick={() => give(agent.drained ? "resume" : "drain")}
      >
        {agent.drained ? "Resume" : "Drain"}
      </Button>
      {action.problem && <Notice kind="error">{action.problem}</Notice>}
    </div>
  );
}

interface ActivityProps {
  agent: Agent;
  most: number;
  /** With exact times and remedies, for which a list has no room. */
  isInFull?: boolean;
}

/** What it is running, and why it takes no more. */
export function Activity({ agent, most, isInFull }: ActivityProps) {
  const { offline } = agent;
  const rest = explainRest(agent);
  const look = isInFull ? undefined : "clamped";
  return (
    <ul class="activity">
      {offline ? (
        <li>
          Offline since {isInFull ? formatMoment(offline.since) : <Age time={offline.since} />}: {offline.reason}.
        </li>
      ) : (
        <li class="muted">
          {agent.running} of {agent.slots} busy
        </li>
      )}
      {agent.runs.slice(0, most).map(({ grind, run, seconds }) => (
        <li key={`${grind}/${run}`}>
          <Link href={runPath(grind, run)}>
            Run {run} of #{grind}
          </Link>{" "}
          <span class="muted">{formatDuration(seconds)}</span>
        </li>
      ))}
      {rest && <li class={look}>{rest.why}</li>}
      {isInFull && rest?.remedy && <li class="muted">{rest.remedy}</li>}
      {agent.drained && offline && <li>Stays drained when it comes back</li>}
      {agent.benched_in.slice(0, most).map(({ grind, variant, reason }) => (
        <li key={`${grind}/${variant}`} class={look}>
          Benched in <Link href={grindPath(grind)}>#{grind}</Link> ({variant}):{" "}
          {reason ?? "that grind’s warnings say why"}
        </li>
      ))}
    </ul>
  );
}
