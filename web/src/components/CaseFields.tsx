import { caseValues } from "../logic/case-form";
import type { Form } from "../state/use-form";
import { Field, FieldGroup, Tick } from "./Field";

export function CaseNameField({ form, hint }: { form: Form; hint: string }) {
  return <Field form={form} name="case" label="Test case" hint={hint} />;
}

/** It starts open if the grind has any of these settings, or a link gives or takes one. */
export function CaseFields({ form }: { form: Form }) {
  const isOpen = Object.entries(caseValues({})).some(
    ([name, unset]) => form.values[name] !== unset || form.original[name] !== unset,
  );
  return (
    <FieldGroup title="Test cases" isOpen={isOpen}>
      <CaseNameField form={form} hint="Each run is judged by this case only. An end of its name will do." />
      <Field
        form={form}
        name="preceded_by"
        label="Cases to run before it"
        lines={2}
        hint="One on each line. Only these run, in this order, and then the case."
      />
      <Tick form={form} name="alone" label="Run only that case" />
      <Tick form={form} name="shuffle" label="Shuffle the cases" hint="Each run draws an order from its seed." />
    </FieldGroup>
  );
}
