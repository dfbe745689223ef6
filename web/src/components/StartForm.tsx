import type { ComponentChildren } from "preact";
import { previewGrind, type Submission } from "../api/client";
import { asApiError } from "../api/http";
import type { Preview } from "../api/types";
import { formatCommand, listSome, plural } from "../logic/format";
import { describePlan } from "../logic/grind";
import { useAction } from "../state/use-action";
import { POLL_IDLE_MS, useResource } from "../state/use-resource";
import { useSettled } from "../state/use-settled";
import { useStart } from "../state/use-start";
import { Changes } from "./Changes";
import { Chips } from "./Chips";
import { Loaded } from "./Loaded";
import { LongCode } from "./LongCode";
import { Notice } from "./Notice";
import { Panel } from "./Panel";

const IGNORED_NAMED = 100;
const PINS = ["commit", "tree", "pins"];

interface Props {
  /** Throws a BadEntry while the form cannot be sent. */
  submission: () => Submission;
  /** Changes whenever the form does. */
  version: string;
  verb: string;
  whyNot?: string;
  ignored: string[];
  children: ComponentChildren;
}

/** Fields, and beside them what the coordinator would make of them. Only its button starts anything. */
export function StartForm({ submission, version, verb, whyNot, ignored, children }: Props) {
  const action = useAction();
  const start = useStart();

  function submit(event: Event) {
    event.preventDefault();
    if (!whyNot) action.start(async () => start(submission()));
  }

  return (
    <form class="start-form" onSubmit={submit}>
      <div class="panel">{children}</div>
      <Panel title="What will run">
        <div class="preview">
          {ignored.length > 0 && (
            <Notice kind="note">Ignored, because the form has no such field: {listSome(ignored, IGNORED_NAMED)}</Notice>
          )}
          {whyNot ? <Notice kind="note">{whyNot}</Notice> : <LivePreview submission={submission} version={version} />}
          {action.problem && <Notice kind="error">Not started. {action.problem}</Notice>}
          <button class="primary" aria-disabled={!!whyNot || action.busy} title={whyNot}>
            {action.busy ? "Starting…" : verb}
          </button>
        </div>
      </Panel>
    </form>
  );
}

function LivePreview({ submission, version }: Pick<Props, "submission" | "version">) {
  async function load(): Promise<{ version: string; preview?: Preview; isNew?: boolean; problem?: string }> {
    try {
      const request = submission();
      return { version, preview: await previewGrind(request), isNew: request.kind === "new" };
    } catch (thrown) {
      const error = asApiError(thrown);
      if (error.isTemporary) throw error;
      return { version, problem: error.message };
    }
  }
  const resource = useResource(load, {
    version: useSettled(version),
    pollMs: ({ preview }) => (preview?.refusal ? POLL_IDLE_MS : null),
  });
  return (
    <div class="outlook" aria-live="polite" aria-busy={resource.data?.version !== version}>
      <Loaded resource={resource}>
        {({ preview, isNew, problem }) =>
          preview ? <Outlook preview={preview} isNew={isNew} /> : <Notice kind="problem">{problem}</Notice>
        }
      </Loaded>
    </div>
  );
}

function Outlook({
  preview: { spec, changes, warnings, agents, pools, refusal },
  isNew,
}: {
  preview: Preview;
  isNew?: boolean;
}) {
  // A preview fetches nothing, so a build that is still to be pinned looks as if it had lost its pins.
  const differences = changes.filter(({ field, to }) => field !== "seed" && !(PINS.includes(field) && to === null));
  return (
    <>
      {refusal && <Notice kind="problem">{refusal}</Notice>}
      {[warnings].flat().map((warning) => (
        <Notice key={warning} kind="warning">
          {warning}
        </Notice>
      ))}
      <p>{describePlan(spec)}.</p>
      <div role="group" aria-label="Matching agents">
        <h3>
          {plural(agents.length, "agent")} {agents.length === 1 ? "matches" : "match"}{" "}
          {spec.on && <code>{spec.on}</code>}
        </h3>
        <Chips
          noun="agent"
          names={agents.map(({ name, state }) => (state === "online" ? name : `${name} (${state})`))}
        />
        {pools.length > 0 && <p class="muted">Pools that can start more: {pools.join(", ")}</p>}
      </div>
      <div>
        <h3>{isNew ? "Command" : "What differs from the original"}</h3>
        {isNew && <LongCode text={formatCommand(spec.command)} />}
        {!isNew && (differences.length > 0 ? <Changes changes={differences} /> : <p class="muted">Only the seed.</p>)}
      </div>
    </>
  );
}
