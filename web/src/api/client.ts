// One function for each route that the dashboard uses.
import { type CaseFilter, type GrindFilter, listsSteps, type RunFilter, type Values, withQuery } from "../logic/routes";
import { getJson, request, upload, write, writeJson } from "./http";
import { inquiryUrl } from "./inquiries";
import type * as Api from "./types";

const API = "/api/v1";
const PAGE_SIZE = 25;
const CASES_ON_A_PAGE = 20;
const HISTORY_RUNS = 10;
const STRIP_AGENTS = 12;

const grindUrl = (id: number) => `${API}/grinds/${id}`;
const runUrl = (id: number, run: number) => `${grindUrl(id)}/runs/${run}`;
const targetUrl = (name: string) => `${API}/targets/${encodeURIComponent(name)}`;
const ifMatch = (revision: string) => ({ "If-Match": `"${revision}"` });
const itemsAt = async <Item>(url: string) => (await getJson<{ items: Item[] }>(url)).items;

export const runLogUrl = (id: number, run: number) => `${runUrl(id, run)}/log`;
export const runFilesUrl = (id: number, run: number) => `${runUrl(id, run)}/files`;
export const attemptLogUrl = (id: number, attempt: number) => `${grindUrl(id)}/attempts/${attempt}/log`;
export const setupLogUrl = (id: number, setup: number) => `${grindUrl(id)}/setups/${setup}/log`;
export const exportUrl = (id: number, format: string) => withQuery(`${grindUrl(id)}/runs`, { format });

export const getCaller = () => getJson<Api.Caller>(`${API}/session`);
export const openSession = (token: string) => write("POST", `${API}/session`, { token });
export const closeSession = () => write("DELETE", `${API}/session`);

export const listAgents = (on?: string) => itemsAt<Api.Agent>(withQuery(`${API}/agents`, { on }));
export const listPools = () => itemsAt<Api.Pool>(`${API}/pools`);

export function directAgent(name: string, order: "drain" | "resume"): Promise<Response> {
  return write("POST", `${API}/agents/${encodeURIComponent(name)}/${order}`);
}

export const listTokens = () => itemsAt<Api.Token>(`${API}/tokens`);
export const revokeToken = (name: string) => write("DELETE", `${API}/tokens/${encodeURIComponent(name)}`);
export const createToken = (token: Api.TokenInput) => writeJson<Api.NewToken>("POST", `${API}/tokens`, token);

export const listTargets = () => itemsAt<Api.Target>(`${API}/targets`);
export const getTarget = (name: string) => getJson<Api.Target>(targetUrl(name));

/** Gets a 412 unless the stored target still has this revision or, with no revision, there is no such target. */
export function saveTarget(name: string, definition: object, revision?: string): Promise<Response> {
  return write("PUT", targetUrl(name), definition, revision ? ifMatch(revision) : { "If-None-Match": "*" });
}

export function checkTarget(name: string, definition: object): Promise<Api.Target> {
  return writeJson("PUT", `${targetUrl(name)}?dry_run=true`, definition);
}

export const deleteTarget = ({ name, revision }: Api.Target) => write("DELETE", targetUrl(name), {}, ifMatch(revision));

export async function grindOfBuild(job: string, build: string): Promise<number> {
  return (await getJson<Api.JenkinsBuild>(`/job/${encodeURIComponent(job)}/${build}/api/json`)).grind;
}

export function listFlakyTests(days: number, limit: number): Promise<Api.FlakyTests> {
  return getJson(withQuery(`${API}/tests`, { days, limit }));
}

export function getHistory(name: string, testCase?: string): Promise<Api.History> {
  return getJson(withQuery(`${API}/history`, { name, case: testCase }));
}

export function listHistoryRuns(
  name: string,
  filter: Partial<Values>,
  cursor?: string,
): Promise<Api.Page<Api.HistoryRun>> {
  return getJson(withQuery(`${API}/history/runs`, { name, ...filter, limit: HISTORY_RUNS, cursor }));
}

export function listGrinds(filter: GrindFilter, limit = PAGE_SIZE): Promise<Api.Page<Api.GrindBrief>> {
  return getJson(withQuery(`${API}/grinds`, { ...filter, steps: String(listsSteps(filter)), limit }));
}

export async function getGrind(id: number, testCase?: string): Promise<Api.Grind> {
  const grind = await getJson<Api.Grind>(withQuery(grindUrl(id), { case: testCase }));
  // The spec has the case's whole name.
  return testCase ? { ...grind, seenBy: grind.spec.case } : grind;
}

export async function getReport({ id, seenBy }: Api.Grind): Promise<string> {
  return (await request(withQuery(`${grindUrl(id)}/report`, { case: seenBy }))).text();
}

export function listCases(id: number, filter: CaseFilter, cursor?: string): Promise<Api.CasePage> {
  const query = { class: filter.class, q: filter.q, variant: filter.of, limit: CASES_ON_A_PAGE, cursor };
  return getJson(withQuery(`${grindUrl(id)}/cases`, query));
}

export const listCasesOfRun = (id: number, run: number) => itemsAt<Api.CaseOfRun>(`${runUrl(id, run)}/cases`);
export const listSetups = (id: number) => getJson<Api.SetupPage>(`${grindUrl(id)}/setups?limit=1000`);
export const listRunning = (id: number) => itemsAt<Api.HeldRun>(`${grindUrl(id)}/running`);
export const cancelGrind = (id: number) => write("POST", `${grindUrl(id)}/cancel`);

export function getStrip(id: number, variant: string, cursor?: string): Promise<Api.StripPage> {
  return getJson(withQuery(`${grindUrl(id)}/strip`, { variant, limit: STRIP_AGENTS, cursor }));
}

export function listRuns(
  id: number,
  filter: RunFilter,
  cursor?: string,
  limit = PAGE_SIZE,
): Promise<Api.Page<Api.Run>> {
  return getJson(withQuery(`${grindUrl(id)}/runs`, { ...filter, limit, cursor }));
}

export function listAttempts(id: number, cursor?: string): Promise<Api.Page<Api.Attempt>> {
  return getJson(withQuery(`${grindUrl(id)}/attempts`, { limit: PAGE_SIZE, cursor }));
}

export const getRun = (id: number, run: number) => getJson<Api.RunDetail>(runUrl(id, run));
export const getMarks = (id: number, run: number) => getJson<Api.Marks>(`${runUrl(id, run)}/marks`);
export const getLog = async (url: string) => new Uint8Array(await (await request(url)).arrayBuffer());

export function getLiveOutput(id: number, run: number, offset: number): Promise<Api.LiveOutput> {
  return getJson(withQuery(`${runUrl(id, run)}/live`, { offset }));
}

/** Gives the hash by which a spec names the archive. */
export async function uploadArchive(archive: Blob, signal: AbortSignal): Promise<string> {
  return ((await (await upload(`${API}/blobs`, archive, signal)).json()) as { hash: string }).hash;
}

/** A request for a new grind, which can be previewed or started. */
export type Submission =
  | { kind: "new"; body: Api.SpecInput }
  | { kind: "rerun"; of: number; body: Api.RerunInput }
  | { kind: "verify" | "verify-hunt"; of: number; body: Api.VerifyInput }
  | { kind: "bisect" | "narrow"; of: number; body: Api.SearchInput };

function urlOf(submission: Submission): string {
  if (submission.kind === "new") return `${API}/grinds`;
  if (submission.kind === "verify-hunt") return `${inquiryUrl("hunt", submission.of)}/verify`;
  return `${grindUrl(submission.of)}/${submission.kind}`;
}

export function previewGrind(submission: Submission): Promise<Api.Preview> {
  return writeJson("POST", `${urlOf(submission)}?dry_run=true`, submission.body);
}

export function startGrind(submission: Submission, idempotencyKey: string): Promise<Api.Grind> {
  return writeJson("POST", urlOf(submission), submission.body, { "Idempotency-Key": idempotencyKey });
}
