import { useEffect, useState } from "preact/hooks";
import { createToken } from "../../api/client";
import type { NewToken as MadeToken, Token } from "../../api/types";
import { Button } from "../../components/Button";
import { Command } from "../../components/Copy";
import { Field, Tick } from "../../components/Field";
import { Notice } from "../../components/Notice";
import { Panel } from "../../components/Panel";
import { canHaveProject, ROLES, tokenRequest } from "../../logic/tokens";
import { useAction } from "../../state/use-action";
import { type Form, useForm } from "../../state/use-form";

const BLANK = { name: "", role: "user", agent: "", project: "", main: "", expires: "" };
const LIFETIMES = [
  { value: "", name: "Never" },
  { value: "1d", name: "In a day" },
  { value: "30d", name: "In 30 days" },
  { value: "90d", name: "In 90 days" },
  { value: "365d", name: "In a year" },
];

export function NewToken({ onCreated }: { onCreated: () => void }) {
  const typed = useForm(BLANK, {});
  // Nothing is being edited, so no box is marked as changed.
  const form: Form = { ...typed, original: typed.values };
  const action = useAction("The token was not created.");
  // Each stays in sight, since making a second must not cost the first one's secret.
  const [made, setMade] = useState<MadeToken[]>([]);
  useEffect(action.forgetProblem, [form.edits]);
  const role = form.values.role as Token["role"];

  async function create() {
    const token = await createToken(tokenRequest(form.values));
    setMade((earlier) => [token, ...earlier]);
    form.set({ name: "", agent: "", main: "" });
    onCreated();
  }

  return (
    <Panel title="New token">
      <div class="new-token padded">
        <div class="fields">
          <Field form={form} name="name" label="Name" hint="Grinds show it as who started them." />
          <Field form={form} name="role" label="Role" hint={ROLES[role]} choices={Object.keys(ROLES)} />
          <Field form={form} name="expires" label="Expires" choices={LIFETIMES} />
          {role === "agent" && (
            <Field form={form} name="agent" label="Agent" hint="The one name that it may join as. Empty allows any." />
          )}
          {canHaveProject(role) && (
            <Field form={form} name="project" label="Project" hint="The one project whose CI builds it may record." />
          )}
          {canHaveProject(role) && form.values.project?.trim() && (
            <Tick
              form={form}
              name="main"
              label="May record the main branch"
              hint="Those builds say what is normal, so keep such a token from pull requests."
            />
          )}
        </div>
        <div class="actions" aria-busy={action.busy}>
          <Button class="primary" onClick={() => action.start(create)}>
            Create
          </Button>
        </div>
        {action.problem && <Notice kind="error">{action.problem}</Notice>}
        {made.map(({ name, token }) => (
          <div key={token} role="status">
            <p>
              This is the token <b>{name}</b>. Copy it now: it cannot be shown again once you leave this page.
            </p>
            <Command text={token} />
          </div>
        ))}
      </div>
    </Panel>
  );
}
