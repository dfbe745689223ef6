import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { type ApiError, asApiError, refusals } from "../api/http";
import { createPoller } from "./poller";

const RETRY_MS = 1500;
const REMEMBERED_REPLIES = 20;
// A page waits this many times as long as its last request took, so that it cannot keep a busy coordinator busy.
const REST_FACTOR = 3;

export const POLL_LIVE_MS = 1000;
export const POLL_IDLE_MS = 4000;
export const POLL_RARE_MS = 30_000;

export interface Resource<Data> {
  /** The last good reply. It outlives errors and reloads, so that the page never blanks or jumps. */
  data?: Data;
  error?: ApiError;
  reload: () => void;
}

interface Options<Data> {
  /** Loads again when this changes. */
  version?: string | number;
  /** How long to wait before loading again; null for never. */
  pollMs?: (data: Data) => number | null;
  /** Names the reply. Going back to a page shows it at once, so the browser can restore the scroll position. */
  rememberAs?: string;
}

const replies = new Map<string | undefined, unknown>();

export const forgetReplies = () => replies.clear();

function remember(name: string, data: unknown): void {
  replies.delete(name);
  replies.set(name, data);
  if (replies.size > REMEMBERED_REPLIES) replies.delete(replies.keys().next().value);
}

/**
 * Loads one thing and keeps it fresh: one request at a time, none while the tab is hidden, and again after a
 * temporary error or while the thing does not exist. To load a different thing, give the component a different key.
 */
export function useResource<Data>(load: () => Promise<Data>, options: Options<Data> = {}): Resource<Data> {
  const [result, setResult] = useState<Omit<Resource<Data>, "reload">>({
    data: replies.get(options.rememberAs) as Data | undefined,
  });
  const latest = useRef({ load, options });
  latest.current = { load, options };

  const [poller] = useState(() =>
    createPoller(async () => {
      const began = performance.now();
      const { rememberAs } = latest.current.options;
      try {
        const data = await latest.current.load();
        setResult({ data });
        if (rememberAs) remember(rememberAs, data);
        const wait = latest.current.options.pollMs?.(data) ?? null;
        return wait === null ? null : Math.max(wait, Math.min(POLL_RARE_MS, REST_FACTOR * (performance.now() - began)));
      } catch (thrown) {
        const error = asApiError(thrown);
        setResult(({ data }) => ({ data, error }));
        if (error.status === 404) return POLL_IDLE_MS;
        return error.isTemporary ? RETRY_MS : null;
      }
    }),
  );
  useEffect(poller.pollNow, [options.version]);
  useEffect(() => poller.stop, []);
  const awaitsSignIn = result.error?.status === 401;
  useLayoutEffect(() => {
    if (awaitsSignIn) refusals.addEventListener("lifted", poller.pollNow);
    return () => refusals.removeEventListener("lifted", poller.pollNow);
  }, [awaitsSignIn]);
  return { ...result, reload: poller.pollNow };
}
