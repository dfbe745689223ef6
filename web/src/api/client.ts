// One function for each route that the dashboard uses.
import { type RunFilter, withQuery } from "../logic/routes";
import { getJson, request, write } from "./http";
import type { Agent, Attempt, Grind, GrindBrief, Page, RerunInput, Run, SetupPage } from "./types";

const API = "/api/v1";
const PAGE_SIZE = 25;

const grindUrl = (id: number) => `${API}/grinds/${id}`;

export const runLogUrl = (id: number, run: number) => `${grindUrl(id)}/runs/${run}/log`;
export const runFilesUrl = (id: number, run: number) => `${grindUrl(id)}/runs/${run}/files`;
export const attemptLogUrl = (id: number, attempt: number) => `${grindUrl(id)}/attempts/${attempt}/log`;
export const setupLogUrl = (id: number, setup: number) => `${grindUrl(id)}/setups/${setup}/log`;

export const openSession = (token: string) => write("POST", `${API}/session`, { token });
export const closeSession = () => write("DELETE", `${API}/session`);

export const listAgents = () => getJson<Page<Agent>>(`${API}/agents`);
export const getGrind = (id: number) => getJson<Grind>(grindUrl(id));
export const listSetups = (id: number) => getJson<SetupPage>(`${grindUrl(id)}/setups?limit=1000`);
export const cancelGrind = (id: number) => write("POST", `${grindUrl(id)}/cancel`);

export function listGrinds(cursor?: string): Promise<Page<GrindBrief>> {
  return getJson(withQuery(`${API}/grinds`, { limit: PAGE_SIZE, cursor }));
}

export function listRuns(id: number, filter: RunFilter, cursor?: string): Promise<Page<Run>> {
  return getJson(withQuery(`${grindUrl(id)}/runs`, { ...filter, limit: PAGE_SIZE, cursor }));
}

export function listAttempts(id: number, cursor?: string): Promise<Page<Attempt>> {
  return getJson(withQuery(`${grindUrl(id)}/attempts`, { limit: PAGE_SIZE, cursor }));
}

export async function rerunGrind(id: number, changes: RerunInput, idempotencyKey: string): Promise<Grind> {
  const reply = await write("POST", `${grindUrl(id)}/rerun`, changes, { "Idempotency-Key": idempotencyKey });
  return (await reply.json()) as Grind;
}

export async function getLog(url: string): Promise<Uint8Array> {
  return new Uint8Array(await (await request(url)).arrayBuffer());
}
