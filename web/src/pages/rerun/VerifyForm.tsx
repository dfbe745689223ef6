import { CaseFields } from "../../components/CaseFields";
import { ChaosFields } from "../../components/ChaosFields";
import { Field, FieldGroup, Tick } from "../../components/Field";
import { StartForm } from "../../components/StartForm";
import { whyNotRerun } from "../../logic/permissions";
import { asSeenBy, verifyRequest, verifyValues } from "../../logic/rerun-form";
import { verifyPath } from "../../logic/routes";
import { useCaller } from "../../state/session";
import { useForm } from "../../state/use-form";
import { BuildFields, FailureFields, type FormProps, TestFields } from "./SharedFields";

export function VerifyForm({ grind, linked }: FormProps) {
  const form = useForm(
    ({ variant }) => verifyValues(asSeenBy(grind.spec, variant)),
    linked,
    (changed) => verifyPath(grind.id, changed),
  );
  const spec = asSeenBy(grind.spec, form.values.variant);
  return (
    <StartForm
      form={form}
      verb="Start verifying"
      submission={() => ({ kind: "verify", of: grind.id, body: verifyRequest(form.original, form.values) })}
      whyNot={whyNotRerun(useCaller(), grind)}
    >
      <p class="padded muted">
        It runs where the test failed, as often as the old failures demand, and stops at the first failure.
      </p>
      <FieldGroup title="The fix">
        <BuildFields spec={spec} form={form} />
        <TestFields spec={spec} form={form} />
        <Tick
          form={form}
          name="same_build"
          label="The fix lies outside the build"
          hint="In the kernel or the machine, say."
        />
      </FieldGroup>
      <CaseFields form={form} />
      <FailureFields grind={grind} of={grind.spec.search?.baseline ?? grind.id} form={form} unchosen="Any" />
      <ChaosFields form={form} />
      <FieldGroup title="The proof">
        <Field
          form={form}
          name="below"
          label="Show that the rate is below"
          placeholder="The old rate"
          hint="Such as 1% or 0.001."
        />
        <Tick
          form={form}
          name="no_control"
          label="Do not run the old build beside it"
          hint="This takes half the runs, and is weaker evidence."
        />
      </FieldGroup>
    </StartForm>
  );
}
