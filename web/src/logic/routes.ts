// The dashboard's addresses, read and written.
import type { Inquiry, InquiryKind } from "../api/inquiries";
import type { Grind } from "../api/types";
import { viewBehind } from "./grind";

/** What a form holds, by the names that its address uses. */
export type Values = Record<string, string>;

const RUN_FILTERS = ["outcome", "agent", "label", "variant", "signature", "case", "value", "from", "to"] as const;
const CASE_FILTERS = ["class", "q", "of"] as const;
const GRIND_FILTERS = ["q", "name", "target", "verdict", "state", "day", "steps", "cursor"] as const;
const HISTORY_KEYS = ["outcome", "agent", "label", "signature", "day", "plot"] as const;
const BUILD_FILTERS = ["project", "branch", "change", "commit", "red", "cursor"] as const;

export type BuildFilter = Partial<Record<(typeof BUILD_FILTERS)[number], string>>;
export type RunFilter = Partial<Record<(typeof RUN_FILTERS)[number], string>>;
/** Which of a grind's test cases are listed. `of` names a variant. */
export type CaseFilter = Partial<Record<(typeof CASE_FILTERS)[number], string>>;
export type GrindFilter = Partial<Record<(typeof GRIND_FILTERS)[number], string>>;
/** Which of a test's runs are listed, and whether its plot is by day or by grind. */
export type HistoryView = Partial<Record<(typeof HISTORY_KEYS)[number], string>>;

export type Route =
  | { page: "home"; filter: GrindFilter }
  | { page: "new"; values: Values }
  | { page: "grind"; id: number; filter: RunFilter; caseFilter: CaseFilter; shownVariant?: string }
  | { page: "run"; id: number; run: number }
  | { page: "rerun" | "verify" | "search" | "start-hunt"; id: number; values: Values }
  | { page: "hunts" | "triages"; cursor?: string }
  | { page: "hunt" | "triage"; id: number }
  | { page: "verify-hunt" | "start-triage"; id: number; values: Values }
  | { page: "tests"; days?: string }
  | { page: "history"; name: string; testCase?: string; view: HistoryView }
  | { page: "builds"; filter: BuildFilter }
  | { page: "ci-build"; id: number }
  | { page: "case-history"; project: string; testCase: string }
  | { page: "agents"; on?: string; state?: string }
  | { page: "agent"; name: string }
  | { page: "tokens" }
  | { page: "targets" }
  | { page: "target"; name: string; values: Values }
  | { page: "edit-target"; name?: string }
  | { page: "jenkins-build"; job: string; build: string; ending: string }
  | { page: "unknown" };

export const RUNS_ANCHOR = "runs";
export const CASES_ANCHOR = "cases";
export const REQUEST_ANCHOR = "request";
const UNKNOWN: Route = { page: "unknown" };

/** Links copied from a Jenkins console have `&amp;` between their parameters. */
function valuesIn(search: string): Values {
  return Object.fromEntries(new URLSearchParams(search.replace(/&(amp;)+/g, "&")));
}

function pick<Name extends string>(values: Values, names: readonly Name[]) {
  const given = names.filter((name) => values[name]);
  return Object.fromEntries(given.map((name) => [name, values[name]])) as Partial<Record<Name, string>>;
}

const numberIn = (text = "") => (/^[1-9]\d{0,14}$/.test(text) ? Number(text) : undefined);

function grindRoute([first, part, last, ...more]: string[], values: Values): Route {
  if (first === "new" && !part) return { page: "new", values };
  const id = numberIn(first);
  const run = numberIn(last);
  if (!id || more.length > 0) return UNKNOWN;
  if (!part) {
    const filters = { filter: pick(values, RUN_FILTERS), caseFilter: pick(values, CASE_FILTERS) };
    return { page: "grind", id, ...filters, shownVariant: values.show };
  }
  if (part === "runs" && run) return { page: "run", id, run };
  if (part === "hunt" && !last) return { page: "start-hunt", id, values };
  return (part === "rerun" || part === "verify" || part === "search") && !last ? { page: part, id, values } : UNKNOWN;
}

function inquiryRoute(kind: InquiryKind, [first, ...rest]: string[], values: Values): Route {
  if (!first) return { page: `${kind}s`, ...pick(values, ["cursor"]) };
  const id = numberIn(first);
  if (!id) return UNKNOWN;
  if (rest.length === 0) return { page: kind, id };
  return kind === "hunt" && rest.join("/") === "verify" ? { page: "verify-hunt", id, values } : UNKNOWN;
}

function buildsRoute([first, ...more]: string[], values: Values): Route {
  if (!first) return { page: "builds", filter: pick(values, BUILD_FILTERS) };
  const id = numberIn(first);
  if (!id) return UNKNOWN;
  if (more.length === 0) return { page: "ci-build", id };
  return more.join("/") === "triage" ? { page: "start-triage", id, values } : UNKNOWN;
}

function targetRoute([name, ...rest]: string[], values: Values): Route {
  if (!name) return { page: "new" in values ? "edit-target" : "targets" };
  if (rest.length === 0) return { page: "target", name, values };
  return rest.join("/") === "edit" ? { page: "edit-target", name } : UNKNOWN;
}

/** The pages of a Jenkins build, each with what follows a grind's address to show the like. */
const BUILD_PAGES: [pages: RegExp, ending: string][] = [
  [/^(testReport|tapResults|tapTestReport)$/, `#${CASES_ANCHOR}`],
  [/^(parameters|injectedEnvVars|changes)$/, `#${REQUEST_ANCHOR}`],
  [/^artifact$/, `#${RUNS_ANCHOR}`],
  [/^(rebuild|replay)$/, "/rerun"],
  [/^(|console|consoleFull|display|flowGraphTable|pipeline-console|pipeline-overview|execution)$/, ""],
];
const JOB_PAGES = /^(|parambuild|build|buildWithParameters|changes|buildTimeTrend|display)$/;

function jenkinsRoute([name, part = "", page = ""]: string[], values: Values): Route {
  if (!name) return { page: "targets" };
  // Jenkins' "Build with Parameters" adds a delay, which is no parameter.
  const parameters = Object.entries(values).filter(([key]) => part !== "build" || key !== "delay");
  if (JOB_PAGES.test(part)) return { page: "target", name, values: Object.fromEntries(parameters) };
  if (part === "configure") return { page: "edit-target", name };
  const ending = BUILD_PAGES.find(([pages]) => pages.test(page))?.[1];
  const isBuild = /^(\d+|(first|last)[A-Za-z]*Build)$/.test(part) && ending !== undefined;
  return isBuild ? { page: "jenkins-build", job: name, build: part, ending } : UNKNOWN;
}

function segmentsOf(path: string): string[] | null {
  try {
    return path.split("/").filter(Boolean).map(decodeURIComponent);
  } catch {
    return null;
  }
}

export function parseRoute(url: URL): Route {
  const segments = segmentsOf(url.pathname);
  if (!segments) return UNKNOWN;
  const [section, ...rest] = segments;
  const values = valuesIn(url.search);
  switch (section) {
    case undefined:
      return { page: "home", filter: pick(values, GRIND_FILTERS) };
    case "grinds":
      return grindRoute(rest, values);
    case "hunts":
      return inquiryRoute("hunt", rest, values);
    case "triages":
      return inquiryRoute("triage", rest, values);
    case "tokens":
      return rest.length === 0 ? { page: "tokens" } : UNKNOWN;
    case "builds":
      return buildsRoute(rest, values);
    case "tests":
    case "history":
      if (values.project && values.case)
        return { page: "case-history", project: values.project, testCase: values.case };
      return values.name
        ? { page: "history", name: values.name, testCase: values.case || undefined, view: pick(values, HISTORY_KEYS) }
        : { page: "tests", ...pick(values, ["days"]) };
    case "agents":
      return rest[0] ? { page: "agent", name: rest.join("/") } : { page: "agents", ...pick(values, ["on", "state"]) };
    case "targets":
      return targetRoute(rest, values);
    case "job":
      return jenkinsRoute(rest, values);
    case "view":
      return rest[1] === "job" ? jenkinsRoute(rest.slice(2), values) : UNKNOWN;
    default:
      return UNKNOWN;
  }
}

export function withQuery(path: string, query: Record<string, string | number | undefined>): string {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    value === undefined ? [] : [`${encodeURIComponent(name)}=${encodeURIComponent(value)}`],
  );
  return pairs.length > 0 ? `${path}?${pairs.join("&")}` : path;
}

export const homePath = (filter: GrindFilter) => withQuery("/", filter);
export const newGrindPath = (values: Values = {}) => withQuery("/grinds/new", values);
export const grindPath = (id: number) => `/grinds/${id}`;
export const casePath = (id: number, testCase?: string) => withQuery(grindPath(id), { case: testCase });
export const casesPath = (id: number, filter: CaseFilter = {}) => `${withQuery(grindPath(id), filter)}#${CASES_ANCHOR}`;
export const runPath = (id: number, run: number) => `${grindPath(id)}/runs/${run}`;
export const runsPath = (id: number, filter: RunFilter) => `${withQuery(grindPath(id), filter)}#${RUNS_ANCHOR}`;
export const rerunPath = (id: number, values: Partial<Values> = {}) => withQuery(`${grindPath(id)}/rerun`, values);
export const verifyPath = (id: number, values: Partial<Values> = {}) => withQuery(`${grindPath(id)}/verify`, values);
export const searchPath = (id: number, values: Partial<Values> = {}) => withQuery(`${grindPath(id)}/search`, values);
export const huntFormPath = (id: number, values: Partial<Values> = {}) => withQuery(`${grindPath(id)}/hunt`, values);
export const inquiriesPath = (kind: InquiryKind, cursor?: string) => withQuery(`/${kind}s`, { cursor });
export const inquiryPath = ({ kind, id }: Pick<Inquiry, "kind" | "id">) => `/${kind}s/${id}`;
export const verifyHuntPath = (id: number, values: Partial<Values> = {}) => withQuery(`/hunts/${id}/verify`, values);
export const historyPath = (name: string, testCase?: string, view: HistoryView = {}) =>
  withQuery("/history", { name, case: testCase, ...view });
export const buildsPath = (filter: BuildFilter) => withQuery("/builds", filter);
export const ciBuildPath = (id: number) => `/builds/${id}`;
export const triageFormPath = (build: number, values: Values = {}) => withQuery(`${ciBuildPath(build)}/triage`, values);
export const caseHistoryPath = (project: string, testCase: string) =>
  withQuery("/history", { project, case: testCase });
export const agentPath = (name: string) => `/agents/${encodeURIComponent(name)}`;
export const agentsPath = (filter: { on?: string; state?: string }) => withQuery("/agents", filter);
export const targetPath = (name: string, values: Values = {}) =>
  withQuery(`/targets/${encodeURIComponent(name)}`, values);

/** A hunt or triage stands for its steps, except in a list of what is under way and in a search for one number. */
export function listsSteps({ steps, state, q = "" }: GrindFilter): boolean {
  return steps ? steps === "true" : state !== undefined || /^#\d+$/.test(q.trim());
}

/** Of a test case, only the runs in which it failed can be listed. */
export function runsBehind(
  { id, seenBy }: Grind,
  tally: { failures: number; runs: number },
  filter: RunFilter,
): string | undefined {
  if (seenBy && tally.failures === 0) return undefined;
  return runsPath(id, { case: seenBy, ...filter, outcome: viewBehind(tally) });
}

export const lineInFragment = (fragment: string) => numberIn(/^#L(\d+)$/.exec(fragment)?.[1]);

/** The token of a sign-in link. It travels in the fragment, which browsers send to no server or log. */
export function tokenInFragment(fragment: string): string | null {
  if (!fragment.startsWith("#token=")) return null;
  // In a query a plus stands for a space; in a token it stands for itself.
  return new URLSearchParams(fragment.slice(1).replaceAll("+", "%2B")).get("token");
}
