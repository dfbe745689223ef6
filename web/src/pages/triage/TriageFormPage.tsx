import { useState } from "preact/hooks";
import { type Build, getBuild } from "../../api/builds";
import { listTargets } from "../../api/client";
import type { Target } from "../../api/types";
import { Field, FieldGroup } from "../../components/Field";
import { InquiryForm } from "../../components/InquiryForm";
import { Link } from "../../components/Link";
import { Loaded } from "../../components/Loaded";
import { Notice } from "../../components/Notice";
import { PageHeading } from "../../components/PageHeading";
import { ParameterGroups } from "../../components/ParameterGroups";
import { listSome } from "../../logic/format";
import { whyNot } from "../../logic/permissions";
import { ciBuildPath, triageFormPath, type Values } from "../../logic/routes";
import { runsAsShown, TARGET_CHANGED } from "../../logic/target-form";
import { chosenTarget, PARAMETER_PREFIX, partsToChooseFrom, triageRequest, triageValues } from "../../logic/triage";
import { BadEntry } from "../../logic/typed-text";
import { useCaller } from "../../state/session";
import { useForm } from "../../state/use-form";
import { useResource } from "../../state/use-resource";
import { useTitle } from "../../state/use-title";
import { NotFoundPage } from "../NotFoundPage";

const LABELS_NAMED = 6;

/** A target without a repository, or whose repository lacks the build's commit, is the wrong one. */
const OWN_BOXES = new Map([
  ["git", "target"],
  ["commit", "target"],
]);

/** `id` is the build's. */
export function TriageFormPage({ id, linked }: { id: number; linked: Values }) {
  useTitle(`Triage build ${id}`);
  const resource = useResource(() => Promise.all([getBuild(id), listTargets()]));
  if (resource.error?.status === 404) return <NotFoundPage what={`build ${id}`} />;
  return (
    <Loaded resource={resource}>
      {([build, targets]) => (
        <>
          <PageHeading title="Triage" parent={{ name: `Build ${id} of ${build.project}`, path: ciBuildPath(id) }} />
          {targets.length > 0 ? (
            <TriageForm build={build} opened={targets} linked={linked} />
          ) : (
            <Notice kind="note">
              A triage runs a <Link href="/targets">saved target</Link>, and there is none yet. Ask an admin to save one
              that checks out this project and runs its tests, or run <code>grinder triage</code> in the CI job.
            </Notice>
          )}
        </>
      )}
    </Loaded>
  );
}

const partChoice = ({ id, shard, machine, labels }: Build["parts"][number]) => ({
  value: String(id),
  name: `${shard ?? machine} (${listSome(labels, LABELS_NAMED) || "no labels"})`,
});

function TriageForm({ build, opened, linked }: { build: Build; opened: Target[]; linked: Values }) {
  const [targets, setTargets] = useState(opened);
  const form = useForm(
    (entered) => triageValues(build, targets, entered),
    linked,
    (changed) => triageFormPath(build.id, changed),
  );
  const target = chosenTarget(targets, form.values);
  const parts = partsToChooseFrom(build);

  async function submission() {
    const body = triageRequest(build, target, form.values);
    const latest = await listTargets();
    const current = chosenTarget(latest, form.values);
    setTargets(latest);
    if (target && current && !runsAsShown(target, current, body.parameters)) throw new BadEntry(TARGET_CHANGED);
    return { kind: "triage", body } as const;
  }

  return (
    <InquiryForm
      form={form}
      kind="triage"
      submission={submission}
      ownBoxes={OWN_BOXES}
      verb="Start the triage"
      outlook="The failed cases, with the change and without it, until each has its answer or the budget is spent."
      whyNot={whyNot(useCaller(), "triage a build")}
    >
      <FieldGroup title="The triage">
        <Field
          form={form}
          name="target"
          label="Target"
          choices={targets.map(({ name }) => name)}
          hint="One that checks out this project from git and runs its tests."
        />
        {parts.length > 0 && (
          <Field
            form={form}
            name="part"
            label="Part"
            choices={parts.map(partChoice)}
            hint="The build failed on machines with different labels. A triage takes one part."
          />
        )}
        {"ref" in form.values && (
          <Field form={form} name="ref" label="Change" hint="Its branch or commit. The build did not record one." />
        )}
        <Field form={form} name="base" label="Base" hint="The branch or commit that the change starts from." />
        <Field form={form} name="for" label="Budget" placeholder="10m" hint="It ends sooner with its answers." />
      </FieldGroup>
      {target && (
        <ParameterGroups key={target.name} form={form} target={target} prefix={PARAMETER_PREFIX} linked={linked} />
      )}
    </InquiryForm>
  );
}
