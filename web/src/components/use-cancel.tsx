import type { GrindBrief } from "../api/types";
import { isLive } from "../logic/grind";
import { whyNotCancel } from "../logic/permissions";
import { useCaller } from "../state/session";
import { useAction } from "../state/use-action";
import { Button } from "./Button";
import { Notice } from "./Notice";

const CANCELLING = "The agents are stopping its runs. The results so far are kept.";

/** The parts of a heading that cancel a grind, hunt or triage. There is no button once it has ended. */
export function useCancel(
  subject: Pick<GrindBrief, "state" | "cancelling" | "started_by">,
  cancel: () => Promise<void>,
) {
  const action = useAction();
  const caller = useCaller();
  const isCancelling = isLive(subject) && (subject.cancelling || action.busy);
  const refusal = isLive(subject) ? whyNotCancel(caller, subject) : undefined;
  const button = isLive(subject) && (
    <Button class="danger" whyNot={isCancelling ? CANCELLING : refusal} onClick={() => action.start(cancel)}>
      {isCancelling ? "Cancelling…" : "Cancel"}
    </Button>
  );
  const notices = (
    <>
      {isCancelling && <Notice kind="waiting">{CANCELLING}</Notice>}
      {action.problem && <Notice kind="error">{action.problem}</Notice>}
    </>
  );
  return { button, refusal, notices };
}
