import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { capitalise, formatBytes, plural } from "../../logic/format";
import {
  findMatches,
  findSections,
  firstOfEachStretch,
  lastOwnLine,
  rowAt,
  startOfLine,
  stepFrom,
  wrapRows,
} from "../../logic/log-rows";
import { readLog } from "../../logic/log-text";
import { Notice } from "../Notice";
import { LinkToLine, LogSearch, Stepper } from "./LogBar";
import { LogRows } from "./LogRows";
import type { Cursor } from "./use-log-scroll";
import { useTouched } from "./use-touched";

// The coordinator marks no more than this.
const MOST_MARKS = 10_000;

interface Props {
  bytes: Uint8Array;
  label: string;
  url?: string;
  /** Of a failure: the lines that no passing run printed. */
  marks?: number[];
  /** The line that the address names, and how to name another. */
  link?: { line?: number; set: (line: number) => void; urlOf: (line: number) => string };
  /** Without its start, the numbers of its lines are not known. */
  lacksStart?: boolean;
  /** Tells whether the reader is at the end, and has picked no line. */
  onFollowing?: (isFollowing: boolean) => void;
}

export function LogViewer({ bytes, label, url, marks, link, lacksStart, onFollowing }: Props) {
  const [columns, setColumns] = useState(120);
  const [wanted, setWanted] = useState("");
  const log = useMemo(() => readLog(new TextDecoder().decode(bytes)), [bytes]);
  const rows = useMemo(() => wrapRows(log.text, columns), [log, columns]);
  const matches = useMemo(() => findMatches(log.text, wanted), [log, wanted]);
  const sections = useMemo(() => findSections(log.text), [log]);
  const marked = useMemo(() => new Set(marks), [marks]);
  const markStarts = useMemo(
    () => firstOfEachStretch(marks ?? []).flatMap((line) => startOfLine(rows, line) ?? []),
    [marks, log],
  );
  const lineAt = (offset: number) => rows.lines[rowAt(rows, offset)] ?? 1;
  const lineCount = rows.lines.at(-1) ?? 0;

  const [cursor, setCursor] = useState<Cursor>();
  const here = cursor?.offset ?? -1;
  const linked = link?.line ? startOfLine(rows, link.line) : undefined;
  // The marks may come late, and must move neither a log nor a page that someone has begun to read.
  const whole = useRef<HTMLDivElement>(null);
  const touched = useTouched(whole);
  useLayoutEffect(() => {
    if (!marks || touched.inside) return;
    // A linked line is sought again, since the marks' controls may have pushed it out of the window.
    setCursor({ offset: linked ?? markStarts[0] ?? lastOwnLine(log.text), leavesPage: touched.page });
  }, [marks]);
  useLayoutEffect(() => {
    if (linked !== undefined && (!cursor || lineAt(cursor.offset) !== link?.line)) setCursor({ offset: linked });
  }, [link?.line]);

  function goTo(offset: number | undefined) {
    if (offset === undefined) return;
    setCursor({ offset });
    link?.set(lineAt(offset));
  }
  const step = (places: number[]) => (direction: 1 | -1) => goTo(stepFrom(places, here, direction));

  function search(text: string) {
    setWanted(text);
    const [offset] = findMatches(log.text, text).starts;
    if (offset !== undefined) goTo(offset);
    // A log that is still growing follows its end again.
    else if (text === "" && !url) setCursor(undefined);
  }

  return (
    <div class="log" ref={whole}>
      <div class="log-bar">
        <LogSearch {...{ wanted, here }} matchStarts={matches.starts} onSearch={search} onStep={step(matches.starts)} />
        {marked.size > 0 && (
          <Stepper
            noun="marked line"
            text={`▸ ${plural(marked.size, "line")}${marked.size === MOST_MARKS ? " or more" : ""} only in failures`}
            onStep={step(markStarts)}
          />
        )}
        <span class="log-size">
          {plural(lineCount, "line")}, {formatBytes(bytes.length)}
        </span>
        {link && <LinkToLine line={cursor && lineAt(cursor.offset)} urlOf={link.urlOf} />}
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
      {link?.line && link.line > lineCount && <Notice kind="warning">This log has no line {link.line}.</Notice>}
      <LogRows
        {...{ label, log, rows, matches, marked, cursor, onFollowing }}
        isNumbered={!lacksStart}
        headings={new Set(sections.map(({ start }) => lineAt(start)))}
        onPickLine={link && ((line) => goTo(startOfLine(rows, line)))}
        onColumns={setColumns}
      />
    </div>
  );
}
