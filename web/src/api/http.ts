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
  ) {
    super(message);
  }

  /** Whether the same request may succeed later, as after a restart of the coordinator. */
  get isTemporary(): boolean {
    return this.status === NO_REPLY || this.status >= 500;
  }
}

export function asApiError(error: unknown): ApiError {
  if (error instanceof BadEntry) return new ApiError(400, error.message);
  return error instanceof ApiError ? error : new ApiError(NO_REPLY, "The coordinator cannot be reached.");
}

/** Dispatches "unauthorized" when the coordinator no longer accepts this browser. */
export const refusals = new EventTarget();

async function readProblem(reply: Response): Promise<ApiError> {
  // A proxy in front of the coordinator may answer in HTML.
  const problem = (await reply.json().catch(() => null)) as Partial<Problem> | null;
  return new ApiError(reply.status, problem?.detail ?? `The server answered with status ${reply.status}.`);
}

export async function request(url: string, init: RequestInit = {}): Promise<Response> {
  const reply = await fetch(url, { cache: "no-store", signal: AbortSignal.timeout(TIMEOUT_MS), ...init });
  if (reply.ok) return reply;
  if (reply.status === 401) refusals.dispatchEvent(new Event("unauthorized"));
  throw await readProblem(reply);
}

export async function getJson<Reply>(url: string): Promise<Reply> {
  return (await (await request(url)).json()) as Reply;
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
