import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { previewGrind, type Submission } from "../api/client";
import { type ApiError, asApiError } from "../api/http";
import type { HuntSubmission } from "../api/inquiries";
import type { Preview } from "../api/types";
import { explainProblem } from "../logic/form-problems";
import { WHAT_A_HUNT_DOES } from "../logic/hunt";
import { MissingEntry } from "../logic/typed-text";
import { noteOutcome } from "../state/session";
import type { Form } from "../state/use-form";
import { useFormAction } from "../state/use-form-action";
import { POLL_IDLE_MS, useResource } from "../state/use-resource";
import { useSettled } from "../state/use-settled";
import { NOT_STARTED, useStart } from "../state/use-start";
import { Button } from "./Button";
import { FaultyBox, ignoreSubmit } from "./Field";
import { IgnoredKeys, StartProblem } from "./FormNotices";
import { Icon } from "./Icon";
import { Loaded } from "./Loaded";
import { Notice } from "./Notice";
import { Outlook } from "./Outlook";
import { Panel } from "./Panel";

const NO_AGENT_MATCHES = 422;

interface Props {
  form: Form;
  /** Throws a BadEntry while the form cannot be sent. */
  submission: () => Submission;
  /** Offers to hunt the same test instead. */
  hunt?: () => HuntSubmission;
  /** Changes when something besides the form changes what would run. */
  basis?: string;
  /** Throws if what the form shows is no longer what would run. */
  checkIsCurrent?: () => Promise<void>;
  class?: string;
  verb: string;
  whyNot?: string;
  children: ComponentChildren;
}

interface Forecast {
  version: string;
  preview?: Preview;
  isNew?: boolean;
  error?: ApiError;
  /** The error is only that a box is still empty. */
  isUnfinished?: boolean;
}

async function forecastOf(submission: () => Submission, version: string): Promise<Forecast> {
  try {
    const request = submission();
    return { version, preview: await previewGrind(request), isNew: request.kind === "new" };
  } catch (thrown) {
    const error = asApiError(thrown);
    // Neither is the form's fault, and both are tried again.
    if (error.isTemporary || error.status === 401) throw error;
    return { version, error, isUnfinished: thrown instanceof MissingEntry };
  }
}

/** Fields, and beside them what the coordinator would make of them. Only its buttons start anything. */
export function StartForm({
  form,
  submission,
  hunt,
  basis,
  checkIsCurrent,
  class: look = "",
  verb,
  whyNot,
  children,
}: Props) {
  const action = useFormAction(form, NOT_STARTED);
  const start = useStart();
  useEffect(() => noteOutcome(NOT_STARTED), []);
  const version = JSON.stringify([form.values, basis, whyNot]);
  const forecast = useResource<Forecast>(
    () => (whyNot ? Promise.resolve({ version }) : forecastOf(submission, version)),
    { version: useSettled(version), pollMs: ({ preview }) => (preview?.refusal ? POLL_IDLE_MS : null) },
  );
  const { preview, isNew, error, isUnfinished } = forecast.data ?? {};
  const foreseen = error && explainProblem(error, form.labels, form.values);
  const hasAgentsNow = action.error?.status === NO_AGENT_MATCHES && preview?.refusal === null;

  async function submit(requestOf: () => Submission | HuntSubmission) {
    const request = requestOf();
    await checkIsCurrent?.();
    await start(request).catch((refusal: unknown) => {
      forecast.reload();
      throw refusal;
    });
  }

  return (
    <form class={`start-form ${look}`} onSubmit={ignoreSubmit}>
      <FaultyBox.Provider value={action.problem?.box ?? (isUnfinished ? undefined : foreseen?.box)}>
        <div class="panel">{children}</div>
      </FaultyBox.Provider>
      <Panel title="What will run">
        <div class="preview" aria-busy={action.busy}>
          <IgnoredKeys form={form} />
          {whyNot && <Notice kind="note">{whyNot}</Notice>}
          {!whyNot && (
            <div class="outlook" aria-live="polite" aria-busy={forecast.data?.version !== version}>
              <Loaded resource={forecast}>
                {() =>
                  preview ? (
                    <Outlook preview={preview} isNew={isNew} labels={form.labels} />
                  ) : (
                    foreseen && <Notice kind={isUnfinished ? "note" : "problem"}>{foreseen.text}</Notice>
                  )
                }
              </Loaded>
            </div>
          )}
          {!hasAgentsNow && <StartProblem action={action} noun="grind" />}
          <Button class="primary" whyNot={whyNot} onClick={() => action.start(() => submit(submission))}>
            {action.busy ? "Starting…" : verb}
          </Button>
          {hunt && (
            <>
              <Button whyNot={whyNot} onClick={() => action.start(() => submit(hunt))}>
                <Icon name="sights" />
                Hunt
              </Button>
              <small class="muted">{WHAT_A_HUNT_DOES}</small>
            </>
          )}
        </div>
      </Panel>
    </form>
  );
}
