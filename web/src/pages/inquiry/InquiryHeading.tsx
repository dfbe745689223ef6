import type { ComponentChildren } from "preact";
import { cancelInquiry, type Inquiry } from "../../api/inquiries";
import { Button, WhyNot } from "../../components/Button";
import { Notice } from "../../components/Notice";
import { PageHeading } from "../../components/PageHeading";
import { capitalise } from "../../logic/format";
import { isLive } from "../../logic/grind";
import { nameOfInquiry } from "../../logic/inquiry";
import { whyNotCancel } from "../../logic/permissions";
import { inquiriesPath } from "../../logic/routes";
import { useCaller } from "../../state/session";
import { useAction } from "../../state/use-action";

const CANCELLING = "The agents are stopping its runs. What it has found so far is kept.";

interface Props {
  inquiry: Inquiry;
  onCancelled: () => void;
  /** Why some of the further buttons cannot be used. */
  refusals?: (string | undefined)[];
  /** Buttons besides Cancel. */
  children?: ComponentChildren;
}

export function InquiryHeading({ inquiry, onCancelled, refusals = [], children }: Props) {
  const cancelling = useAction();
  const caller = useCaller();
  const isCancelling = isLive(inquiry) && (inquiry.cancelling || cancelling.busy);
  const cancelRefusal = isLive(inquiry) ? whyNotCancel(caller, inquiry) : undefined;
  const title = (
    <>
      <span class="muted">{nameOfInquiry(inquiry)}</span> {inquiry.name}
    </>
  );
  return (
    <>
      <PageHeading title={title} parent={{ name: `${capitalise(inquiry.kind)}s`, path: inquiriesPath(inquiry.kind) }}>
        {isLive(inquiry) && (
          <Button
            class="danger"
            whyNot={isCancelling ? CANCELLING : cancelRefusal}
            onClick={() => cancelling.start(() => cancelInquiry(inquiry).then(onCancelled))}
          >
            {isCancelling ? "Cancelling…" : "Cancel"}
          </Button>
        )}
        {children}
      </PageHeading>
      <WhyNot reasons={[...new Set([cancelRefusal, ...refusals])]} />
      {isCancelling && <Notice kind="waiting">{CANCELLING}</Notice>}
      {cancelling.problem && <Notice kind="error">{cancelling.problem}</Notice>}
    </>
  );
}
