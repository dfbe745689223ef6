import type { Agent, Attempt, CaseClass, Outcome } from "../api/types";
import { capitalise } from "../logic/format";
import type { statusOf } from "../logic/grind";
import type { statusOfInquiry } from "../logic/inquiry";
import type { TokenStatus } from "../logic/tokens";
import { Icon, type IconName } from "./Icon";

type Status =
  | ReturnType<typeof statusOf>
  | ReturnType<typeof statusOfInquiry>
  | Outcome
  | Attempt["kind"]
  | Agent["status"]
  | TokenStatus
  | CaseClass
  | "ready"
  | "incomplete"
  | "retried";
type Tone = "good" | "bad" | "warn" | "busy" | "plain";

const LOOKS: Record<Status, [Tone, IconName]> = {
  queued: ["plain", "clock"],
  running: ["busy", "play"],
  passed: ["good", "tick"],
  flaky: ["warn", "zigzag"],
  failed: ["bad", "cross"],
  broken: ["bad", "cross"],
  skipped: ["plain", "dash"],
  no_verdict: ["plain", "dash"],
  cancelled: ["plain", "barred"],
  found: ["busy", "tick"],
  explained: ["busy", "tick"],
  reproduced: ["warn", "zigzag"],
  always_fails: ["bad", "cross"],
  flake: ["warn", "zigzag"],
  broken_before: ["warn", "clock"],
  new: ["bad", "cross"],
  unknown: ["plain", "dash"],
  older: ["warn", "clock"],
  not_reproduced: ["plain", "dash"],
  undecided: ["plain", "dash"],
  fixed: ["good", "tick"],
  still_fails: ["bad", "cross"],
  other_failure: ["warn", "cross"],
  pass: ["good", "tick"],
  fail: ["bad", "cross"],
  crash: ["bad", "bolt"],
  timeout: ["bad", "clock"],
  empty: ["plain", "dash"],
  error: ["plain", "warning"],
  lost: ["plain", "barred"],
  late: ["plain", "clock"],
  ready: ["good", "tick"],
  online: ["good", "tick"],
  draining: ["busy", "clock"],
  drained: ["plain", "dash"],
  paused: ["busy", "clock"],
  benched: ["warn", "warning"],
  offline: ["plain", "barred"],
  active: ["good", "tick"],
  expired: ["plain", "clock"],
  revoked: ["plain", "barred"],
  incomplete: ["warn", "warning"],
  retried: ["warn", "zigzag"],
};

export const toneOf = (status: Status) => `tone-${LOOKS[status][0]}`;

/** A status as a word, a shape and a colour. */
export function Badge({ status }: { status: Status }) {
  return (
    <span class={`badge ${toneOf(status)}`}>
      <Icon name={LOOKS[status][1]} />
      {status === "older" ? "Out of range" : capitalise(status.replace("_", " "))}
    </span>
  );
}
