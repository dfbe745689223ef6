import { getHistory } from "../../api/client";
import type { History, Tally } from "../../api/types";
import { Button } from "../../components/Button";
import { Facts } from "../../components/Facts";
import { HeatMap } from "../../components/HeatMap";
import { LatestGrinds } from "../../components/LatestGrinds";
import { Link } from "../../components/Link";
import { Loaded } from "../../components/Loaded";
import { PageHeading } from "../../components/PageHeading";
import { Panel } from "../../components/Panel";
import { Legend, RateTable } from "../../components/RateTable";
import { Segments } from "../../components/Segments";
import { useShowAll } from "../../components/ShowAll";
import { ListTable } from "../../components/Tables";
import { listSome, plural } from "../../logic/format";
import { viewBehind } from "../../logic/grind";
import { plotOf, plotUnitOf, splitLabels } from "../../logic/history";
import { plainText } from "../../logic/log-text";
import { axisEnd } from "../../logic/rates";
import { caseHistoryPath, grindPath, historyPath, type HistoryView, homePath, RUNS_ANCHOR } from "../../logic/routes";
import { POLL_IDLE_MS, POLL_RARE_MS, useResource } from "../../state/use-resource";
import { useTitle } from "../../state/use-title";
import { NotFoundPage } from "../NotFoundPage";
import { HistoryRuns } from "./HistoryRuns";
import { RatePlot } from "./RatePlot";

const DAYS_MAPPED = 14;
const CHANGES_NAMED = 3;
const LABELS_NAMED = 20;
const GROUPS_AT_FIRST = 10;

interface Props {
  name: string;
  testCase?: string;
  view: HistoryView;
}

export function HistoryPage({ name, testCase, view }: Props) {
  useTitle(`History of ${testCase ?? name}`);
  const history = useResource(() => getHistory(name, testCase), {
    pollMs: ({ total }) => (total.runs > 0 ? POLL_RARE_MS : POLL_IDLE_MS),
    rememberAs: historyPath(name, testCase),
  });
  if (history.error?.status === 404) return <NotFoundPage what={`history of ${testCase ?? name}`} />;
  const parent = testCase ? { name, path: historyPath(name) } : { name: "Tests", path: "/history" };
  const runsPath = (filter: HistoryView) =>
    `${historyPath(name, testCase, { plot: view.plot, ...filter })}#${RUNS_ANCHOR}`;
  return (
    <>
      <PageHeading title={testCase ?? name} parent={parent}>
        <Button href={homePath({ name })}>All its grinds</Button>
      </PageHeading>
      <Loaded resource={history}>
        {(data) => (
          <>
            <Answer history={data} />
            {data.by_day.length > 0 && (
              <>
                <OverTime history={data} view={view} runsPath={runsPath} />
                <Rates history={data} runsPath={runsPath} />
                <Failures history={data} runsPath={runsPath} />
                <HistoryRuns history={data} view={view} pathTo={runsPath} />
              </>
            )}
          </>
        )}
      </Loaded>
      <LatestGrinds filter={{ name }} />
    </>
  );
}

interface PartProps {
  history: History;
  runsPath: (filter: HistoryView) => string;
}

function toneOf({ total, change }: History): string {
  if (total.runs === 0) return "tone-plain";
  return total.failures === 0 || change?.after.failures === 0 ? "tone-good" : "tone-warn";
}

function Answer({ history }: { history: History }) {
  const { answer, total, grinds, other_grinds, by_day } = history;
  return (
    <section class="panel summary" aria-label="Summary">
      <div class={`conclusion ${toneOf(history)}`}>
        <p class="sentence">{answer.text}</p>
        <Facts
          facts={[
            ["Where", answer.where],
            ["When", answer.when],
            ["In CI", history.projects.length > 0 && <InProjects history={history} />],
            [
              "In all",
              total.runs > 0 &&
                `Failed ${total.text}, in ${plural(grinds, "grind")} on ${plural(by_day.length, "day")} (UTC).`,
            ],
          ]}
        />
        <p class="muted">
          Only baselines count: no variant, search, verification, chaos or repeat of one seed.
          {other_grinds > 0 && ` That leaves out ${plural(other_grinds, "grind")}.`}
        </p>
      </div>
    </section>
  );
}

function InProjects({ history }: { history: History }) {
  return history.projects.map(({ name, text }) => (
    <div key={name}>
      <Link href={caseHistoryPath(name, history.case ?? "")}>Builds of {name}</Link>: {text}
    </div>
  ));
}

function OverTime({ history, view, runsPath }: PartProps & { view: HistoryView }) {
  const unit = plotUnitOf(history, view.plot);
  const plot = plotOf(history, unit);
  const choices = (["day", "grind"] as const).map((choice) => ({
    name: `By ${choice}`,
    path: historyPath(history.name, history.case ?? undefined, { ...view, plot: choice }),
    isCurrent: choice === unit,
  }));
  return (
    <Panel title="Over time" aside={<Segments label="Plot" choices={choices} />}>
      <div class="padded">
        <RatePlot
          label={`Failure rate by ${unit}`}
          plot={plot}
          linkTo={({ key, tally }) =>
            unit === "day" ? runsPath({ day: key, outcome: viewBehind(tally) }) : grindPath(Number(key))
          }
        />
        <p class="aside">
          A dot is the rate seen, and its line the 95% interval.
          {plot.changeAt !== undefined && " The shade begins where the rate changed."}
          {plot.isCut && ` These are the latest ${plural(plot.points.length, unit)} with runs.`}
        </p>
      </div>
    </Panel>
  );
}

function Rates({ history, runsPath }: PartProps) {
  const { telling, shared } = splitLabels(history);
  const days = [...history.by_day].reverse();
  const end = axisEnd([...days, ...telling, ...history.by_agent]);
  // The newest come first, so that a narrow window cuts off the oldest.
  const mapped = days.slice(0, DAYS_MAPPED).map(({ name, by_label }) => ({
    name,
    heading: name.slice("YYYY-".length),
    by_label: by_label.filter((label) => !shared.includes(label.name)),
  }));
  const noted = days.map((day) => ({ ...day, note: listSome(day.changes, CHANGES_NAMED) }));
  // Only a test case's failures can be listed.
  const runsBehind = (tally: Tally, filter: HistoryView) =>
    history.case && tally.failures === 0 ? undefined : runsPath({ ...filter, outcome: viewBehind(tally) });
  const table = (noun: "label" | "agent", tallies: History["by_label"]) => (
    <RateTable
      noun={noun}
      tallies={tallies}
      axisEnd={end}
      order="final"
      linkTo={(tally) => runsBehind(tally, { [noun]: tally.name })}
    />
  );
  return (
    <Panel title="Failure rates" aside={<Legend />}>
      <div class="rate-tables">
        {telling.length > 0 && table("label", telling)}
        {table("agent", history.by_agent)}
        <RateTable
          noun="day"
          tallies={noted}
          axisEnd={end}
          order="given"
          linkTo={({ name: day }) => homePath({ name: history.name, day })}
        />
        {shared.length > 0 && <p class="whole-row muted">All its machines have {listSome(shared, LABELS_NAMED)}.</p>}
      </div>
      {days.length > 1 && (
        <HeatMap
          label="Failures by day and label"
          caption={`The last ${mapped.length} days with runs, newest first`}
          columns={mapped}
          linkTo={(day, label, tally) => runsBehind(tally, { day, label })}
        />
      )}
    </Panel>
  );
}

function Failures({ history: { name, groups }, runsPath }: PartProps) {
  const { most, toggle } = useShowAll(groups.length, GROUPS_AT_FIRST, "kind");
  if (groups.length === 0) return null;
  const dayLink = (day: string) => <Link href={homePath({ name, day })}>{day}</Link>;
  return (
    <Panel title="How it has failed">
      <ListTable label="Kinds of failure" columns={["Failure", "Runs", "Seen"]}>
        {groups.slice(0, most).map(({ signature, title, count, first_seen, last_seen }) => (
          <tr key={signature}>
            <th scope="row">
              <Link href={runsPath({ signature })}>{plainText(title)}</Link>
            </th>
            <td class="unbroken">{plural(count, "run")}</td>
            <td class="muted unbroken">
              {dayLink(first_seen)}
              {first_seen !== last_seen && <> to {dayLink(last_seen)}</>}
            </td>
          </tr>
        ))}
      </ListTable>
      {toggle}
    </Panel>
  );
}
