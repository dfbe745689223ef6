import { getHistory } from "../../api/client";
import type { History } from "../../api/types";
import { Button } from "../../components/Button";
import { HeatMap } from "../../components/HeatMap";
import { LatestGrinds } from "../../components/LatestGrinds";
import { Link } from "../../components/Link";
import { Loaded } from "../../components/Loaded";
import { PageHeading } from "../../components/PageHeading";
import { Panel } from "../../components/Panel";
import { Legend, RateTable } from "../../components/RateTable";
import { useShowAll } from "../../components/ShowAll";
import { ListTable } from "../../components/Tables";
import { listSome, plural } from "../../logic/format";
import { plainText } from "../../logic/log-text";
import { axisEnd } from "../../logic/rates";
import { historyPath, homePath } from "../../logic/routes";
import { POLL_RARE_MS, useResource } from "../../state/use-resource";
import { useTitle } from "../../state/use-title";
import { NotFoundPage } from "../NotFoundPage";

const DAYS_MAPPED = 14;
const CHANGES_NAMED = 3;
const GROUPS_AT_FIRST = 10;

export function HistoryPage({ name, testCase }: { name: string; testCase?: string }) {
  useTitle(`History of ${testCase ?? name}`);
  const history = useResource(() => getHistory(name, testCase), { pollMs: () => POLL_RARE_MS });
  if (history.error?.status === 404) return <NotFoundPage what={`history of ${testCase ?? name}`} />;
  const grindsOn = (day: string) => homePath({ name, day });
  const parent = testCase ? { name, path: historyPath(name) } : { name: "Tests", path: "/history" };
  return (
    <>
      <PageHeading title={testCase ?? name} parent={parent}>
        <Button href={homePath({ name })}>All its grinds</Button>
      </PageHeading>
      <Loaded resource={history}>
        {(data) =>
          data.total.runs > 0 ? (
            <Rates history={data} grindsOn={grindsOn} />
          ) : (
            <p class="panel placeholder">No counted run of this test is on record.</p>
          )
        }
      </Loaded>
      {history.data && <Failures groups={history.data.groups} grindsOn={grindsOn} />}
      <LatestGrinds filter={{ name }} />
    </>
  );
}

type DayPath = (day: string) => string;

function Rates({ history, grindsOn }: { history: History; grindsOn: DayPath }) {
  const days = [...history.by_day].sort((a, b) => b.name.localeCompare(a.name));
  const end = axisEnd([...days, ...history.by_label]);
  // The newest come first, so that a narrow window cuts off the oldest.
  const mapped = days.slice(0, DAYS_MAPPED).map((day) => ({ ...day, name: day.name.slice("YYYY-".length) }));
  const noted = days.map((day) => ({ ...day, note: listSome(day.changes, CHANGES_NAMED) }));
  return (
    <>
      <section class="panel" aria-label="Summary">
        <div class={`conclusion ${history.total.failures > 0 ? "tone-warn" : "tone-good"}`}>
          <p class="sentence">Failed {history.total.text}.</p>
          <p class="muted">
            Over {plural(days.length, "day")} with runs (UTC). Only baselines count: no variant, search or verification.
          </p>
        </div>
      </section>
      <Panel title="Failure rates" aside={<Legend />}>
        <div class="rate-tables">
          <RateTable noun="day" tallies={noted} axisEnd={end} order="given" linkTo={({ name }) => grindsOn(name)} />
          <RateTable noun="label" tallies={history.by_label} axisEnd={end} order="final" />
        </div>
        {days.length > 1 && (
          <HeatMap
            label="Failures by day and label"
            caption={`The last ${mapped.length} days with runs, newest first`}
            columns={mapped}
          />
        )}
      </Panel>
    </>
  );
}

function Failures({ groups, grindsOn }: { groups: History["groups"]; grindsOn: DayPath }) {
  const { most, toggle } = useShowAll(groups.length, GROUPS_AT_FIRST, "kind");
  if (groups.length === 0) return null;
  const dayLink = (day: string) => <Link href={grindsOn(day)}>{day}</Link>;
  return (
    <Panel title="How it has failed">
      <ListTable label="Kinds of failure" columns={["Failure", "Runs", "Seen"]}>
        {groups.slice(0, most).map(({ signature, title, count, first_seen, last_seen }) => (
          <tr key={signature}>
            <th scope="row">{plainText(title)}</th>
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
