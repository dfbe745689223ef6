// The boxes that choose a test case, and the order in which a suite runs.
import type { Spec } from "../api/types";
import { flag } from "./form-values";
import type { Values } from "./routes";
import { flagOf, listOf, textOf } from "./typed-text";

export const ORDER_BOXES = ["alone", "preceded_by", "shuffle"];

export function caseValues(spec: Partial<Spec>): Values {
  return {
    case: spec.case ?? "",
    alone: flag(spec.alone),
    preceded_by: [spec.preceded_by ?? []].flat().join("\n"),
    shuffle: flag(spec.shuffle),
  };
}

export function caseFields(changed: Values) {
  return {
    case: textOf(changed.case),
    alone: flagOf("alone", changed.alone),
    preceded_by: listOf(changed.preceded_by),
    shuffle: flagOf("shuffle", changed.shuffle),
  };
}
