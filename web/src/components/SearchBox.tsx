import { useEffect, useState } from "preact/hooks";
import { useSettled } from "../state/use-settled";

interface Props {
  label: string;
  /** What the address holds. */
  value?: string;
  onSearch: (text: string | undefined) => void;
}

export function SearchBox({ label, value = "", onSearch }: Props) {
  const [text, setText] = useState(value);
  const settled = useSettled(text);
  useEffect(() => {
    if (settled !== value) onSearch(settled || undefined);
  }, [settled]);
  useEffect(() => {
    if (settled !== value) setText(value);
  }, [value]);
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      spellcheck={false}
      value={text}
      onInput={(event) => setText(event.currentTarget.value)}
    />
  );
}
