import type { ComponentChildren } from "preact";
import type { InquiryKind, InquiryOf } from "../../api/inquiries";
import { Loaded } from "../../components/Loaded";
import { nameOfInquiry, statusOfInquiry } from "../../logic/inquiry";
import { useInquiry } from "../../state/use-inquiry";
import { useTitle } from "../../state/use-title";
import { NotFoundPage } from "../NotFoundPage";

interface Props<Kind extends InquiryKind> {
  kind: Kind;
  id: number;
  children: (inquiry: InquiryOf<Kind>, reload: () => void) => ComponentChildren;
}

/** Follows a hunt or a triage until it ends. */
export function InquiryPage<Kind extends InquiryKind>({ kind, id, children }: Props<Kind>) {
  const resource = useInquiry(kind, id);
  const { data, error } = resource;
  const name = nameOfInquiry({ kind, id });
  useTitle(data ? `${name} ${statusOfInquiry(data).replace("_", " ")}: ${data.name}` : name);
  if (error?.status === 404) return <NotFoundPage what={`${kind} #${id}`} />;
  return <Loaded resource={resource}>{(inquiry) => children(inquiry, resource.reload)}</Loaded>;
}
