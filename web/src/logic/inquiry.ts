// What hunts and triages have in common.
import type { Inquiry } from "../api/inquiries";
import { capitalise } from "./format";

export const nameOfInquiry = ({ kind, id }: Pick<Inquiry, "kind" | "id">) => `${capitalise(kind)} #${id}`;

/** The one word for an inquiry: its finding when it ran to the end, else its state. */
export const statusOfInquiry = ({ state, finding }: Inquiry) => (state === "done" ? (finding ?? "no_verdict") : state);

/** The question that one of an inquiry's grinds was started to answer. */
export function questionOfStep({ current, steps }: Inquiry, grind: number): string | undefined {
  return (current?.id === grind ? current : steps.find(({ id }) => id === grind))?.question;
}
