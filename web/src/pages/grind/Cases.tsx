import { listCases } from "../../api/client";
import type { CasePage, Grind } from "../../api/types";
import { Loaded } from "../../components/Loaded";
import { Panel } from "../../components/Panel";
import { SearchBox } from "../../components/SearchBox";
import { Segments } from "../../components/Segments";
import { ListTable } from "../../components/Tables";
import { CASE_CLASSES, clustersOf, countCases } from "../../logic/cases";
import { capitalise, formatCount, plural } from "../../logic/format";
import { isLive } from "../../logic/grind";
import { type CaseFilter, CASES_ANCHOR, casesPath } from "../../logic/routes";
import { replaceAddress, showAnchor } from "../../state/address";
import { useRemembered } from "../../state/use-remembered";
import { POLL_IDLE_MS, useResource } from "../../state/use-resource";
import { ClusterRows } from "./CaseRows";

const COLUMNS = ["Result", "Test case", "Failures", "Where", "How"];

interface Props {
  grind: Grind;
  filter: CaseFilter;
}

/** The coordinator searches and pages the list, which may have tens of thousands of cases. */
export function Cases({ grind, filter }: Props) {
  const view = casesPath(grind.id, filter);
  const [paging, setPaging] = useRemembered("pages of cases", { view, cursors: [] as string[] });
  const cursors = paging.view === view ? paging.cursors : [];
  const cursor = cursors.at(-1);
  const list = useResource(async () => ({ ...(await listCases(grind.id, filter, cursor)), view, cursors }), {
    version: `${view} ${cursor ?? ""} ${grind.state}`,
    pollMs: () => (isLive(grind) ? POLL_IDLE_MS : null),
    rememberAs: `${view} ${cursor ?? ""}`,
  });

  function turnTo(page: string[]) {
    setPaging({ view: list.data?.view ?? view, cursors: page });
    replaceAddress(view);
    showAnchor();
  }

  return (
    <Panel
      title="Test cases"
      id={CASES_ANCHOR}
      aside={grind.by_variant.length > 1 && <VariantChoice grind={grind} filter={filter} />}
    >
      <div class="case-controls padded">
        <ClassChoice grind={grind} filter={filter} counts={list.data?.counts ?? grind.case_counts} />
        <SearchBox
          label="Search the cases"
          value={filter.q}
          onSearch={(q) => replaceAddress(casesPath(grind.id, { ...filter, q }))}
        />
      </div>
      <Loaded resource={list}>
        {(page) => (
          <>
            {page.items.length === 0 ? (
              <p class="placeholder">No test case matches.</p>
            ) : (
              <ListTable class="test-cases" label="Test cases" columns={COLUMNS}>
                {clustersOf(page.items).map((cluster) => (
                  <ClusterRows key={cluster.cases[0]?.name} grind={grind} cluster={cluster} />
                ))}
              </ListTable>
            )}
            <Footer page={page} headline={grind.answer.text} turnTo={turnTo} />
          </>
        )}
      </Loaded>
    </Panel>
  );
}

function ClassChoice({ grind, filter, counts }: Props & Pick<CasePage, "counts">) {
  const choices = [undefined, ...CASE_CLASSES].map((name) => ({
    name: `${capitalise(name ?? "all")} ${formatCount(name ? counts[name] : countCases(counts))}`,
    path: casesPath(grind.id, { ...filter, class: name }),
    isCurrent: name === filter.class?.toLowerCase(),
  }));
  return <Segments label="Class of case" choices={choices} />;
}

function VariantChoice({ grind, filter }: Props) {
  const choices = [undefined, ...grind.by_variant.map(({ name }) => name)].map((name) => ({
    name: name ?? "Each at its worst",
    path: casesPath(grind.id, { ...filter, of: name }),
    isCurrent: name === filter.of,
  }));
  return <Segments label="Variant of the cases" choices={choices} />;
}

interface FooterProps {
  /** `cursors` led to this page, one for each page before it. */
  page: CasePage & { cursors: string[] };
  /** What the page begins with, which is often the summary of the cases. */
  headline: string;
  turnTo: (cursors: string[]) => void;
}

function Footer({ page, headline, turnTo }: FooterProps) {
  const { summary, matches, items, cursors, next_cursor: next } = page;
  if (summary === headline && items.length === matches) return null;
  return (
    <div class="case-controls padded muted">
      <p>{summary !== headline && summary}</p>
      {items.length < matches && (
        <div class="actions">
          <span role="status">
            Page {cursors.length + 1}: {items.length} of {plural(matches, "case")}
          </span>
          <button class="small" disabled={cursors.length === 0} onClick={() => turnTo(cursors.slice(0, -1))}>
            Previous cases
          </button>
          <button class="small" disabled={next === null} onClick={() => next && turnTo([...cursors, next])}>
            Next cases
          </button>
        </div>
      )}
    </div>
  );
}
