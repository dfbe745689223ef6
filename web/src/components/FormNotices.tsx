// What stands above the button of a form that starts something.
import { listSome } from "../logic/format";
import type { Form } from "../state/use-form";
import type { useFormAction } from "../state/use-form-action";
import { Notice } from "./Notice";

const IGNORED_NAMED = 100;

export function IgnoredKeys({ form: { ignored } }: { form: Form }) {
  if (ignored.length === 0) return null;
  return <Notice kind="note">Ignored, because the form has no such field: {listSome(ignored, IGNORED_NAMED)}</Notice>;
}

export function StartProblem({ action, noun }: { action: ReturnType<typeof useFormAction>; noun: string }) {
  if (!action.problem) return null;
  return (
    <Notice kind="error">
      {action.error?.isTemporary
        ? `${action.problem.text} It may have started. Pressing the button again starts no second ${noun}.`
        : `Not started. ${action.problem.text}`}
    </Notice>
  );
}
