import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { formatBytes } from "../../logic/format";
import { startOf, type Tail, tailToShow } from "../../logic/live-output";
import { LogViewer } from "./LogViewer";

/** Scrolls the page as an element grows out of the window, unless its end had been left outside. */
function keepEndInWindow(element: HTMLElement): () => void {
  let heightBefore = 0;
  const observer = new ResizeObserver(() => {
    const { top, bottom, height } = element.getBoundingClientRect();
    if (top + heightBefore <= innerHeight + 1 && bottom > innerHeight) element.scrollIntoView({ block: "end" });
    heightBefore = height;
  });
  observer.observe(element);
  return () => observer.disconnect();
}

/** The end of a run's output so far. It stands still while someone reads what newer output would push out. */
export function LiveLog({ tail, label }: { tail: Tail; label: string }) {
  const [isFollowing, setFollowing] = useState(true);
  const [restarts, setRestarts] = useState(0);
  const shown = useRef(tail);
  shown.current = tailToShow(shown.current, tail, isFollowing);
  const { bytes, end } = shown.current;
  const skipped = startOf(shown.current);
  const whole = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => (whole.current ? keepEndInWindow(whole.current) : undefined), []);

  return (
    <div ref={whole}>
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
    </div>
  );
}
