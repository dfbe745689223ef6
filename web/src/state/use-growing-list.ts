import { useRef } from "preact/hooks";
import type { Page } from "../api/types";
import { useRemembered } from "./use-remembered";
import { type Resource, useResource } from "./use-resource";

export interface GrowingList<Item> extends Resource<Page<Item>> {
  showMore: () => void;
}

/**
 * The first pages of a list whose items never change. Runs finish out of order, so a new item can push an old one
 * off the last page; the old one is kept, as someone may be reading it.
 */
export function useGrowingList<Item>(
  loadPage: (cursor?: string) => Promise<Page<Item>>,
  numberOf: (item: Item) => number,
  version: string | number,
  name: string,
): GrowingList<Item> {
  const [pages, setPages] = useRemembered(`pages of ${name}`, 1);
  const seen = useRef(new Map<number, Item>()).current;

  async function loadPages(): Promise<Page<Item>> {
    let cursor: string | null = null;
    for (let loaded = 0; loaded < pages; loaded++) {
      const page: Page<Item> = await loadPage(cursor ?? undefined);
      for (const item of page.items) seen.set(numberOf(item), item);
      cursor = page.next_cursor;
      if (cursor === null) break;
    }
    return { items: [...seen.values()].sort((a, b) => numberOf(a) - numberOf(b)), next_cursor: cursor };
  }

  return {
    ...useResource(loadPages, { version: `${version}/${pages}`, rememberAs: `${pages} pages of ${name}` }),
    showMore: () => setPages(pages + 1),
  };
}
