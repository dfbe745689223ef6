// The routes of hunts and triages. Both are inquiries: series of grinds, each chosen from the answers so far.
import type { components } from "../../generated/api";
import { withQuery } from "../logic/routes";
import { asApiError, getJson, request, write, writeJson } from "./http";
import type { Page } from "./types";

type Schemas = components["schemas"];

export type Hunt = Schemas["Hunt"];
export type HuntInput = Schemas["HuntInput"];
export type StoryLine = Hunt["story"][number];
export type Triage = Schemas["Triage"];
export type TriageCase = Schemas["TriageCase"];
export type TriageInput = Schemas["TriageInput"];

export type Inquiry = Hunt | Triage;
export type InquiryKind = Inquiry["kind"];
export type InquiryOf<Kind extends InquiryKind> = Extract<Inquiry, { kind: Kind }>;

export interface HuntSubmission {
  kind: "hunt";
  body: HuntInput;
}

/** A request for a new inquiry. Unlike one for a grind, it cannot be previewed. */
export type InquirySubmission = HuntSubmission | { kind: "triage"; body: TriageInput };

const listUrl = (kind: InquiryKind) => `/api/v1/${kind}s`;

export const inquiryUrl = (kind: InquiryKind, id: number) => `${listUrl(kind)}/${id}`;

/** `build` selects the triages of one CI build. */
export function listInquiries(kind: InquiryKind, query: { limit: number; cursor?: string; build?: number }) {
  return getJson<Page<Inquiry>>(withQuery(listUrl(kind), query));
}

export const getInquiry = <Kind extends InquiryKind>(kind: Kind, id: number) =>
  getJson<InquiryOf<Kind>>(inquiryUrl(kind, id));
export const getInquiryReport = async ({ kind, id }: Inquiry) =>
  (await request(`${inquiryUrl(kind, id)}/report`)).text();
export const cancelInquiry = ({ kind, id }: Inquiry) => write("POST", `${inquiryUrl(kind, id)}/cancel`);

/** The hunt or triage of this number. */
export function findInquiry(id: number): Promise<Inquiry> {
  return getInquiry("hunt", id).catch((error: unknown) => {
    if (asApiError(error).status === 404) return getInquiry("triage", id);
    throw error;
  });
}

export function startInquiry({ kind, body }: InquirySubmission, idempotencyKey: string): Promise<Inquiry> {
  return writeJson("POST", listUrl(kind), body, { "Idempotency-Key": idempotencyKey });
}
