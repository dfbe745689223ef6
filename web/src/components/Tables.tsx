import type { ComponentChildren } from "preact";

interface Props {
  label: string;
  columns: string[];
  class?: string;
  children: ComponentChildren;
}

function Table({ label, columns, class: look, children }: Props) {
  return (
    <table class={look} aria-label={label}>
      <thead>
        <tr>
          {columns.map((column) => (
            <th scope="col">{column}</th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  );
}

/** A table whose rows become cards on a narrow screen, so each cell must read well without its heading. */
export function ListTable({ class: look = "", ...props }: Props) {
  return <Table {...props} class={`list ${look}`} />;
}

/** A table of numbers, which makes no sense without its headings, and so scrolls sideways on a narrow screen. */
export function Figures(props: Props) {
  return (
    <div class="scrolls" tabIndex={0} role="group" aria-label={props.label}>
      <Table class="figure-table" {...props} />
    </div>
  );
}

/** A share of the whole, beside the number that says the same. */
export function Meter({ share }: { share: number }) {
  return (
    <span class="meter" aria-hidden="true">
      <span style={{ width: `${100 * Math.min(1, share)}%` }} />
    </span>
  );
}
