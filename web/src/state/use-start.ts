import { useRef } from "preact/hooks";
import { startGrind, type Submission } from "../api/client";
import { asApiError } from "../api/http";
import { type InquirySubmission, startInquiry } from "../api/inquiries";
import { capitalise } from "../logic/format";
import { grindPath, inquiryPath } from "../logic/routes";
import { navigate } from "./address";
import { noteOutcome } from "./session";

export const NOT_STARTED = "Nothing was started.";

// crypto.randomUUID is missing on pages served over plain HTTP.
const randomKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

const isInquiry = (submission: Submission | InquirySubmission): submission is InquirySubmission =>
  submission.kind === "hunt" || submission.kind === "triage";

/** Starts a grind, hunt or triage, and goes to it. A second press after a lost reply finds what the first started. */
export function useStart(): (submission: Submission | InquirySubmission) => Promise<void> {
  const keys = useRef(new Map<string, string>()).current;
  return async (submission) => {
    const request = JSON.stringify(submission);
    const key = keys.get(request) ?? randomKey();
    keys.set(request, key);
    const noun = isInquiry(submission) ? submission.kind : "grind";
    noteOutcome(`It is not known yet whether the ${noun} was started.`);
    try {
      const { id } = await (isInquiry(submission) ? startInquiry(submission, key) : startGrind(submission, key));
      navigate(noun === "grind" ? grindPath(id) : inquiryPath({ kind: noun, id }));
      noteOutcome(`${capitalise(noun)} #${id} was started.`);
    } catch (error) {
      if (!asApiError(error).isTemporary) noteOutcome(NOT_STARTED);
      throw error;
    }
  };
}
