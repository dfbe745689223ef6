// Filters that the API lacks, applied to its pages.
import type { Page } from "../api/types";

const MOST_REQUESTS = 10;

/** Reads pages until `wanted` items are kept. The requests are bounded, so an empty result may still have a cursor. */
export async function sift<Item>(
  loadPage: (cursor?: string) => Promise<Page<Item>>,
  keep: (item: Item) => boolean,
  wanted: number,
  start?: string,
): Promise<Page<Item>> {
  const items: Item[] = [];
  let cursor = start;
  for (let requests = 0; requests < MOST_REQUESTS && items.length < wanted; requests++) {
    const page = await loadPage(cursor);
    items.push(...page.items.filter(keep));
    cursor = page.next_cursor ?? undefined;
    if (cursor === undefined) break;
  }
  return { items, next_cursor: cursor ?? null };
}
