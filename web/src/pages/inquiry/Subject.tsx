import type { Inquiry } from "../../api/inquiries";
import { asCode, Facts } from "../../components/Facts";
import { Link } from "../../components/Link";
import { Panel } from "../../components/Panel";
import { formatCommand, formatDuration } from "../../logic/format";
import { targetPath } from "../../logic/routes";

/** The command that a hunt or triage runs, where, and for how long. */
export function Subject({ title, inquiry: { spec, local, budget } }: { title: string; inquiry: Inquiry }) {
  const anywhere = local ? "The terminal that started it" : "Any agent";
  return (
    <Panel title={title}>
      <div class="step">
        <Facts
          facts={[
            asCode(["Command", formatCommand(spec.command)]),
            ["Runs on", spec.on ? <code>{spec.on}</code> : anywhere],
            ["Target", spec.target && <Link href={targetPath(spec.target, spec.parameters)}>{spec.target}</Link>],
            ["Budget", formatDuration(budget)],
          ]}
        />
      </div>
    </Panel>
  );
}
