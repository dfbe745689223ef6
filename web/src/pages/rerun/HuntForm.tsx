import { Button } from "../../components/Button";
import { FaultyBox, Field, FieldGroup, ignoreSubmit } from "../../components/Field";
import { IgnoredKeys, StartProblem } from "../../components/FormNotices";
import { Notice } from "../../components/Notice";
import { Panel } from "../../components/Panel";
import { huntRequest, huntValues } from "../../logic/hunt";
import { whyNotHunt } from "../../logic/permissions";
import { huntFormPath } from "../../logic/routes";
import { useCaller } from "../../state/session";
import { useForm } from "../../state/use-form";
import { useFormAction } from "../../state/use-form-action";
import { NOT_STARTED, useStart } from "../../state/use-start";
import type { FormProps } from "./SharedFields";

/** A hunt chooses its own grinds, so unlike the other forms this one has no preview. */
export function HuntForm({ grind, linked }: FormProps) {
  const form = useForm(huntValues(grind.spec), linked, (changed) => huntFormPath(grind.id, changed));
  const action = useFormAction(form, NOT_STARTED);
  const start = useStart();
  const refusal = whyNotHunt(useCaller(), grind);
  const submit = () => start({ kind: "hunt", body: huntRequest(grind.id, form.values) });
  return (
    <form class="start-form" onSubmit={ignoreSubmit}>
      <FaultyBox.Provider value={action.problem?.box}>
        <div class="panel">
          <FieldGroup title="The hunt">
            <Field form={form} name="for" label="Budget" placeholder="10m" hint="It ends sooner with its answer." />
            <Field
              form={form}
              name="case"
              label="Test case"
              hint="In a suite, the flakiest is taken if you name none."
            />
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
        </div>
      </FaultyBox.Provider>
      <Panel title="What will run">
        <div class="preview" aria-busy={action.busy}>
          <IgnoredKeys form={form} />
          <p>A series of grinds of this test on the same agents, each chosen from the answers so far.</p>
          {refusal && <Notice kind="note">{refusal}</Notice>}
          <StartProblem action={action} noun="hunt" />
          <Button class="primary" whyNot={refusal} onClick={() => action.start(submit)}>
            {action.busy ? "Starting…" : "Start hunting"}
          </Button>
        </div>
      </Panel>
    </form>
  );
}
