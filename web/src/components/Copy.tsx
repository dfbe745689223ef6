import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Icon } from "./Icon";
import { LongCode } from "./LongCode";

const SHOWN_MS = 2500;

async function copy(text: string): Promise<void> {
  if (isSecureContext) return navigator.clipboard.writeText(text);
  // A page served over plain HTTP, as on many build networks, has only the old way.
  const supply = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", supply);
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- see above
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", supply);
  if (!isCopied) throw new Error("the browser refused to copy");
}

interface Props {
  label: string;
  class?: string;
  text: () => string | Promise<string>;
}

export function CopyButton({ label, text, class: look }: Props) {
  const [result, setResult] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(() => setResult(undefined), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [result]);

  async function press() {
    try {
      await copy(await text());
      setResult("Copied");
    } catch {
      setResult("Could not copy");
    }
  }

  return (
    <button type="button" class={look} aria-live="polite" onClick={() => void press()}>
      <Icon name={result === "Copied" ? "tick" : "copy"} />
      {result ?? label}
    </button>
  );
}

/** Something to paste into a terminal. */
export function Command({ text, children }: { text: string; children?: ComponentChildren }) {
  return (
    <div class="command">
      <LongCode text={text} />
      <CopyButton class="quiet small" label="Copy" text={() => text} />
      {children}
    </div>
  );
}
