import { CHAOS_CHOICES } from "../logic/chaos";
import type { Form } from "../state/use-form";
import { Field, FieldGroup } from "./Field";

/** It starts open if the grind is to have any chaos, or a link takes it away. */
export function ChaosFields({ form }: { form: Form }) {
  const isOpen = ["chaos", "pause_at"].some((name) => form.values[name] || form.original[name]);
  return (
    <FieldGroup title="Provoke failures" isOpen={isOpen}>
      <Field
        form={form}
        name="chaos"
        label="Chaos"
        choices={CHAOS_CHOICES}
        hint="Does what a real machine may do. The rate stays out of the test’s history."
      />
      <Field
        form={form}
        name="pause_at"
        label="Places to pause at"
        lines={2}
        hint="One on each line: a place from a failing run, a function, or FILE:LINE."
      />
    </FieldGroup>
  );
}
