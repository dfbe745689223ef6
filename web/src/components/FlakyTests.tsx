import { listFlakyTests } from "../api/client";
import { plural } from "../logic/format";
import { axisEnd } from "../logic/rates";
import { grindPath, historyPath } from "../logic/routes";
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
      {({ items, count }) => {
        if (items.length === 0) return <p class="placeholder">No test has both passed and failed in this time.</p>;
        const tallies = items.map(({ name, total, grinds, last_grind }) => ({
          ...total,
          name,
          note: (
            <>
              {plural(grinds, "grind")}, last <Link href={grindPath(last_grind)}>#{last_grind}</Link>
            </>
          ),
        }));
        return (
          <div class="padded wide-names">
            <RateTable
              noun="test"
              tallies={tallies}
              axisEnd={axisEnd(tallies)}
              order="given"
              linkTo={({ name }) => historyPath(name)}
            />
            {count > items.length && (
              <p class="muted">
                These are the {items.length} flakiest of {plural(count, "test")}.
              </p>
            )}
          </div>
        );
      }}
    </Loaded>
  );
}
