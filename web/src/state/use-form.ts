import { useEffect, useState } from "preact/hooks";
import { changedValues, valuesFromLink } from "../logic/form-values";
import type { Values } from "../logic/routes";
import { replaceAddress } from "./address";
import { useSettled } from "./use-settled";

export interface Form {
  original: Values;
  values: Values;
  set: (changes: Values) => void;
  /** Counts the changes made by hand. */
  edits: number;
  /** Each box enters its label while it is there, so that an error can name it. */
  labels: Map<string, string>;
  /** The names in the link that the form has no field for. */
  ignored: string[];
}

/**
 * A form that a link may fill in, and whose address follows what is typed, so that it can be passed on. A box that
 * was not changed follows `start`, which may depend on what was entered in the others.
 */
export function useForm(
  start: Values | ((entered: Values) => Values),
  linked: Values,
  pathOf?: (changed: Values) => string,
): Form {
  const originalFor = (entered: Values) => (typeof start === "function" ? start(entered) : start);
  const [ignored] = useState(() => {
    const known = originalFor(linked);
    return Object.keys(linked).filter((name) => !Object.hasOwn(known, name));
  });
  const [entered, setEntered] = useState(() => valuesFromLink(originalFor(linked), linked));
  const [edits, setEdits] = useState(0);
  const [labels] = useState(() => new Map<string, string>());
  const original = originalFor(entered);
  const values = Object.fromEntries(
    Object.entries(original).map(([name, value]) => [
      name,
      Object.hasOwn(entered, name) ? (entered[name] ?? "") : value,
    ]),
  );

  const path = useSettled(pathOf?.(changedValues(original, values)) ?? "");
  useEffect(() => {
    if (edits > 0 && path) replaceAddress(path);
  }, [path]);

  function set(changes: Values) {
    setEdits((before) => before + 1);
    setEntered((before) => changedValues(originalFor(before), { ...before, ...changes }));
  }
  return { original, values, set, edits, labels, ignored };
}
