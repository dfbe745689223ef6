// The variants that a form adds. The first is held as vs, vs_jit and so on, and the second as vs2 and vs2_jit.
import type { SpecInput } from "../api/types";
import { blank, flag } from "./form-values";
import type { Values } from "./routes";
import { assignments, filled, flagOf, listOf, oneOf, textOf, wholeNumber } from "./typed-text";

export const TOOLS = ["memcheck", "helgrind", "drd", "cachegrind", "callgrind"] as const;

const MOST_VARIANTS = 31;

export const VARIANT_KEYS = Array.from({ length: MOST_VARIANTS }, (_, index) => (index ? `vs${index + 1}` : "vs"));

export const blankVariant = (key: string): Values => ({
  ...blank(key, `${key}_tool`, `${key}_jit`, `${key}_env`, `${key}_ref`, `${key}_parallel`, `${key}_chaos`),
  [`${key}_noise`]: flag(false),
  [`${key}_alone`]: flag(false),
  [`${key}_shuffle`]: flag(false),
});

export const BLANK_VARIANTS: Values = Object.fromEntries(VARIANT_KEYS.map(blankVariant).flatMap(Object.entries));

export function variantKeysInUse(values: Values): string[] {
  return VARIANT_KEYS.filter((key) =>
    Object.entries(blankVariant(key)).some(([name, unset]) => (textOf(values[name]) ?? unset) !== unset),
  );
}

export function addedVariants(values: Values): NonNullable<SpecInput["variants"]> {
  return variantKeysInUse(values).map((key) => ({
    name: filled(key, textOf(values[key])),
    tool: oneOf(`${key}_tool`, TOOLS, values[`${key}_tool`]),
    jit: listOf(values[`${key}_jit`]),
    env: assignments(`${key}_env`, values[`${key}_env`]),
    ref: textOf(values[`${key}_ref`]),
    parallel: wholeNumber(`${key}_parallel`, values[`${key}_parallel`]),
    chaos: listOf(values[`${key}_chaos`]),
    noise: flagOf(`${key}_noise`, values[`${key}_noise`]) || undefined,
    alone: flagOf(`${key}_alone`, values[`${key}_alone`]) || undefined,
    shuffle: flagOf(`${key}_shuffle`, values[`${key}_shuffle`]) || undefined,
  }));
}
