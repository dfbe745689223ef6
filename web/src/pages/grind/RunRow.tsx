import { runFilesUrl, runLogUrl } from "../../api/client";
import type { Run } from "../../api/types";
import { Badge } from "../../components/Badge";
import { type Fact, Facts } from "../../components/Facts";
import { formatBytes, formatCount, formatDuration } from "../../logic/format";
import { describeEnding } from "../../logic/grind";
import { LogRow } from "./LogRow";

export function RunRow({ grindId, run, showVariant }: { grindId: number; run: Run; showVariant: boolean }) {
  return (
    <LogRow
      name={`Run ${run.run}`}
      badge={<Badge status={run.outcome} />}
      agent={run.agent ?? "no agent"}
      variant={showVariant ? run.variant : undefined}
      reason={describeEnding(run)}
      trailing={formatDuration(run.seconds)}
      logUrl={run.has_log ? runLogUrl(grindId, run.run) : undefined}
    >
      <Facts facts={factsOf(grindId, run)} />
    </LogRow>
  );
}

function factsOf(grindId: number, run: Run): Fact[] {
  const facts: Fact[] = [
    ["Seed", <code>{run.seed}</code>],
    ["Used", `${formatDuration(run.cpu_seconds)} of CPU, ${formatBytes(run.peak_bytes)} of memory`],
  ];
  if (run.attempts > 1) facts.push(["Attempts", formatCount(run.attempts)]);
  if (run.leaked > 0) facts.push(["Processes left behind", formatCount(run.leaked)]);
  if (run.tests) {
    const { passed, failed, skipped, failed_names } = run.tests;
    facts.push([
      "Tests",
      `${formatCount(passed)} passed, ${formatCount(failed)} failed, ${formatCount(skipped)} skipped`,
    ]);
    if (failed_names.length > 0) facts.push(["Failed", <code>{failed_names.join("\n")}</code>]);
  }
  if (run.files.length > 0) facts.push(["Kept files", <KeptFiles grindId={grindId} run={run} />]);
  return facts;
}

function KeptFiles({ grindId, run }: { grindId: number; run: Run }) {
  return (
    <>
      {run.files.map(({ name, size }) => (
        <div key={name}>
          <code>{name}</code> <span class="muted">{formatBytes(size)}</span>
        </div>
      ))}
      <a href={runFilesUrl(grindId, run.run)} download={`grind-${grindId}-run-${run.run}.tar.zst`}>
        Download as .tar.zst
      </a>
    </>
  );
}
