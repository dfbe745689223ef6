import { cancelGrind } from "../../api/client";
import type { Grind, RerunInput } from "../../api/types";
import { Button, WhyNot } from "../../components/Button";
import { HuntButton } from "../../components/HuntButton";
import { Icon } from "../../components/Icon";
import { Notice } from "../../components/Notice";
import { PageHeading } from "../../components/PageHeading";
import { useCancel } from "../../components/use-cancel";
import { mixesCandidates } from "../../logic/grind";
import { whyNotHunt, whyNotRerun, whyNotSearch } from "../../logic/permissions";
import { casesPath, huntFormPath, rerunPath, searchPath, verifyPath } from "../../logic/routes";
import { useCaller } from "../../state/session";
import { useAction } from "../../state/use-action";
import { useStart } from "../../state/use-start";

const MORE_RUNS_FACTOR = 5;
const MOST_RUNS_SUGGESTED = 1_000_000;

/** The grind's name, and what can be done with it. */
export function Heading({ grind, onCancelled }: { grind: Grind; onCancelled: () => void }) {
  const action = useAction();
  const cancel = useCancel(grind, () => cancelGrind(grind.id).then(onCancelled));
  const start = useStart();
  const caller = useCaller();
  const { id, spec, seenBy } = grind;
  const refusal = whyNotRerun(caller, grind);
  const huntRefusal = mixesCandidates(grind) ? undefined : whyNotHunt(caller, grind);
  // Its only failures are the old build's.
  const isFixed = grind.finding === "fixed" ? "It was shown to be fixed." : undefined;
  const noFailure = grind.total.failures === 0 ? "No run has failed." : undefined;
  const moreRuns = Math.max(spec.runs, Math.min(spec.runs * MORE_RUNS_FACTOR, MOST_RUNS_SUGGESTED));
  const ofCase = { case: seenBy };
  const rerun = (body: RerunInput) =>
    action.start(() => start({ kind: "rerun", of: id, body: { ...ofCase, ...body } }));
  const keptSeed =
    !refusal &&
    spec.run_seed !== undefined &&
    `“Rerun” and “Only where it failed” give every run the seed ${spec.run_seed} again. “More runs…” draws fresh seeds.`;

  const title = (
    <>
      <span class="muted">#{id}</span> {grind.name}
    </>
  );
  return (
    <>
      <PageHeading
        title={seenBy ?? title}
        parent={seenBy ? { name: `#${id} ${grind.name}`, path: casesPath(id) } : undefined}
      >
        {cancel.button}
        <Button class="primary" whyNot={refusal} title="The same test on the same labels" onClick={() => rerun({})}>
          <Icon name="repeat" />
          Rerun
        </Button>
        <Button
          whyNot={refusal ?? noFailure}
          title="Rerun on the agents where a run failed"
          onClick={() => rerun({ where_failed: true })}
        >
          Only where it failed
        </Button>
        <Button whyNot={refusal} href={rerunPath(id, { ...ofCase, runs: String(moreRuns) })}>
          More runs…
        </Button>
        {!mixesCandidates(grind) && (
          <>
            <Button whyNot={refusal} href={rerunPath(id, { ...ofCase, vs: "" })}>
              Add a variant…
            </Button>
            <Button whyNot={refusal ?? (spec.search ? undefined : noFailure)} href={verifyPath(id, ofCase)}>
              Verify a fix…
            </Button>
            <Button
              whyNot={whyNotSearch(caller, grind) ?? noFailure}
              href={searchPath(id, { ...ofCase, among: spec.case && "cases" })}
            >
              Find the cause…
            </Button>
            <Button whyNot={huntRefusal ?? isFixed} href={huntFormPath(id, ofCase)}>
              Set up a hunt…
            </Button>
            <HuntButton class="primary" whyNot={huntRefusal ?? isFixed} request={{ grind: id, ...ofCase }}>
              Hunt
            </HuntButton>
          </>
        )}
      </PageHeading>
      <WhyNot reasons={[refusal, cancel.refusal, keptSeed, huntRefusal]} />
      {cancel.notices}
      {action.problem && <Notice kind="error">{action.problem}</Notice>}
    </>
  );
}
