// How a run was started, where, and what it left.
import { runFilesUrl } from "../../api/client";
import type { Grind, RunDetail } from "../../api/types";
import { Chips } from "../../components/Chips";
import { Command } from "../../components/Copy";
import { Disclosure } from "../../components/Disclosure";
import { asCode, type Fact, Facts } from "../../components/Facts";
import { Link } from "../../components/Link";
import { Panel } from "../../components/Panel";
import { useShowAll } from "../../components/ShowAll";
import { formatBytes, formatCommand, plural } from "../../logic/format";
import { agentPath, runsPath } from "../../logic/routes";

const FILES_AT_FIRST = 10;

interface Props {
  grind: Grind;
  run: RunDetail;
}

export function Launch({ grind, run: { launch, seed, inherited } }: Props) {
  const variables = Object.entries(launch?.env ?? {}).map(([name, value]) => `${name}=${formatCommand([value])}`);
  const facts: Fact[] = [
    ["Seed", <code>{seed}</code>],
    ["Directory", launch && <code>{launch.directory}</code>],
    [
      "Environment",
      variables.length > 0 && (
        <ul class="variables">
          {variables.map((variable) => (
            <li key={variable}>
              <code>{variable}</code>
            </li>
          ))}
        </ul>
      ),
    ],
  ];
  return (
    <Panel
      title="Command"
      aside={launch ? "Exactly as it was started" : "From the spec: the exact one is kept only with a log"}
    >
      <div class="step">
        <Command text={formatCommand([launch?.command ?? grind.spec.command].flat())} />
        <Facts facts={facts} />
        {inherited.length > 0 && (
          <Disclosure summary={`${plural(inherited.length, "variable")} from the agent, whose values are not stored`}>
            <code>{inherited.join(" ")}</code>
          </Disclosure>
        )}
      </div>
    </Panel>
  );
}

export function Machine({ grind, run: { agent, labels, facts } }: Props) {
  if (agent === null) return null;
  return (
    <Panel title="Machine" aside="As it was then">
      <div class="padded">
        <Facts
          facts={[
            ["Agent", grind.local ? agent : <Link href={agentPath(agent)}>{agent}</Link>],
            [
              "Labels",
              labels.length > 0 && (
                <Chips noun="label" names={labels} linkTo={(label) => runsPath(grind.id, { label })} />
              ),
            ],
            ...Object.entries(facts).map(asCode),
          ]}
        />
      </div>
    </Panel>
  );
}

export function KeptFiles({ grind, run }: Props) {
  const { most, toggle } = useShowAll(run.files.length, FILES_AT_FIRST, "file");
  if (run.files.length === 0 || grind.expired) return null;
  const download = (
    <a class="button small" href={runFilesUrl(grind.id, run.run)} download={`grind-${grind.id}-run-${run.run}.tar.zst`}>
      Download as .tar.zst
    </a>
  );
  return (
    <Panel title="Kept files" aside={download}>
      <ul class="padded">
        {run.files.slice(0, most).map(({ name, size }) => (
          <li key={name}>
            <code>{name}</code> <span class="muted">{formatBytes(size)}</span>
          </li>
        ))}
      </ul>
      {toggle}
    </Panel>
  );
}
