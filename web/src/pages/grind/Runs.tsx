import { listRuns } from "../../api/client";
import type { Grind } from "../../api/types";
import { GrowingRows } from "../../components/GrowingRows";
import { Link } from "../../components/Link";
import { Panel } from "../../components/Panel";
import { FAILING_OUTCOMES, isLive } from "../../logic/grind";
import { plainText } from "../../logic/log-text";
import { type RunFilter, RUNS_ANCHOR, runsPath } from "../../logic/routes";
import { useGrowingList } from "../../state/use-growing-list";
import { RunRow } from "./RunRow";

const VIEWS = [
  { name: "Failing", outcome: undefined },
  { name: "Passing", outcome: "pass" },
  { name: "Not counted", outcome: "error,empty,cancelled" },
];

interface Props {
  grind: Grind;
  filter: RunFilter;
}

export function Runs({ grind, filter }: Props) {
  const views = (
    <nav class="segments" aria-label="Outcome">
      {VIEWS.map(({ name, outcome }) => (
        <Link key={name} href={runsPath(grind.id, { ...filter, outcome })} aria-current={filter.outcome === outcome}>
          {name}
        </Link>
      ))}
    </nav>
  );
  return (
    <Panel title="Runs" id={RUNS_ANCHOR} aside={views}>
      <ActiveFilter grind={grind} filter={filter} />
      <RunList key={JSON.stringify(filter)} grind={grind} filter={filter} />
    </Panel>
  );
}

function ActiveFilter({ grind, filter: { agent, variant, signature, outcome } }: Props) {
  const failure = grind.groups.find((group) => group.signature === signature)?.title ?? signature;
  const terms = [agent && `on ${agent}`, variant && `of ${variant}`, failure && `failing with “${plainText(failure)}”`];
  if (!terms.some(Boolean)) return null;
  return (
    <p class="active-filter">
      Only runs {terms.filter(Boolean).join(", ")}. <Link href={runsPath(grind.id, { outcome })}>Clear the filter</Link>
    </p>
  );
}

function RunList({ grind, filter }: Props) {
  const list = useGrowingList(
    (cursor) => listRuns(grind.id, { ...filter, outcome: filter.outcome ?? FAILING_OUTCOMES }, cursor),
    ({ run }) => run,
    filter.outcome ? grind.finished_runs : grind.total.failures,
  );
  return (
    <GrowingRows
      list={list}
      whenEmpty={`No ${filter.outcome ? "such" : "failing"} runs${isLive(grind) ? " so far" : ""}.`}
      row={(run) => <RunRow key={run.run} grindId={grind.id} run={run} showVariant={grind.by_variant.length > 1} />}
    />
  );
}
