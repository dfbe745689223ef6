// The only file that calls fetch. Every way a request can go wrong becomes an ApiError.
import { BadEntry } from "../logic/typed-text";
import type { Problem } from "./types";

const TIMEOUT_MS = 60_000;
// Starting a grind may first fetch a repository or an archive.
const WRITE_TIMEOUT_MS = 600_000;
const NO_REPLY = 0;

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
    /** The input at fault. */
    readonly field?: string,
    /** Why a token was refused. */
    readonly reason?: Problem["reason"],
  ) {
    super(message);
  }

  /** Whether the same request may succeed later, as after a restart of the coordinator. */
  get isTemporary(): boolean {
    return this.status === NO_REPLY || this.status >= 500;
  }
}

export function asApiError(error: unknown): ApiError {
  if (error instanceof BadEntry) return new ApiError(400, error.message, error.box);
  return error instanceof ApiError ? error : new ApiError(NO_REPLY, "The coordinator cannot be reached.");
}

/** Has "unauthorized", with the reason, when the coordinator stops accepting this browser, and "lifted" after a sign-in. */
export const refusals = new EventTarget();

let signIns = 0;
refusals.addEventListener("lifted", () => signIns++);

async function readProblem(reply: Response): Promise<ApiError> {
  // A proxy in front of the coordinator may answer in HTML.
  const problem = (await reply.json().catch(() => null)) as Partial<Problem> | null;
  // The coordinator's own words tell a script which header to send.
  if (reply.status === 401) return new ApiError(401, "You were not signed in.", undefined, problem?.reason);
  const message = problem?.detail ?? `The server answered with status ${reply.status}.`;
  return new ApiError(reply.status, message, problem?.field);
}

export async function request(url: string, init: RequestInit = {}): Promise<Response> {
  const signInsBefore = signIns;
  const reply = await fetch(url, { cache: "no-store", signal: AbortSignal.timeout(TIMEOUT_MS), ...init });
  if (reply.ok) return reply;
  const error = await readProblem(reply);
  // It went out with the cookie of an earlier session, and says nothing about this one.
  if (error.status === 401 && signIns !== signInsBefore) return request(url, init);
  if (error.status === 401) refusals.dispatchEvent(new CustomEvent("unauthorized", { detail: error.reason }));
  throw error;
}

export async function getJson<Reply>(url: string): Promise<Reply> {
  return (await (await request(url)).json()) as Reply;
}

/** It has no time limit, since it may be gigabytes. */
export function upload(url: string, body: Blob, signal: AbortSignal): Promise<Response> {
  return request(url, { method: "POST", signal, headers: { "Content-Type": "application/octet-stream" }, body });
}

/** The coordinator takes a write with a cookie only if it is JSON, so even an empty one has a body. */
export function write(method: string, url: string, body: object = {}, headers = {}): Promise<Response> {
  return request(url, {
    method,
    signal: AbortSignal.timeout(WRITE_TIMEOUT_MS),
    headers: { "Content-Type": "application/json", ...headers },
    body: JSON.stringify(body),
  });
}

/** A write whose reply is read. */
export async function writeJson<Reply>(method: string, url: string, body: object, headers = {}): Promise<Reply> {
  return (await (await write(method, url, body, headers)).json()) as Reply;
}
