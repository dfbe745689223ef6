// Short names for the types that `npm run types` generates from schema/openapi.json.
import type { components } from "../../generated/api";

type Schemas = components["schemas"];

export type Agent = Schemas["Agent"];
export type Attempt = Schemas["Attempt"];
export type Case = Schemas["Case"];
export type Grind = Schemas["Grind"];
export type GrindBrief = Schemas["GrindBrief"];
export type Group = Schemas["Group"];
export type NamedTally = Schemas["NamedTally"];
export type Outcome = Schemas["Outcome"];
export type Problem = Schemas["Problem"];
export type RerunInput = Schemas["RerunInput"];
export type Run = Schemas["Run"];
export type SetupPage = Schemas["SetupPage"];
export type Spec = Schemas["Spec"];
export type SpecInput = Schemas["SpecInput"];
export type Tally = Schemas["Tally"];
export type VariantTally = Schemas["VariantTally"];

export interface Page<Item> {
  items: Item[];
  next_cursor: Schemas["Cursor"];
}
