import { getMarks, getRun, listRuns, runLogUrl } from "../../api/client";
import type { Grind, RunDetail } from "../../api/types";
import { Age } from "../../components/Age";
import { Badge, toneOf } from "../../components/Badge";
import { Button, WhyNot } from "../../components/Button";
import { CertificateHint } from "../../components/CertificateHint";
import { Command } from "../../components/Copy";
import { type Fact, Facts } from "../../components/Facts";
import { Link } from "../../components/Link";
import { Loaded } from "../../components/Loaded";
import { StoredLog } from "../../components/log/StoredLog";
import { Notice } from "../../components/Notice";
import { PageHeading } from "../../components/PageHeading";
import { Panel } from "../../components/Panel";
import { serverOptions } from "../../logic/access";
import { capitalise, formatBytes, formatCount, formatDuration, listSome, plural } from "../../logic/format";
import { describeEnding, EVERY_OUTCOME, EXPIRED, FAILING_OUTCOMES, mixesCandidates } from "../../logic/grind";
import { plainText } from "../../logic/log-text";
import { whyNotRerun } from "../../logic/permissions";
import { grindPath, lineInFragment, rerunPath, runPath, runsPath } from "../../logic/routes";
import { describeCandidate } from "../../logic/search";
import { address, replaceFragment } from "../../state/address";
import { useCaller } from "../../state/session";
import { useResource } from "../../state/use-resource";
import { NotFoundPage } from "../NotFoundPage";
import { CasesInOrder } from "./CasesInOrder";
import { Chaos } from "./Chaos";
import { KeptFiles, Launch, Machine } from "./Circumstances";

const CASES_NAMED = 10;
const DISTURBANCES = {
  stall: "held up the agent",
  busy: "was busy with other work",
  memory: "ran short of memory",
  disk: "ran short of disk space",
};

interface Props {
  grind: Grind;
  run: RunDetail;
}

export function FinishedRun({ grind, number }: { grind: Grind; number: number }) {
  const resource = useResource(() => getRun(grind.id, number));
  if (resource.error?.status === 404) return <NotFoundPage what={`finished run ${number} in grind #${grind.id}`} />;
  return (
    <Loaded resource={resource}>
      {(run) => (
        <>
          <Heading grind={grind} run={run} />
          <Result grind={grind} run={run} />
          <Chaos grind={grind} run={run} />
          <Log grind={grind} run={run} />
          {run.tests && <CasesInOrder grind={grind} run={run.run} />}
          <KeptFiles grind={grind} run={run} />
          <div class="side-by-side">
            <Launch grind={grind} run={run} />
            <Machine grind={grind} run={run} />
          </div>
        </>
      )}
    </Loaded>
  );
}

function Heading({ grind, run }: Props) {
  const later = useResource(() =>
    listRuns(grind.id, { outcome: FAILING_OUTCOMES, from: String(run.run + 1) }, undefined, 1),
  );
  const next = later.data?.items[0];
  const refusal = whyNotRerun(useCaller(), grind);
  const canRepeat = run.agent !== null && !mixesCandidates(grind);
  return (
    <>
      <PageHeading title={`Run ${run.run}`} parent={{ name: `#${grind.id} ${grind.name}`, path: grindPath(grind.id) }}>
        {next && <Button href={runPath(grind.id, next.run)}>Next failure: run {next.run}</Button>}
        {canRepeat && (
          <Button
            href={rerunPath(grind.id, { run: String(run.run) })}
            whyNot={refusal}
            title="The same seed, on the same agent"
          >
            Repeat this run…
          </Button>
        )}
      </PageHeading>
      <WhyNot reasons={[canRepeat && refusal]} />
    </>
  );
}

function Result({ grind, run }: Props) {
  const group = grind.groups.find(({ signature }) => signature === run.signature);
  const ending = plainText(describeEnding(run));
  const title = group && plainText(group.title);
  const { tests } = run;
  const facts: Fact[] = [
    ["Message", run.message !== null && <code>{plainText(run.message)}</code>],
    ["Ending", title && title !== ending && ending],
    [
      "Tried",
      run.value !== null && (
        <Link href={runsPath(grind.id, { value: run.value, outcome: EVERY_OUTCOME })}>
          {describeCandidate(grind.spec, run.value)}
        </Link>
      ),
    ],
    [
      "Tests",
      tests &&
        `${formatCount(tests.passed)} passed, ${formatCount(tests.failed)} failed, ${formatCount(tests.skipped)} skipped`,
    ],
    ["Failed", tests && tests.failed_names.length > 0 && <code>{listSome(tests.failed_names, CASES_NAMED)}</code>],
    [
      "Group",
      group && (
        <Link href={runsPath(grind.id, { signature: group.signature })}>
          {plural(group.count, "run")} failed this way
        </Link>
      ),
    ],
    [
      "Counts",
      Object.entries(run.counts ?? {})
        .map(([event, count]) => `${event} ${formatCount(count)}`)
        .join(", "),
    ],
    ["Attempts", run.attempts > 1 && formatCount(run.attempts)],
    ["Processes left behind", run.leaked > 0 && formatCount(run.leaked)],
    [
      "Replay",
      <>
        <Command text={`grinder replay ${grind.id} ${run.run}${grind.local ? "" : ` ${serverOptions(location)}`}`} />
        {!grind.local && <CertificateHint />}
      </>,
    ],
  ];
  return (
    <section class="panel" aria-label="Summary">
      <div class={`conclusion ${toneOf(run.outcome)}`}>
        <p class="sentence">{title ?? (run.outcome === "pass" ? "Passed." : capitalise(ending || run.outcome))}</p>
        <div class="status-line">
          <span role="status">
            <Badge status={run.outcome} />
          </span>
          <span>
            on {run.agent ?? "no agent"} {grind.by_variant.length > 1 && <span class="chip">{run.variant}</span>}
          </span>
          <span>
            {formatDuration(run.seconds)}, {formatDuration(run.cpu_seconds)} of CPU, {formatBytes(run.peak_bytes)} of
            memory
          </span>
          <span>
            Ended <Age time={run.ended_at} />
          </span>
        </div>
        {run.disturbed.length > 0 && (
          <Notice kind="warning">
            Meanwhile its machine {run.disturbed.map((cause) => DISTURBANCES[cause]).join(", and ")}.
          </Notice>
        )}
        <Facts facts={facts} />
      </div>
    </section>
  );
}

function Log({ grind, run }: Props) {
  const line = lineInFragment(address.use().url.hash);
  const whyNone =
    run.outcome === "pass" ? "No log was kept: of passing runs, only the first few keep theirs." : "No log was kept.";
  return (
    <Panel title="Log">
      {run.has_log && !grind.expired ? (
        <StoredLog
          url={runLogUrl(grind.id, run.run)}
          label={`Log of run ${run.run}`}
          link={{
            line,
            set: (picked) => replaceFragment(`#L${picked}`),
            urlOf: (picked) => `${location.origin}${runPath(grind.id, run.run)}#L${picked}`,
          }}
          loadMarks={run.signature === null ? undefined : async () => (await getMarks(grind.id, run.run)).lines}
        />
      ) : (
        <p class="placeholder">{grind.expired ? EXPIRED : whyNone}</p>
      )}
    </Panel>
  );
}
