// Joins the pieces of an unfinished run's output.
import type { LiveOutput } from "../api/types";

const KEPT_BYTES = 512 * 1024;
const LINE_FEED = 10;

export interface Tail {
  attempt?: number;
  /** The offset to ask for next. */
  end: number;
  /** The output just before `end`. */
  bytes: Uint8Array;
}

export const NO_OUTPUT: Tail = { end: 0, bytes: new Uint8Array() };

/** How much of the output comes before this part of it. */
export const startOf = ({ end, bytes }: Tail) => end - bytes.length;

/** Drops the fragment of a line that a cut leaves, unless there is nothing else. */
function fromWholeLine(bytes: Uint8Array): Uint8Array {
  const next = bytes.indexOf(LINE_FEED) + 1;
  return next < bytes.length ? bytes.slice(next) : bytes;
}

export function extendTail(tail: Tail, piece: LiveOutput): Tail {
  if (piece.state !== "running") return tail;
  // The piece was asked for at an offset of the old attempt, so the new one is read again from its start.
  if (tail.end > 0 && piece.attempt !== tail.attempt) return NO_OUTPUT;
  if (piece.bytes === "") return tail;
  const before = piece.offset === tail.end ? tail.bytes : new Uint8Array();
  const added = Uint8Array.from(atob(piece.bytes), (byte) => byte.charCodeAt(0));
  const bytes = new Uint8Array(before.length + added.length);
  bytes.set(before);
  bytes.set(added, before.length);
  const isCut = piece.offset !== tail.end || bytes.length > KEPT_BYTES;
  const kept = isCut ? fromWholeLine(bytes.slice(-KEPT_BYTES)) : bytes;
  return { attempt: piece.attempt, end: piece.next_offset, bytes: kept };
}

/** Output that only adds lines moves nothing. Output that drops some waits until the reader follows the end again. */
export function tailToShow(shown: Tail, latest: Tail, isFollowing: boolean): Tail {
  return isFollowing || startOf(latest) === startOf(shown) ? latest : shown;
}
