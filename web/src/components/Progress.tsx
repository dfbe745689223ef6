import type { GrindBrief } from "../api/types";
import { describeProgress, isLive } from "../logic/grind";

export function Progress({ grind }: { grind: GrindBrief }) {
  return (
    <span class="progress">
      {isLive(grind) && <progress aria-label="Finished runs" max={grind.planned_runs} value={grind.finished_runs} />}
      <span>{grind.cancelling ? "Cancelling…" : describeProgress(grind)}</span>
    </span>
  );
}
