import type { Grind } from "../../api/types";
import { Age } from "../../components/Age";
import { Badge, toneOf } from "../../components/Badge";
import { Disclosure } from "../../components/Disclosure";
import { asCode, type Fact, Facts } from "../../components/Facts";
import { Link } from "../../components/Link";
import { Notice } from "../../components/Notice";
import { Progress } from "../../components/Progress";
import { formatCommand, formatDuration } from "../../logic/format";
import { describePlan, describeSetting, otherSettings, statusOf } from "../../logic/grind";
import { grindPath } from "../../logic/routes";

/** The conclusion, what qualifies it, and what was asked for. */
export function Summary({ grind }: { grind: Grind }) {
  const status = statusOf(grind);
  return (
    <section class="panel summary" aria-label="Summary">
      <div class={`conclusion ${toneOf(status)}`}>
        <p class="sentence">{grind.summary}</p>
        {grind.conclusions.map(({ text, command }) => (
          <p key={text} class="finding">
            {text !== grind.summary && text} {command && <code>{command}</code>}
          </p>
        ))}
        <div class="status-line">
          <span role="status">
            <Badge status={status} />
          </span>
          <Progress grind={grind} />
          <Timing grind={grind} />
        </div>
        {grind.waiting && <Notice kind="waiting">{grind.waiting}</Notice>}
        {grind.warnings.map((warning) => (
          <Notice key={warning} kind="warning">
            {warning}
          </Notice>
        ))}
      </div>
      <div class="request">
        <Facts facts={requestFacts(grind)} />
        <Disclosure summary="Other settings">
          <Facts facts={otherSettings(grind.spec).map(asCode)} />
        </Disclosure>
      </div>
    </section>
  );
}

function Timing({ grind: { created_at, started_at, ended_at } }: { grind: Grind }) {
  const seconds = started_at && ended_at ? (Date.parse(ended_at) - Date.parse(started_at)) / 1000 : null;
  return (
    <span>
      {started_at ? "Started" : "Created"} <Age time={started_at ?? created_at} />
      {seconds !== null && `, took ${formatDuration(seconds)}`}
    </span>
  );
}

function requestFacts(grind: Grind): Fact[] {
  const { spec, local, rerun_of } = grind;
  const anywhere = local ? "The terminal that started it" : "Any agent";
  const facts: Fact[] = [
    asCode(["Command", formatCommand(spec.command)]),
    ["Runs on", spec.on ? <code>{spec.on}</code> : anywhere],
    ["Plan", describePlan(spec)],
  ];
  if (rerun_of !== null) facts.push(["Rerun of", <Changes original={rerun_of} changes={grind.changes} />]);
  return facts;
}

function Changes({ original, changes }: { original: number; changes: Grind["changes"] }) {
  return (
    <>
      <Link href={grindPath(original)}>#{original}</Link>, {changes.length > 0 ? "with these changes:" : "unchanged"}
      {changes.length > 0 && (
        <ul class="changes" aria-label="Changes">
          {changes.map(({ field, from, to }) => (
            <li key={field}>
              <b>{field}</b> from <code>{describeSetting(field, from)}</code> to{" "}
              <code>{describeSetting(field, to)}</code>
            </li>
          ))}
        </ul>
      )}
    </>
  );
}
