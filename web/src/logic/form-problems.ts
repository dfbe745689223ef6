// Puts what the coordinator says of a request into a form's words. It speaks of a spec's fields and a command's options.
import { capitalise } from "./format";
import type { Values } from "./routes";
import { variantKeysInUse } from "./variant-form";

/** The label of each box that a form has now, by the name under which it holds the value. */
export type Labels = ReadonlyMap<string, string>;

const BOX_OF_FIELD = new Map([
  ["stop.failures", "until_failures"],
  ["stop.decided", "until_decided"],
  ["spread", "each"],
  ["run_seed", "same_seed"],
  ["shipped_from", "ship"],
  // A ref that cannot be found is blamed on the repository, which a rerun has no box for.
  ["git", "ref"],
]);

/** Fields are paths, such as `env.HEAP`, `search.good` or `variants[1].jit[0]`. */
function boxOf(field: string, labels: Labels, values: Values): string | undefined {
  const [, index, part] = /^variants\[(\d+)]\.(\w+)/.exec(field) ?? [];
  const key = index && variantKeysInUse(values)[Number(index)];
  const [first = "", second] = field.split(/[.[]/);
  const boxes = key
    ? [part === "name" ? key : `${key}_${part ?? ""}`]
    : [field, BOX_OF_FIELD.get(field), first, ["search", "parameters"].includes(first) ? second : undefined];
  // A target's editor has the whole spec in one box.
  return [...boxes, field && "spec"].find((box) => box !== undefined && labels.has(box));
}

/** Advice about an option, and the same about a box, whose label replaces `%`. A form that lacks the box leaves it out. */
const ADVICE: [option: RegExp, box: string, advice: string][] = [
  [/, or use --queue to wait for one$/, "queue", ", or tick %"],
  [/\. Use --queue to wait for one$/, "queue", ". To wait for one, tick %"],
  [/\. Send it with --ship .*, or use --git or --dir$/s, "source", ". Choose where it comes from under %"],
  [/; add --case NAME$/, "case", "; fill in %"],
  [
    /\. If grinder does not know its runner, give --report$/,
    "reports",
    ". If grinder does not know its runner, fill in %",
  ],
  [/; add --vs$/, "vs", "; fill in %"],
  [/; raise -n$/, "runs", "; raise %"],
  [/^-j (?=\d+ cannot be reached)/, "parallel", "% of "],
  [/; give --variant, with one of/, "variant", "; under %, choose one of"],
  [/ with --triage-ref$/, "target", " to the target’s “Refs for triage”"],
  [/; add --no-control$/, "no_control", "; tick %"],
  [/^with --find fix, /, "find", "with this choice of %, "],
  [/, add --find fix$/, "find", ", change %"],
  [/; use --ship, or --before$/, "ship", "; choose %"],
  [/Give the fix with --ref or --ship, or use --same-build/, "same_build", "Give the fix above, or tick %"],
];

export function inFormWords(text: string, labels: Labels): string {
  return ADVICE.reduce((words, [option, box, advice]) => {
    const label = labels.get(box);
    return words.replace(option, () => (label ? advice.replace("%", `“${label}”`) : ""));
  }, text);
}

/**
 * An error as a sentence that starts with the label of the box at fault, if the form has that box.
 * `ownBoxes` has the fields that this form blames on another box than most forms do.
 */
export function explainProblem(
  { message, field = "" }: { message: string; field?: string },
  labels: Labels,
  values: Values,
  ownBoxes?: ReadonlyMap<string, string>,
): { text: string; box?: string } {
  const box = ownBoxes?.get(field) ?? boxOf(field, labels, values);
  const subject = box ? labels.get(box) : field.startsWith("variants") ? "Variants" : undefined;
  if (!subject) return { text: field ? inFormWords(message, labels) : capitalise(inFormWords(message, labels)) };
  const problem =
    message.startsWith(`${field}: `) && (box !== "spec" || field === box) ? message.slice(field.length + 2) : message;
  return { text: `${subject}: ${inFormWords(problem, labels)}`, box };
}
