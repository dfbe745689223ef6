import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { rowAt, type Rows } from "../../logic/log-rows";

// The stylesheet gives a row the same height.
export const ROW_PX = 20;
// Browsers cannot make an element much taller. Past this, a pixel of scrolling moves more than a pixel of log.
const TALLEST_PX = 8_000_000;
// A failure is seldom one line.
const ROWS_OF_CONTEXT = 6;

/** A place in the text to bring into sight. A new object moves the view, even to the same place. */
export interface Cursor {
  offset: number;
  /** Scrolls only the log, and not the page around it. */
  leavesPage?: boolean;
}

/** Scrolls the page if the row that is `rowPx` below the top of the box is outside the window. */
function bringIntoWindow(box: HTMLElement, rowPx: number): void {
  const rowTop = () => box.getBoundingClientRect().top + rowPx;
  const isOutside = (px: number) => rowTop() < 0 || rowTop() + px > innerHeight;
  const withContextPx = Math.min(ROWS_OF_CONTEXT * ROW_PX, box.clientHeight - rowPx);
  // The whole viewer keeps its search box in sight, and the next match then needs no second move.
  if (isOutside(withContextPx)) box.parentElement?.scrollIntoView({ block: "nearest" });
  if (isOutside(ROW_PX)) scrollBy(0, rowTop() - innerHeight / 2);
}

/**
 * Owns the scroll position of a log's box. It goes to a new cursor, and otherwise keeps what is being read in place.
 * With no cursor it starts at the end, and stays there as the log grows.
 */
export function useLogScroll(box: RefObject<HTMLElement>, rows: Rows, cursor?: Cursor) {
  const [view, setView] = useState({ top: 0, height: 0, isAtEnd: true });
  const fullPx = rows.starts.length * ROW_PX;
  const heightPx = Math.min(fullPx, TALLEST_PX);
  const scaleFor = (height: number) => (fullPx > TALLEST_PX ? (fullPx - height) / (heightPx - height) : 1);
  const logTop = view.top * scaleFor(view.height);

  function readView() {
    if (!box.current) return;
    const { scrollTop, clientHeight, scrollHeight } = box.current;
    setView({ top: scrollTop, height: clientHeight, isAtEnd: scrollHeight - scrollTop - clientHeight < ROW_PX });
  }

  const drawn = useRef({ rows, cursor });
  useLayoutEffect(() => {
    const element = box.current;
    if (!element) return;
    const before = drawn.current;
    drawn.current = { rows, cursor };
    const height = element.clientHeight;
    const scale = scaleFor(height);
    const pxOf = (within: Rows, offset: number) => rowAt(within, offset) * ROW_PX;
    const isInBox = (px: number, top: number) => px >= top && px + ROW_PX <= top + height;
    const isRewrapped = before.rows.columns !== rows.columns;

    if (cursor && cursor !== before.cursor) {
      const px = pxOf(rows, cursor.offset);
      if (!isInBox(px, element.scrollTop * scale)) element.scrollTop = (px - height / 3) / scale;
      if (!cursor.leavesPage) bringIntoWindow(element, px - element.scrollTop * scale);
    } else if (!cursor && (view.isAtEnd || before.cursor)) {
      element.scrollTop = heightPx;
    } else if (isRewrapped) {
      const isCursorShown = cursor && isInBox(pxOf(before.rows, cursor.offset), logTop);
      const anchor = isCursorShown ? cursor.offset : (before.rows.starts[Math.floor(logTop / ROW_PX)] ?? 0);
      element.scrollTop = (logTop + pxOf(rows, anchor) - pxOf(before.rows, anchor)) / scale;
    }
    readView();
  }, [rows, cursor]);

  return { ...view, logTop, heightPx, readView };
}
