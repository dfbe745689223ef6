import type { Grind } from "../api/types";
import { describeSetting } from "../logic/grind";

export function Changes({ changes }: { changes: Grind["changes"] }) {
  return (
    <ul class="changes" aria-label="Changes">
      {changes.map(({ field, from, to }) => (
        <li key={field}>
          <b>{field}</b> from <code>{describeSetting(field, from)}</code> to{" "}
          <code class="new">{describeSetting(field, to)}</code>
        </li>
      ))}
    </ul>
  );
}
