import { Field, FieldGroup } from "../../components/Field";
import { InquiryForm } from "../../components/InquiryForm";
import { huntRequest, huntValues } from "../../logic/hunt";
import { whyNotHunt } from "../../logic/permissions";
import { huntFormPath } from "../../logic/routes";
import { useCaller } from "../../state/session";
import { useForm } from "../../state/use-form";
import type { FormProps } from "./SharedFields";

export function HuntForm({ grind, linked }: FormProps) {
  const form = useForm(huntValues(grind.spec), linked, (changed) => huntFormPath(grind.id, changed));
  return (
    <InquiryForm
      form={form}
      kind="hunt"
      submission={() => ({ kind: "hunt", body: huntRequest(grind.id, form.values) })}
      verb="Start hunting"
      outlook="A series of grinds of this test on the same agents, each chosen from the answers so far."
      whyNot={whyNotHunt(useCaller(), grind)}
    >
      <FieldGroup title="The hunt">
        <Field form={form} name="for" label="Budget" placeholder="10m" hint="It ends sooner with its answer." />
        <Field form={form} name="case" label="Test case" hint="In a suite, the flakiest is taken if you name none." />
        <Field
          form={form}
          name="good"
          label="A good commit"
          hint="One that does not fail. The hunt then finds the first that does."
        />
        {"repository" in form.values && (
          <Field
            form={form}
            name="repository"
            label="Repository"
            hint="Where that commit is: a URL, or a path on the coordinator’s machine."
          />
        )}
      </FieldGroup>
    </InquiryForm>
  );
}
