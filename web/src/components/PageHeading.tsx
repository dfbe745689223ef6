import type { ComponentChildren } from "preact";
import { Link } from "./Link";

interface Props {
  title: ComponentChildren;
  /** The page that this one is part of. */
  parent?: { name: string; path: string };
  /** What can be done here. */
  children?: ComponentChildren;
}

export function PageHeading({ title, parent, children }: Props) {
  return (
    <div class="page-heading">
      <div class="title">
        {parent && (
          <Link class="parent clamped" href={parent.path}>
            {parent.name}
          </Link>
        )}
        <h1>{title}</h1>
      </div>
      {children && <div class="actions">{children}</div>}
    </div>
  );
}
