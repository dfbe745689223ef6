// What the list of agents and an agent's own page both show.
import { directAgent } from "../../api/client";
import type { Agent } from "../../api/types";
import { Button } from "../../components/Button";
import { Chips } from "../../components/Chips";
import { Link } from "../../components/Link";
import { Notice } from "../../components/Notice";
import { formatDuration } from "../../logic/format";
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
  const isBenched = agent.state === "benched" || agent.benched_in.length > 0;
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

/** What it is running, and why it takes no more. */
export function Activity({ agent, most }: { agent: Agent; most: number }) {
  return (
    <ul class="activity">
      <li class="muted">
        {agent.running} of {agent.slots} busy
      </li>
      {agent.runs.slice(0, most).map(({ grind, run, seconds }) => (
        <li key={`${grind}/${run}`}>
          <Link href={runPath(grind, run)}>
            Run {run} of #{grind}
          </Link>{" "}
          <span class="muted">{formatDuration(seconds)}</span>
        </li>
      ))}
      {agent.reason && <li>{agent.reason}</li>}
      {agent.drained && agent.state === "offline" && <li>Stays drained when it comes back</li>}
      {agent.benched_in.slice(0, most).map(({ grind, variant }) => (
        <li key={`${grind}/${variant}`}>
          Benched for its errors in <Link href={grindPath(grind)}>#{grind}</Link> ({variant})
        </li>
      ))}
    </ul>
  );
}
