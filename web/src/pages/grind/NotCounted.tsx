import { attemptLogUrl, listAttempts } from "../../api/client";
import type { Grind } from "../../api/types";
import { Age } from "../../components/Age";
import { Badge } from "../../components/Badge";
import { GrowingRows } from "../../components/GrowingRows";
import { Link } from "../../components/Link";
import { Panel } from "../../components/Panel";
import { plural } from "../../logic/format";
import { runsPath } from "../../logic/routes";
import { useGrowingList } from "../../state/use-growing-list";
import { LogRow } from "./LogRow";

/** Trouble with the machines says nothing about the test, so it stands apart from the failures. */
export function NotCounted({ grind }: { grind: Grind }) {
  const { outcomes } = grind.total;
  const kinds = [
    { count: outcomes.error, noun: "run", what: "ended as an error", outcome: "error" },
    { count: outcomes.empty, noun: "run", what: "ran no test", outcome: "empty" },
    { count: outcomes.cancelled, noun: "run", what: "cancelled", outcome: "cancelled" },
    { count: grind.error_attempts, noun: "attempt", what: "could not be run" },
    { count: grind.lost_attempts, noun: "attempt", what: "lost with an agent" },
    { count: grind.late_failures, noun: "failure", what: "came too late to count" },
  ].filter(({ count }) => count > 0);
  const attempts = grind.error_attempts + grind.lost_attempts + grind.late_failures;
  if (kinds.length === 0) return null;
  return (
    <Panel title="Not counted" aside="These are in none of the rates">
      <ul class="figures">
        {kinds.map(({ count, noun, what, outcome }) => (
          <li key={what}>
            <b>
              {outcome ? (
                <Link href={runsPath(grind.id, { outcome })}>{plural(count, noun)}</Link>
              ) : (
                plural(count, noun)
              )}
            </b>{" "}
            {what}
          </li>
        ))}
      </ul>
      {attempts > 0 && <Attempts grind={grind} count={attempts} />}
    </Panel>
  );
}

function Attempts({ grind, count }: { grind: Grind; count: number }) {
  const list = useGrowingList(
    (cursor) => listAttempts(grind.id, cursor),
    ({ id }) => id,
    count,
    `attempts ${grind.id}`,
  );
  return (
    <GrowingRows
      list={list}
      whenEmpty="No attempt was recorded."
      row={(attempt) => (
        <LogRow
          key={attempt.id}
          name={`Try at run ${attempt.run}`}
          badge={<Badge status={attempt.kind} />}
          agent={attempt.agent}
          variant={grind.by_variant.length > 1 ? attempt.variant : undefined}
          reason={attempt.reason}
          trailing={<Age time={attempt.ended_at} />}
          logUrl={attempt.has_log && !grind.expired ? attemptLogUrl(grind.id, attempt.id) : undefined}
        />
      )}
    />
  );
}
