// Joins the pieces of an unfinished run's output.
import type { LiveOutput } from "../api/types";

const KEPT_BYTES = 512 * 1024;

export interface Tail {
  attempt?: number;
  /** The offset to ask for next. */
  end: number;
  /** The output just before `end`. */
  bytes: Uint8Array;
}

export const NO_OUTPUT: Tail = { end: 0, bytes: new Uint8Array() };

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
  return { attempt: piece.attempt, end: piece.next_offset, bytes: bytes.slice(-KEPT_BYTES) };
}
