import type { CaseItem, Grind } from "../../api/types";
import { Badge } from "../../components/Badge";
import { HuntButton } from "../../components/HuntButton";
import { Link } from "../../components/Link";
import { MaybeLink, TallyText } from "../../components/RateTable";
import type { Cluster } from "../../logic/cases";
import { formatCount, plural } from "../../logic/format";
import { plainText } from "../../logic/log-text";
import { whyNotHunt } from "../../logic/permissions";
import { rowsToShow } from "../../logic/rates";
import { casePath, runPath, runsPath } from "../../logic/routes";
import { useCaller } from "../../state/session";

const NAMED = 3;

export function ClusterRows({ grind, cluster }: { grind: Grind; cluster: Cluster<CaseItem> }) {
  const { cases, size, elsewhere } = cluster;
  const absent = size - cases.length;
  return (
    <>
      {size > 1 && (
        <tr class="together heading">
          <td colSpan={5}>
            <b>{plural(size, "case")} fail together</b>, in exactly the same runs.
            {absent > 0 &&
              ` Not on this page: ${elsewhere.slice(0, NAMED).join(", ")}${absent > NAMED ? ` and ${formatCount(absent - NAMED)} more` : ""}.`}
          </td>
        </tr>
      )}
      {cases.map((item) => (
        <CaseRow key={item.name} grind={grind} item={item} isTogether={size > 1} />
      ))}
    </>
  );
}

function CaseRow({ grind, item, isTogether }: { grind: Grind; item: CaseItem; isTogether: boolean }) {
  const variant = grind.by_variant.length > 1 ? item.variant : undefined;
  const caller = useCaller();
  const filter = { case: item.name, variant };
  const agents = item.by_agent.filter(({ failures }) => failures > 0);
  const clean = item.by_agent.filter(({ failures, runs }) => failures === 0 && runs > 0);
  return (
    <tr class={isTogether ? "together" : undefined}>
      <td>
        <Badge status={item.class} />
      </td>
      <th scope="row">
        <MaybeLink href={grind.spec.search ? undefined : casePath(grind.id, item.name)}>
          <code>{item.name}</code>
        </MaybeLink>{" "}
        {variant && <span class="chip">{variant}</span>}
      </th>
      <td>
        <MaybeLink href={item.failures > 0 ? runsPath(grind.id, filter) : undefined}>
          <TallyText tally={item} />
        </MaybeLink>
        {item.retried > 0 && <small class="muted">{formatCount(item.retried)} passed only on a retry</small>}
      </td>
      <td>
        {rowsToShow(agents, NAMED, false).map(({ name, failures, runs }) => (
          <div key={name}>
            <Link href={runsPath(grind.id, { ...filter, agent: name })}>
              {formatCount(failures)} of {formatCount(runs)} on {name}
            </Link>
          </div>
        ))}
        {agents.length > NAMED && <small class="muted">and on {plural(agents.length - NAMED, "more agent")}</small>}
        {clean.length > 0 && <small class="muted">never on {plural(clean.length, "other agent")}</small>}
      </td>
      <td>
        {item.groups.slice(0, NAMED).map(({ signature, title, count, example }) => (
          <div key={signature}>
            <code class="clamped">{plainText(title)}</code>
            <small class="muted">
              {plural(count, "run")}, such as <Link href={runPath(grind.id, example)}>run {example}</Link>
            </small>
          </div>
        ))}
        {item.groups.length > NAMED && (
          <small class="muted">and {plural(item.groups.length - NAMED, "more kind")}</small>
        )}
        {(item.class === "flaky" || item.class === "broken") && !grind.spec.search && (
          <div class="actions">
            <HuntButton class="small" whyNot={whyNotHunt(caller, grind)} request={{ grind: grind.id, ...filter }}>
              Hunt this case
            </HuntButton>
          </div>
        )}
      </td>
    </tr>
  );
}
