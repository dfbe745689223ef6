import type { NamedTally } from "../api/types";
import { formatCount } from "../logic/format";
import { heatRows, type SharedTally } from "../logic/labels";
import { rateSeen } from "../logic/rates";
import { MaybeLink, Names } from "./RateTable";
import { useShowAll } from "./ShowAll";
import { Figures } from "./Tables";

const ROWS_AT_FIRST = 8;
const SHADES = 4;
const ROOMY_COLUMNS = 8;

interface Props {
  label: string;
  caption?: string;
  /** A column is headed by its name, unless it has a heading. */
  columns: { name: string; heading?: string; by_label: SharedTally[] }[];
  linkTo?: (column: string, label: string, tally: NamedTally) => string | undefined;
}

/** Labels down the side. The shade only repeats what each cell says. */
export function HeatMap({ label, caption, columns, linkTo }: Props) {
  const rows = heatRows(columns.map(({ by_label }) => by_label));
  const { most, toggle } = useShowAll(rows.length, ROWS_AT_FIRST, "row");
  const hottest = columns.flatMap(({ by_label }) => by_label).reduce((top, { rate }) => Math.max(top, rate ?? 0), 0);
  if (rows.length === 0) return null;

  function cell(column: Props["columns"][number], name: string) {
    const tally = column.by_label.find((row) => row.name === name || row.alike?.includes(name));
    if (!tally || tally.rate === null) return <td class="muted">not run</td>;
    const figures = (
      <>
        <b>{rateSeen(tally)}</b> {formatCount(tally.failures)} of {formatCount(tally.runs)}
      </>
    );
    return (
      <td class={`heat-${tally.rate > 0 ? Math.ceil((SHADES * tally.rate) / hottest) : 0}`} title={tally.text}>
        <MaybeLink href={linkTo?.(column.name, name, tally)}>{figures}</MaybeLink>
      </td>
    );
  }

  return (
    <div class="heat">
      {caption && <p class="aside">{caption}</p>}
      <Figures
        class={columns.length > ROOMY_COLUMNS ? "heat-map crowded" : "heat-map"}
        label={label}
        columns={["Label", ...columns.map(({ name, heading }) => heading ?? name)]}
      >
        {rows.slice(0, most).map(({ name, alike }) => (
          <tr key={name}>
            <th scope="row">
              <Names name={name} alike={alike} />
            </th>
            {columns.map((column) => cell(column, name))}
          </tr>
        ))}
      </Figures>
      {toggle}
    </div>
  );
}
