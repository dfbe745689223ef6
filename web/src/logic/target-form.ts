// The forms of a target: the one that starts it, and the one that defines it.
import type { Target } from "../api/types";
import { changedValues } from "./form-values";
import type { Values } from "./routes";
import { jsonObject, listOf, textOf } from "./typed-text";

export const defaultsOf = ({ form }: Target): Values =>
  Object.fromEntries(form.map((parameter) => [parameter.name, parameter.default]));

/** The defaults are sent too, so that a run gets those that were shown. An empty box shows its default in grey. */
export function shownParameters(defaults: Values, values: Values): Values {
  const shown = Object.entries(defaults).map(([name, usual]): [string, string] => [name, values[name] || usual]);
  return Object.fromEntries(shown.filter(([, value]) => value !== ""));
}

export const TARGET_CHANGED =
  "Someone changed this target while its form was open. Check the form, and start it again.";

/** Whether these parameters still start what a form that was made from `shown` says. */
export function runsAsShown(shown: Target, current: Target, parameters: Values): boolean {
  const effect = (target: Target) => JSON.stringify([target.spec, shownParameters(defaultsOf(target), parameters)]);
  return effect(shown) === effect(current);
}

const EXAMPLE = {
  spec: { command: ["make", "{{GOAL}}"], dir: "/srv/build", runs: 100 },
  parameters: { GOAL: "check" },
};

export function definitionValues(target?: Target): Values {
  const { spec, parameters } = target ?? EXAMPLE;
  return {
    name: target?.name ?? "",
    description: target?.description ?? "",
    spec: JSON.stringify(spec, null, 2),
    parameters: JSON.stringify(parameters, null, 2),
    gate: String(target?.gate ?? false),
    case_parameter: target?.case_parameter ?? "",
    triage_refs: target?.triage_refs?.join("\n") ?? "",
  };
}

export function definitionIn(values: Values): object {
  return {
    spec: jsonObject("spec", values.spec ?? ""),
    parameters: jsonObject("parameters", values.parameters ?? ""),
    description: values.description,
    gate: values.gate === "true",
    case_parameter: textOf(values.case_parameter),
    triage_refs: listOf(values.triage_refs),
  };
}

/** The boxes that someone else has changed, with their new values. In a clash, this form has changed the box too. */
export function changesByOthers(opened: Target, current: Target, values: Values) {
  return Object.entries(changedValues(definitionValues(opened), definitionValues(current))).map(([box, value]) => ({
    box,
    value,
    isClash: values[box] !== value,
  }));
}
