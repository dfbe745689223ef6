import { type BuildBrief, listBuilds, listProjects } from "../../api/builds";
import { Age } from "../../components/Age";
import { Badge } from "../../components/Badge";
import { Command } from "../../components/Copy";
import { Link } from "../../components/Link";
import { Loaded } from "../../components/Loaded";
import { PageHeading } from "../../components/PageHeading";
import { Panel } from "../../components/Panel";
import { Segments } from "../../components/Segments";
import { ListTable } from "../../components/Tables";
import { accessOptions } from "../../logic/access";
import { plural } from "../../logic/format";
import { type BuildFilter, buildsPath, ciBuildPath } from "../../logic/routes";
import { navigate } from "../../state/address";
import { POLL_IDLE_MS, POLL_RARE_MS, useResource } from "../../state/use-resource";
import { useTitle } from "../../state/use-title";
import { BuildSource } from "./BuildSource";
import { RedCases } from "./RedCases";

const RED_DAYS = 14;
const RED_CASES = 5;

function titleOf({ branch, change, commit }: BuildFilter): string {
  const parts = [change && `change ${change}`, branch && `branch ${branch}`, commit && `commit ${commit}`];
  return parts.some(Boolean) ? `Builds of ${parts.filter(Boolean).join(", ")}` : "Latest builds";
}

export function BuildsPage({ filter }: { filter: BuildFilter }) {
  const { project, cursor, red } = filter;
  useTitle(project ? `Builds of ${project}` : "Builds");
  const path = buildsPath(filter);
  const builds = useResource(() => listBuilds(filter), { version: path, pollMs: () => POLL_IDLE_MS, rememberAs: path });
  const newest = { ...filter, cursor: undefined };
  const choices = [
    { name: "All", path: buildsPath({ ...newest, red: undefined }), isCurrent: !red },
    { name: "Red", path: buildsPath({ ...newest, red: "true" }), isCurrent: !!red },
  ];
  return (
    <>
      <PageHeading title={project ?? "CI builds"} parent={project ? { name: "Builds", path: "/builds" } : undefined}>
        <ProjectMenu project={project} />
      </PageHeading>
      <Panel title={titleOf(filter)} aside={<Segments label="Result" choices={choices} />}>
        <Loaded resource={builds}>
          {({ items, next_cursor }) => (
            <>
              {items.length > 0 && <BuildTable builds={items} />}
              {items.length === 0 &&
                (path === "/builds" ? <HowToRecord /> : <p class="placeholder">No build matches.</p>)}
              {(cursor ?? next_cursor) && (
                <nav class="pager padded" aria-label="Pages">
                  {cursor && <Link href={buildsPath(newest)}>Newest</Link>}
                  {next_cursor && <Link href={buildsPath({ ...filter, cursor: next_cursor })}>Older</Link>}
                </nav>
              )}
            </>
          )}
        </Loaded>
      </Panel>
      {project && (
        <Panel title="Cases that turned builds red" aside={`The last ${RED_DAYS} days`}>
          <RedCases days={RED_DAYS} limit={RED_CASES} project={project} />
        </Panel>
      )}
    </>
  );
}

function ProjectMenu({ project = "" }: { project?: string }) {
  const { data = [] } = useResource(listProjects, { pollMs: () => POLL_RARE_MS, rememberAs: "projects" });
  if (data.length === 0) return null;
  return (
    <select
      class="project-menu"
      aria-label="Project"
      value={project}
      onChange={(event) => navigate(buildsPath({ project: event.currentTarget.value || undefined }))}
    >
      <option value="">All projects</option>
      {data.map(({ name, builds }) => (
        <option value={name}>
          {name} ({plural(builds, "build")})
        </option>
      ))}
    </select>
  );
}

function HowToRecord() {
  return (
    <div class="padded">
      <p>
        No CI build is stored yet. An admin makes a token with the role recorder, and this line at the end of a CI job
        stores its JUnit or TAP reports:
      </p>
      <Command text={`grinder record ${accessOptions(location, "ci.token")} REPORT...`} />
    </div>
  );
}

function BuildTable({ builds }: { builds: BuildBrief[] }) {
  return (
    <ListTable class="builds" label="Builds" columns={["Result", "Build", "Cases", "Recorded"]}>
      {builds.map((build) => (
        <tr key={build.id}>
          <td>
            <Badge status={build.result} />
          </td>
          <th scope="row">
            <Link href={ciBuildPath(build.id)}>
              Build {build.id} of {build.project}
            </Link>
            <small>
              <BuildSource project={build.project} build={build} />
            </small>
          </th>
          <td>{build.summary}</td>
          <td class="muted">
            <Age time={build.recorded_at} />
          </td>
        </tr>
      ))}
    </ListTable>
  );
}
