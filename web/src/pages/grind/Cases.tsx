import type { Case, Grind } from "../../api/types";
import { ListTable } from "../../components/ListTable";
import { Panel } from "../../components/Panel";
import { useShowAll } from "../../components/ShowAll";
import { formatCount } from "../../logic/format";
import { labelsOfCase } from "../../logic/grind";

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
          <CaseRow
            key={`${testCase.variant}\n${testCase.name}`}
            testCase={testCase}
            named={grind.by_variant.length > 1}
          />
        ))}
      </ListTable>
      {toggle}
    </Panel>
  );
}

function CaseRow({ testCase, named }: { testCase: Case; named: boolean }) {
  return (
    <tr>
      <th scope="row">
        <code>{testCase.name}</code> {named && <span class="chip">{testCase.variant}</span>}
      </th>
      <td>
        {testCase.text}
        {testCase.retried > 0 && <small class="muted">{formatCount(testCase.retried)} passed only on a retry</small>}
      </td>
      <td class="muted">
        {labelsOfCase(testCase)
          .slice(0, LABELS_NAMED)
          .map(({ name, count, runs }) => (
            <div key={name}>
              {formatCount(count)} of {formatCount(runs)} on {name}
            </div>
          ))}
      </td>
    </tr>
  );
}
