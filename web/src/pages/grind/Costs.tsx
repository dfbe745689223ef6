import type { Grind, VariantTally } from "../../api/types";
import { Link } from "../../components/Link";
import { Panel } from "../../components/Panel";
import { Figures } from "../../components/Tables";
import { formatBytes, formatDuration, formatRatio, plural } from "../../logic/format";
import { mixesCandidates } from "../../logic/grind";
import { runPath } from "../../logic/routes";

const COLUMNS = ["Variant", "Median time", "95th percentile", "CPU time", "Peak memory", "Slowest runs"];
const SLOWEST_NAMED = 3;
const RUNS_FOR_A_RATIO = 5;
const RUNS_FOR_A_PERCENTILE = 20;

function caveatOf({ by_variant }: Grind): string[] {
  const fewest = Math.min(...by_variant.flatMap(({ cost }) => cost?.runs ?? []));
  if (by_variant.length > 1 && fewest < RUNS_FOR_A_RATIO)
    return ["These are too few runs to trust a ratio of times or memory."];
  if (fewest >= RUNS_FOR_A_PERCENTILE) return [];
  return [`Below ${RUNS_FOR_A_PERCENTILE} runs, the 95th percentile is just the slowest.`];
}

export function Costs({ grind }: { grind: Grind }) {
  if (mixesCandidates(grind) || !grind.by_variant.some(({ cost }) => cost)) return null;
  const notes = grind.comparisons.flatMap(({ variant, crowding, instruction_ratio, limit_scale }) =>
    [
      crowding,
      instruction_ratio !== null && `${formatRatio(instruction_ratio)} the baseline’s instructions.`,
      limit_scale !== null && limit_scale > 1 && `Its time limits grew by up to ${formatRatio(limit_scale)}.`,
    ].flatMap((note) => (note ? `${variant}: ${note}` : [])),
  );
  notes.push(...caveatOf(grind));
  return (
    <Panel
      title="Time and memory"
      aside={grind.comparisons.length > 0 && "× is against the baseline, on the agents that ran both"}
    >
      <Figures label="Time and memory by variant" columns={COLUMNS}>
        {grind.by_variant.map((variant) => (
          <CostRow key={variant.name} grind={grind} variant={variant} />
        ))}
      </Figures>
      {notes.length > 0 && (
        <ul class="padded muted">
          {notes.map((note) => (
            <li key={note}>{note}</li>
          ))}
        </ul>
      )}
    </Panel>
  );
}

function CostRow({ grind, variant: { name, cost } }: { grind: Grind; variant: VariantTally }) {
  if (!cost) return null;
  const against = grind.comparisons.find(({ variant }) => variant === name);
  const cell = (text: string, ratio?: number | null) => (
    <td>
      {text} {typeof ratio === "number" && <b class="ratio">{formatRatio(ratio)}</b>}
    </td>
  );
  return (
    <tr>
      <th scope="row">
        {name}
        <small class="muted">
          {plural(cost.runs, "run")}
          {cost.failing_runs > 0 && `, ${cost.failing_runs} of them failures`}
        </small>
      </th>
      {cell(formatDuration(cost.median_seconds), against?.time_ratio)}
      {cell(formatDuration(cost.p95_seconds), against?.p95_ratio)}
      {cell(formatDuration(cost.median_cpu_seconds), against?.cpu_ratio)}
      {cell(formatBytes(cost.median_peak_bytes), against?.memory_ratio)}
      <td class="links">
        {cost.slowest.slice(0, SLOWEST_NAMED).map(({ run, agent, seconds }) => (
          <Link key={run} href={runPath(grind.id, run)} title={`Run ${run}, on ${agent}`}>
            {formatDuration(seconds)}
          </Link>
        ))}
      </td>
    </tr>
  );
}
