// The routes of CI builds.
import type { components } from "../../generated/api";
import { type BuildFilter, withQuery } from "../logic/routes";
import { getJson } from "./http";
import type { Page } from "./types";

type Schemas = components["schemas"];

export type Build = Schemas["Build"];
export type BuildBrief = Schemas["BuildBrief"];
export type BuildFailure = Schemas["BuildFailure"];
export type BuildMention = Schemas["BuildMention"];
export type CaseHistory = Schemas["CaseHistory"];

const BUILDS = "/api/v1/builds";
const PROJECTS = "/api/v1/projects";

export const listBuilds = (filter: BuildFilter) => getJson<Page<BuildBrief>>(withQuery(BUILDS, filter));
export const getBuild = (id: number) => getJson<Build>(`${BUILDS}/${id}`);
export const listProjects = async () => (await getJson<{ items: Schemas["Project"][] }>(PROJECTS)).items;

export function listBuildFailures(id: number, cursor?: string): Promise<Page<BuildFailure>> {
  return getJson(withQuery(`${BUILDS}/${id}/failures`, { cursor }));
}

export function findBuildCases(id: number, q: string): Promise<Schemas["BuildCases"]> {
  return getJson(withQuery(`${BUILDS}/${id}/cases`, { q, limit: 50 }));
}

export function listRedCases(days: number, limit: number, project?: string): Promise<Schemas["RedCases"]> {
  return getJson(withQuery(`${PROJECTS}/cases`, { days, limit, project }));
}

export function getCaseHistory(project: string, testCase: string): Promise<CaseHistory> {
  return getJson(withQuery(`${PROJECTS}/history`, { project, case: testCase }));
}
