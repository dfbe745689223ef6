import type { ComponentChildren } from "preact";
import { cancelInquiry, type Inquiry } from "../../api/inquiries";
import { WhyNot } from "../../components/Button";
import { PageHeading } from "../../components/PageHeading";
import { useCancel } from "../../components/use-cancel";
import { capitalise } from "../../logic/format";
import { nameOfInquiry } from "../../logic/inquiry";
import { inquiriesPath } from "../../logic/routes";

interface Props {
  inquiry: Inquiry;
  onCancelled: () => void;
  /** Why some of the further buttons cannot be used. */
  refusals?: (string | undefined)[];
  /** Buttons besides Cancel. */
  children?: ComponentChildren;
}

export function InquiryHeading({ inquiry, onCancelled, refusals = [], children }: Props) {
  const cancel = useCancel(inquiry, () => cancelInquiry(inquiry).then(onCancelled));
  const title = (
    <>
      <span class="muted">{nameOfInquiry(inquiry)}</span> {inquiry.name}
    </>
  );
  return (
    <>
      <PageHeading title={title} parent={{ name: `${capitalise(inquiry.kind)}s`, path: inquiriesPath(inquiry.kind) }}>
        {cancel.button}
        {children}
      </PageHeading>
      <WhyNot reasons={[...new Set([cancel.refusal, ...refusals])]} />
      {cancel.notices}
    </>
  );
}
