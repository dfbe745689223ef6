import { CaseFields } from "../components/CaseFields";
import { ChaosFields } from "../components/ChaosFields";
import { Field, FieldGroup, Tick } from "../components/Field";
import { FilesField } from "../components/FilesField";
import { PageHeading } from "../components/PageHeading";
import { AmountFields, CommandField, EXPRESSION_HINT, VariantFields, VerdictFields } from "../components/PlanFields";
import { StartForm } from "../components/StartForm";
import { withMenusInLowerCase } from "../logic/form-values";
import { NEW_VALUES, newRequest, SOURCES, withImpliedSource } from "../logic/new-form";
import { whyNot } from "../logic/permissions";
import { newGrindPath, type Values } from "../logic/routes";
import { TOOLS, variantKeysInUse } from "../logic/variant-form";
import { useCaller } from "../state/session";
import { type Form, useForm } from "../state/use-form";
import { useTitle } from "../state/use-title";

export function NewGrindPage({ linked }: { linked: Values }) {
  useTitle("New grind");
  const form = useForm(NEW_VALUES, withImpliedSource(withMenusInLowerCase(linked)), newGrindPath);
  const { values } = form;
  // Nothing that a link sets may stay folded away.
  const isAnySet = (...names: string[]) => names.some((name) => values[name] !== NEW_VALUES[name]);
  const hasStopRule = values.until_failures !== "" || values.until_decided === "true";
  return (
    <>
      <PageHeading title="New grind" parent={{ name: "Grinds", path: "/" }} />
      <StartForm
        form={form}
        class="from-nothing"
        verb="Start"
        submission={() => ({ kind: "new", body: newRequest(values) })}
        hunt={() => ({ kind: "hunt", body: newRequest(values) })}
        whyNot={whyNot(useCaller(), "start a new grind")}
      >
        <FieldGroup title="The test">
          <CommandField form={form} />
          <Field
            form={form}
            name="name"
            label="Name"
            placeholder="The command"
            hint="Its history is kept under this."
          />
          <Field form={form} name="source" label="Source" choices={SOURCES} hint="Where each run starts." />
          <SourceFields form={form} />
          <div class="whole-row">
            <Field
              form={form}
              name="setup"
              label="Set-up"
              lines={2}
              hint="A shell script that runs once in each workspace, before its first run. It can build the test."
            />
          </div>
        </FieldGroup>
        <CaseFields form={form} />
        <FieldGroup title="Where and how often">
          <Field form={form} name="on" label="Agents" placeholder="Any agent" hint={EXPRESSION_HINT} />
          <Tick form={form} name="queue" label="Wait if no agent matches" />
          <AmountFields form={form} usual={hasStopRule ? "1,000,000" : "100"} />
        </FieldGroup>
        <ChaosFields form={form} />
        <FieldGroup title="Valgrind and JVM flags" isOpen={isAnySet("tool", "tool_args", "jit")}>
          <Field form={form} name="tool" label="Valgrind tool" choices={["", ...TOOLS]} />
          <Field form={form} name="tool_args" label="Arguments for Valgrind" lines={2} hint="One on each line." />
          <Field form={form} name="jit" label="JVM flags" lines={2} hint="One on each line, such as -Xint." />
        </FieldGroup>
        <FieldGroup title="Variants" isOpen={variantKeysInUse(values).length > 0}>
          <VariantFields form={form} hasRepository={values.source === "git"} />
        </FieldGroup>
        <FieldGroup
          title="More settings"
          isOpen={isAnySet("env", "run_only", "downloads", "reports", "keep", "timeout", "allow_retries")}
        >
          <Field form={form} name="env" label="Environment" lines={2} hint="NAME=VALUE on each line." />
          <Field
            form={form}
            name="run_only"
            label="Variables for the runs only"
            lines={2}
            hint="A name on each line. The set-up does not get them, so changing one needs no new set-up."
          />
          <Field
            form={form}
            name="downloads"
            label="Downloads"
            lines={2}
            hint="NAME=URL on each line. The archive is unpacked at NAME/."
          />
          <Field
            form={form}
            name="reports"
            label="Reports"
            lines={2}
            hint="The JUnit XML or TAP files that a run writes, a glob on each line."
          />
          <Field
            form={form}
            name="keep"
            label="Files to keep"
            lines={2}
            hint="From a failing run, a glob on each line."
          />
          <VerdictFields form={form} usual="10m" />
        </FieldGroup>
      </StartForm>
    </>
  );
}

function SourceFields({ form }: { form: Form }) {
  switch (form.values.source) {
    case "git":
      return (
        <>
          <Field form={form} name="git" label="Repository" hint="A URL, or a path on the coordinator’s machine." />
          <Field form={form} name="ref" label="Branch, tag or commit" placeholder="HEAD" />
        </>
      );
    case "upload":
      return <FilesField form={form} label="Files" hint="Runs start in a copy of them." />;
    case "dir":
      return <Field form={form} name="dir" label="Directory" hint="It must exist on each agent that matches." />;
    default:
      return null;
  }
}
