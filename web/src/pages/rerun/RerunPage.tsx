import type { Grind } from "../../api/types";
import { Field, FieldGroup, Tick } from "../../components/Field";
import { Loaded } from "../../components/Loaded";
import { PageHeading } from "../../components/PageHeading";
import { Segments } from "../../components/Segments";
import { StartForm } from "../../components/StartForm";
import { plainText } from "../../logic/log-text";
import { whyNotRerun } from "../../logic/permissions";
import { changedValues, rerunRequest, rerunValues, TOOLS, verifyRequest, verifyValues } from "../../logic/rerun-form";
import { grindPath, rerunPath, type Values, verifyPath } from "../../logic/routes";
import { useCaller } from "../../state/session";
import { type Form, useForm } from "../../state/use-form";
import { useGrind } from "../../state/use-grind";
import { POLL_RARE_MS } from "../../state/use-resource";
import { useTitle } from "../../state/use-title";
import { NotFoundPage } from "../NotFoundPage";

const BUILD_FIELDS = ["command", "ref", "env", "jit", "downloads", "parameters", "timeout", "allow_retries"];
const EXPRESSION_HINT = "A Jenkins label expression, such as s390x && !ub16.";

export function RerunPage({ kind, id, linked }: { kind: "rerun" | "verify"; id: number; linked: Values }) {
  const title = kind === "rerun" ? "Rerun with changes" : "Verify a fix";
  useTitle(`${title}: #${id}`);
  const resource = useGrind(id, POLL_RARE_MS);
  if (resource.error?.status === 404) return <NotFoundPage what={`grind #${id}`} />;
  const choices = [
    { name: "Rerun with changes", path: rerunPath(id), isCurrent: kind === "rerun" },
    { name: "Verify a fix", path: verifyPath(id), isCurrent: kind === "verify" },
  ];
  return (
    <Loaded resource={resource}>
      {(grind) => (
        <>
          <PageHeading title={title} parent={{ name: `#${id} ${grind.name}`, path: grindPath(id) }}>
            <Segments label="Kind of rerun" choices={choices} />
          </PageHeading>
          {kind === "rerun" ? (
            <RerunForm grind={grind} linked={linked} />
          ) : (
            <VerifyForm grind={grind} linked={linked} />
          )}
        </>
      )}
    </Loaded>
  );
}

interface Props {
  grind: Grind;
  linked: Values;
}

function RerunForm({ grind, linked }: Props) {
  const form = useForm(rerunValues(grind.spec), linked, (changed) => rerunPath(grind.id, changed));
  // Nothing that a link sets may stay folded away.
  const changed = Object.keys(changedValues(form.original, form.values));
  return (
    <StartForm
      verb="Start the rerun"
      submission={() => ({ kind: "rerun", of: grind.id, body: rerunRequest(form.original, form.values) })}
      version={JSON.stringify(form.values)}
      whyNot={whyNotRerun(useCaller(), grind)}
      ignored={form.ignored}
    >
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
        <Field form={form} name="runs" label="Runs" />
        <Field form={form} name="until_failures" label="Stop after this many failures" placeholder="No limit" />
        <Tick form={form} name="each" label="That many on each agent" />
        <Tick form={form} name="until_decided" label="Stop once the variants are decided" />
        <Tick
          form={form}
          name="same_build"
          label="The build is unchanged"
          hint="Lets these runs add to the old ones, where nothing pins the build."
        />
      </FieldGroup>
      <FieldGroup title="Add a variant" isOpen={Object.keys(linked).some((name) => name.startsWith("vs"))}>
        <Field
          form={form}
          name="vs"
          label="Variant name"
          placeholder="no-jit"
          hint="It takes turns with the baseline, on the same agents."
        />
        <Field form={form} name="vs_tool" label="Its Valgrind tool" choices={["", ...TOOLS]} />
        <Field form={form} name="vs_jit" label="Its JVM flags" lines={2} hint="One on each line." />
        <Field form={form} name="vs_env" label="Its environment" lines={2} hint="NAME=VALUE on each line." />
        <Field form={form} name="vs_parallel" label="Its runs at once" placeholder="As the baseline" />
        <Tick form={form} name="vs_noise" label="Compete with it for its cores" />
      </FieldGroup>
      <FieldGroup title="Change the test or the build" isOpen={changed.some((name) => BUILD_FIELDS.includes(name))}>
        <BuildFields grind={grind} form={form} />
      </FieldGroup>
    </StartForm>
  );
}

function VerifyForm({ grind, linked }: Props) {
  const form = useForm(verifyValues(grind), linked, (changed) => verifyPath(grind.id, changed));
  const failing = grind.by_variant.filter(({ failures }, index) => index > 0 && failures > 0).map(({ name }) => name);
  const kinds = grind.groups.map(({ signature, title }) => ({ value: signature, name: plainText(title) }));
  return (
    <StartForm
      verb="Start verifying"
      submission={() => ({ kind: "verify", of: grind.id, body: verifyRequest(form.original, form.values) })}
      version={JSON.stringify(form.values)}
      whyNot={whyNotRerun(useCaller(), grind)}
      ignored={form.ignored}
    >
      <p class="padded muted">
        It runs where the test failed, as often as the old failures demand, and stops at the first failure.
      </p>
      <FieldGroup title="The fix">
        <BuildFields grind={grind} form={form} />
        <Tick
          form={form}
          name="same_build"
          label="The fix lies outside the build"
          hint="In the kernel or the machine, say."
        />
      </FieldGroup>
      <FieldGroup title="The failure">
        <Field form={form} name="group" label="Kind of failure" choices={[{ value: "", name: "Any" }, ...kinds]} />
        <Field form={form} name="variant" label="Variant" choices={[{ value: "", name: "The baseline" }, ...failing]} />
        <Field form={form} name="on" label="Agents" placeholder="All where it failed" hint={EXPRESSION_HINT} />
        <Field form={form} name="runs" label="Most runs" placeholder="10,000" />
      </FieldGroup>
    </StartForm>
  );
}

function BuildFields({ grind: { spec }, form }: { grind: Grind; form: Form }) {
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
