import type { Inquiry } from "../../api/inquiries";
import { Link } from "../../components/Link";
import { Panel } from "../../components/Panel";
import { isLive } from "../../logic/grind";
import { plainText } from "../../logic/log-text";
import { grindPath } from "../../logic/routes";

export function Steps({ inquiry }: { inquiry: Inquiry }) {
  return (
    <Panel title={isLive(inquiry) ? "Steps so far" : "Steps"} aside="Each is a grind, with its runs and logs">
      {inquiry.steps.length > 0 ? (
        <ol class="rows inquiry-steps">
          {inquiry.steps.map(({ id, question, answer }) => (
            <li key={id}>
              <Link href={grindPath(id)}>
                <span class="muted">#{id}</span> {question}
              </Link>
              <p>{plainText(answer)}</p>
            </li>
          ))}
        </ol>
      ) : (
        <p class="placeholder">No step has finished.</p>
      )}
    </Panel>
  );
}
