// The conditions of --chaos, for the forms and the pages.
import type { Spec } from "../api/types";

export const CHAOS_CHOICES = [
  { value: "", name: "None" },
  { value: "all", name: "Each run draws from all" },
  { value: "pauses", name: "pauses: hold threads at their calls" },
  { value: "freeze", name: "freeze: stop threads anywhere" },
  { value: "pauses,freeze,one-core,noise", name: "All that disturb timing" },
  { value: "one-core", name: "one-core: confine it to a core" },
  { value: "noise", name: "noise: compete for its cores" },
  { value: "heap", name: "heap: rubbish in new and freed memory" },
  { value: "short-io", name: "short-io: short reads and writes" },
  { value: "file-order", name: "file-order: shuffled directories" },
  { value: "time-zone", name: "time-zone: a far zone" },
  { value: "clock", name: "clock: just before midnight, and the like" },
  { value: "locale", name: "locale: another one" },
  { value: "hash-seed", name: "hash-seed: Python’s and Perl’s" },
];

/** Whether the failures of this variant, or of the baseline, were brought on. */
export function isProvoked(spec: Spec, variantName?: string): boolean {
  const variant = spec.variants?.find(({ name }) => name === variantName);
  return [variant?.chaos ?? spec.chaos, spec.pause_at, variant?.pause_at].some((list) => !!list?.length);
}
