import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect } from "preact/hooks";
import { showAnchor } from "../state/address";

interface Props {
  title: string;
  id?: string;
  /** Stands beside the title. */
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export function Panel({ title, id, aside, children }: Props) {
  const titleId = useId();
  // The browser looked for the anchor before there was anything to show.
  useLayoutEffect(() => {
    if (id && location.hash === `#${id}`) showAnchor();
  }, []);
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
