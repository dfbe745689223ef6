import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { getLog } from "../api/client";
import { formatBytes } from "../logic/format";
import { decodeLog } from "../logic/log-text";
import { useResource } from "../state/use-resource";
import { Loaded } from "./Loaded";

// A failure explains itself at the end, and this much lays out without a pause.
const TAIL_BYTES = 128 * 1024;

interface Props {
  url: string;
  label: string;
}

export function LogView({ url, label }: Props) {
  const log = useResource(() => getLog(url));
  return <Loaded resource={log}>{(bytes) => <LogText bytes={bytes} url={url} label={label} />}</Loaded>;
}

function LogText({ bytes, url, label }: Props & { bytes: Uint8Array }) {
  const isTail = bytes.length > TAIL_BYTES;
  const text = useMemo(() => decodeLog(bytes.subarray(-TAIL_BYTES), isTail), [bytes]);
  const box = useRef<HTMLPreElement>(null);
  useLayoutEffect(() => box.current?.scrollTo(0, box.current.scrollHeight), []);

  if (bytes.length === 0) return <p class="muted">It printed nothing.</p>;
  return (
    <div class="log">
      <div class="log-bar">
        <span>
          {isTail && `The last ${formatBytes(TAIL_BYTES)} of `}
          {formatBytes(bytes.length)}
        </span>
        <a href={url} target="_blank" rel="noreferrer">
          Open the whole log
        </a>
      </div>
      <pre ref={box} tabIndex={0} role="region" aria-label={label}>
        {text}
      </pre>
    </div>
  );
}
