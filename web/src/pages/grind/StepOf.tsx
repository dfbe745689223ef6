import { findHunt } from "../../api/hunts";
import { Link } from "../../components/Link";
import { Loaded } from "../../components/Loaded";
import { Notice } from "../../components/Notice";
import { questionOfStep } from "../../logic/hunt";
import { huntPath } from "../../logic/routes";
import { useResource } from "../../state/use-resource";

/** Says what started a grind, and to answer which question. `parent` is a hunt or a triage. */
export function StepOf({ grind, parent }: { grind: number; parent: number }) {
  return (
    <Loaded resource={useResource(() => findHunt(parent), { rememberAs: `parent ${parent}` })}>
      {(hunt) => (
        <Notice kind="note">
          This grind is a step of {hunt ? <Link href={huntPath(parent)}>hunt #{parent}</Link> : `triage #${parent}`}.{" "}
          {hunt && questionOfStep(hunt, grind)}
        </Notice>
      )}
    </Loaded>
  );
}
