import type { ComponentChildren } from "preact";
import type { Tally } from "../api/types";
import { listSome } from "../logic/format";
import type { SharedTally } from "../logic/labels";
import { describeUncounted, formatAxisRate, rowsToShow } from "../logic/rates";
import { Link } from "./Link";
import { useShowAll } from "./ShowAll";

const ROWS_AT_FIRST = 12;
const NAMES_LISTED = 4;

/** `key` tells apart rows of one name. */
type Row = SharedTally & { key?: string; note?: ComponentChildren };

interface Props<Item extends Row> {
  /** What a row is: "label", "agent", "variant", "test", "test case" or "day". */
  noun: string;
  tallies: Item[];
  axisEnd: number;
  /** "given" keeps the order of `tallies`. */
  order: "given" | "live" | "final";
  linkTo?: (tally: Item) => string | undefined;
}

export function RateTable<Item extends Row>({ noun, tallies, axisEnd, order, linkTo }: Props<Item>) {
  const { most, toggle } = useShowAll(tallies.length, ROWS_AT_FIRST, noun);
  const rows = order === "given" ? tallies.slice(0, most) : rowsToShow(tallies, most, order === "live");
  return (
    <div class="rates">
      <table aria-label={`Failures by ${noun}`}>
        <thead>
          <tr>
            <th scope="col">By {noun}</th>
            <td class="axis" aria-hidden="true">
              {[0, axisEnd / 2, axisEnd].map((rate) => (
                <span>{formatAxisRate(rate)}</span>
              ))}
            </td>
            <th scope="col">Failures</th>
          </tr>
        </thead>
        <tbody>
          {rows.map((tally) => (
            <tr key={tally.key ?? tally.name}>
              <th scope="row">
                <MaybeLink href={linkTo?.(tally)}>
                  <Names {...tally} />
                </MaybeLink>
                {tally.note && <small class="muted">{tally.note}</small>}
              </th>
              <td class="plot" aria-hidden="true">
                <RateBar tally={tally} axisEnd={axisEnd} />
              </td>
              <td>
                <TallyText tally={tally} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length === 0 && <p class="muted">No {noun}s yet.</p>}
      {toggle}
    </div>
  );
}

/** The bar is the rate seen; the whisker spans the rates that could have given it. */
export function RateBar({ tally, axisEnd }: { tally: Pick<Tally, "rate" | "low" | "high">; axisEnd: number }) {
  const at = (rate: number) => `${(100 * rate) / axisEnd}%`;
  const { rate, low, high } = tally;
  return (
    <svg class="rate-bar" aria-hidden="true">
      <rect class="track" width="100%" height="100%" rx="2" />
      {rate !== null && (
        <>
          <rect class="rate" width={at(rate)} height="100%" rx="2" />
          <line x1={at(low)} x2={at(high)} y1="50%" y2="50%" />
          <line x1={at(low)} x2={at(low)} y1="22%" y2="78%" />
          <line x1={at(high)} x2={at(high)} y1="22%" y2="78%" />
        </>
      )}
    </svg>
  );
}

export function TallyText({ tally }: { tally: Tally }) {
  const { counts, rate, interval } = tally.text_parts;
  const uncounted = describeUncounted(tally);
  return (
    <span class={tally.failures > 0 ? "tally failing" : "tally"}>
      <span class="counts">{counts && `${counts}:`}</span> <span class="rate">{rate}</span>{" "}
      <span class="muted">{interval && `(${interval})`}</span>
      {uncounted && <small class="muted"> not counted: {uncounted}</small>}
    </span>
  );
}

export function MaybeLink({ href, children }: { href?: string; children: ComponentChildren }) {
  return href ? <Link href={href}>{children}</Link> : <>{children}</>;
}

/** A row's name, and the other labels that share the row. */
export function Names({ name, alike = [] }: { name: string; alike?: string[] }) {
  const names = [name, ...alike];
  const title = alike.length > 0 ? `These select the same machines: ${names.join(", ")}` : undefined;
  return <span title={title}>{listSome(names, NAMES_LISTED)}</span>;
}

export function Legend() {
  return (
    <span class="legend">
      <RateBar tally={{ rate: 0.5, low: 0.25, high: 0.85 }} axisEnd={1} />
      The rate seen, and its 95% interval
    </span>
  );
}
