import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";

interface Props {
  title: string;
  id?: string;
  /** Stands beside the title. */
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export function Panel({ title, id, aside, children }: Props) {
  const titleId = useId();
  return (
    <section class="panel" id={id} tabIndex={id ? -1 : undefined} aria-labelledby={titleId}>
      <header>
        <h2 id={titleId}>{title}</h2>
        {aside && <div class="aside">{aside}</div>}
      </header>
      {children}
    </section>
  );
}
