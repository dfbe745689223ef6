import type { ComponentChildren } from "preact";
import type { GrowingList } from "../state/use-growing-list";
import { Loaded } from "./Loaded";

interface Props<Item> {
  list: GrowingList<Item>;
  whenEmpty: string;
  row: (item: Item) => ComponentChildren;
}

export function GrowingRows<Item>({ list, whenEmpty, row }: Props<Item>) {
  return (
    <Loaded resource={list}>
      {({ items, next_cursor }) => (
        <div class="rows">
          {items.length === 0 && <p class="placeholder">{whenEmpty}</p>}
          {items.map(row)}
          {next_cursor !== null && (
            <button class="quiet more" onClick={list.showMore}>
              Show more
            </button>
          )}
        </div>
      )}
    </Loaded>
  );
}
