// A test that fails on one machine of four, which shares its OS with two of the others and its CPU family with one.
import type { SpecInput } from "../../../web/src/api/types";
import { shell } from "./fixtures";

export const MACHINES = {
  "ub16-390-1": ["ub16", "s390x"],
  "ub18-390-1": ["ub18", "s390x"],
  "ub18-ppcle-1": ["ub18", "ppc64le"],
  "ub18-x86-1": ["ub18", "x86"],
};

export const FAILS_ON_ONE: SpecInput = {
  name: "DoubleAccumulatorTest",
  command: shell('test "$GRINDER_AGENT" != ub18-390-1 || test -n "$FIXED"'),
  runs: 5,
  spread: "each",
};

export const ALL_OF_5 = "5 of 5: 100% (48% to 100%)";
export const NONE_OF_5 = "0 of 5: below 45%";
