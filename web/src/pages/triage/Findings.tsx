import type { Triage, TriageCase } from "../../api/inquiries";
import type { Tally } from "../../api/types";
import { Badge } from "../../components/Badge";
import { WhyNot } from "../../components/Button";
import { Disclosure } from "../../components/Disclosure";
import { Facts } from "../../components/Facts";
import { HuntButton } from "../../components/HuntButton";
import { Link } from "../../components/Link";
import { Panel } from "../../components/Panel";
import { TallyText } from "../../components/RateTable";
import { useShowAll } from "../../components/ShowAll";
import { plural } from "../../logic/format";
import { plainText } from "../../logic/log-text";
import { whyNotHunt } from "../../logic/permissions";
import { caseHistoryPath, casePath, grindPath } from "../../logic/routes";
import { type CaseGroup, groupsOfCases } from "../../logic/triage";
import { useCaller } from "../../state/session";

const MOST_UNFOLDED = 3;
const ROWS_AT_FIRST = 20;

const WAYS = {
  alone: "By itself",
  suite: "With the whole command",
  order: "After the cases that came before it in the build",
};

/** What went wrong in the build, each with the triage's answer. */
export function Findings({ triage }: { triage: Triage }) {
  const problem = triage.cases.find((entry) => !entry.is_case);
  const groups = groupsOfCases(triage);
  const { most, toggle } = useShowAll(groups.length, ROWS_AT_FIRST, "group");
  return (
    <>
      {problem && (
        <Panel title="A problem of the build" aside="It went wrong outside any test case">
          <Finding triage={triage} entry={problem} />
        </Panel>
      )}
      {groups.length > 0 && (
        <Panel title="Failed cases" aside="The worst first">
          <div class="rows">
            {groups
              .slice(0, most)
              .flatMap((group) =>
                group.cases.length > MOST_UNFOLDED
                  ? [<FoldedGroup key={group.key} triage={triage} group={group} />]
                  : group.cases.map((entry) => <Finding key={entry.name} triage={triage} entry={entry} />),
              )}
            {toggle}
          </div>
        </Panel>
      )}
    </>
  );
}

function FoldedGroup({ triage, group: { key, finding, message, cases } }: { triage: Triage; group: CaseGroup }) {
  const { most, toggle } = useShowAll(cases.length, ROWS_AT_FIRST, "case", key);
  const summary = (
    <>
      <Badge status={finding ?? "undecided"} /> <b class="unbroken">{plural(cases.length, "case")}</b>{" "}
      <code class="clamped">{plainText(message)}</code>
    </>
  );
  return (
    <Disclosure class="finding-group" summary={summary}>
      <div class="rows">
        {cases.slice(0, most).map((entry) => (
          <Finding key={entry.name} triage={triage} entry={entry} />
        ))}
        {toggle}
      </div>
    </Disclosure>
  );
}

const rateOf = (tally: Tally | null) => tally && <TallyText tally={tally} />;

/** Only a step that ran the whole command has to be told which case to show, and only if that case ran in it. */
function evidencePath(grind: number, { name, way, change }: TriageCase): string {
  return way === "suite" && change?.runs ? casePath(grind, name) : grindPath(grind);
}

function Finding({ triage, entry }: { triage: Triage; entry: TriageCase }) {
  const { name, finding, summary, message, way, grind, hunt, is_case } = entry;
  const caller = useCaller();
  const refusal = hunt ? whyNotHunt(caller, { ...triage, id: hunt.grind }) : undefined;
  const hasHistory = is_case && (triage.build.id !== null || !!entry.history?.runs);
  return (
    <article class="step finding" aria-label={name}>
      <h3>
        <Badge status={finding ?? "undecided"} /> {is_case ? <code>{name}</code> : name}
      </h3>
      {summary && <p>{plainText(summary)}</p>}
      <Facts
        facts={[
          ["In the build", message && <code class="clamped">{plainText(message)}</code>],
          ["With the change", rateOf(entry.change)],
          ["Without it", rateOf(entry.base)],
          ["On the main branch", rateOf(entry.history)],
          ["How it ran", way && WAYS[way]],
        ]}
      />
      <div class="actions">
        {hunt && (
          <HuntButton class="small" whyNot={refusal} request={{ grind: hunt.grind, case: hunt.case ?? undefined }}>
            Hunt
          </HuntButton>
        )}
        {grind !== null && <Link href={evidencePath(grind, entry)}>Evidence in #{grind}</Link>}
        {hasHistory && <Link href={caseHistoryPath(triage.build.project, name)}>History in CI</Link>}
      </div>
      <WhyNot reasons={[refusal]} />
    </article>
  );
}
