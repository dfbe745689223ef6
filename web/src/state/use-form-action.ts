import { useLayoutEffect } from "preact/hooks";
import { explainProblem } from "../logic/form-problems";
import { useAction } from "./use-action";
import type { Form } from "./use-form";

/** What a form's button does. A refusal is put in the form's words, and lasts until the form is changed. */
export function useFormAction(form: Form, undone: string, ownBoxes?: ReadonlyMap<string, string>) {
  const { busy, error, start, forgetProblem } = useAction(undone);
  useLayoutEffect(forgetProblem, [form.edits]);
  return { busy, error, start, problem: error && explainProblem(error, form.labels, form.values, ownBoxes) };
}
