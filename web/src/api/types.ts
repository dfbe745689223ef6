// Short names for the types that `npm run types` generates from schema/openapi.json.
import type { components, paths } from "../../generated/api";

type Schemas = components["schemas"];

export type Agent = Schemas["Agent"];
export type Attempt = Schemas["Attempt"];
export type CaseClass = Schemas["CaseClass"];
export type CaseItem = Schemas["CaseItem"];
export type CaseOfRun = Schemas["CasesOfRun"]["items"][number];
export type CasePage = Schemas["CasePage"];
export type Change = Schemas["Change"];
export type Count = Schemas["Count"];
export type GrindBrief = Schemas["GrindBrief"];
export type Group = Schemas["Group"];
export type HeldRun = Schemas["HeldRun"];
export type History = Schemas["History"];
export type HistoryRun = Schemas["HistoryRun"];
export type JenkinsBuild = Schemas["JenkinsBuild"];
export type LiveOutput = Schemas["LiveOutput"];
export type NamedTally = Schemas["NamedTally"];
export type NewToken = Schemas["NewToken"];
export type NextStep = NonNullable<Schemas["NextStep"]>;
export type Outcome = Schemas["Outcome"];
export type Parameter = Schemas["Parameter"];
export type Pause = Schemas["Pause"];
export type Pool = Schemas["Pool"];
export type Preview = Schemas["Preview"];
export type Problem = Schemas["Problem"];
export type Profile = Schemas["Profile"];
export type RerunInput = Schemas["RerunInput"];
export type Run = Schemas["Run"];
export type RunDetail = Schemas["RunDetail"];
export type SearchInput = Schemas["SearchInput"];
export type SetupPage = Schemas["SetupPage"];
export type Spec = Schemas["Spec"];
export type SpecInput = Schemas["SpecInput"];
export type StripCell = Schemas["StripCell"];
export type StripPage = Schemas["StripPage"];
export type Tally = Schemas["Tally"];
export type Target = Schemas["Target"];
export type Token = Schemas["Token"];
export type TokenInput = Schemas["TokenInput"];
export type VariantTally = Schemas["VariantTally"];
export type VerifyInput = Schemas["VerifyInput"];

/** With `seenBy`, its figures are that test case's, though each of its runs was judged whole. */
export type Grind = Schemas["Grind"] & { seenBy?: string };

export interface Page<Item> {
  items: Item[];
  next_cursor: Schemas["Cursor"];
}

export type Caller = paths["/api/v1/session"]["get"]["responses"][200]["content"]["application/json"];
export type FlakyTests = paths["/api/v1/tests"]["get"]["responses"][200]["content"]["application/json"];
export type Marks =
  paths["/api/v1/grinds/{id}/runs/{run}/marks"]["get"]["responses"][200]["content"]["application/json"];
