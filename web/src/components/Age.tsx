import { useEffect, useState } from "preact/hooks";
import { formatAge } from "../logic/format";

const REDRAW_MS = 30_000;

/** How long ago something happened, with the exact time as its tooltip. */
export function Age({ time }: { time: string }) {
  const [, redraw] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => redraw(Date.now()), REDRAW_MS);
    return () => clearInterval(timer);
  }, []);
  const then = new Date(time);
  return (
    <time dateTime={time} title={then.toLocaleString()}>
      {formatAge((Date.now() - then.getTime()) / 1000)}
    </time>
  );
}
