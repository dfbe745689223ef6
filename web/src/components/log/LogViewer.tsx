import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { capitalise, formatBytes, formatCount, plural } from "../../logic/format";
import {
  countUpTo,
  findMatches,
  findSections,
  firstOfEachStretch,
  MOST_MATCHES,
  rowAt,
  startOfLine,
  stepFrom,
  wrapRows,
} from "../../logic/log-rows";
import { readLog } from "../../logic/log-text";
import { Icon } from "../Icon";
import { type Cursor, LogRows } from "./LogRows";

const NO_LINES: number[] = [];

interface Props {
  bytes: Uint8Array;
  label: string;
  url?: string;
  /** The lines that no passing run printed. */
  marks?: number[];
  /** The line that the address names, and how to name another. */
  link?: { line?: number; set: (line: number) => void };
}

export function LogViewer({ bytes, label, url, marks = NO_LINES, link }: Props) {
  const [columns, setColumns] = useState(120);
  const [wanted, setWanted] = useState("");
  const log = useMemo(() => readLog(new TextDecoder().decode(bytes)), [bytes]);
  const rows = useMemo(() => wrapRows(log.text, columns), [log, columns]);
  const matches = useMemo(() => findMatches(log.text, wanted), [log, wanted]);
  const sections = useMemo(() => findSections(log.text), [log]);
  const marked = useMemo(() => new Set(marks), [marks]);
  const markStarts = useMemo(
    () => firstOfEachStretch(marks).flatMap((line) => startOfLine(rows, line) ?? []),
    [marks, log],
  );
  const lineAt = (offset: number) => rows.lines[rowAt(rows, offset)] ?? 1;

  const [cursor, setCursor] = useState<Cursor>();
  // The marks may come late, and must not move a log that someone has begun to read.
  const isTouched = useRef(false);
  const touch = () => (isTouched.current = true);
  useLayoutEffect(() => {
    const [offset] = markStarts;
    if (offset !== undefined && !link?.line && !isTouched.current) setCursor({ offset });
  }, [markStarts]);
  useLayoutEffect(() => {
    const offset = link?.line ? startOfLine(rows, link.line) : undefined;
    if (offset !== undefined && (!cursor || lineAt(cursor.offset) !== link?.line)) setCursor({ offset });
  }, [link?.line]);

  function goTo(offset: number | undefined) {
    if (offset === undefined) return;
    setCursor({ offset });
    link?.set(lineAt(offset));
  }
  const step = (places: number[]) => (direction: 1 | -1) => goTo(stepFrom(places, cursor?.offset ?? -1, direction));

  function search(text: string) {
    setWanted(text);
    const [offset] = findMatches(log.text, text).starts;
    if (offset !== undefined) setCursor({ offset });
    // A log that is still growing follows its end again.
    else if (text === "" && !url) setCursor(undefined);
  }

  return (
    <div class="log" onWheel={touch} onPointerDown={touch} onKeyDown={touch} onInput={touch}>
      <div class="log-bar">
        <input
          type="search"
          aria-label="Search the log"
          placeholder="Search the log"
          value={wanted}
          onInput={(event) => search(event.currentTarget.value)}
          onKeyDown={(event) => event.key === "Enter" && step(matches.starts)(event.shiftKey ? -1 : 1)}
        />
        {wanted && (
          <Stepper noun="match" text={describeMatches(matches.starts, cursor)} onStep={step(matches.starts)} />
        )}
        {marks.length > 0 && (
          <Stepper
            noun="marked line"
            text={`▸ ${plural(marks.length, "line")} only in failures`}
            onStep={step(markStarts)}
          />
        )}
        <span class="log-size">
          {plural(rows.lines.at(-1) ?? 0, "line")}, {formatBytes(bytes.length)}
        </span>
        {url && (
          <a href={url} target="_blank" rel="noreferrer">
            Raw log
          </a>
        )}
      </div>
      {sections.length > 0 && (
        <div class="log-bar" role="group" aria-label="Sections of the log">
          Jump to
          {sections.map(({ heading, start }) => (
            <button key={start} class="small" onClick={() => goTo(start)}>
              {capitalise(heading)}
            </button>
          ))}
        </div>
      )}
      <LogRows
        {...{ label, log, rows, matches, marked, cursor }}
        headings={new Set(sections.map(({ start }) => lineAt(start)))}
        onPickLine={link && ((line) => goTo(startOfLine(rows, line)))}
        onColumns={setColumns}
      />
    </div>
  );
}

function describeMatches(starts: number[], cursor?: Cursor): string {
  if (starts.length === 0) return "No match";
  const reached = Math.max(1, countUpTo(starts, cursor?.offset ?? -1));
  return `${formatCount(reached)} of ${formatCount(starts.length)}${starts.length === MOST_MATCHES ? " or more" : ""}`;
}

function Stepper({ noun, text, onStep }: { noun: string; text: string; onStep: (direction: 1 | -1) => void }) {
  return (
    <span class="stepper">
      <span aria-live="polite">{text}</span>
      <button class="quiet small" aria-label={`Previous ${noun}`} onClick={() => onStep(-1)}>
        <Icon name="up" />
      </button>
      <button class="quiet small" aria-label={`Next ${noun}`} onClick={() => onStep(1)}>
        <Icon name="down" />
      </button>
    </span>
  );
}
