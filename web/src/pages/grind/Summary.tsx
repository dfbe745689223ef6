import { getReport } from "../../api/client";
import type { Grind } from "../../api/types";
import { Age } from "../../components/Age";
import { Badge, toneOf } from "../../components/Badge";
import { Button } from "../../components/Button";
import { Command, CopyButton } from "../../components/Copy";
import { Disclosure } from "../../components/Disclosure";
import { type Fact, Facts } from "../../components/Facts";
import { Link } from "../../components/Link";
import { Notice } from "../../components/Notice";
import { Progress } from "../../components/Progress";
import { MaybeLink } from "../../components/RateTable";
import { useShowAll } from "../../components/ShowAll";
import { type Answers, answersOf, type Suggestion } from "../../logic/answers";
import { formatCount, formatDuration, plural } from "../../logic/format";
import { EXPIRED, statusOf } from "../../logic/grind";
import { plainText } from "../../logic/log-text";
import { pageOfStep } from "../../logic/next-steps";
import { grindPath, historyPath, runPath, runsBehind, targetPath } from "../../logic/routes";

const WARNINGS_AT_FIRST = 4;

/** Is it flaky, where, how, and what next. */
export function Summary({ grind }: { grind: Grind }) {
  const status = statusOf(grind);
  const answers = answersOf(grind);
  const warnings = grind.warnings.filter((warning) => warning !== grind.waiting);
  const { most, toggle } = useShowAll(warnings.length, WARNINGS_AT_FIRST, "warning");
  return (
    <section class="panel summary" aria-label="Summary">
      <div class={`conclusion ${toneOf(status)}`}>
        <p class="sentence">{grind.answer.text}</p>
        <Facts facts={factsOf(grind, answers)} />
        <Further grind={grind} {...answers.further} />
        {grind.waiting && <Notice kind="waiting">{grind.waiting}</Notice>}
        {grind.expired && <Notice kind="note">{EXPIRED}</Notice>}
        {warnings.slice(0, most).map((warning) => (
          <Notice key={warning} kind="warning">
            {warning}
          </Notice>
        ))}
        {toggle}
      </div>
      <div class="status-line">
        <span role="status">
          <Badge status={status} />
        </span>
        <Progress grind={grind} />
        <Timing grind={grind} />
        {grind.build_number !== null && grind.spec.target && (
          <span>
            Build {grind.build_number} of <Link href={targetPath(grind.spec.target)}>{grind.spec.target}</Link>
          </span>
        )}
        {grind.rerun_of !== null && (
          <span>
            {grind.spec.search?.kind === "verify" ? "Verifies" : "Rerun of"}{" "}
            <Link href={grindPath(grind.rerun_of)}>#{grind.rerun_of}</Link>
          </span>
        )}
        <span class="actions">
          <Button class="quiet small" href={historyPath(grind.name, grind.seenBy)}>
            History
          </Button>
          <CopyButton class="quiet small" label="Copy as Markdown" text={() => getReport(grind)} />
        </span>
      </div>
    </section>
  );
}

const paragraphs = (texts: string[]) => texts.length > 0 && texts.map((text) => <p key={text}>{text}</p>);

function factsOf(grind: Grind, { where, other, next }: Answers): Fact[] {
  const control = grind.search?.control;
  return [
    [
      "Judged by",
      grind.spec.case && (
        <p>
          The test case <code>{grind.spec.case}</code>, whatever the others did.
        </p>
      ),
    ],
    ["Where", paragraphs(where)],
    ["Found", paragraphs(other)],
    [
      "Control",
      control && (
        <p>
          The old build failed{" "}
          <MaybeLink href={runsBehind(grind, control, { variant: "control" })}>
            {formatCount(control.failures)} of {plural(control.runs, "run")}
          </MaybeLink>
          .
        </p>
      ),
    ],
    [
      "Counts",
      paragraphs(grind.counts.slice(0, 1).map(({ variant, agent, text }) => `${variant} on ${agent}: ${text}`)),
    ],
    ["How", grind.groups.length > 0 && <CommonestFailure grind={grind} />],
    ["Next", next && <NextStep grind={grind} {...next} />],
  ];
}

function Further({ grind, texts, steps }: Answers["further"] & { grind: Grind }) {
  if (texts.length + steps.length === 0) return null;
  const commands = steps.map((suggestion) => <NextStep key={suggestion.command} grind={grind} {...suggestion} />);
  return (
    <Disclosure summary="More conclusions">
      <Facts
        facts={[
          ["Also", paragraphs(texts)],
          ["Other steps", commands.length > 0 && commands],
        ]}
      />
    </Disclosure>
  );
}

function CommonestFailure({ grind: { id, groups, total } }: { grind: Grind }) {
  const [group] = groups;
  if (!group) return null;
  const share =
    group.count === total.failures
      ? "every failure"
      : `${formatCount(group.count)} of ${plural(total.failures, "failure")}`;
  return (
    <p>
      <code>{plainText(group.title)}</code>{" "}
      <span class="muted">
        in {share}, such as <Link href={runPath(id, group.example)}>run {group.example}</Link>
      </span>
    </p>
  );
}

function NextStep({ grind, command, step }: Suggestion & { grind: Grind }) {
  const page = pageOfStep(step, grind);
  return (
    <Command text={command}>
      {page && (
        <Button class="small" href={page.path}>
          {page.label}
        </Button>
      )}
    </Command>
  );
}

function Timing({ grind: { created_at, started_at, ended_at, started_by } }: { grind: Grind }) {
  const seconds = started_at && ended_at ? (Date.parse(ended_at) - Date.parse(started_at)) / 1000 : null;
  return (
    <span>
      {started_at ? "Started" : "Created"} <Age time={started_at ?? created_at} />
      {started_by && ` by ${started_by}`}
      {seconds !== null && `, took ${formatDuration(seconds)}`}
    </span>
  );
}
