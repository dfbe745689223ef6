import type { ComponentChildren } from "preact";
import { LongCode } from "./LongCode";

export type Fact = [name: string, value: ComponentChildren];

/** A fact with no value is left out. */
export function Facts({ facts }: { facts: Fact[] }) {
  const known = facts.filter(([, value]) => value);
  if (known.length === 0) return null;
  return (
    <dl class="facts">
      {known.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export const asCode = ([name, value]: [string, string]): Fact => [name, <LongCode text={value} />];
