import type { ComponentChildren } from "preact";
import { listFlakyTests } from "../api/client";
import type { NamedTally } from "../api/types";
import { plural } from "../logic/format";
import { axisEnd } from "../logic/rates";
import { casePath, grindPath, historyPath } from "../logic/routes";
import { POLL_RARE_MS, useResource } from "../state/use-resource";
import { Link } from "./Link";
import { Loaded } from "./Loaded";
import { RateTable } from "./RateTable";

interface Props {
  days: number;
  limit: number;
  version?: string;
}

export function FlakyTests({ days, limit, version = "" }: Props) {
  const tests = useResource(() => listFlakyTests(days, limit), {
    version: `${days} ${version}`,
    pollMs: () => POLL_RARE_MS,
    rememberAs: `tests ${days} ${limit}`,
  });
  return (
    <Loaded resource={tests}>
      {({ items, count, cases, case_count }) => {
        if (count + case_count === 0)
          return <p class="placeholder">No test has both passed and failed in this time.</p>;
        const caseRows = cases.map(({ name, test, total, last_grind }) => ({
          ...total,
          name,
          key: historyPath(test, name),
          note: (
            <span class="clamped">
              last <Link href={casePath(last_grind, name)}>#{last_grind}</Link>, in {test}
            </span>
          ),
        }));
        const testRows = items.map(({ name, total, grinds, last_grind }) => ({
          ...total,
          name,
          key: historyPath(name),
          note: (
            <>
              {plural(grinds, "grind")}, last <Link href={grindPath(last_grind)}>#{last_grind}</Link>
            </>
          ),
        }));
        const end = axisEnd([...caseRows, ...testRows]);
        return (
          <>
            <Ranking noun="test case" rows={caseRows} count={case_count} end={end} />
            <Ranking noun="test" rows={testRows} count={count} end={end} />
          </>
        );
      }}
    </Loaded>
  );
}

interface RankingProps {
  noun: string;
  /** A row's key is the address of its history. */
  rows: (NamedTally & { key: string; note: ComponentChildren })[];
  count: number;
  end: number;
}

function Ranking({ noun, rows, count, end }: RankingProps) {
  if (rows.length === 0) return null;
  return (
    <div class="padded wide-names">
      <RateTable noun={noun} tallies={rows} axisEnd={end} order="given" linkTo={({ key }) => key} />
      {count > rows.length && (
        <p class="muted">
          These are the {rows.length} flakiest of {plural(count, noun)}.
        </p>
      )}
    </div>
  );
}
