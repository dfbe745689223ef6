import { listTargets } from "../../api/client";
import type { Target } from "../../api/types";
import { Age } from "../../components/Age";
import { Button, WhyNot } from "../../components/Button";
import { Link } from "../../components/Link";
import { Loaded } from "../../components/Loaded";
import { PageHeading } from "../../components/PageHeading";
import { useShowAll } from "../../components/ShowAll";
import { ListTable } from "../../components/Tables";
import { listSome } from "../../logic/format";
import { whyNot } from "../../logic/permissions";
import { targetPath } from "../../logic/routes";
import { useCaller } from "../../state/session";
import { POLL_RARE_MS, useResource } from "../../state/use-resource";
import { useTitle } from "../../state/use-title";

const TARGETS_AT_FIRST = 50;
const PARAMETERS_NAMED = 4;

export function TargetsPage() {
  useTitle("Targets");
  const targets = useResource(listTargets, { pollMs: () => POLL_RARE_MS });
  const refusal = whyNot(useCaller(), "change targets");
  return (
    <>
      <PageHeading title="Targets">
        <Button class="primary" href="/targets?new" whyNot={refusal}>
          New target
        </Button>
      </PageHeading>
      <WhyNot reasons={[refusal]} />
      <Loaded resource={targets}>{(items) => <TargetList targets={items} />}</Loaded>
    </>
  );
}

function TargetList({ targets }: { targets: Target[] }) {
  const { most, toggle } = useShowAll(targets.length, TARGETS_AT_FIRST, "target");
  if (targets.length === 0) {
    return (
      <p class="panel placeholder">
        No targets yet. A target is a saved grind with parameters, which a form or a Jenkins job can start.
      </p>
    );
  }
  return (
    <div class="panel">
      <ListTable label="Targets" columns={["Target", "Parameters", "Saved"]}>
        {targets.slice(0, most).map(({ name, description, parameters, updated_at }) => (
          <tr key={name}>
            <th scope="row">
              <Link class="clamped" href={targetPath(name)}>
                {name}
              </Link>
              <small class="muted clamped">{description}</small>
            </th>
            <td class="muted">{listSome(Object.keys(parameters), PARAMETERS_NAMED)}</td>
            <td class="muted">
              <Age time={updated_at} />
            </td>
          </tr>
        ))}
      </ListTable>
      {toggle}
    </div>
  );
}
