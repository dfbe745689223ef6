import { useState } from "preact/hooks";
import { Button } from "./Button";

interface Props {
  class?: string;
  label: string;
  question: string;
  /** The label of the button that does it. */
  confirm: string;
  whyNot?: string;
  onConfirm: () => void;
}

/** Asks before something that cannot be undone. The way back takes the first button's place, and so its focus. */
export function ConfirmButton({ class: look = "", label, question, confirm, whyNot, onConfirm }: Props) {
  const [isAsking, setAsking] = useState(false);
  return (
    <>
      <Button class={isAsking ? look : `${look} danger`} whyNot={whyNot} onClick={() => setAsking(!isAsking)}>
        {isAsking ? "Keep it" : label}
      </Button>
      {isAsking && (
        <>
          <span class="question" role="status">
            {question}
          </span>
          <Button class={`${look} danger`} whyNot={whyNot} onClick={onConfirm}>
            {confirm}
          </Button>
        </>
      )}
    </>
  );
}
