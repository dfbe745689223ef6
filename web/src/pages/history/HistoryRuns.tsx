import { listHistoryRuns } from "../../api/client";
import type { History, HistoryRun } from "../../api/types";
import { Age } from "../../components/Age";
import { Badge } from "../../components/Badge";
import { GrowingRows } from "../../components/GrowingRows";
import { Link } from "../../components/Link";
import { Panel } from "../../components/Panel";
import { Segments } from "../../components/Segments";
import { describeEnding, outcomesOf, RUN_VIEWS } from "../../logic/grind";
import { plainText } from "../../logic/log-text";
import { allRuns } from "../../logic/rates";
import { type HistoryView, RUNS_ANCHOR, runPath } from "../../logic/routes";
import { useGrowingList } from "../../state/use-growing-list";

// More than any grind has, so that one number puts the newest grind first, and its runs in order.
const RUNS_PER_GRIND = 2 ** 27;

interface Props {
  history: History;
  view: HistoryView;
  pathTo: (view: HistoryView) => string;
}

export function HistoryRuns({ history, view, pathTo }: Props) {
  const { agent, label, day, signature, outcome } = view;
  const failure = history.groups.find((group) => group.signature === signature)?.title ?? signature;
  const terms = [
    agent && `on ${agent}`,
    label && `on ${label}`,
    day && `of ${day} (UTC)`,
    failure && `failing with “${plainText(failure)}”`,
  ].filter(Boolean);
  const choices = RUN_VIEWS.map((choice) => ({
    name: choice.name,
    path: pathTo({ ...view, outcome: choice.outcome }),
    isCurrent: choice.outcome === outcome,
  }));
  // A run records only the test cases that failed in it.
  const aside = history.case ? "Those in which this case failed" : <Segments label="Outcome" choices={choices} />;
  const filter = {
    agent,
    label,
    day,
    signature,
    case: history.case ?? undefined,
    outcome: history.case ? undefined : outcomesOf(outcome),
  };
  return (
    <Panel title="Runs" id={RUNS_ANCHOR} aside={aside}>
      {terms.length > 0 && (
        <p class="active-filter">
          Only runs {terms.join(", ")}. <Link href={pathTo({ outcome })}>Clear the filter</Link>
        </p>
      )}
      <RunList key={JSON.stringify(filter)} history={history} filter={filter} />
    </Panel>
  );
}

function RunList({
  history: { name, total },
  filter,
}: {
  history: History;
  filter: Record<string, string | undefined>;
}) {
  const list = useGrowingList(
    (cursor) => listHistoryRuns(name, filter, cursor),
    ({ grind, run }) => run.run - grind * RUNS_PER_GRIND,
    allRuns(total),
    `runs of ${name} ${JSON.stringify(filter)}`,
  );
  return (
    <GrowingRows
      list={list}
      whenEmpty="No such runs."
      row={(item) => <Row key={runPath(item.grind, item.run.run)} {...item} />}
    />
  );
}

function Row({ grind, title, run }: HistoryRun) {
  return (
    <Link class="run-row of-history" href={runPath(grind, run.run)}>
      <b>
        Run {run.run} of #{grind}
      </b>{" "}
      <Badge status={run.outcome} /> <span class="where">{run.agent ?? "no agent"}</span>{" "}
      <span class="reason muted">{plainText(title ?? describeEnding(run))}</span>{" "}
      <span class="trailing muted">
        <Age time={run.ended_at} />
      </span>
    </Link>
  );
}
