import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

interface Props {
  class?: string;
  summary: ComponentChildren;
  children: ComponentChildren;
}

/** Its content exists only while it is open, so a closed log is never fetched. */
export function Disclosure({ summary, children, ...attributes }: Props) {
  const [open, setOpen] = useState(false);
  return (
    <details {...attributes} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{summary}</summary>
      {open && <div class="disclosed">{children}</div>}
    </details>
  );
}
