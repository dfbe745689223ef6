import type { Grind } from "../../api/types";
import { Loaded } from "../../components/Loaded";
import { Notice } from "../../components/Notice";
import { PageHeading } from "../../components/PageHeading";
import { countCases } from "../../logic/cases";
import { capitalise } from "../../logic/format";
import { isLive, mixesCandidates, statusOf } from "../../logic/grind";
import { type CaseFilter, casesPath, type RunFilter } from "../../logic/routes";
import { useGrind } from "../../state/use-grind";
import { POLL_LIVE_MS, POLL_RARE_MS } from "../../state/use-resource";
import { useTitle } from "../../state/use-title";
import { Candidates } from "./Candidates";
import { Cases } from "./Cases";
import { Costs } from "./Costs";
import { Counts } from "./Counts";
import { Groups } from "./Groups";
import { Heading } from "./Heading";
import { MissingGrind } from "./MissingGrind";
import { NotCounted } from "./NotCounted";
import { Profiles } from "./Profiles";
import { Rates } from "./Rates";
import { Request } from "./Request";
import { Running } from "./Running";
import { Runs } from "./Runs";
import { Setups } from "./Setups";
import { StepOf } from "./StepOf";
import { Summary } from "./Summary";

interface Props {
  id: number;
  filter: RunFilter;
  caseFilter: CaseFilter;
  shownVariant?: string;
}

export function GrindPage(props: Props) {
  return props.filter.case ? <CaseOfGrind {...props} /> : <Results {...props} />;
}

/** The runs of a search are not judged again, so there a case only filters the list of runs. */
function CaseOfGrind(props: Props) {
  const whole = useGrind(props.id, POLL_RARE_MS);
  if (whole.error?.status === 404) return <MissingGrind id={props.id} />;
  return (
    <Loaded resource={whole}>
      {({ spec }) => <Results {...props} testCase={spec.search ? undefined : props.filter.case} />}
    </Loaded>
  );
}

/** Answers in order: is it flaky, where, how does it fail, and which runs show it. */
function Results({ id, filter, caseFilter, shownVariant, testCase }: Props & { testCase?: string }) {
  const resource = useGrind(id, POLL_LIVE_MS, testCase);
  const { data, error } = resource;
  useTitle(data ? `#${id} ${statusOf(data).replace("_", " ")}: ${data.seenBy ?? data.name}` : `#${id}`);
  if (error?.status === 404) return <MissingGrind id={id} />;
  if (testCase && error?.status === 400) return <NoSuchCase id={id} problem={error.message} />;
  return (
    <Loaded resource={resource}>
      {(grind) => (
        <>
          <Heading grind={grind} onCancelled={resource.reload} />
          {grind.spec.step_of && <StepOf grind={id} parent={grind.spec.step_of} />}
          <Summary grind={grind} />
          {isLive(grind) && <Running grind={grind} />}
          {mixesCandidates(grind) ? (
            <Candidates grind={grind} />
          ) : (
            <Rates grind={grind} shown={shownVariant ?? filter.variant} />
          )}
          <Groups grind={grind} />
          {grind.seenBy ? (
            <Runs grind={grind} filter={{ ...filter, case: grind.seenBy }} />
          ) : (
            <WholeRuns grind={grind} filter={filter} caseFilter={caseFilter} />
          )}
        </>
      )}
    </Loaded>
  );
}

function WholeRuns({ grind, filter, caseFilter }: { grind: Grind } & Pick<Props, "filter" | "caseFilter">) {
  return (
    <>
      {countCases(grind.case_counts) > 0 && !mixesCandidates(grind) && <Cases grind={grind} filter={caseFilter} />}
      <Costs grind={grind} />
      <Counts grind={grind} />
      <Profiles grind={grind} />
      <Request grind={grind} />
      <Runs grind={grind} filter={filter} />
      <NotCounted grind={grind} />
      <Setups grind={grind} />
    </>
  );
}

function NoSuchCase({ id, problem }: { id: number; problem: string }) {
  return (
    <>
      <PageHeading title="No such test case" parent={{ name: `The test cases of #${id}`, path: casesPath(id) }} />
      <Notice kind="problem">{capitalise(problem.replace(/^case: /, ""))}</Notice>
    </>
  );
}
