import type { Grind } from "../../api/types";
import { Changes } from "../../components/Changes";
import { Chips } from "../../components/Chips";
import { Disclosure } from "../../components/Disclosure";
import { asCode, type Fact, Facts } from "../../components/Facts";
import { Link } from "../../components/Link";
import { LongCode } from "../../components/LongCode";
import { Panel } from "../../components/Panel";
import { formatCommand } from "../../logic/format";
import { describePlan, describeSetting, otherSettings } from "../../logic/grind";
import { agentsPath, grindPath, REQUEST_ANCHOR, targetPath } from "../../logic/routes";
import { describeSearch } from "../../logic/search";

export function Request({ grind: { id, spec, local, rerun_of, changes, investigation } }: { grind: Grind }) {
  const anywhere = local ? "The terminal that started it" : "Any agent";
  const related = investigation?.grinds.filter((other) => other !== id).map((other) => `#${other}`) ?? [];
  const facts: Fact[] = [
    asCode(["Command", formatCommand(spec.command)]),
    [
      "Runs on",
      spec.on ? (
        <Link href={agentsPath({ on: spec.on })}>
          <code>{spec.on}</code>
        </Link>
      ) : (
        anywhere
      ),
    ],
    ["Search", describeSearch(spec)],
    ["Plan", describePlan(spec)],
    [
      "Target",
      spec.target && (
        <Link href={targetPath(spec.target, spec.parameters)}>{spec.target}, with the same parameters</Link>
      ),
    ],
    ["Parameters", spec.parameters && <LongCode text={describeSetting("parameters", spec.parameters)} />],
    [`Changed from #${rerun_of ?? ""}`, changes.length > 0 && <Changes changes={changes} />],
    [
      "Evidence shared with",
      related.length > 0 && <Chips noun="grind" names={related} linkTo={(name) => grindPath(Number(name.slice(1)))} />,
    ],
  ];
  return (
    <Panel title="What was run" id={REQUEST_ANCHOR}>
      <div class="step">
        <Facts facts={facts} />
        <Disclosure summary="Other settings">
          <Facts facts={otherSettings({ ...spec, parameters: undefined }).map(asCode)} />
        </Disclosure>
      </div>
    </Panel>
  );
}
