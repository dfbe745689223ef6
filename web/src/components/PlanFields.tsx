// Fields that a new grind and a rerun both have.
import { useState } from "preact/hooks";
import { CHAOS_CHOICES } from "../logic/chaos";
import { blankVariant, TOOLS, VARIANT_KEYS, variantKeysInUse } from "../logic/variant-form";
import type { Form } from "../state/use-form";
import { Button } from "./Button";
import { Field, Tick } from "./Field";

export const EXPRESSION_HINT = "A Jenkins label expression, such as s390x && !ub16.";

export function CommandField({ form }: { form: Form }) {
  return (
    <div class="whole-row">
      <Field
        form={form}
        name="command"
        label="Command"
        lines={2}
        hint="Quoted as for a shell, though no shell reads it."
      />
    </div>
  );
}

/** `usual` is the time limit if its box is left empty. */
export function VerdictFields({ form, usual }: { form: Form; usual?: string }) {
  return (
    <>
      <Field form={form} name="timeout" label="Time limit" placeholder={usual} hint="Seconds, or as 10m or 2h." />
      <Tick
        form={form}
        name="allow_retries"
        label="Allow retries"
        hint="A failure that the test's own harness retried away counts as a pass."
      />
    </>
  );
}

/** `usual` is the number of runs if its box is left empty. */
export function AmountFields({ form, usual }: { form: Form; usual?: string }) {
  return (
    <>
      <Field form={form} name="runs" label="Runs" placeholder={usual} />
      <Tick form={form} name="each" label="That many on each agent" />
      <Field form={form} name="until_failures" label="Stop after this many failures" placeholder="No limit" />
      <Field form={form} name="parallel" label="Runs at once" placeholder="One for each slot" hint="On one agent." />
      <Tick form={form} name="until_decided" label="Stop once the variants are decided" />
    </>
  );
}

/** The variants to add. The boxes of the first are always there. */
export function VariantFields({ form, hasRepository }: { form: Form; hasRepository: boolean }) {
  const [opened, setOpened] = useState(() => ["vs", ...variantKeysInUse(form.values)]);
  const next = VARIANT_KEYS.find((key) => !opened.includes(key));

  function remove(key: string) {
    form.set(blankVariant(key));
    setOpened(opened.filter((other) => other !== key));
  }

  return (
    <>
      {VARIANT_KEYS.filter((key) => opened.includes(key)).map((key) => (
        <Variant key={key} form={form} name={key} hasRepository={hasRepository} onRemove={() => remove(key)} />
      ))}
      {next && (
        <div class="whole-row">
          <button type="button" class="small" onClick={() => setOpened([...opened, next])}>
            Add another variant
          </button>
        </div>
      )}
    </>
  );
}

interface VariantProps {
  form: Form;
  name: string;
  hasRepository: boolean;
  onRemove: () => void;
}

function Variant({ form, name, hasRepository, onRemove }: VariantProps) {
  const place = VARIANT_KEYS.indexOf(name) + 1;
  const box = (part: string, label: string) => ({
    form,
    name: name + part,
    label: place > 1 ? `${label} (${place})` : label,
  });
  return (
    <div class="fields whole-row variant">
      <Field
        {...box("", "Variant name")}
        placeholder="no-jit"
        hint="It takes turns with the baseline, on the same agents."
      />
      <Field {...box("_tool", "Its Valgrind tool")} choices={["", ...TOOLS]} />
      <Field {...box("_jit", "Its JVM flags")} lines={2} hint="One on each line." />
      <Field {...box("_env", "Its environment")} lines={2} hint="NAME=VALUE on each line." />
      {(hasRepository || form.values[`${name}_ref`]) && (
        <Field {...box("_ref", "Its branch, tag or commit")} placeholder="As the baseline" />
      )}
      <Field {...box("_parallel", "Its runs at once")} placeholder="As the baseline" />
      <Field
        {...box("_chaos", "Its chaos")}
        choices={[{ value: "", name: "As the baseline" }, ...CHAOS_CHOICES.slice(1)]}
      />
      <Tick {...box("_noise", "Compete with it for its cores")} />
      <Tick {...box("_shuffle", "Shuffle its cases")} />
      {(form.values.case || form.values[`${name}_alone`] !== "false") && (
        <Tick {...box("_alone", "It runs only the case")} />
      )}
      {place > 1 && (
        <div class="whole-row">
          <Button class="small" onClick={onRemove}>
            Remove variant {place}
          </Button>
        </div>
      )}
    </div>
  );
}
