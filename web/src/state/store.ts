import { useLayoutEffect, useState } from "preact/hooks";

/** A value that lives outside any component, and redraws those that use it. */
export function createStore<Value>(initial: Value) {
  let current = initial;
  const listeners = new Set<(value: Value) => void>();
  return {
    get: () => current,
    set(value: Value) {
      current = value;
      for (const listener of listeners) listener(value);
    },
    use(): Value {
      const [, redraw] = useState(current);
      useLayoutEffect(() => {
        listeners.add(redraw);
        return () => listeners.delete(redraw);
      }, []);
      return current;
    },
  };
}
