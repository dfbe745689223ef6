import { useState } from "preact/hooks";
import { formatCount, plural } from "../logic/format";

const STEP = 100;

/** Keeps a long list from burying the rest of the page: gives how many items to show, and the button that changes it. */
export function useShowAll(total: number, atFirst: number, noun: string) {
  const [most, setMost] = useState(atFirst);
  const hidden = total - most;
  const more = hidden > STEP ? `Show ${STEP} more of ${formatCount(total)}` : `Show all ${plural(total, noun)}`;
  const toggle = total > atFirst && (
    <button type="button" class="quiet more" onClick={() => setMost(hidden > 0 ? most + STEP : atFirst)}>
      {hidden > 0 ? more : "Show fewer"}
    </button>
  );
  return { most, toggle };
}
