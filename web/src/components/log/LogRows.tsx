import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Matches, rowAt, type Rows, spansOfRow } from "../../logic/log-rows";
import type { LogText } from "../../logic/log-text";

// The stylesheet gives a row the same height.
const ROW_PX = 20;
const SPARE_ROWS = 30;
// Browsers cannot make an element much taller. Past this, a pixel of scrolling moves more than a pixel of log.
const TALLEST_PX = 8_000_000;
const RULER = "0".repeat(50);

/** A place in the text to bring into sight. A new object moves the view, even to the same place. */
export interface Cursor {
  offset: number;
}

interface Props {
  label: string;
  log: LogText;
  rows: Rows;
  matches: Matches;
  marked: Set<number>;
  headings: Set<number>;
  cursor?: Cursor;
  /** Makes the line numbers links. */
  onPickLine?: (line: number) => void;
  onColumns: (columns: number) => void;
}

/** Draws only the rows in sight. With no cursor it shows the end, and stays there as the log grows. */
export function LogRows(props: Props) {
  const { label, rows, cursor, onColumns } = props;
  const box = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(true);
  const [view, setView] = useState({ top: 0, height: 0 });
  const fullPx = rows.starts.length * ROW_PX;
  const heightPx = Math.min(fullPx, TALLEST_PX);
  const scaleFor = (height: number) => (fullPx > TALLEST_PX ? (fullPx - height) / (heightPx - height) : 1);
  const digits = Math.max(3, String(rows.lines.at(-1)).length);

  function readView() {
    if (!box.current) return;
    const { scrollTop, clientHeight, scrollHeight } = box.current;
    isAtEnd.current = scrollHeight - scrollTop - clientHeight < ROW_PX;
    setView({ top: scrollTop, height: clientHeight });
  }

  useLayoutEffect(() => {
    const element = box.current;
    if (!element) return undefined;
    const measure = () => {
      const ruler = element.querySelector(".ruler")?.getBoundingClientRect().width ?? 0;
      if (ruler > 0) onColumns(Math.max(16, Math.floor((element.clientWidth * RULER.length) / ruler) - digits - 6));
    };
    measure();
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    return () => observer.disconnect();
  }, [digits]);

  const shown = useRef<Rows>();
  useLayoutEffect(() => {
    const element = box.current;
    if (!element) return;
    const height = element.clientHeight;
    if (cursor) {
      const at = rowAt(rows, cursor.offset) * ROW_PX;
      const top = element.scrollTop * scaleFor(height);
      const isInSight = shown.current === rows && at >= top && at + ROW_PX <= top + height;
      if (!isInSight) element.scrollTop = (at - height / 3) / scaleFor(height);
    } else if (isAtEnd.current) element.scrollTop = heightPx;
    shown.current = rows;
    readView();
  }, [rows, cursor]);

  const logTop = view.top * scaleFor(view.height);
  const first = Math.max(0, Math.floor(logTop / ROW_PX) - SPARE_ROWS);
  const end = Math.min(rows.starts.length, Math.ceil((logTop + view.height) / ROW_PX) + SPARE_ROWS);
  const drawn = Array.from({ length: Math.max(0, end - first) }, (_, index) => first + index);
  return (
    <div ref={box} class="log-rows" tabIndex={0} role="region" aria-label={label} onScroll={readView}>
      <div class="log-space" style={{ height: `${heightPx}px`, "--digits": digits }}>
        <span class="ruler" aria-hidden="true" data-text={RULER} />
        <div style={{ transform: `translateY(${view.top - logTop + first * ROW_PX}px)` }}>
          {drawn.map((row) => (
            <Row key={row} row={row} {...props} />
          ))}
        </div>
      </div>
    </div>
  );
}

function Row({ row, log, rows, matches, marked, headings, cursor, onPickLine }: Props & { row: number }) {
  const line = rows.lines[row] ?? 0;
  const startsLine = rows.lines[row - 1] !== line;
  const isCurrent = cursor && rows.lines[rowAt(rows, cursor.offset)] === line;
  const looks = [marked.has(line) && "marked", headings.has(line) && "heading", isCurrent && "current"];

  function pick(event: Event) {
    event.preventDefault();
    onPickLine?.(line);
  }

  return (
    <div class={["log-row", ...looks].filter(Boolean).join(" ")}>
      {startsLine && onPickLine ? (
        <a
          class="gutter"
          href={`#L${line}`}
          tabIndex={-1}
          data-line={line}
          aria-label={`Line ${line}`}
          onClick={pick}
        />
      ) : (
        <span class="gutter" data-line={startsLine ? line : undefined} />
      )}
      {spansOfRow(log, rows, row, matches).map(({ text, style, match }) =>
        match === undefined ? (
          <span class={style}>{text}</span>
        ) : (
          <mark class={match === cursor?.offset ? "chosen" : ""}>{text}</mark>
        ),
      )}
    </div>
  );
}
