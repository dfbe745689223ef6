import { cancelGrind } from "../../api/client";
import type { Grind, RerunInput } from "../../api/types";
import { Button, WhyNot } from "../../components/Button";
import { Icon } from "../../components/Icon";
import { Notice } from "../../components/Notice";
import { PageHeading } from "../../components/PageHeading";
import { isLive, mixesCandidates } from "../../logic/grind";
import { whyNotCancel, whyNotRerun, whyNotSearch } from "../../logic/permissions";
import { rerunPath, searchPath, verifyPath } from "../../logic/routes";
import { useCaller } from "../../state/session";
import { useAction } from "../../state/use-action";
import { useStart } from "../../state/use-start";

const MORE_RUNS_FACTOR = 5;
const MOST_RUNS_SUGGESTED = 1_000_000;
const CANCELLING = "The agents are stopping its runs. The results so far are kept.";

/** The grind's name, and what can be done with it. */
export function Heading({ grind, onCancelled }: { grind: Grind; onCancelled: () => void }) {
  const action = useAction();
  const cancelling = useAction();
  const start = useStart();
  const caller = useCaller();
  const { id, spec } = grind;
  const refusal = whyNotRerun(caller, grind);
  const cancelRefusal = isLive(grind) ? whyNotCancel(caller, grind) : undefined;
  const isCancelling = grind.cancelling || (isLive(grind) && cancelling.busy);
  const noFailure = grind.total.failures === 0 ? "No run has failed." : undefined;
  const moreRuns = Math.max(spec.runs, Math.min(spec.runs * MORE_RUNS_FACTOR, MOST_RUNS_SUGGESTED));
  const rerun = (body: RerunInput) => action.start(() => start({ kind: "rerun", of: id, body }));

  const title = (
    <>
      <span class="muted">#{id}</span> {grind.name}
    </>
  );
  return (
    <>
      <PageHeading title={title}>
        {isLive(grind) && (
          <Button
            class="danger"
            whyNot={isCancelling ? CANCELLING : cancelRefusal}
            onClick={() => cancelling.start(() => cancelGrind(id).then(onCancelled))}
          >
            {isCancelling ? "Cancelling…" : "Cancel"}
          </Button>
        )}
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
        <Button whyNot={refusal} href={rerunPath(id, { runs: String(moreRuns) })}>
          More runs…
        </Button>
        {!mixesCandidates(grind) && (
          <>
            <Button whyNot={refusal} href={rerunPath(id, { vs: "" })}>
              Add a variant…
            </Button>
            <Button whyNot={refusal ?? (spec.search ? undefined : noFailure)} href={verifyPath(id)}>
              Verify a fix…
            </Button>
            <Button whyNot={whyNotSearch(caller, grind) ?? noFailure} href={searchPath(id)}>
              Find the cause…
            </Button>
          </>
        )}
      </PageHeading>
      <WhyNot reasons={[refusal, cancelRefusal]} />
      {isCancelling && <Notice kind="waiting">{CANCELLING}</Notice>}
      {[cancelling, action].map(({ problem }) => problem && <Notice kind="error">{problem}</Notice>)}
    </>
  );
}
