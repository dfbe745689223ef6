import { deleteTarget, listTargets, saveTarget } from "../../api/client";
import type { Target } from "../../api/types";
import { WhyNot } from "../../components/Button";
import { ConfirmButton } from "../../components/ConfirmButton";
import { Field, Tick } from "../../components/Field";
import { Loaded } from "../../components/Loaded";
import { Notice } from "../../components/Notice";
import { PageHeading } from "../../components/PageHeading";
import { whyNot } from "../../logic/permissions";
import { targetPath, type Values } from "../../logic/routes";
import { BadEntry, jsonObject } from "../../logic/typed-text";
import { navigate } from "../../state/address";
import { useCaller } from "../../state/session";
import { useAction } from "../../state/use-action";
import { useForm } from "../../state/use-form";
import { useResource } from "../../state/use-resource";
import { useTitle } from "../../state/use-title";
import { NotFoundPage } from "../NotFoundPage";

const EXAMPLE = {
  spec: { command: ["make", "{{GOAL}}"], dir: "/srv/build", runs: 100 },
  parameters: { GOAL: "check" },
};

/** With no name, it makes a new target. */
export function EditTargetPage({ name }: { name?: string }) {
  const title = name ? `Definition of ${name}` : "New target";
  useTitle(title);
  return (
    <Loaded resource={useResource(listTargets)}>
      {(targets) => {
        const target = targets.find((other) => other.name === name);
        if (name && !target) return <NotFoundPage what={`target named ${name}`} />;
        return (
          <>
            <PageHeading
              title={title}
              parent={name ? { name, path: targetPath(name) } : { name: "Targets", path: "/targets" }}
            />
            <Editor target={target} />
          </>
        );
      }}
    </Loaded>
  );
}

function valuesOf(target?: Target): Values {
  const { spec, parameters } = target ?? EXAMPLE;
  return {
    name: target?.name ?? "",
    description: target?.description ?? "",
    spec: JSON.stringify(spec, null, 2),
    parameters: JSON.stringify(parameters, null, 2),
    gate: String(target?.gate ?? false),
    case_parameter: target?.case_parameter ?? "",
  };
}

async function save(values: Values, isNew: boolean): Promise<void> {
  const name = values.name?.trim();
  if (!name) throw new BadEntry("Give the target a name.");
  const definition = {
    spec: jsonObject("Spec", values.spec ?? ""),
    parameters: jsonObject("Parameters", values.parameters ?? ""),
    description: values.description,
    gate: values.gate === "true",
    case_parameter: values.case_parameter?.trim() || undefined,
  };
  if (isNew && (await listTargets()).some((other) => other.name === name)) {
    throw new BadEntry(`There is already a target named ${name}.`);
  }
  await saveTarget(name, definition);
  navigate(targetPath(name));
}

function Editor({ target }: { target?: Target }) {
  const form = useForm(valuesOf(target), {});
  const action = useAction();
  const refusal = whyNot(useCaller(), "change targets");

  function submit(event: Event) {
    event.preventDefault();
    if (!refusal) action.start(() => save(form.values, !target));
  }

  return (
    <form class="panel padded editor" onSubmit={submit}>
      {!target && <Field form={form} name="name" label="Name" hint="Jenkins knows it as the job of this name." />}
      <Field form={form} name="description" label="Description" />
      <Field
        form={form}
        name="spec"
        label="Spec"
        lines={12}
        hint="JSON, as for grinder run --spec. Its text may hold {{KEY}}."
      />
      <Field form={form} name="parameters" label="Parameters" lines={5} hint="JSON: each key, and its default." />
      <Field
        form={form}
        name="case_parameter"
        label="Parameter for a failed case"
        hint="Where grinder run --from-report puts its name."
      />
      <Tick form={form} name="gate" label="Gate" hint="Jenkins sees failures as FAILURE, not UNSTABLE." />
      {action.problem && <Notice kind="error">{action.problem}</Notice>}
      <div class="actions" aria-busy={action.busy}>
        <button class="primary" aria-disabled={!!refusal} title={refusal}>
          Save
        </button>
        {target && (
          <ConfirmButton
            label="Delete…"
            question="This cannot be undone."
            confirm="Delete it, and keep its grinds"
            whyNot={refusal}
            onConfirm={() => action.start(() => deleteTarget(target.name).then(() => navigate("/targets")))}
          />
        )}
      </div>
      <WhyNot reasons={[refusal]} />
    </form>
  );
}
