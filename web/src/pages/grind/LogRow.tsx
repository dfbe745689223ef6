import type { ComponentChildren } from "preact";
import { Disclosure } from "../../components/Disclosure";
import { LogView } from "../../components/LogView";
import { plainText } from "../../logic/log-text";

interface Props {
  name: string;
  badge: ComponentChildren;
  agent: string;
  variant?: string;
  reason?: string;
  trailing?: ComponentChildren;
  logUrl?: string;
  /** Shown under the log. */
  children?: ComponentChildren;
}

/** One line for a run, an attempt or a set-up, which opens to show its log. */
export function LogRow({ name, badge, agent, variant, reason = "", trailing, logUrl, children }: Props) {
  const line = (
    <>
      <b>{name}</b> {badge}{" "}
      <span class="where">
        {agent} {variant && <span class="chip">{variant}</span>}
      </span>{" "}
      <span class="reason muted">{plainText(reason)}</span> <span class="trailing muted">{trailing}</span>
    </>
  );
  return (
    <Disclosure class="row" summary={line}>
      {logUrl ? <LogView url={logUrl} label={`Log of ${name.toLowerCase()}`} /> : <p class="muted">No log was kept.</p>}
      {children}
    </Disclosure>
  );
}
