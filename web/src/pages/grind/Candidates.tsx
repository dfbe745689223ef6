import type { Grind, Spec } from "../../api/types";
import { CopyButton } from "../../components/Copy";
import { Link } from "../../components/Link";
import { Panel } from "../../components/Panel";
import { useShowAll } from "../../components/ShowAll";
import { Figures, Meter } from "../../components/Tables";
import { capitalise, formatCount, formatShare } from "../../logic/format";
import { EVERY_OUTCOME } from "../../logic/grind";
import { runsPath } from "../../logic/routes";
import { describeCandidate, nounOfItems } from "../../logic/search";

const CANDIDATES_AT_FIRST = 8;
const LINES_AT_FIRST = 30;
const WORTH_OF_A_TRIED_ONE = 0.01;

type Finding = NonNullable<Grind["search"]>;
type Candidate = Finding["candidates"][number];

/** The last good candidate is unlikely to be the culprit, yet its passes are half of the proof. */
const interestOf = ({ probability, runs }: Candidate) => probability + (runs > 0 ? WORTH_OF_A_TRIED_ONE : 0);

/** What a bisection or narrowing believes so far. */
export function Candidates({ grind }: { grind: Grind }) {
  const { search, spec } = grind;
  if (!search) return null;
  return spec.search?.kind === "narrow" ? (
    <Needed spec={spec} search={search} />
  ) : (
    <Chances grind={grind} search={search} />
  );
}

/** They keep the order of the search, which shows where the failures begin. */
function Chances({ grind: { id, spec }, search: { candidates, skipped } }: { grind: Grind; search: Finding }) {
  const { most, toggle } = useShowAll(candidates.length, CANDIDATES_AT_FIRST, "candidate");
  if (candidates.length === 0) return null;
  const shown = new Set([...candidates].sort((a, b) => interestOf(b) - interestOf(a)).slice(0, most));

  const findsFix = spec.search?.find === "fix";

  function failuresOf({ value, failures, runs, lacks_test }: Candidate) {
    if (runs === 0 && !lacks_test && !skipped.includes(value)) return <span class="muted">not run</span>;
    const withoutRuns = lacks_test ? "test not run" : "skipped";
    return (
      <Link href={runsPath(id, { value, outcome: EVERY_OUTCOME })}>
        {runs > 0 ? `${formatCount(failures)} of ${formatCount(runs)}` : withoutRuns}
      </Link>
    );
  }

  return (
    <Panel title="Candidates" aside={`From ${findsFix ? "bad to good" : "good to bad"}. Unlikely ones may be left out`}>
      <Figures
        label="Chance by candidate"
        class="figure-table chances"
        columns={["Candidate", `Chance that it is the first ${findsFix ? "good" : "bad"} one`, "Failures"]}
      >
        {candidates
          .filter((candidate) => shown.has(candidate))
          .map((candidate) => (
            <tr key={candidate.value}>
              <th scope="row">
                <code title={candidate.value}>{describeCandidate(spec, candidate.value)}</code>
                {candidate.commit && (
                  <small class="muted commit" title={`${candidate.commit.author}, ${candidate.commit.date}`}>
                    {` ${candidate.commit.subject}`}
                  </small>
                )}
              </th>
              <td>
                {formatShare(candidate.probability)} <Meter share={candidate.probability} />
              </td>
              <td>{failuresOf(candidate)}</td>
            </tr>
          ))}
      </Figures>
      {toggle}
    </Panel>
  );
}

function Needed({ spec, search }: { spec: Spec; search: Finding }) {
  const noun = nounOfItems(spec);
  const need = spec.search?.find === "pass" ? "it needs in order to pass" : "the failure needs";
  const items = search.items ?? [];
  const { most, toggle } = useShowAll(items.length, LINES_AT_FIRST, noun);
  if (items.length === 0) return null;
  return (
    <Panel
      title={`${capitalise(noun)}s ${search.finding === "found" ? `that ${need}` : "not ruled out"}`}
      aside={<CopyButton class="quiet small" label={`Copy the ${noun}s`} text={() => `${items.join("\n")}\n`} />}
    >
      <div class="padded">
        <pre>{items.slice(0, most).join("\n")}</pre>
      </div>
      {toggle}
    </Panel>
  );
}
