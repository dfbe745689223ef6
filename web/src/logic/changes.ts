// What differs between two specs, in words.
import type { Change } from "../api/types";
import { BOOKKEEPING, describeMember, describeSetting, isMap } from "./grind";

interface Described {
  field: string;
  from: string;
  to: string;
}

const membersOf = (value: unknown) => new Map(isMap(value) ? Object.entries(value) : []);

/** A field such as `env` or `search` is compared key by key, so that one change is not lost among what stayed. */
export function describeChanges(changes: Change[]): Described[] {
  return changes.flatMap(({ field, from, to }) => {
    if (BOOKKEEPING.has(field)) return [];
    if (!isMap(from) && !isMap(to))
      return [{ field, from: describeSetting(field, from), to: describeSetting(field, to) }];
    const [before, after] = [membersOf(from), membersOf(to)];
    return [...new Set([...before.keys(), ...after.keys()])]
      .filter((key) => JSON.stringify(before.get(key)) !== JSON.stringify(after.get(key)))
      .map((key) => ({
        field: `${field}.${key}`,
        from: describeMember(field, before.get(key)),
        to: describeMember(field, after.get(key)),
      }));
  });
}
