// The routes of hunts.
import type { components } from "../../generated/api";
import { withQuery } from "../logic/routes";
import { asApiError, getJson, request, write } from "./http";
import type { Page } from "./types";

type Schemas = components["schemas"];

export type Hunt = Schemas["Hunt"];
export type HuntInput = Schemas["HuntInput"];
export type StoryLine = Hunt["story"][number];

/** A request for a new hunt. Unlike one for a grind, it cannot be previewed. */
export interface HuntSubmission {
  kind: "hunt";
  body: HuntInput;
}

const HUNTS = "/api/v1/hunts";

export const huntUrl = (id: number) => `${HUNTS}/${id}`;

export const listHunts = (limit: number, cursor?: string) => getJson<Page<Hunt>>(withQuery(HUNTS, { limit, cursor }));
export const getHunt = (id: number) => getJson<Hunt>(huntUrl(id));
export const getHuntReport = async (id: number) => (await request(`${huntUrl(id)}/report`)).text();
export const cancelHunt = (id: number) => write("POST", `${huntUrl(id)}/cancel`);

/** Null if the number is not a hunt's. */
export function findHunt(id: number): Promise<Hunt | null> {
  return getHunt(id).catch((error: unknown) => {
    if (asApiError(error).status === 404) return null;
    throw error;
  });
}

export async function startHunt({ body }: HuntSubmission, idempotencyKey: string): Promise<Hunt> {
  return (await (await write("POST", HUNTS, body, { "Idempotency-Key": idempotencyKey })).json()) as Hunt;
}
