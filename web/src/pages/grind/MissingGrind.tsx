import { useEffect } from "preact/hooks";
import { findInquiry } from "../../api/inquiries";
import { Loaded, Loading } from "../../components/Loaded";
import { inquiryPath } from "../../logic/routes";
import { replaceAddress } from "../../state/address";
import { useResource } from "../../state/use-resource";
import { NotFoundPage } from "../NotFoundPage";

/** Grinds, hunts and triages share one numbering, so a number that no grind has may lead on to one of the others. */
export function MissingGrind({ id, ifHunt }: { id: number; ifHunt?: string }) {
  const inquiry = useResource(() => findInquiry(id));
  const { data, error } = inquiry;
  useEffect(() => {
    if (data) replaceAddress(data.kind === "hunt" && ifHunt ? ifHunt : inquiryPath(data));
  }, [data]);
  if (error?.status === 404) return <NotFoundPage what={`grind #${id}`} />;
  return <Loaded resource={inquiry}>{() => <Loading />}</Loaded>;
}
