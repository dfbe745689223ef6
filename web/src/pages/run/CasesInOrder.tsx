import { useMemo } from "preact/hooks";
import { listCasesOfRun } from "../../api/client";
import type { CaseOfRun, Grind } from "../../api/types";
import { Badge } from "../../components/Badge";
import { Checkbox } from "../../components/Field";
import { Link } from "../../components/Link";
import { Loaded } from "../../components/Loaded";
import { Panel } from "../../components/Panel";
import { MaybeLink } from "../../components/RateTable";
import { SearchBox } from "../../components/SearchBox";
import { useShowAll } from "../../components/ShowAll";
import { findInRun } from "../../logic/cases";
import { formatCount } from "../../logic/format";
import { casePath, searchPath } from "../../logic/routes";
import { useRemembered } from "../../state/use-remembered";
import { useResource } from "../../state/use-resource";

const CASES_AT_FIRST = 20;

interface Props {
  grind: Grind;
  run: number;
}

export function CasesInOrder({ grind, run }: Props) {
  const cases = useResource(() => listCasesOfRun(grind.id, run), { rememberAs: `cases of ${grind.id}/${run}` });
  return (
    <Panel title="Test cases" aside="In the order in which they ran">
      {cases.error?.status === 404 ? (
        <p class="placeholder">The order of this run’s cases is not on record.</p>
      ) : (
        <Loaded resource={cases}>{(all) => <Order grind={grind} run={run} all={all} />}</Loaded>
      )}
    </Panel>
  );
}

function Order({ grind, run, all }: Props & { all: CaseOfRun[] }) {
  const [text, setText] = useRemembered("sought case", "");
  const [isOnlyFailed, setOnlyFailed] = useRemembered("only failed cases", false);
  const found = useMemo(() => findInRun(all, text, isOnlyFailed), [all, text, isOnlyFailed]);
  const { most, toggle } = useShowAll(found.length, CASES_AT_FIRST, "test case");
  const isSearch = grind.spec.search !== undefined;
  return (
    <>
      <div class="case-controls padded">
        <Checkbox label="Only those that failed" isOn={isOnlyFailed} onSet={setOnlyFailed} />
        <SearchBox label="Search the cases" value={text} onSearch={(typed) => setText(typed ?? "")} />
      </div>
      {found.length === 0 ? (
        <p class="placeholder">No test case matches.</p>
      ) : (
        <ol class="case-order padded">
          {found.slice(0, most).map(({ name, result, place }) => (
            <li key={place} value={place}>
              <span class="muted">{formatCount(place)}</span> <Badge status={result} />{" "}
              <span>
                <MaybeLink href={isSearch ? undefined : casePath(grind.id, name)}>
                  <code>{name}</code>
                </MaybeLink>
                {result === "failed" && place > 1 && !isSearch && !grind.local && (
                  <small>
                    <Link href={searchPath(grind.id, { among: "cases", case: name, run: String(run) })}>
                      Which earlier cases does it need?
                    </Link>
                  </small>
                )}
              </span>
            </li>
          ))}
        </ol>
      )}
      {toggle}
    </>
  );
}
