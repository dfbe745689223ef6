import { type ComponentChildren, createContext } from "preact";
import { useContext, useId, useLayoutEffect, useState } from "preact/hooks";
import { flag, isFlag } from "../logic/form-values";
import type { Form } from "../state/use-form";

const MOST_LINES = 16;

/** The name of the box that the form's error is about. */
export const FaultyBox = createContext<string | undefined>(undefined);

/** Lets errors name the box by its label, and says whether one does now. */
export function useBox({ labels }: Form, name: string, label: string): { isFaulty: boolean } {
  useLayoutEffect(() => {
    labels.set(name, label);
    return () => labels.delete(name);
  }, [name, label]);
  return { isFaulty: useContext(FaultyBox) === name };
}

interface Props {
  form: Form;
  name: string;
  label: string;
  hint?: string;
  placeholder?: string;
  /** Makes it a box of this many lines. */
  lines?: number;
  /** Makes it a menu. */
  choices?: (string | { value: string; name: string })[];
}

export function Field({ form, name, label, hint, placeholder, lines, choices }: Props) {
  const id = useId();
  const { isFaulty } = useBox(form, name, label);
  const value = form.values[name] ?? "";
  const control = {
    id,
    value,
    "aria-describedby": hint ? `${id}-hint` : undefined,
    "aria-invalid": isFaulty,
    onInput: (event: { currentTarget: { value: string } }) => form.set({ [name]: event.currentTarget.value }),
  };
  const typed = { ...control, placeholder, spellcheck: false, autocapitalize: "off", autocomplete: "off" } as const;
  // A box grows with its value, so that it hides no line of one that came from a link.
  const rows = Math.max(lines ?? 1, Math.min(MOST_LINES, value.split("\n").length));
  return (
    <div class="field">
      <div>
        <label for={id}>{label}</label> {value !== form.original[name] && <span class="edited">changed</span>}
      </div>
      {choices ? (
        <select {...control}>{optionsOf(choices, value)}</select>
      ) : rows > 1 ? (
        <textarea {...typed} rows={rows} />
      ) : (
        <input {...typed} />
      )}
      {hint && (
        <small id={`${id}-hint`} class="muted">
          {hint}
        </small>
      )}
    </div>
  );
}

/** A link may hold a value that is not among the choices. It is shown, because it is what would be sent. */
function optionsOf(choices: NonNullable<Props["choices"]>, current: string) {
  const options = choices.map((choice) => (typeof choice === "string" ? { value: choice, name: choice } : choice));
  if (!options.some(({ value }) => value === current)) options.unshift({ value: current, name: current });
  return options.map(({ value, name }) => <option value={value}>{name || "(not set)"}</option>);
}

interface TickProps extends Pick<Props, "form" | "name" | "label" | "hint"> {
  /** Why it cannot be turned on. If a link has done so, it can still be turned off. */
  whyNot?: string;
}

/** A link may give a switch a value that is neither on nor off. It is shown in a menu, which can put it right. */
export function Tick(props: TickProps) {
  const value = props.form.values[props.name] ?? "";
  return value === "" || isFlag(value) ? <Switch {...props} /> : <Field {...props} choices={["true", "false"]} />;
}

function Switch({ form, name, label, hint, whyNot }: TickProps) {
  useBox(form, name, label);
  const isOn = form.values[name]?.toLowerCase() === "true";
  return (
    <Checkbox
      label={label}
      hint={whyNot ?? hint}
      isOn={isOn}
      isLocked={!!whyNot && !isOn}
      onSet={(on) => form.set({ [name]: flag(on) })}
    />
  );
}

interface CheckboxProps extends Pick<Props, "label" | "hint"> {
  isOn: boolean;
  isLocked?: boolean;
  onSet: (isOn: boolean) => void;
}

export function Checkbox({ label, hint, isOn, isLocked, onSet }: CheckboxProps) {
  return (
    <div class="tick">
      <label>
        <input
          type="checkbox"
          checked={isOn}
          disabled={isLocked}
          onChange={(event) => onSet(event.currentTarget.checked)}
        />
        {label}
      </label>
      {hint && <small class="muted">{hint}</small>}
    </div>
  );
}

/** Enter in a box would submit a form, whether or not it has a submit button. */
export const ignoreSubmit = (event: Event) => event.preventDefault();

interface GroupProps {
  title: string;
  /** Makes it fold away; says whether it starts open. */
  isOpen?: boolean;
  children: ComponentChildren;
}

export function FieldGroup({ title, isOpen, children }: GroupProps) {
  const [startsOpen] = useState(isOpen);
  const heading = <h2>{title}</h2>;
  const fields = <div class="fields">{children}</div>;
  return startsOpen === undefined ? (
    <section class="field-group">
      {heading}
      {fields}
    </section>
  ) : (
    <details class="field-group" open={startsOpen}>
      <summary>{heading}</summary>
      {fields}
    </details>
  );
}
