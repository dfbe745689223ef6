import { useState } from "preact/hooks";
import { getTarget } from "../../api/client";
import type { Target } from "../../api/types";
import { Button } from "../../components/Button";
import { LatestGrinds } from "../../components/LatestGrinds";
import { Loaded } from "../../components/Loaded";
import { PageHeading } from "../../components/PageHeading";
import { ParameterGroups } from "../../components/ParameterGroups";
import { StartForm } from "../../components/StartForm";
import { whyNot } from "../../logic/permissions";
import { targetPath, type Values } from "../../logic/routes";
import { defaultsOf, runsAsShown, shownParameters, TARGET_CHANGED } from "../../logic/target-form";
import { BadEntry } from "../../logic/typed-text";
import { useCaller } from "../../state/session";
import { useForm } from "../../state/use-form";
import { useResource } from "../../state/use-resource";
import { useTitle } from "../../state/use-title";
import { MissingTarget } from "./MissingTarget";

export function TargetPage({ name, linked }: { name: string; linked: Values }) {
  useTitle(name);
  const caller = useCaller();
  const target = useResource(() => getTarget(name));
  if (target.error?.status === 404) return <MissingTarget name={name} />;
  return (
    <>
      <PageHeading title={name} parent={{ name: "Targets", path: "/targets" }}>
        <Button href={`${targetPath(name)}/edit`}>{whyNot(caller, "change targets") ? "See its spec" : "Edit"}</Button>
      </PageHeading>
      {target.data?.description && <p class="muted description">{target.data.description}</p>}
      <Loaded resource={target}>{(data) => <TargetForm opened={data} linked={linked} />}</Loaded>
      {target.data && <LatestGrinds filter={{ target: name }} />}
    </>
  );
}

function TargetForm({ opened, linked }: { opened: Target; linked: Values }) {
  const [target, setTarget] = useState(opened);
  const defaults = defaultsOf(target);
  // Jenkins links carry every parameter, and an empty one stands for its default.
  const given = Object.fromEntries(Object.entries(linked).filter(([, value]) => value !== ""));
  const form = useForm(defaults, given, (changed) => targetPath(target.name, changed));
  const parameters = shownParameters(defaults, form.values);

  async function checkIsCurrent() {
    const current = await getTarget(target.name);
    if (runsAsShown(target, current, parameters)) return;
    setTarget(current);
    throw new BadEntry(TARGET_CHANGED);
  }

  return (
    <StartForm
      form={form}
      verb="Start"
      submission={() => ({ kind: "new", body: { target: target.name, parameters } })}
      hunt={() => ({ kind: "hunt", body: { target: target.name, parameters } })}
      basis={target.revision}
      checkIsCurrent={checkIsCurrent}
      whyNot={whyNot(useCaller(), "start a target")}
    >
      <ParameterGroups form={form} target={target} linked={given} />
    </StartForm>
  );
}
