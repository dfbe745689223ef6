import type { Grind, Group } from "../../api/types";
import { Link } from "../../components/Link";
import { Panel } from "../../components/Panel";
import { MaybeLink } from "../../components/RateTable";
import { useShowAll } from "../../components/ShowAll";
import { formatCount, plural } from "../../logic/format";
import { mixesCandidates, placesOf } from "../../logic/grind";
import { plainText } from "../../logic/log-text";
import { type RunFilter, runPath, runsPath } from "../../logic/routes";

const GROUPS_AT_FIRST = 5;
const AGENTS_NAMED = 4;

export function Groups({ grind }: { grind: Grind }) {
  const { most, toggle } = useShowAll(grind.groups.length, GROUPS_AT_FIRST, "kind");
  if (grind.groups.length === 0) return null;
  return (
    <Panel title="How it fails" aside={`${plural(grind.groups.length, "kind")} of failure`}>
      {grind.groups.slice(0, most).map((group) => (
        <GroupCard key={group.signature} grind={grind} group={group} />
      ))}
      {toggle}
    </Panel>
  );
}

/** Runs are filed under their own signatures, so a case's group can be listed only if it is the case's only one. */
function runsOfGroup({ id, seenBy, groups }: Grind, filter: RunFilter): string | undefined {
  if (!seenBy) return runsPath(id, filter);
  return groups.length === 1 ? runsPath(id, { case: seenBy, ...filter, signature: undefined }) : undefined;
}

function GroupCard({ grind, group }: { grind: Grind; group: Group }) {
  return (
    <article class="group">
      <header>
        <h3>{plainText(group.title)}</h3>
        <span class="links">
          <MaybeLink href={runsOfGroup(grind, { signature: group.signature })}>{plural(group.count, "run")}</MaybeLink>{" "}
          <Link href={runPath(grind.id, group.example)}>Example: run {group.example}</Link>
        </span>
      </header>
      {group.message !== null && !group.title.endsWith(group.message) && (
        <p>
          <span class="muted">In run {group.example}:</span> <code>{plainText(group.message)}</code>
        </p>
      )}
      {group.by_variant
        .filter(({ count }) => count > 0)
        .map((variant) => (
          <Places key={variant.name} variant={variant} grind={grind} signature={group.signature} />
        ))}
      {grind.groups.length > 1 && group.suspects?.finding === "named" && <p>{group.suspects.text}</p>}
      {group.lines.length > 0 && (
        <figure>
          <figcaption class="muted">Lines that passing runs do not print</figcaption>
          <pre>{plainText(group.lines.join("\n"))}</pre>
        </figure>
      )}
    </article>
  );
}

function Places({
  grind,
  signature,
  variant,
}: {
  grind: Grind;
  signature: string;
  variant: Group["by_variant"][number];
}) {
  const agents = placesOf(variant.by_agent);
  const name = grind.by_variant.length > 1 ? variant.name : undefined;
  return (
    <div class="places">
      {name && <span class="chip">{name}</span>}
      {agents.slice(0, AGENTS_NAMED).map(({ name: agent, count, runs }) => (
        <span key={agent}>
          <MaybeLink href={runsOfGroup(grind, { signature, agent, variant: name })}>
            {mixesCandidates(grind) ? plural(count, "run") : `${formatCount(count)} of ${formatCount(runs)}`} on {agent}
          </MaybeLink>
        </span>
      ))}
      {agents.length > AGENTS_NAMED && (
        <span class="muted">and on {plural(agents.length - AGENTS_NAMED, "more agent")}</span>
      )}
    </div>
  );
}
