// The controls above a log.
import { formatCount } from "../../logic/format";
import { countUpTo, MOST_MATCHES } from "../../logic/log-rows";
import { CopyButton } from "../Copy";
import { Icon } from "../Icon";

type Step = (direction: 1 | -1) => void;

interface SearchProps {
  wanted: string;
  matchStarts: number[];
  /** Where in the text the reader is. */
  here: number;
  onSearch: (text: string) => void;
  onStep: Step;
}

export function LogSearch({ wanted, matchStarts, here, onSearch, onStep }: SearchProps) {
  return (
    <>
      <input
        type="search"
        aria-label="Search the log"
        placeholder="Search the log"
        value={wanted}
        onInput={(event) => onSearch(event.currentTarget.value)}
        onKeyDown={(event) => event.key === "Enter" && onStep(event.shiftKey ? -1 : 1)}
      />
      {wanted && <Stepper noun="match" text={describeMatches(matchStarts, here)} onStep={onStep} />}
    </>
  );
}

function describeMatches(starts: number[], here: number): string {
  if (starts.length === 0) return "No match";
  const reached = Math.max(1, countUpTo(starts, here));
  return `${formatCount(reached)} of ${formatCount(starts.length)}${starts.length === MOST_MATCHES ? " or more" : ""}`;
}

export function Stepper({ noun, text, onStep }: { noun: string; text: string; onStep: Step }) {
  return (
    <span class="stepper">
      <span aria-live="polite">{text}</span>
      <button class="quiet small" aria-label={`Previous ${noun}`} onClick={() => onStep(-1)}>
        <Icon name="up" />
      </button>
      <button class="quiet small" aria-label={`Next ${noun}`} onClick={() => onStep(1)}>
        <Icon name="down" />
      </button>
    </span>
  );
}

export function LinkToLine({ line, urlOf }: { line?: number; urlOf: (line: number) => string }) {
  if (line === undefined) return <span>Click a line’s number to link to it</span>;
  return <CopyButton class="quiet small" label={`Copy a link to line ${line}`} text={() => urlOf(line)} />;
}
