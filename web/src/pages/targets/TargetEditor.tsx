import { useState } from "preact/hooks";
import { checkTarget, deleteTarget, listTargets, saveTarget } from "../../api/client";
import { asApiError } from "../../api/http";
import type { Target } from "../../api/types";
import { Button, WhyNot } from "../../components/Button";
import { ConfirmButton } from "../../components/ConfirmButton";
import { asCode, Facts } from "../../components/Facts";
import { FaultyBox, Field, ignoreSubmit, Tick } from "../../components/Field";
import { Notice } from "../../components/Notice";
import { whyNot } from "../../logic/permissions";
import { targetPath } from "../../logic/routes";
import { changesByOthers, definitionIn, definitionValues } from "../../logic/target-form";
import { BadEntry, filled, textOf } from "../../logic/typed-text";
import { navigate } from "../../state/address";
import { useCaller } from "../../state/session";
import { type Form, useForm } from "../../state/use-form";
import { useFormAction } from "../../state/use-form-action";

const CHANGED_MEANWHILE = 412;

/** Without `opened`, it makes a new target. */
export function TargetEditor({ opened }: { opened?: Target }) {
  // The target as last read, and as it was before someone else changed it. Untouched boxes follow their changes.
  const [{ target, earlier, isDeleted }, setStored] = useState<{
    target?: Target;
    earlier?: Target;
    isDeleted?: boolean;
  }>({ target: opened });
  const form = useForm(definitionValues(target), {});
  const action = useFormAction(form, "The target was not changed.");
  const [doubts, setDoubts] = useState({ edits: 0, warnings: opened?.warnings ?? [], wereAsked: false });
  const { warnings = [], wereAsked = false } = doubts.edits === form.edits ? doubts : {};
  const refusal = whyNot(useCaller(), "change targets");

  /** Makes a change and goes on to `path`, unless someone else's change came first. */
  async function change(write: Promise<unknown>, path: string, name: string) {
    try {
      await write;
      navigate(path);
    } catch (error) {
      if (asApiError(error).status !== CHANGED_MEANWHILE) throw error;
      if (!target) throw new BadEntry(`There is already a target named ${name}.`);
      const current = (await listTargets()).find((other) => other.name === name);
      setStored({ target: current ?? target, earlier: earlier ?? target, isDeleted: !current });
    }
  }

  async function save() {
    const name = filled("name", textOf(form.values.name));
    const definition = definitionIn(form.values);
    const found = wereAsked ? [] : (await checkTarget(name, definition)).warnings;
    if (found.length > 0) setDoubts({ edits: form.edits, warnings: found, wereAsked: true });
    else await change(saveTarget(name, definition, isDeleted ? undefined : target?.revision), targetPath(name), name);
  }

  return (
    <form class="panel padded editor" onSubmit={ignoreSubmit}>
      <FaultyBox.Provider value={action.problem?.box}>
        <DefinitionFields form={form} isNew={!target} />
      </FaultyBox.Provider>
      {warnings.map((warning) => (
        <Notice key={warning} kind="warning">
          {warning}
        </Notice>
      ))}
      {isDeleted && <Notice kind="error">Someone else has deleted this target. Saving now makes it again.</Notice>}
      {!isDeleted && earlier && target && <OthersChanges earlier={earlier} current={target} form={form} />}
      {action.problem && <Notice kind="error">{action.problem.text}</Notice>}
      <div class="actions" aria-busy={action.busy}>
        <Button class="primary" whyNot={refusal} onClick={() => action.start(save)}>
          {wereAsked ? "Save anyway" : "Save"}
        </Button>
        {target && !isDeleted && (
          <ConfirmButton
            key={target.revision}
            label="Delete…"
            question="This cannot be undone."
            confirm="Delete it, and keep its grinds"
            whyNot={refusal}
            onConfirm={() => action.start(() => change(deleteTarget(target), "/targets", target.name))}
          />
        )}
      </div>
      <WhyNot reasons={[refusal]} />
    </form>
  );
}

function DefinitionFields({ form, isNew }: { form: Form; isNew: boolean }) {
  return (
    <>
      {isNew && <Field form={form} name="name" label="Name" hint="Jenkins knows it as the job of this name." />}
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
      <Field
        form={form}
        name="triage_refs"
        label="Refs for triage"
        lines={2}
        placeholder="refs/pull/*/head"
        hint="One a line. A trigger token may triage their commits, besides those of the target’s own ref. One * stands for any text."
      />
      <Tick form={form} name="gate" label="Gate" hint="Jenkins sees failures as FAILURE, not UNSTABLE." />
    </>
  );
}

function OthersChanges({ earlier, current, form }: { earlier: Target; current: Target; form: Form }) {
  const changes = changesByOthers(earlier, current, form.values);
  const labelOf = ({ box }: { box: string }) => form.labels.get(box) ?? box;
  const clashes = changes.filter(({ isClash }) => isClash).map((clash) => `“${labelOf(clash)}”`);
  return (
    <Notice kind="error">
      <p>Someone else saved this target while you had it open, so nothing was done. They saved:</p>
      <Facts facts={changes.map((change) => asCode([labelOf(change), change.value || "(nothing)"]))} />
      <p>
        {clashes.length > 0
          ? `You have both changed ${clashes.join(" and ")}. Saving now replaces their version with yours.`
          : "The form now has their changes as well as yours, and can be saved."}
      </p>
    </Notice>
  );
}
