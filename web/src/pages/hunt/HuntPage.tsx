import { cancelHunt, type Hunt } from "../../api/hunts";
import { Button, WhyNot } from "../../components/Button";
import { asCode, Facts } from "../../components/Facts";
import { Icon } from "../../components/Icon";
import { Link } from "../../components/Link";
import { Loaded } from "../../components/Loaded";
import { Notice } from "../../components/Notice";
import { PageHeading } from "../../components/PageHeading";
import { Panel } from "../../components/Panel";
import { formatCommand, formatDuration } from "../../logic/format";
import { isLive } from "../../logic/grind";
import { statusOfHunt } from "../../logic/hunt";
import { whyNotCancel, whyNotRerunRecipe, whyNotVerifyHunt } from "../../logic/permissions";
import { huntsPath, targetPath, verifyHuntPath } from "../../logic/routes";
import { useCaller } from "../../state/session";
import { useAction } from "../../state/use-action";
import { useHunt } from "../../state/use-hunt";
import { useStart } from "../../state/use-start";
import { useTitle } from "../../state/use-title";
import { NotFoundPage } from "../NotFoundPage";
import { Steps } from "./Steps";
import { Story } from "./Story";

const CANCELLING = "The agents are stopping its runs. What it has found so far is kept.";

export function HuntPage({ id }: { id: number }) {
  const resource = useHunt(id);
  const { data, error } = resource;
  useTitle(data ? `Hunt #${id} ${statusOfHunt(data).replace("_", " ")}: ${data.name}` : `Hunt #${id}`);
  if (error?.status === 404) return <NotFoundPage what={`hunt #${id}`} />;
  return (
    <Loaded resource={resource}>
      {(hunt) => (
        <>
          <Heading hunt={hunt} onCancelled={resource.reload} />
          <Story hunt={hunt} />
          <Steps hunt={hunt} />
          <Quarry hunt={hunt} />
        </>
      )}
    </Loaded>
  );
}

function Heading({ hunt, onCancelled }: { hunt: Hunt; onCancelled: () => void }) {
  const rerunning = useAction();
  const cancelling = useAction();
  const start = useStart();
  const caller = useCaller();
  const { id, recipe, verify } = hunt;
  const isCancelling = isLive(hunt) && (hunt.cancelling || cancelling.busy);
  const cancelRefusal = isLive(hunt) ? whyNotCancel(caller, hunt) : undefined;
  const rerunRefusal = recipe ? whyNotRerunRecipe(caller, hunt, recipe.id) : undefined;
  const verifyRefusal = verify ? whyNotVerifyHunt(caller, hunt) : undefined;
  const title = (
    <>
      <span class="muted">Hunt #{id}</span> {hunt.name}
    </>
  );
  return (
    <>
      <PageHeading title={title} parent={{ name: "Hunts", path: huntsPath() }}>
        {isLive(hunt) && (
          <Button
            class="danger"
            whyNot={isCancelling ? CANCELLING : cancelRefusal}
            onClick={() => cancelling.start(() => cancelHunt(id).then(onCancelled))}
          >
            {isCancelling ? "Cancelling…" : "Cancel"}
          </Button>
        )}
        {recipe && (
          <Button
            whyNot={rerunRefusal}
            onClick={() => rerunning.start(() => start({ kind: "rerun", of: recipe.id, body: {} }))}
          >
            <Icon name="repeat" />
            Rerun the recipe
          </Button>
        )}
        {verify && (
          <Button class="primary" whyNot={verifyRefusal} href={verifyHuntPath(id)}>
            Verify a fix…
          </Button>
        )}
      </PageHeading>
      <WhyNot reasons={[...new Set([cancelRefusal, rerunRefusal, verifyRefusal])]} />
      {isCancelling && <Notice kind="waiting">{CANCELLING}</Notice>}
      {[cancelling, rerunning].map(({ problem }) => problem && <Notice kind="error">{problem}</Notice>)}
    </>
  );
}

function Quarry({ hunt: { spec, local, budget } }: { hunt: Hunt }) {
  const anywhere = local ? "The terminal that started it" : "Any agent";
  return (
    <Panel title="What is hunted">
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
