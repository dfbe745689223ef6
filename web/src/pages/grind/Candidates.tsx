import type { Grind } from "../../api/types";
import { Figures, Meter } from "../../components/Figures";
import { Panel } from "../../components/Panel";
import { useShowAll } from "../../components/ShowAll";
import { formatCount, formatShare, listSome } from "../../logic/format";

const CANDIDATES_AT_FIRST = 8;
const LINES_AT_FIRST = 30;
const SKIPPED_NAMED = 10;

type Finding = NonNullable<Grind["search"]>;

/** What a bisection or narrowing believes so far. */
export function Candidates({ grind: { search, spec } }: { grind: Grind }) {
  if (!search) return null;
  return spec.search?.kind === "narrow" ? <Lines search={search} /> : <Chances search={search} />;
}

function Chances({ search: { candidates, skipped } }: { search: Finding }) {
  const { most, toggle } = useShowAll(candidates.length, CANDIDATES_AT_FIRST, "candidate");
  if (candidates.length === 0) return null;
  return (
    <Panel
      title="Candidates"
      aside={skipped.length > 0 ? `Skipped: ${listSome(skipped, SKIPPED_NAMED)}` : "The likeliest first"}
    >
      <Figures
        label="Chance by candidate"
        class="figure-table chances"
        columns={["Candidate", "Chance that it is the first bad one", "Failures"]}
      >
        {[...candidates]
          .sort((a, b) => b.probability - a.probability)
          .slice(0, most)
          .map(({ value, probability, failures, runs }) => (
            <tr key={value}>
              <th scope="row">
                <code>{value}</code>
              </th>
              <td>
                {formatShare(probability)} <Meter share={probability} />
              </td>
              <td>
                {runs > 0 ? `${formatCount(failures)} of ${formatCount(runs)}` : <span class="muted">not run</span>}
              </td>
            </tr>
          ))}
      </Figures>
      {toggle}
    </Panel>
  );
}

function Lines({ search }: { search: Finding }) {
  const items = search.items ?? [];
  const { most, toggle } = useShowAll(items.length, LINES_AT_FIRST, "line");
  if (items.length === 0) return null;
  return (
    <Panel title={search.finding === "found" ? "Lines that the failure needs" : "Lines not ruled out"}>
      <div class="padded">
        <pre>{items.slice(0, most).join("\n")}</pre>
      </div>
      {toggle}
    </Panel>
  );
}
