import type { Spec } from "../../api/types";
import { CaseFields } from "../../components/CaseFields";
import { ChaosFields } from "../../components/ChaosFields";
import { Checkbox, Field, FieldGroup, Tick } from "../../components/Field";
import { AmountFields, EXPRESSION_HINT, VariantFields } from "../../components/PlanFields";
import { StartForm } from "../../components/StartForm";
import { changedValues } from "../../logic/form-values";
import { describeVariant } from "../../logic/grind";
import { whyNotRerun } from "../../logic/permissions";
import { rerunRequest, rerunValues } from "../../logic/rerun-form";
import { rerunPath } from "../../logic/routes";
import { listOf } from "../../logic/typed-text";
import { useCaller } from "../../state/session";
import { type Form, useForm } from "../../state/use-form";
import { BuildFields, type FormProps, hasBuildFields, SeedField, TEST_BOXES, TestFields } from "./SharedFields";

export function RerunForm({ grind, linked }: FormProps) {
  const { id, spec } = grind;
  const form = useForm(rerunValues(spec), linked, (changed) => rerunPath(id, changed));
  // Nothing that a link sets may stay folded away.
  const changed = Object.keys(changedValues(form.original, form.values));
  return (
    <StartForm
      form={form}
      verb="Start the rerun"
      submission={() => ({ kind: "rerun", of: id, body: rerunRequest(spec, form.values) })}
      whyNot={whyNotRerun(useCaller(), grind)}
    >
      {hasBuildFields(spec, form.values) && (
        <FieldGroup title="The build">
          <BuildFields spec={spec} form={form} />
        </FieldGroup>
      )}
      <CaseFields form={form} />
      <FieldGroup title="Where">
        <Field form={form} name="on" label="Agents" placeholder="Any agent" hint={EXPRESSION_HINT} />
        <Field
          form={form}
          name="run"
          label="Run to repeat"
          placeholder="None"
          hint="Every run gets its seed, on its agent."
        />
        <Tick form={form} name="where_failed" label="Only where it failed" />
        <Tick form={form} name="queue" label="Wait if no agent matches" />
      </FieldGroup>
      <FieldGroup title="How many">
        <AmountFields form={form} usual={form.original.runs} />
        <Tick
          form={form}
          name="same_build"
          label="The build is unchanged"
          hint="Lets these runs add to the old ones, where nothing pins the build."
        />
        <SeedField spec={spec} form={form} />
      </FieldGroup>
      <ChaosFields form={form} />
      <KeptVariants spec={spec} form={form} />
      <FieldGroup title="Add a variant" isOpen={Object.keys(linked).some((name) => name.startsWith("vs"))}>
        <VariantFields form={form} hasRepository={spec.git !== undefined} />
      </FieldGroup>
      <FieldGroup title="Change the test or the build" isOpen={changed.some((name) => TEST_BOXES.includes(name))}>
        <TestFields spec={spec} form={form} />
      </FieldGroup>
    </StartForm>
  );
}

function KeptVariants({ spec: { variants = [] }, form }: { spec: Spec; form: Form }) {
  if (variants.length === 0) return null;
  const removed = listOf(form.values.without) ?? [];
  const hints = new Map(variants.map((variant) => [variant.name, describeVariant(variant)]));
  // A link may name a variant that the grind lacks. It is listed too, so that the mistake can be undone.
  const names = new Set([...hints.keys(), ...removed]);

  function keep(name: string, isKept: boolean) {
    form.set({ without: (isKept ? removed.filter((other) => other !== name) : [...removed, name]).join("\n") });
  }

  return (
    <FieldGroup title="Its variants">
      {[...names].map((name) => (
        <Checkbox
          key={name}
          label={`Keep ${name}`}
          hint={hints.get(name) ?? "The grind has no such variant."}
          isOn={!removed.includes(name)}
          onSet={(isKept) => keep(name, isKept)}
        />
      ))}
    </FieldGroup>
  );
}
