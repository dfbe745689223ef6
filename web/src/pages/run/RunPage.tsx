import { useState } from "preact/hooks";
import { Loaded } from "../../components/Loaded";
import { isLive } from "../../logic/grind";
import { useGrind } from "../../state/use-grind";
import { POLL_RARE_MS } from "../../state/use-resource";
import { useTitle } from "../../state/use-title";
import { NotFoundPage } from "../NotFoundPage";
import { FinishedRun } from "./FinishedRun";
import { LiveRun } from "./LiveRun";

export function RunPage({ id, run }: { id: number; run: number }) {
  useTitle(`Run ${run} of #${id}`);
  const resource = useGrind(id, POLL_RARE_MS);
  const [isFinished, setFinished] = useState(false);
  if (resource.error?.status === 404) return <NotFoundPage what={`grind #${id}`} />;

  function finish() {
    setFinished(true);
    resource.reload();
  }

  return (
    <Loaded resource={resource}>
      {(grind) =>
        isLive(grind) && !isFinished ? (
          <LiveRun grind={grind} run={run} onFinished={finish} />
        ) : (
          <FinishedRun grind={grind} number={run} />
        )
      }
    </Loaded>
  );
}
