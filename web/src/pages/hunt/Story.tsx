import { getHuntReport, type Hunt, type StoryLine } from "../../api/hunts";
import { Age } from "../../components/Age";
import { Badge, toneOf } from "../../components/Badge";
import { Command, CopyButton } from "../../components/Copy";
import { type Fact, Facts } from "../../components/Facts";
import { Link } from "../../components/Link";
import { Notice } from "../../components/Notice";
import { capitalise, formatCount, plural } from "../../logic/format";
import { linesByLabel, statusOfHunt } from "../../logic/hunt";
import { plainText } from "../../logic/log-text";
import { grindPath, runPath } from "../../logic/routes";

/** What the hunt has found, and while it runs, what it is asking. */
export function Story({ hunt }: { hunt: Hunt }) {
  const status = statusOfHunt(hunt);
  const found = linesByLabel(hunt.story).map(([label, lines]): Fact => [
    label,
    lines.map((line) => <Line line={line} example={label === "Failure" ? hunt.failure : null} />),
  ]);
  return (
    <section class="panel summary" aria-label="Summary">
      <div class={`conclusion ${toneOf(status)}`}>
        <p class="sentence">{hunt.summary}</p>
        <Facts facts={[["Now", hunt.current && <Question {...hunt.current} />], ...found]} />
        {hunt.current?.waiting && <Notice kind="waiting">{hunt.current.waiting}</Notice>}
        {hunt.warnings.map((warning) => (
          <Notice key={warning} kind="warning">
            {capitalise(warning)}
          </Notice>
        ))}
      </div>
      <div class="status-line">
        <span role="status">
          <Badge status={status} />
        </span>
        <span>
          Started <Age time={hunt.created_at} />
          {hunt.started_by && ` by ${hunt.started_by}`}
        </span>
        <span class="actions">
          <CopyButton class="quiet small" label="Copy as a bug report" text={() => getHuntReport(hunt.id)} />
        </span>
      </div>
    </section>
  );
}

function Question({ id, question, runs, failures }: NonNullable<Hunt["current"]>) {
  return (
    <p>
      <b>{question}</b>{" "}
      <span class="muted">
        {runs > 0 ? `${formatCount(failures)} of ${plural(runs, "run")} failed so far` : "No run has finished"} in{" "}
        <Link href={grindPath(id)}>#{id}</Link>
      </span>
    </p>
  );
}

function Line({ line: { text, grind, command }, example }: { line: StoryLine; example: Hunt["failure"] }) {
  return (
    <>
      <p>
        {plainText(text)}
        {grind !== null && (
          <span class="muted">
            {" "}
            in <Link href={grindPath(grind)}>#{grind}</Link>
          </span>
        )}
        {example && (
          <span class="muted">
            , such as <Link href={runPath(example.grind, example.run)}>run {example.run}</Link>
          </span>
        )}
      </p>
      {command && <Command text={command} />}
    </>
  );
}
