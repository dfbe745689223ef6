import { useRef, useState } from "preact/hooks";
import { formatBytes } from "../../logic/format";
import { startOf, type Tail, tailToShow } from "../../logic/live-output";
import { LogViewer } from "./LogViewer";

/** The end of a run's output so far. It stands still while someone reads what newer output would push out. */
export function LiveLog({ tail, label }: { tail: Tail; label: string }) {
  const [isFollowing, setFollowing] = useState(true);
  const [restarts, setRestarts] = useState(0);
  const shown = useRef(tail);
  shown.current = tailToShow(shown.current, tail, isFollowing);
  const { bytes, end } = shown.current;
  const skipped = startOf(shown.current);

  return (
    <>
      <LogViewer key={restarts} bytes={bytes} label={label} lacksStart={skipped > 0} onFollowing={setFollowing} />
      {(skipped > 0 || end < tail.end) && (
        <div class="log-bar log-foot">
          {skipped > 0 && <span>The first {formatBytes(skipped)} are not shown.</span>}
          {end < tail.end && (
            <>
              <span>Paused while you read. It has printed {formatBytes(tail.end - end)} more.</span>
              <button class="small" onClick={() => setRestarts(restarts + 1)}>
                Follow the output
              </button>
            </>
          )}
        </div>
      )}
    </>
  );
}
