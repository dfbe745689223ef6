import type { Tally } from "../../api/types";
import { Link } from "../../components/Link";
import type { Plot, PlotPoint } from "../../logic/history";
import { axisEnd, formatAxisRate } from "../../logic/rates";

const percent = (share: number) => `${100 * share}%`;

interface Props {
  label: string;
  plot: Plot;
  linkTo: (point: PlotPoint) => string;
}

/** The rate over time. The tables below have the same links, so the keyboard is spared a stop at each point. */
export function RatePlot({ label, plot: { points, slots, changeAt }, linkTo }: Props) {
  const end = axisEnd(points.map(({ tally }) => tally));
  const ends = points.length > 1 ? [points[0], points.at(-1)] : points;
  return (
    <div class="rate-plot" role="group" aria-label={label}>
      <div class="rate-axis muted" aria-hidden="true">
        {[end, end / 2, 0].map((rate) => (
          <span>{formatAxisRate(rate)}</span>
        ))}
      </div>
      <div class="points">
        {changeAt !== undefined && (
          <div class="since-change" style={{ left: percent(changeAt / slots) }} title="Since the rate changed" />
        )}
        {points.map((point) => {
          const text = `${point.name}: ${point.tally.text}`;
          const place = { left: percent(point.slot / slots), width: percent(1 / slots) };
          return (
            <Link key={point.key} href={linkTo(point)} style={place} title={text} aria-label={text} tabIndex={-1}>
              <Mark tally={point.tally} end={end} />
            </Link>
          );
        })}
      </div>
      <div class="time-axis muted" aria-hidden="true">
        {ends.map((point) => (
          <span style={{ minWidth: percent(1 / slots) }}>{point?.name}</span>
        ))}
      </div>
    </div>
  );
}

function Mark({ tally: { rate, low, high, failures }, end }: { tally: Tally; end: number }) {
  if (rate === null) return null;
  const at = (value: number) => percent(1 - value / end);
  return (
    <svg class={failures > 0 ? "failing" : undefined} aria-hidden="true">
      <line x1="50%" x2="50%" y1={at(low)} y2={at(high)} />
      <circle cx="50%" cy={at(rate)} r="4" />
    </svg>
  );
}
