import { useState } from "preact/hooks";
import { cancelGrind, rerunGrind } from "../../api/client";
import type { Grind, RerunInput } from "../../api/types";
import { Icon } from "../../components/Icon";
import { Notice } from "../../components/Notice";
import { isLive } from "../../logic/grind";
import { grindPath } from "../../logic/routes";
import { navigate } from "../../state/address";
import { useAction } from "../../state/use-action";

// crypto.randomUUID is missing on pages served over plain HTTP.
const randomKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** The grind's name, and what can be done with it. */
export function Heading({ grind, onCancelled }: { grind: Grind; onCancelled: () => void }) {
  const action = useAction();
  // A second press after a lost reply sends the same key, and so finds the grind that the first one started.
  const [key] = useState(randomKey);

  function rerun(kind: string, changes: RerunInput) {
    action.start(async () => navigate(grindPath((await rerunGrind(grind.id, changes, `${key}-${kind}`)).id)));
  }

  return (
    <>
      <div class="page-heading">
        <h1 class="clamped" title={grind.name}>
          <span class="muted">#{grind.id}</span> {grind.name}
        </h1>
        <div class="actions" aria-busy={action.busy}>
          {isLive(grind) && (
            <button class="danger" onClick={() => action.start(() => cancelGrind(grind.id).then(onCancelled))}>
              Cancel
            </button>
          )}
          <button
            disabled={grind.total.failures === 0}
            title={grind.total.failures === 0 ? "No run has failed" : "Rerun on the agents where a run failed"}
            onClick={() => rerun("where-failed", { where_failed: true })}
          >
            Only where it failed
          </button>
          <button class="primary" title="The same test on the same labels" onClick={() => rerun("same", {})}>
            <Icon name="repeat" />
            Rerun
          </button>
        </div>
      </div>
      {action.problem && <Notice kind="error">{action.problem}</Notice>}
    </>
  );
}
