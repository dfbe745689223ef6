import { Field, FieldGroup, Tick } from "../../components/Field";
import { StartForm } from "../../components/StartForm";
import { whyNotRerun } from "../../logic/permissions";
import { changedValues, rerunRequest, rerunValues, TOOLS } from "../../logic/rerun-form";
import { rerunPath } from "../../logic/routes";
import { useCaller } from "../../state/session";
import { useForm } from "../../state/use-form";
import { BuildFields, EXPRESSION_HINT, type FormProps } from "./SharedFields";

const BUILD_FIELDS = ["command", "ref", "env", "jit", "downloads", "parameters", "timeout", "allow_retries"];

export function RerunForm({ grind, linked }: FormProps) {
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
        <Field form={form} name="parallel" label="Runs at once" placeholder="One for each slot" hint="On one agent." />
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
