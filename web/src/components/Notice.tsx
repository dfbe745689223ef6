import type { ComponentChildren } from "preact";
import { Icon } from "./Icon";

const LOOKS = {
  error: { tone: "bad", icon: "warning", role: "alert" },
  problem: { tone: "bad", icon: "warning", role: "note" },
  note: { tone: "plain", icon: "info", role: "note" },
  warning: { tone: "warn", icon: "warning", role: "note" },
  waiting: { tone: "busy", icon: "clock", role: "note" },
} as const;

export function Notice({ kind, children }: { kind: keyof typeof LOOKS; children: ComponentChildren }) {
  const { tone, icon, role } = LOOKS[kind];
  return (
    <div class={`notice tone-${tone}`} role={role}>
      <Icon name={icon} />
      <div>{children}</div>
    </div>
  );
}
