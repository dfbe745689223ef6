import { useState } from "preact/hooks";

const LINES_AT_FIRST = 4;
const CHARACTERS_AT_FIRST = 400;

/** A command can be a whole script, which would push everything else off the screen. */
export function LongCode({ text }: { text: string }) {
  const [isWhole, setWhole] = useState(false);
  const start = text.slice(0, CHARACTERS_AT_FIRST).split("\n", LINES_AT_FIRST).join("\n");
  if (start === text) return <code>{text}</code>;
  return (
    <div class="long-code">
      <code>{isWhole ? text : `${start} …`}</code>
      <button type="button" class="quiet small more" aria-expanded={isWhole} onClick={() => setWhole(!isWhole)}>
        {isWhole ? "Show less" : "Show all of it"}
      </button>
    </div>
  );
}
