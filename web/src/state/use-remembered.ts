import { useState } from "preact/hooks";
import { noteInHistory, notedInHistory } from "./address";

/** State that Back, Forward and a reload bring back with the page. `name` tells it from the rest of the page's. */
export function useRemembered<Value>(name: string, initial: Value): [Value, (value: Value) => void] {
  const [value, setValue] = useState(() => (notedInHistory(name) ?? initial) as Value);
  function set(next: Value) {
    setValue(next);
    noteInHistory(name, next);
  }
  return [value, set];
}
