import { useEffect, useRef } from "preact/hooks";
import { getLiveOutput } from "../../api/client";
import type { Grind } from "../../api/types";
import { Badge } from "../../components/Badge";
import { Command } from "../../components/Copy";
import { Loaded, Loading } from "../../components/Loaded";
import { LiveLog } from "../../components/log/LiveLog";
import { PageHeading } from "../../components/PageHeading";
import { Panel } from "../../components/Panel";
import { formatCommand } from "../../logic/format";
import { extendTail, NO_OUTPUT } from "../../logic/live-output";
import { grindPath } from "../../logic/routes";
import { POLL_LIVE_MS, useResource } from "../../state/use-resource";
import { NotFoundPage } from "../NotFoundPage";

export function LiveRun({ grind, run, onFinished }: { grind: Grind; run: number; onFinished: () => void }) {
  const joined = useRef(NO_OUTPUT);
  async function readMore() {
    const piece = await getLiveOutput(grind.id, run, joined.current.end);
    joined.current = extendTail(joined.current, piece);
    return { state: piece.state, agent: piece.agent, tail: joined.current };
  }
  const output = useResource(readMore, { pollMs: ({ state }) => (state === "finished" ? null : POLL_LIVE_MS) });
  useEffect(() => {
    if (output.data?.state === "finished") onFinished();
  }, [output.data?.state]);

  if (output.error?.status === 404) return <NotFoundPage what={`run ${run} in grind #${grind.id}`} />;
  return (
    <Loaded resource={output}>
      {({ state, agent, tail }) =>
        state === "finished" ? (
          <Loading />
        ) : (
          <>
            <PageHeading
              title={`Run ${run}`}
              parent={{ name: `#${grind.id} ${grind.name}`, path: grindPath(grind.id) }}
            />
            <section class="panel" aria-label="Summary">
              <div class="conclusion tone-busy">
                <div class="status-line" role="status">
                  <Badge status={state === "running" ? "running" : "queued"} />
                  {state === "running"
                    ? `on ${agent ?? "an agent"}`
                    : "It has not started, or its agent cannot be asked just now."}
                </div>
                <Command text={formatCommand(grind.spec.command)} />
              </div>
            </section>
            <Panel title="Live output">
              {tail.end > 0 ? (
                <LiveLog tail={tail} label={`Output of run ${run}`} />
              ) : (
                <p class="placeholder">It has printed nothing yet.</p>
              )}
            </Panel>
          </>
        )
      }
    </Loaded>
  );
}
