// How a hunt's story is laid out, and the request that its form stands for.
import type { Hunt, HuntInput, StoryLine } from "../api/inquiries";
import type { Spec } from "../api/types";
import { blank } from "./form-values";
import type { Values } from "./routes";
import { textOf } from "./typed-text";

export const WHAT_A_HUNT_DOES = "A hunt makes the failure frequent and looks for its cause, for up to 10 minutes.";

/** Lines with the same label stand under it together. */
export function linesByLabel(story: StoryLine[]): [label: string, lines: StoryLine[]][] {
  const labels = new Set(story.map(({ label }) => label));
  return [...labels].map((label) => [label, story.filter((line) => line.label === label)]);
}

/** A verification of a hunt changes some settings of the recipe, so its form starts from the changed ones. */
export const specToVerify = (recipe: Spec, { verify }: Hunt): Spec => ({ ...recipe, ...verify?.request });

export function huntValues(spec: Spec): Values {
  return { ...blank("for", "good"), ...(spec.git ? {} : blank("repository")), case: spec.case ?? "" };
}

export function huntRequest(grind: number, values: Values): HuntInput {
  return {
    grind,
    for: textOf(values.for),
    good: textOf(values.good),
    repository: textOf(values.repository),
    case: textOf(values.case),
  };
}
