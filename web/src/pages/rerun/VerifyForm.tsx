import type { Hunt } from "../../api/inquiries";
import { CaseFields } from "../../components/CaseFields";
import { ChaosFields } from "../../components/ChaosFields";
import { Field, FieldGroup, Tick } from "../../components/Field";
import { StartForm } from "../../components/StartForm";
import { specToVerify } from "../../logic/hunt";
import { whyNotRerun, whyNotVerifyHunt } from "../../logic/permissions";
import { asSeenBy, verifyRequest, verifyValues } from "../../logic/rerun-form";
import { verifyHuntPath, verifyPath } from "../../logic/routes";
import { useCaller } from "../../state/session";
import { useForm } from "../../state/use-form";
import { BuildFields, FailureFields, type FormProps, TestFields } from "./SharedFields";

/** With `hunt`, the grind is that hunt's recipe. */
export function VerifyForm({ grind, hunt, linked }: FormProps & { hunt?: Hunt }) {
  const caller = useCaller();
  const old = hunt ? specToVerify(grind.spec, hunt) : grind.spec;
  const route = hunt ? ({ kind: "verify-hunt", of: hunt.id } as const) : ({ kind: "verify", of: grind.id } as const);
  const form = useForm(
    ({ variant }) => verifyValues(asSeenBy(old, variant)),
    linked,
    (changed) => (hunt ? verifyHuntPath : verifyPath)(route.of, changed),
  );
  const spec = asSeenBy(old, form.values.variant);
  return (
    <StartForm
      form={form}
      verb="Start verifying"
      submission={() => ({ ...route, body: verifyRequest(form.original, form.values) })}
      whyNot={hunt ? whyNotVerifyHunt(caller, hunt) : whyNotRerun(caller, grind)}
    >
      <p class="padded muted">
        It runs where the test failed, as often as the old failures demand, and stops at the first failure.
        {hunt && " It keeps the conditions of the hunt’s recipe."}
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
          placeholder={hunt ? "What the hunt chose" : "The old rate"}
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
