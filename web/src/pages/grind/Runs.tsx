import { exportUrl, listRuns } from "../../api/client";
import type { Grind, Run } from "../../api/types";
import { Badge } from "../../components/Badge";
import { GrowingRows } from "../../components/GrowingRows";
import { Link } from "../../components/Link";
import { Panel } from "../../components/Panel";
import { Segments } from "../../components/Segments";
import { formatDuration } from "../../logic/format";
import { describeEnding, isLive, outcomesOf, RUN_VIEWS } from "../../logic/grind";
import { plainText } from "../../logic/log-text";
import { type RunFilter, RUNS_ANCHOR, runPath, runsPath } from "../../logic/routes";
import { describeCandidate } from "../../logic/search";
import { useGrowingList } from "../../state/use-growing-list";

const EXPORTS = [
  { name: "CSV", format: "csv", ending: "csv" },
  { name: "JSON Lines", format: "jsonl", ending: "jsonl" },
  { name: "JUnit", format: "junit", ending: "xml" },
];

interface Props {
  grind: Grind;
  filter: RunFilter;
}

export function Runs({ grind, filter }: Props) {
  const choices = RUN_VIEWS.map(({ name, outcome }) => ({
    name,
    path: runsPath(grind.id, { ...filter, outcome }),
    isCurrent: filter.outcome === outcome,
  }));
  return (
    <Panel
      title="Runs"
      id={RUNS_ANCHOR}
      aside={grind.seenBy ? "Those in which this case failed" : <Segments label="Outcome" choices={choices} />}
    >
      <ActiveFilter grind={grind} filter={filter} />
      <RunList key={JSON.stringify(filter)} grind={grind} filter={filter} />
      <div class="exports muted">
        Export every run as
        {EXPORTS.map(({ name, format, ending }) => (
          <a
            key={format}
            class="button small"
            href={exportUrl(grind.id, format)}
            download={`grind-${grind.id}.${ending}`}
          >
            {name}
          </a>
        ))}
      </div>
    </Panel>
  );
}

function ActiveFilter({ grind, filter }: Props) {
  const { agent, label, variant, signature, value, from, to, outcome } = filter;
  const failure = grind.groups.find((group) => group.signature === signature)?.title ?? signature;
  const terms = [
    (from ?? to) && `${from ?? 1} to ${to ?? "the last"}`,
    agent && `on ${agent}`,
    label && `on ${label}`,
    variant && `of ${variant}`,
    value && `that tried ${describeCandidate(grind.spec, value)}`,
    failure && `failing with “${plainText(failure)}”`,
    filter.case && !grind.seenBy && `in which ${filter.case} failed`,
  ].filter(Boolean);
  if (terms.length === 0) return null;
  return (
    <p class="active-filter">
      Only runs {terms.join(", ")}.{" "}
      <Link href={runsPath(grind.id, { case: grind.seenBy, outcome })}>Clear the filter</Link>
    </p>
  );
}

function RunList({ grind, filter }: Props) {
  const outcome = outcomesOf(filter.outcome);
  const list = useGrowingList(
    (cursor) => listRuns(grind.id, { ...filter, outcome }, cursor),
    ({ run }) => run,
    filter.outcome ? grind.finished_runs : grind.total.failures,
    runsPath(grind.id, filter),
  );
  return (
    <GrowingRows
      list={list}
      whenEmpty={`No ${filter.outcome ? "such" : "failing"} runs${isLive(grind) ? " so far" : ""}.`}
      row={(run) => <RunRow key={run.run} grind={grind} run={run} />}
    />
  );
}

function RunRow({ grind, run }: { grind: Grind; run: Run }) {
  const hasVariants = grind.by_variant.length > 1 || run.variant !== grind.by_variant[0]?.name;
  const tried = run.value === null ? hasVariants && run.variant : describeCandidate(grind.spec, run.value);
  const onlyGroup = grind.seenBy && grind.groups.length === 1 ? grind.groups[0] : undefined;
  const title = (onlyGroup ?? grind.groups.find(({ signature }) => signature === run.signature))?.title;
  return (
    <Link class="run-row" href={runPath(grind.id, run.run)}>
      <b>Run {run.run}</b> <Badge status={run.outcome} />{" "}
      <span class="where">
        {run.agent ?? "no agent"} {tried && <span class="chip">{tried}</span>}{" "}
        {run.disturbed.length > 0 && <span class="chip">disturbed</span>}
      </span>{" "}
      <span class="reason muted">{plainText(title ?? describeEnding(run))}</span>{" "}
      <span class="trailing muted">{formatDuration(run.seconds)}</span>
    </Link>
  );
}
