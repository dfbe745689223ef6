import type { Hunt, StoryLine } from "../../api/inquiries";
import { Command } from "../../components/Copy";
import type { Fact } from "../../components/Facts";
import { Link } from "../../components/Link";
import { linesByLabel } from "../../logic/hunt";
import { plainText } from "../../logic/log-text";
import { grindPath, runPath } from "../../logic/routes";
import { InquirySummary } from "../inquiry/InquirySummary";

export function Story({ hunt }: { hunt: Hunt }) {
  const found = linesByLabel(hunt.story).map(([label, lines]): Fact => [
    label,
    lines.map((line) => <Line line={line} example={label === "Failure" ? hunt.failure : null} />),
  ]);
  return <InquirySummary inquiry={hunt} facts={found} copyLabel="Copy as a bug report" />;
}

function Line({ line: { text, grind, command }, example }: { line: StoryLine; example: Hunt["failure"] }) {
  return (
    <>
      <p>
        {plainText(text)}
        {grind !== null && (
          <span class="muted">
            {" "}
            in <Link href={grindPath(grind)}>#{grind}</Link>
          </span>
        )}
        {example && (
          <span class="muted">
            , such as <Link href={runPath(example.grind, example.run)}>run {example.run}</Link>
          </span>
        )}
      </p>
      {command && <Command text={command} />}
    </>
  );
}
