import type { ComponentChildren } from "preact";

interface Props {
  label: string;
  columns: string[];
  class?: string;
  children: ComponentChildren;
}

/** A table of numbers, which makes no sense without its headings, and so scrolls sideways on a narrow screen. */
export function Figures({ label, columns, class: look = "figure-table", children }: Props) {
  return (
    <div class="scrolls" tabIndex={0} role="group" aria-label={label}>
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
