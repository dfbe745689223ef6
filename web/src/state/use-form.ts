import { useEffect, useState } from "preact/hooks";
import { changedValues } from "../logic/rerun-form";
import type { Values } from "../logic/routes";
import { replaceAddress } from "./address";
import { useSettled } from "./use-settled";

export interface Form {
  original: Values;
  values: Values;
  set: (name: string, value: string) => void;
  /** The names in the link that the form has no field for. */
  ignored: string[];
}

/** A form that a link may fill in, and whose address follows what is typed, so that it can be passed on. */
export function useForm(original: Values, linked: Values, pathOf?: (changed: Values) => string): Form {
  const isField = (name: string) => Object.hasOwn(original, name);
  const [ignored] = useState(() => Object.keys(linked).filter((name) => !isField(name)));
  const [entered, setEntered] = useState(() =>
    Object.fromEntries(Object.entries(linked).filter(([name]) => isField(name))),
  );
  const values = { ...original, ...entered };

  const path = useSettled(pathOf?.(changedValues(original, values)) ?? "");
  const [isEdited, setEdited] = useState(false);
  useEffect(() => {
    if (isEdited && path) replaceAddress(path);
  }, [path]);

  function set(name: string, value: string) {
    setEdited(true);
    setEntered((before) => ({ ...before, [name]: value }));
  }
  return { original, values, set, ignored };
}
