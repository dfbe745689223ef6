import { useState } from "preact/hooks";
import { type Build, type BuildFailure, findBuildCases, getBuild, listBuildFailures } from "../../api/builds";
import { Badge, toneOf } from "../../components/Badge";
import { Button, WhyNot } from "../../components/Button";
import { Chips } from "../../components/Chips";
import { Disclosure } from "../../components/Disclosure";
import { Facts } from "../../components/Facts";
import { GrowingRows } from "../../components/GrowingRows";
import { Link } from "../../components/Link";
import { Loaded } from "../../components/Loaded";
import { Notice } from "../../components/Notice";
import { PageHeading } from "../../components/PageHeading";
import { Panel } from "../../components/Panel";
import { SearchBox } from "../../components/SearchBox";
import { Segments } from "../../components/Segments";
import { useShowAll } from "../../components/ShowAll";
import { ListTable } from "../../components/Tables";
import { formatCount, formatMoment, plural } from "../../logic/format";
import { plainText } from "../../logic/log-text";
import { whyNot } from "../../logic/permissions";
import { buildsPath, caseHistoryPath, ciBuildPath, triageFormPath } from "../../logic/routes";
import { useCaller } from "../../state/session";
import { useGrowingList } from "../../state/use-growing-list";
import { POLL_RARE_MS, useResource } from "../../state/use-resource";
import { useTitle } from "../../state/use-title";
import { NotFoundPage } from "../NotFoundPage";
import { BuildSource } from "./BuildSource";
import { BuildTriages } from "./BuildTriages";

const PARTS_AT_FIRST = 10;

export function CiBuildPage({ id }: { id: number }) {
  useTitle(`Build ${id}`);
  const resource = useResource(() => getBuild(id), { pollMs: () => POLL_RARE_MS, rememberAs: ciBuildPath(id) });
  const triageRefusal = whyNot(useCaller(), "triage a build");
  if (resource.error?.status === 404) return <NotFoundPage what={`build ${id}`} />;
  return (
    <Loaded resource={resource}>
      {(build) => (
        <>
          <PageHeading
            title={`Build ${id}`}
            parent={{ name: build.project, path: buildsPath({ project: build.project }) }}
          >
            {build.attempts.length > 1 && <Attempts build={build} />}
            {build.url && (
              <a class="button" href={build.url} rel="noreferrer">
                Open in CI
              </a>
            )}
            {build.result !== "passed" && (
              <Button class="primary" whyNot={triageRefusal} href={triageFormPath(id)}>
                Triage…
              </Button>
            )}
          </PageHeading>
          <WhyNot reasons={[build.result !== "passed" && triageRefusal]} />
          <Summary build={build} />
          <BuildTriages build={id} />
          {build.failures.length > 0 && <Failures build={build} />}
          <Parts build={build} />
          <CaseSearch build={build} />
        </>
      )}
    </Loaded>
  );
}

function Attempts({ build }: { build: Build }) {
  const choices = build.attempts.map(({ id, attempt }) => ({
    name: `Attempt ${attempt}`,
    path: ciBuildPath(id),
    isCurrent: id === build.id,
  }));
  return <Segments label="Attempts" choices={choices} />;
}

function Summary({ build }: { build: Build }) {
  const problems = build.parts.flatMap((part) => part.problems);
  return (
    <section class="panel summary" aria-label="Summary">
      <div class={`conclusion ${toneOf(build.result)}`}>
        <p class="sentence">{build.summary}</p>
        <Facts
          facts={[
            [
              "Of",
              (build.commit ?? build.branch ?? build.change) && <BuildSource project={build.project} build={build} />,
            ],
            ["In CI", build.build],
            ["Recorded", `${formatMoment(build.recorded_at)}, by ${build.recorded_by}`],
          ]}
        />
        {!build.main && <p class="muted">It is not of the main branch, so it does not count in its cases’ rates.</p>}
        {problems.length > 0 && <Notice kind="warning">{problems.join("; ")}.</Notice>}
      </div>
    </section>
  );
}

function Failures({ build }: { build: Build }) {
  const list = useGrowingList(
    (cursor) => listBuildFailures(build.id, cursor),
    ({ id }) => id,
    build.parts.length,
    `failures of build ${build.id}`,
  );
  return (
    <Panel title="Failures">
      <GrowingRows
        list={list}
        whenEmpty="No case failed."
        row={(failure) => <Failure key={failure.id} build={build} failure={failure} />}
      />
    </Panel>
  );
}

function Failure({ build, failure }: { build: Build; failure: BuildFailure }) {
  const { name, result, message, text } = failure;
  const part = build.parts.length > 1 ? build.parts.find(({ id }) => id === failure.part) : undefined;
  return (
    <div class="build-failure padded">
      <p>
        <Badge status={result} /> <Link href={caseHistoryPath(build.project, name)}>{name}</Link>{" "}
        {part && <span class="chip">{part.shard ?? part.machine}</span>}
      </p>
      {text ? (
        <Disclosure summary={message || "Its text"}>
          <pre>{plainText(text)}</pre>
        </Disclosure>
      ) : (
        <p class="muted">{message || "Its report does not say how."}</p>
      )}
    </div>
  );
}

function Parts({ build: { parts } }: { build: Build }) {
  const { most, toggle } = useShowAll(parts.length, PARTS_AT_FIRST, "shard");
  return (
    <Panel title="Where it ran">
      <ListTable label="Shards" columns={["Machine", "Cases", "Labels"]}>
        {parts.slice(0, most).map(({ id, shard, url, machine, labels, counts }) => (
          <tr key={id}>
            <th scope="row">
              {machine}
              {shard && (
                <small class="muted">
                  {url ? (
                    <a href={url} rel="noreferrer">
                      Shard {shard}
                    </a>
                  ) : (
                    `Shard ${shard}`
                  )}
                </small>
              )}
            </th>
            <td>
              {formatCount(counts.passed)} passed, {formatCount(counts.failed)} failed, {formatCount(counts.skipped)}{" "}
              skipped
            </td>
            <td>{labels.length > 0 && <Chips names={labels} noun="label" />}</td>
          </tr>
        ))}
      </ListTable>
      {toggle}
    </Panel>
  );
}

function CaseSearch({ build }: { build: Build }) {
  const [text, setText] = useState<string>();
  return (
    <Panel title="Cases" aside={<SearchBox label="Part of a name" value={text} onSearch={setText} />}>
      {text ? <FoundCases build={build} text={text} /> : <p class="placeholder">Find any case, to see its history.</p>}
    </Panel>
  );
}

function FoundCases({ build, text }: { build: Build; text: string }) {
  const found = useResource(() => findBuildCases(build.id, text), { version: text });
  return (
    <Loaded resource={found}>
      {({ items, matches }) => (
        <div class="rows">
          {items.length === 0 && <p class="placeholder">No case has that in its name.</p>}
          {items.map(({ name, part, result }) => (
            <p key={`${part} ${name}`} class="build-failure padded">
              <Badge status={result} /> <Link href={caseHistoryPath(build.project, name)}>{name}</Link>
            </p>
          ))}
          {matches > items.length && (
            <p class="padded muted">
              These are the first {items.length} of {plural(matches, "case")}.
            </p>
          )}
        </div>
      )}
    </Loaded>
  );
}
