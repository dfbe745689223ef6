import { useEffect, useRef, useState } from "preact/hooks";
import { type ApiError, asApiError } from "../api/http";
import { createPoller } from "./poller";

const RETRY_MS = 1500;

export const POLL_LIVE_MS = 1000;
export const POLL_IDLE_MS = 3000;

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
}

/**
 * Loads one thing and keeps it fresh: one request at a time, none while the tab is hidden, and again after a
 * temporary error. To load a different thing, give the component a different key.
 */
export function useResource<Data>(load: () => Promise<Data>, options: Options<Data> = {}): Resource<Data> {
  const [result, setResult] = useState<Omit<Resource<Data>, "reload">>({});
  const latest = useRef({ load, options });
  latest.current = { load, options };

  const [poller] = useState(() =>
    createPoller(async () => {
      try {
        const data = await latest.current.load();
        setResult({ data });
        return latest.current.options.pollMs?.(data) ?? null;
      } catch (thrown) {
        const error = asApiError(thrown);
        setResult(({ data }) => ({ data, error }));
        return error.isTemporary ? RETRY_MS : null;
      }
    }),
  );
  useEffect(poller.pollNow, [options.version]);
  useEffect(() => poller.stop, []);
  return { ...result, reload: poller.pollNow };
}
