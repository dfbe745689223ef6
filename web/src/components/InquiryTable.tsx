import type { Inquiry, InquiryKind } from "../api/inquiries";
import { capitalise, plural } from "../logic/format";
import { statusOfInquiry } from "../logic/inquiry";
import { plainText } from "../logic/log-text";
import { inquiryPath } from "../logic/routes";
import { Age } from "./Age";
import { Badge } from "./Badge";
import { Link } from "./Link";
import { ListTable } from "./Tables";

/** Its columns line up with those of a table of grinds. */
export function InquiryTable({ kind, inquiries }: { kind: InquiryKind; inquiries: Inquiry[] }) {
  const noun = capitalise(kind);
  return (
    <ListTable class="grinds" label={`${noun}s`} columns={["Status", noun, "Found", "Progress", "Created"]}>
      {inquiries.map((inquiry) => (
        <tr key={inquiry.id}>
          <td>
            <Badge status={statusOfInquiry(inquiry)} />
          </td>
          <th scope="row">
            <Link class="clamped" href={inquiryPath(inquiry)}>
              <span class="muted">#{inquiry.id}</span> {inquiry.name}
            </Link>
            <Subject inquiry={inquiry} />
          </th>
          <td>
            <span class="clamped">{inquiry.summary}</span>
            {inquiry.kind === "hunt" && inquiry.failure && (
              <code class="clamped">{plainText(inquiry.failure.title)}</code>
            )}
          </td>
          <td class="muted">
            {plural(inquiry.steps.length, "step")} done
            {inquiry.current && <small class="clamped">{inquiry.current.waiting ?? inquiry.current.question}</small>}
          </td>
          <td class="muted">
            <Age time={inquiry.created_at} />
            {inquiry.started_by && <small>by {inquiry.started_by}</small>}
          </td>
        </tr>
      ))}
    </ListTable>
  );
}

function Subject({ inquiry }: { inquiry: Inquiry }) {
  if (inquiry.kind === "hunt")
    return inquiry.case ? <small class="muted clamped">of the case {inquiry.case}</small> : null;
  const { id, project } = inquiry.build;
  return (
    <small class="muted clamped">
      of {id === null ? "a build" : `build ${id}`} of {project}
    </small>
  );
}
