import { findInquiry } from "../../api/inquiries";
import { Link } from "../../components/Link";
import { Loaded } from "../../components/Loaded";
import { Notice } from "../../components/Notice";
import { questionOfStep } from "../../logic/inquiry";
import { inquiryPath } from "../../logic/routes";
import { useResource } from "../../state/use-resource";

/** Says what started a grind, and to answer which question. `parent` is a hunt or a triage. */
export function StepOf({ grind, parent }: { grind: number; parent: number }) {
  return (
    <Loaded resource={useResource(() => findInquiry(parent), { rememberAs: `parent ${parent}` })}>
      {(inquiry) => (
        <Notice kind="note">
          This grind is a step of{" "}
          <Link href={inquiryPath(inquiry)}>
            {inquiry.kind} #{parent}
          </Link>
          . {questionOfStep(inquiry, grind)}
        </Notice>
      )}
    </Loaded>
  );
}
