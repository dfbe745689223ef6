import type { ComponentChildren } from "preact";
import type { InquiryKind, InquirySubmission } from "../api/inquiries";
import type { Form } from "../state/use-form";
import { useFormAction } from "../state/use-form-action";
import { NOT_STARTED, useStart } from "../state/use-start";
import { Button } from "./Button";
import { FaultyBox, ignoreSubmit } from "./Field";
import { IgnoredKeys, StartProblem } from "./FormNotices";
import { Notice } from "./Notice";
import { Panel } from "./Panel";

interface Props {
  form: Form;
  kind: InquiryKind;
  /** Throws a BadEntry if the form cannot be sent. */
  submission: () => InquirySubmission | Promise<InquirySubmission>;
  /** The box to blame for each field of the request that has none of its own. */
  ownBoxes?: ReadonlyMap<string, string>;
  verb: string;
  /** What will run, in words. */
  outlook: string;
  whyNot?: string;
  children: ComponentChildren;
}

/** A hunt or triage chooses its own grinds, so unlike a StartForm this one has no preview. */
export function InquiryForm({ form, kind, submission, ownBoxes, verb, outlook, whyNot, children }: Props) {
  const action = useFormAction(form, NOT_STARTED, ownBoxes);
  const start = useStart();
  return (
    <form class="start-form" onSubmit={ignoreSubmit}>
      <FaultyBox.Provider value={action.problem?.box}>
        <div class="panel">{children}</div>
      </FaultyBox.Provider>
      <Panel title="What will run">
        <div class="preview" aria-busy={action.busy}>
          <IgnoredKeys form={form} />
          <p>{outlook}</p>
          {whyNot && <Notice kind="note">{whyNot}</Notice>}
          <StartProblem action={action} noun={kind} />
          <Button class="primary" whyNot={whyNot} onClick={() => action.start(async () => start(await submission()))}>
            {action.busy ? "Starting…" : verb}
          </Button>
        </div>
      </Panel>
    </form>
  );
}
