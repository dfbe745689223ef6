import type { ComponentChildren } from "preact";
import { Disclosure } from "../../components/Disclosure";
import { StoredLog } from "../../components/log/StoredLog";
import { plainText } from "../../logic/log-text";

interface Props {
  name: string;
  badge: ComponentChildren;
  agent: string;
  variant?: string;
  reason?: string;
  trailing?: ComponentChildren;
  logUrl?: string;
}

/** One line for an attempt or a set-up, which opens to show its log. */
export function LogRow({ name, badge, agent, variant, reason = "", trailing, logUrl }: Props) {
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
      {logUrl ? (
        <StoredLog url={logUrl} label={`Log of ${name.toLowerCase()}`} />
      ) : (
        <p class="muted">No log was kept.</p>
      )}
    </Disclosure>
  );
}
