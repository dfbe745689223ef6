// Fields that several of the forms have.
import type { Grind, Spec } from "../../api/types";
import { Field, FieldGroup, Tick } from "../../components/Field";
import { FilesField } from "../../components/FilesField";
import { CommandField, EXPRESSION_HINT, VerdictFields } from "../../components/PlanFields";
import { shortCommit } from "../../logic/format";
import { plainText } from "../../logic/log-text";
import { whyNot } from "../../logic/permissions";
import type { Values } from "../../logic/routes";
import { textOf } from "../../logic/typed-text";
import { useCaller } from "../../state/session";
import type { Form } from "../../state/use-form";
import { useGrind } from "../../state/use-grind";
import { POLL_RARE_MS } from "../../state/use-resource";
import { useSettled } from "../../state/use-settled";

export interface FormProps {
  grind: Grind;
  linked: Values;
}

interface Props {
  spec: Spec;
  form: Form;
}

export const hasBuildFields = (spec: Spec, { ref, ship, files }: Values) =>
  [spec.git, spec.ship, ref, ship, files].some(Boolean);

/** Which commit or files are run. */
export function BuildFields({ spec, form }: Props) {
  const { ref, newest, ship, files } = form.values;
  const noNewBuild = whyNot(useCaller(), "change a target’s build");
  const isSameRef = ref === form.original.ref;
  const oldCommit = shortCommit(spec.commit ?? "");
  const staysPinned = isSameRef && newest !== undefined && newest !== "true";
  const which = staysPinned ? `It stays at ${oldCommit}, as before.` : "It is looked up when the grind starts.";
  return (
    <>
      {(spec.git || ref) && (
        <Field
          form={form}
          name="ref"
          label="Branch, tag or commit"
          placeholder="HEAD"
          hint={`In ${spec.git ?? "the repository"}. ${which}`}
        />
      )}
      {newest !== undefined && (isSameRef || newest !== "false") && (
        <Tick
          form={form}
          name="newest"
          whyNot={noNewBuild}
          label="Take its newest commit"
          hint={`It may have moved on from ${oldCommit}.`}
        />
      )}
      {(spec.ship || ship || files) && (
        <FilesField
          form={form}
          label="New files"
          hint="They take the place of all the old ones, which run if you choose none."
        />
      )}
    </>
  );
}

/** A grind that repeated one run gave all its runs that run's seed. */
export function SeedField({ spec, form }: Props) {
  if (spec.run_seed === undefined) return null;
  return (
    <Tick
      form={form}
      name="same_seed"
      label={`Give every run the seed ${spec.run_seed} again`}
      hint="The result then shows only what that one seed does."
    />
  );
}

export const TEST_BOXES = [
  "command",
  "env",
  "jit",
  "downloads",
  "download_again",
  "fresh_setup",
  "parameters",
  "timeout",
  "allow_retries",
];

export function TestFields({ spec, form }: Props) {
  const noNewBuild = whyNot(useCaller(), "change a target’s build");
  return (
    <>
      <CommandField form={form} />
      <Field form={form} name="env" label="Environment" lines={2} hint="NAME=VALUE on each line, over the old ones." />
      <Field form={form} name="jit" label="JVM flags" lines={2} hint="One on each line, after the old ones." />
      {(spec.downloads || form.values.downloads) && (
        <Field form={form} name="downloads" label="Downloads" lines={2} hint="NAME=URL on each line." />
      )}
      {"download_again" in form.values && (
        <Tick
          form={form}
          name="download_again"
          label="Fetch the downloads again"
          hint={`Otherwise the old files ${spec.sources ? "and sources " : ""}are used.`}
          whyNot={noNewBuild}
        />
      )}
      {"fresh_setup" in form.values && (
        <Tick
          form={form}
          name="fresh_setup"
          label="Set up afresh"
          hint="Otherwise an agent may reuse a set-up that it has kept."
        />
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
      <VerdictFields form={form} usual={form.original.timeout} />
    </>
  );
}

interface FailureProps {
  grind: Grind;
  /** The grind that has the failures. */
  of: number;
  form: Form;
  /** What is meant if no kind is chosen. */
  unchosen: string;
}

/** A test case has its own kinds of failure, and variants in which it failed. */
export function FailureFields({ grind, of, form, unchosen }: FailureProps) {
  const isOfSearch = of === grind.id && grind.spec.search !== undefined;
  const testCase = textOf(useSettled(isOfSearch ? "" : (form.values.case ?? "")));
  const { data, error } = useGrind(of, POLL_RARE_MS, testCase);
  // The preview says what is wrong with a name.
  const { by_variant = [], groups = [] } = (error?.status === 400 ? undefined : data) ?? {};
  const failing = by_variant.filter(({ failures }, index) => index > 0 && failures > 0).map(({ name }) => name);
  const kinds = groups.map(({ signature, title }) => ({ value: signature, name: plainText(title) }));
  return (
    <FieldGroup title="The failure">
      <Field form={form} name="group" label="Kind of failure" choices={[{ value: "", name: unchosen }, ...kinds]} />
      <Field form={form} name="variant" label="Variant" choices={[{ value: "", name: "The baseline" }, ...failing]} />
      <Field form={form} name="on" label="Agents" placeholder="All where it failed" hint={EXPRESSION_HINT} />
      <Field form={form} name="runs" label="Most runs" placeholder="10,000" />
    </FieldGroup>
  );
}
