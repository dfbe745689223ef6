import { useState } from "preact/hooks";
import { plural } from "../logic/format";

/** Keeps a long list from burying the rest of the page: gives how many items to show, and the button that changes it. */
export function useShowAll(total: number, atFirst: number, noun: string) {
  const [showAll, setShowAll] = useState(false);
  const toggle = total > atFirst && (
    <button class="quiet more" aria-expanded={showAll} onClick={() => setShowAll(!showAll)}>
      {showAll ? "Show fewer" : `Show all ${plural(total, noun)}`}
    </button>
  );
  return { most: showAll ? total : atFirst, toggle };
}
