import type { ComponentChildren } from "preact";

interface Props {
  label: string;
  columns: string[];
  children: ComponentChildren;
}

/** A table whose rows become cards on a narrow screen, so each cell must read well without its heading. */
export function ListTable({ label, columns, children }: Props) {
  return (
    <table class={`list ${label.toLowerCase().replaceAll(" ", "-")}`} aria-label={label}>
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
