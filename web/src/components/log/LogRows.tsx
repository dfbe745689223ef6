import { useLayoutEffect, useRef } from "preact/hooks";
import { type Matches, rowAt, type Rows, spansOfRow } from "../../logic/log-rows";
import type { LogText } from "../../logic/log-text";
import { type Cursor, ROW_PX, useLogScroll } from "./use-log-scroll";

const SPARE_ROWS = 30;
const RULER = "0".repeat(50);

interface Props {
  label: string;
  log: LogText;
  rows: Rows;
  matches: Matches;
  marked: Set<number>;
  headings: Set<number>;
  cursor?: Cursor;
  isNumbered: boolean;
  /** Makes the line numbers links. */
  onPickLine?: (line: number) => void;
  onColumns: (columns: number) => void;
  onFollowing?: (isFollowing: boolean) => void;
}

/** Draws only the rows in sight. */
export function LogRows(props: Props) {
  const { label, rows, cursor, onColumns, onFollowing } = props;
  const box = useRef<HTMLDivElement>(null);
  const view = useLogScroll(box, rows, cursor);
  const isFollowing = view.isAtEnd && !cursor;
  useLayoutEffect(() => onFollowing?.(isFollowing), [isFollowing]);
  const digits = Math.max(3, String(rows.lines.at(-1)).length);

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

  const { logTop, heightPx, readView } = view;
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

function Row({ row, log, rows, matches, marked, headings, cursor, isNumbered, onPickLine }: Props & { row: number }) {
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
          title="Link to this line"
          onClick={pick}
        />
      ) : (
        <span class="gutter" data-line={startsLine && isNumbered ? line : undefined} />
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
