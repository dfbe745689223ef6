import type { Grind } from "../api/types";
import { describeChanges } from "../logic/changes";

export function Changes({ changes }: { changes: Grind["changes"] }) {
  return (
    <ul class="changes" aria-label="Changes">
      {describeChanges(changes).map(({ field, from, to }) => (
        <li key={field}>
          <b>{field}</b> from <code>{from}</code> to <code class="new">{to}</code>
        </li>
      ))}
    </ul>
  );
}
