import { listGrinds } from "../../api/client";
import { type Inquiry, type InquiryKind, listInquiries } from "../../api/inquiries";
import type { GrindBrief, Page } from "../../api/types";
import { Button } from "../../components/Button";
import { JoinAnAgent, StartAGrind } from "../../components/FirstSteps";
import { FlakyTests } from "../../components/FlakyTests";
import { GrindTable } from "../../components/GrindTable";
import { InquiryTable } from "../../components/InquiryTable";
import { Link } from "../../components/Link";
import { Loaded } from "../../components/Loaded";
import { PageHeading } from "../../components/PageHeading";
import { Panel } from "../../components/Panel";
import { SearchBox } from "../../components/SearchBox";
import { Segments } from "../../components/Segments";
import { isLive } from "../../logic/grind";
import { whyNot } from "../../logic/permissions";
import { type GrindFilter, homePath, inquiriesPath, listsSteps, newGrindPath } from "../../logic/routes";
import { replaceAddress } from "../../state/address";
import { useCaller } from "../../state/session";
import { POLL_IDLE_MS, POLL_LIVE_MS, useResource } from "../../state/use-resource";
import { useTitle } from "../../state/use-title";
import { Fleet } from "./Fleet";

const LIVE_LISTED = 10;
const INQUIRIES_LISTED = 5;
const FLAKY_DAYS = 14;
const FLAKY_LISTED = 5;

const VIEWS: (GrindFilter & { title: string })[] = [
  { title: "All" },
  { title: "Running", state: "running" },
  { title: "Queued", state: "queued" },
  { title: "Flaky", verdict: "flaky" },
  { title: "Failed", verdict: "failed" },
  { title: "Passed", verdict: "passed" },
  { title: "No verdict", verdict: "no_verdict" },
];

interface Lists {
  filter: GrindFilter;
  page: Page<GrindBrief>;
  /** The running and the queued, which may be older than the whole first page. Only where nothing is filtered. */
  live?: Page<GrindBrief>[];
  /** The newest, where nothing is filtered. */
  inquiries?: Record<InquiryKind, Page<Inquiry>>;
}

async function loadLists(filter: GrindFilter): Promise<Lists> {
  if (Object.keys(filter).length > 0) return { filter, page: await listGrinds(filter) };
  const [page, hunt, triage, ...live] = await Promise.all([
    listGrinds(filter),
    listInquiries("hunt", { limit: INQUIRIES_LISTED }),
    listInquiries("triage", { limit: INQUIRIES_LISTED }),
    ...["running", "queued"].map((state) => listGrinds({ state, steps: "false" }, LIVE_LISTED)),
  ]);
  return { filter, page, live, inquiries: { hunt, triage } };
}

const inquiriesIn = (inquiries: Lists["inquiries"]) =>
  inquiries ? [...inquiries.hunt.items, ...inquiries.triage.items] : [];

const isBusy = ({ page, live = [], inquiries }: Lists) =>
  [page, ...live].some(({ items }) => items.some(({ state }) => state === "running")) ||
  inquiriesIn(inquiries).some(isLive);

export function HomePage({ filter }: { filter: GrindFilter }) {
  useTitle("Grinds");
  const lists = useResource(() => loadLists(filter), {
    version: homePath(filter),
    rememberAs: homePath(filter),
    pollMs: (data) => (isBusy(data) ? POLL_LIVE_MS : POLL_IDLE_MS),
  });
  const firstPage = { ...filter, cursor: undefined };
  const choices = VIEWS.map(({ title, state, verdict }) => ({
    name: title,
    path: homePath({ ...firstPage, state, verdict }),
    isCurrent: state === filter.state && verdict === filter.verdict,
  }));
  return (
    <>
      <PageHeading title="Grinds">
        <SearchBox
          label="Search by name"
          value={filter.q}
          onSearch={(q) => replaceAddress(homePath({ ...firstPage, q }))}
        />
        <Segments label="Status" choices={choices} />
        <Button class="primary" href={newGrindPath()} whyNot={whyNot(useCaller(), "start a new grind")}>
          New grind
        </Button>
      </PageHeading>
      <Loaded resource={lists}>
        {(data) =>
          data.live && data.inquiries ? (
            <Overview page={data.page} live={data.live} inquiries={data.inquiries} />
          ) : (
            <Results {...data} />
          )
        }
      </Loaded>
    </>
  );
}

function Overview({ page, live, inquiries }: Required<Omit<Lists, "filter">>) {
  // A grind that starts between the two requests is in both replies.
  const current = new Map(live.flatMap(({ items }) => items).map((grind) => [grind.id, grind]));
  const others = page.items.filter(({ id }) => !current.has(id));
  if (page.items.length + inquiriesIn(inquiries).length === 0) {
    return (
      <>
        <Panel title="No grinds yet" aside="A grind runs one test many times, and shows where it fails.">
          <JoinAnAgent />
          <StartAGrind />
        </Panel>
        <Fleet isBusy={false} />
      </>
    );
  }
  const isCut = live.some(({ next_cursor }) => next_cursor !== null);
  return (
    <>
      {current.size > 0 && (
        <Panel
          title="Running and queued"
          aside={isCut && `The newest ${LIVE_LISTED} of each. The filters above show the rest`}
        >
          <GrindTable grinds={[...current.values()]} />
        </Panel>
      )}
      <LatestInquiries kind="hunt" page={inquiries.hunt} />
      <LatestInquiries kind="triage" page={inquiries.triage} />
      <div class="side-by-side">
        <Panel title="Flakiest tests" aside={<Link href="/history">Last {FLAKY_DAYS} days</Link>}>
          <FlakyTests
            days={FLAKY_DAYS}
            limit={FLAKY_LISTED}
            version={page.items
              .filter((grind) => !isLive(grind))
              .map(({ id }) => id)
              .join()}
          />
        </Panel>
        <Fleet isBusy={current.size > 0 || inquiriesIn(inquiries).some(isLive)} />
      </div>
      {others.length > 0 && (
        <Panel title="Latest grinds">
          <GrindTable grinds={others} />
        </Panel>
      )}
      <Pager filter={{}} page={page} />
    </>
  );
}

function LatestInquiries({ kind, page: { items, next_cursor } }: { kind: InquiryKind; page: Page<Inquiry> }) {
  if (items.length === 0) return null;
  return (
    <Panel
      title={`Latest ${kind}s`}
      aside={next_cursor !== null && <Link href={inquiriesPath(kind)}>See all {kind}s</Link>}
    >
      <InquiryTable kind={kind} inquiries={items} />
    </Panel>
  );
}

function Results({ filter, page }: Lists) {
  const terms = [
    filter.name && `named ${filter.name}`,
    filter.target && `of the target ${filter.target}`,
    filter.day && `that ran on ${filter.day} (UTC)`,
  ].filter(Boolean);
  return (
    <>
      <Panel title={["Grinds", ...terms].join(" ")} aside={<Link href="/">Clear the filters</Link>}>
        {page.items.length > 0 ? (
          <GrindTable grinds={page.items} areOfOneTest={!!filter.name} />
        ) : (
          <p class="placeholder">No grind matches.</p>
        )}
        {!listsSteps(filter) && (
          <p class="padded muted">
            <Link href={inquiriesPath("hunt")}>Hunts</Link>, <Link href={inquiriesPath("triage")}>triages</Link> and
            their steps are left out.{" "}
            <Link href={homePath({ ...filter, cursor: undefined, steps: "true" })}>List the steps too</Link>
          </p>
        )}
      </Panel>
      <Pager filter={filter} page={page} />
    </>
  );
}

function Pager({ filter, page }: Lists) {
  return (
    <nav class="pager" aria-label="Pages">
      {filter.cursor && <Link href={homePath({ ...filter, cursor: undefined })}>Newest grinds</Link>}
      {page.next_cursor !== null && <Link href={homePath({ ...filter, cursor: page.next_cursor })}>Older grinds</Link>}
    </nav>
  );
}
