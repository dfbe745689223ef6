import { CaseFields, CaseNameField } from "../../components/CaseFields";
import { ChaosFields } from "../../components/ChaosFields";
import { Field, FieldGroup } from "../../components/Field";
import { StartForm } from "../../components/StartForm";
import { whyNotSearch } from "../../logic/permissions";
import { asSeenBy } from "../../logic/rerun-form";
import { searchPath } from "../../logic/routes";
import { SEARCHED, searchSubmission, searchValues, withImpliedSearch } from "../../logic/search-form";
import { useCaller } from "../../state/session";
import { type Form, useForm } from "../../state/use-form";
import { BuildFields, FailureFields, type FormProps, SeedField, TestFields } from "./SharedFields";

const SOUGHT = [
  { value: "break", name: "Where the failure begins" },
  { value: "fix", name: "Where the failure ends" },
];
const NEEDS = [
  { value: "", name: "To fail, or to pass if its runs suggest that" },
  { value: "pass", name: "To pass" },
];
const VALUE_HINT = "The command gets each as {{value}} or GRINDER_VALUE.";

export function SearchForm({ grind, linked }: FormProps) {
  const form = useForm(
    ({ variant }) => searchValues(asSeenBy(grind.spec, variant)),
    withImpliedSearch(linked),
    (changed) => searchPath(grind.id, changed),
  );
  const spec = asSeenBy(grind.spec, form.values.variant);
  const isAmongCases = form.values.among === "cases";
  return (
    <StartForm
      form={form}
      verb="Start searching"
      submission={() => searchSubmission(grind.id, form.original, form.values)}
      whyNot={whyNotSearch(useCaller(), grind)}
    >
      <FieldGroup title="The search">
        <Field form={form} name="among" label="Search among" choices={SEARCHED} />
        {!isAmongCases && form.values.among !== "lines" && (
          <Field form={form} name="find" label="Find" choices={SOUGHT} />
        )}
        <CandidateFields form={form} />
      </FieldGroup>
      {!isAmongCases && <CaseFields form={form} />}
      <FailureFields grind={grind} of={grind.id} form={form} unchosen="The commonest" />
      <ChaosFields form={form} />
      <FieldGroup title="The test">
        {form.values.among !== "commits" && <BuildFields spec={spec} form={form} />}
        <TestFields spec={spec} form={form} />
        <SeedField spec={spec} form={form} />
      </FieldGroup>
    </StartForm>
  );
}

function CandidateFields({ form }: { form: Form }) {
  switch (form.values.among) {
    case "cases":
      return (
        <>
          <CaseNameField form={form} hint="Its name, or an end of it that fits one case." />
          <Field form={form} name="needs" label="Which earlier cases does it need?" choices={NEEDS} />
          <Field form={form} name="run" label="Take the order from run" placeholder="One that suits" />
        </>
      );
    case "range":
      return <Field form={form} name="range" label="Range" placeholder="0..200" hint={VALUE_HINT} />;
    case "values":
      return <Field form={form} name="values" label="Values" lines={4} hint={`One on each line. ${VALUE_HINT}`} />;
    case "lines":
      return (
        <Field
          form={form}
          name="items"
          label="Lines"
          lines={4}
          hint="The command gets a file with some of them as {{items}} or GRINDER_ITEMS."
        />
      );
    default:
      return (
        <>
          <Field form={form} name="good" label="Good commit" hint="A branch, tag or commit without the failure." />
          <Field form={form} name="bad" label="Bad commit" placeholder="The one that failed" />
          <Field form={form} name="git" label="Repository" />
          <Field form={form} name="setup" label="Set-up" hint="A shell command that builds each commit." />
        </>
      );
  }
}
