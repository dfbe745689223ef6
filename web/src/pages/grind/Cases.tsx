import type { Case, Grind } from "../../api/types";
import { Link } from "../../components/Link";
import { Panel } from "../../components/Panel";
import { useShowAll } from "../../components/ShowAll";
import { ListTable } from "../../components/Tables";
import { formatCount } from "../../logic/format";
import { labelsOfCase } from "../../logic/grind";
import { historyPath, runsPath } from "../../logic/routes";

const COLUMNS = ["Test case", "Failures", "Worst labels"];
const CASES_AT_FIRST = 8;
const LABELS_NAMED = 3;

export function Cases({ grind }: { grind: Grind }) {
  const { most, toggle } = useShowAll(grind.cases.length, CASES_AT_FIRST, "test case");
  if (grind.cases.length === 0) return null;
  return (
    <Panel title="Test cases" aside="Those that failed or were retried, worst first">
      <ListTable label="Test cases" columns={COLUMNS}>
        {grind.cases.slice(0, most).map((testCase) => (
          <CaseRow key={`${testCase.variant}\n${testCase.name}`} testCase={testCase} grind={grind} />
        ))}
      </ListTable>
      {toggle}
    </Panel>
  );
}

function CaseRow({ testCase, grind }: { testCase: Case; grind: Grind }) {
  const named = grind.by_variant.length > 1;
  const filter = { case: testCase.name, variant: named ? testCase.variant : undefined };
  return (
    <tr>
      <th scope="row">
        <code>{testCase.name}</code> {named && <span class="chip">{testCase.variant}</span>}
        <small>
          <Link href={historyPath(grind.name, testCase.name)}>History of this case</Link>
        </small>
      </th>
      <td>
        {testCase.failed > 0 ? <Link href={runsPath(grind.id, filter)}>{testCase.text}</Link> : testCase.text}
        {testCase.retried > 0 && <small class="muted">{formatCount(testCase.retried)} passed only on a retry</small>}
      </td>
      <td class="muted">
        {labelsOfCase(testCase)
          .slice(0, LABELS_NAMED)
          .map(({ name, count, runs }) => (
            <div key={name}>
              <Link href={runsPath(grind.id, { ...filter, label: name })}>
                {formatCount(count)} of {formatCount(runs)} on {name}
              </Link>
            </div>
          ))}
      </td>
    </tr>
  );
}
