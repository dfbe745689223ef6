import { type CaseHistory, getCaseHistory } from "../../api/builds";
import { Age } from "../../components/Age";
import { Facts } from "../../components/Facts";
import { Link } from "../../components/Link";
import { Loaded } from "../../components/Loaded";
import { PageHeading } from "../../components/PageHeading";
import { Panel } from "../../components/Panel";
import { Legend, RateTable } from "../../components/RateTable";
import { ListTable } from "../../components/Tables";
import { formatCount, plural } from "../../logic/format";
import { splitLabels } from "../../logic/history";
import { axisEnd } from "../../logic/rates";
import { buildsPath, caseHistoryPath, ciBuildPath, grindPath } from "../../logic/routes";
import { POLL_RARE_MS, useResource } from "../../state/use-resource";
import { useTitle } from "../../state/use-title";
import { NotFoundPage } from "../NotFoundPage";
import { BuildSource } from "./BuildSource";

interface PartProps {
  history: CaseHistory;
}

export function CaseHistoryPage({ project, testCase }: { project: string; testCase: string }) {
  useTitle(`History of ${testCase}`);
  const resource = useResource(() => getCaseHistory(project, testCase), {
    pollMs: () => POLL_RARE_MS,
    rememberAs: caseHistoryPath(project, testCase),
  });
  if (resource.error?.status === 404) return <NotFoundPage what={`history of ${testCase} in ${project}`} />;
  return (
    <>
      <PageHeading title={resource.data?.case ?? testCase} parent={{ name: project, path: buildsPath({ project }) }} />
      <Loaded resource={resource}>
        {(history) => (
          <>
            <Answer history={history} />
            {history.total.runs > 0 && <Rates history={history} />}
            {history.failures.length > 0 && <Failures history={history} />}
            <Latest history={history} />
          </>
        )}
      </Loaded>
    </>
  );
}

function Answer({ history: { answer, total, first_failure: first, project } }: PartProps) {
  const tone = total.runs === 0 ? "tone-plain" : total.failures === 0 ? "tone-good" : "tone-warn";
  const firstSeen = first && (
    <>
      <Link href={ciBuildPath(first.id)}>Build {first.id}</Link> <BuildSource project={project} build={first} />
    </>
  );
  return (
    <section class="panel summary" aria-label="Summary">
      <div class={`conclusion ${tone}`}>
        <p class="sentence">{answer.text}</p>
        <Facts
          facts={[
            ["Where", answer.where],
            ["When", answer.when],
            ["First seen", firstSeen],
          ]}
        />
      </div>
    </section>
  );
}

function Rates({ history }: PartProps) {
  const { by_agent, by_day, machines } = history;
  const { telling } = splitLabels(history);
  const end = axisEnd([...by_day, ...telling, ...by_agent]);
  return (
    <Panel title="Failure rates on the main branch" aside={<Legend />}>
      <div class="rate-tables">
        {telling.length > 0 && <RateTable noun="label" tallies={telling} axisEnd={end} order="final" />}
        <RateTable noun="machine" tallies={by_agent} axisEnd={end} order="final" />
        <RateTable noun="day" tallies={[...by_day].reverse()} axisEnd={end} order="given" />
        {machines > by_agent.length && (
          <p class="whole-row muted">
            Of {plural(machines, "machine")}, the {by_agent.length} with most failures are listed.
          </p>
        )}
      </div>
    </Panel>
  );
}

function Failures({ history: { failures, project } }: PartProps) {
  return (
    <Panel title="Latest failures">
      <ListTable class="latest-failures" label="Latest failures" columns={["Build", "Failure"]}>
        {failures.map(({ build, message }) => (
          <tr>
            <th scope="row">
              <Link href={ciBuildPath(build.id)}>Build {build.id}</Link>
              <small>
                <BuildSource project={project} build={build} />
              </small>
            </th>
            <td>{message || <span class="muted">Its report does not say how.</span>}</td>
          </tr>
        ))}
      </ListTable>
    </Panel>
  );
}

function outcomeOf({ runs, failures }: CaseHistory["latest"][number]): string {
  if (runs === 0) return "Skipped";
  if (runs === 1) return failures > 0 ? "Failed" : "Passed";
  return `Failed ${formatCount(failures)} of ${formatCount(runs)}`;
}

function Latest({ history: { latest, project } }: PartProps) {
  return (
    <Panel title="Latest builds and grinds" aside="Grinds with a case of this name are listed, but not counted">
      <ListTable label="Latest builds and grinds" columns={["What", "Of", "This case", "When"]}>
        {latest.map((entry) => (
          <tr key={`${entry.kind} ${entry.id}`}>
            <th scope="row">
              {entry.build ? (
                <Link href={ciBuildPath(entry.id)}>CI build {entry.id}</Link>
              ) : (
                <Link href={grindPath(entry.id)}>Grind #{entry.id}</Link>
              )}
            </th>
            <td>{entry.build ? <BuildSource project={project} build={entry.build} /> : entry.name}</td>
            <td>{entry.failures > 0 ? <b>{outcomeOf(entry)}</b> : outcomeOf(entry)}</td>
            <td class="muted">
              <Age time={entry.at} />
            </td>
          </tr>
        ))}
      </ListTable>
    </Panel>
  );
}
