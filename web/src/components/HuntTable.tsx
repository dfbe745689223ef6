import type { Hunt } from "../api/hunts";
import { plural } from "../logic/format";
import { statusOfHunt } from "../logic/hunt";
import { plainText } from "../logic/log-text";
import { huntPath } from "../logic/routes";
import { Age } from "./Age";
import { Badge } from "./Badge";
import { Link } from "./Link";
import { ListTable } from "./Tables";

const COLUMNS = ["Status", "Hunt", "Found", "Progress", "Created"];

export function HuntTable({ hunts }: { hunts: Hunt[] }) {
  return (
    <ListTable label="Hunts" columns={COLUMNS}>
      {hunts.map((hunt) => (
        <tr key={hunt.id}>
          <td>
            <Badge status={statusOfHunt(hunt)} />
          </td>
          <th scope="row">
            <Link class="clamped" href={huntPath(hunt.id)}>
              <span class="muted">#{hunt.id}</span> {hunt.name}
            </Link>
            {hunt.case && <small class="muted clamped">of the case {hunt.case}</small>}
          </th>
          <td>
            <span class="clamped">{hunt.summary}</span>
            {hunt.failure && <code class="clamped">{plainText(hunt.failure.title)}</code>}
          </td>
          <td class="muted">
            {plural(hunt.steps.length, "step")} done
            {hunt.current && <small class="clamped">{hunt.current.waiting ?? hunt.current.question}</small>}
          </td>
          <td class="muted">
            <Age time={hunt.created_at} />
            {hunt.started_by && <small>by {hunt.started_by}</small>}
          </td>
        </tr>
      ))}
    </ListTable>
  );
}
