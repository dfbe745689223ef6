import { useState } from "preact/hooks";
import type { Parameter, Target } from "../api/types";
import type { Values } from "../logic/routes";
import type { Form } from "../state/use-form";
import { Field, FieldGroup, Tick } from "./Field";

interface Props {
  form: Form;
  target: Target;
  /** What stands before a parameter's name in the name of its box. */
  prefix?: string;
  /** What a link has filled in. */
  linked: Values;
}

/** The boxes for a target's parameters. */
export function ParameterGroups({ form, target, prefix = "", linked }: Props) {
  // What a link sets comes first, to be checked before anything runs. Nothing moves once the typing starts.
  const [fromLink] = useState(() => new Set(Object.keys(linked)));
  const given = target.form.filter(({ name }) => fromLink.has(prefix + name));
  const rest = target.form.filter((parameter) => !given.includes(parameter));
  const own = rest.filter(({ standard }) => !standard);
  const groups = [
    { title: "Set by the link", fields: given },
    { title: given.length > 0 ? "Its other parameters" : "Parameters", fields: own },
    {
      title: "Parameters that every target takes",
      fields: rest.filter(({ standard }) => standard),
      isOpen: own.length === 0,
    },
  ].filter(({ fields }) => fields.length > 0);
  return (
    <>
      {groups.map(({ title, fields, isOpen }) => (
        <FieldGroup key={title} title={title} isOpen={isOpen}>
          {fields.map((parameter) => (
            <ParameterField key={parameter.name} form={form} box={prefix + parameter.name} parameter={parameter} />
          ))}
        </FieldGroup>
      ))}
    </>
  );
}

function ParameterField({ form, box, parameter }: { form: Form; box: string; parameter: Parameter }) {
  const { name, description, type, choices } = parameter;
  const shared = { form, name: box, label: name, hint: description };
  if (type === "boolean") return <Tick {...shared} />;
  return (
    <Field {...shared} placeholder={form.original[box]} choices={type === "choice" ? [choices].flat() : undefined} />
  );
}
