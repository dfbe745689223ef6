import { formatCount, plural } from "../logic/format";
import { useRemembered } from "../state/use-remembered";

const STEP = 100;

/**
 * Keeps a long list from burying the rest of the page: gives how many items to show, and the button that changes it.
 * Where a page has several lists of one noun, `list` tells them apart.
 */
export function useShowAll(total: number, atFirst: number, noun: string, list = "") {
  const [most, setMost] = useRemembered(`shown ${noun} ${list}`, atFirst);
  const hidden = total - most;
  const more = hidden > STEP ? `Show ${STEP} more of ${formatCount(total)}` : `Show all ${plural(total, noun)}`;
  const toggle = total > atFirst && (
    <button type="button" class="quiet more" onClick={() => setMost(hidden > 0 ? most + STEP : atFirst)}>
      {hidden > 0 ? more : "Show fewer"}
    </button>
  );
  return { most, toggle };
}
