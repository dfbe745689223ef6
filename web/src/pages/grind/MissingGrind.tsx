import { useEffect } from "preact/hooks";
import { getHunt } from "../../api/hunts";
import { Loaded, Loading } from "../../components/Loaded";
import { huntPath } from "../../logic/routes";
import { replaceAddress } from "../../state/address";
import { useResource } from "../../state/use-resource";
import { NotFoundPage } from "../NotFoundPage";

/** Hunts and grinds share one numbering, so a number that no grind has may lead on to a hunt. */
export function MissingGrind({ id, ifHunt = huntPath(id) }: { id: number; ifHunt?: string }) {
  const hunt = useResource(() => getHunt(id));
  useEffect(() => {
    if (hunt.data) replaceAddress(ifHunt);
  }, [hunt.data]);
  if (hunt.error?.status === 404) return <NotFoundPage what={`grind #${id}`} />;
  return <Loaded resource={hunt}>{() => <Loading />}</Loaded>;
}
