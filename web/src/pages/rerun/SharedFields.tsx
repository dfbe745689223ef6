// Fields that several of the forms have.
import type { Grind } from "../../api/types";
import { Field, FieldGroup, Tick } from "../../components/Field";
import { plainText } from "../../logic/log-text";
import type { Values } from "../../logic/routes";
import type { Form } from "../../state/use-form";
import { useGrind } from "../../state/use-grind";
import { POLL_RARE_MS } from "../../state/use-resource";

export const EXPRESSION_HINT = "A Jenkins label expression, such as s390x && !ub16.";

export interface FormProps {
  grind: Grind;
  linked: Values;
}

export function BuildFields({ grind: { spec }, form }: { grind: Grind; form: Form }) {
  return (
    <>
      <div class="whole-row">
        <Field
          form={form}
          name="command"
          label="Command"
          lines={2}
          hint="Quoted as for a shell, though no shell reads it."
        />
      </div>
      {(spec.git || form.values.ref) && <Field form={form} name="ref" label="Branch, tag or commit" hint={spec.git} />}
      <Field form={form} name="env" label="Environment" lines={2} hint="NAME=VALUE on each line, over the old ones." />
      <Field form={form} name="jit" label="JVM flags" lines={2} hint="One on each line, after the old ones." />
      {(spec.downloads || form.values.downloads) && (
        <Field form={form} name="downloads" label="Downloads" lines={2} hint="NAME=URL on each line." />
      )}
      {(spec.target || spec.parameters || form.values.parameters) && (
        <Field
          form={form}
          name="parameters"
          label="Parameters"
          lines={2}
          hint="KEY=VALUE on each line, over the old ones."
        />
      )}
      <Field form={form} name="timeout" label="Time limit" hint="Seconds, or as 10m or 2h." />
      <Tick
        form={form}
        name="allow_retries"
        label="Allow retries"
        hint="A failure that the test's own harness retried away counts as a pass."
      />
    </>
  );
}

/** `of` is the grind that has the failures. `unchosen` says what is meant if no kind is chosen. */
export function FailureFields({ of, form, unchosen }: { of: number; form: Form; unchosen: string }) {
  const { by_variant = [], groups = [] } = useGrind(of, POLL_RARE_MS).data ?? {};
  const failing = by_variant.filter(({ failures }, index) => index > 0 && failures > 0).map(({ name }) => name);
  const kinds = groups.map(({ signature, title }) => ({ value: signature, name: plainText(title) }));
  return (
    <FieldGroup title="The failure">
      <Field form={form} name="group" label="Kind of failure" choices={[{ value: "", name: unchosen }, ...kinds]} />
      <Field form={form} name="variant" label="Variant" choices={[{ value: "", name: "The baseline" }, ...failing]} />
      <Field form={form} name="on" label="Agents" placeholder="All where it failed" hint={EXPRESSION_HINT} />
      <Field form={form} name="runs" label="Most runs" placeholder="10,000" />
    </FieldGroup>
  );
}
