// The dashboard's addresses, read and written.

export interface RunFilter {
  outcome?: string;
  agent?: string;
  variant?: string;
  signature?: string;
}

export type Route =
  | { page: "grinds"; cursor?: string }
  | { page: "grind"; id: number; filter: RunFilter }
  | { page: "agents" }
  | { page: "unknown" };

export const RUNS_ANCHOR = "runs";

export function parseRoute(url: URL): Route {
  const query = (name: string) => url.searchParams.get(name) || undefined;
  if (url.pathname === "/") return { page: "grinds", cursor: query("cursor") };
  if (url.pathname === "/agents") return { page: "agents" };
  const id = /^\/grinds\/([1-9]\d{0,14})\/?$/.exec(url.pathname)?.[1];
  if (!id) return { page: "unknown" };
  const filter = {
    outcome: query("outcome"),
    agent: query("agent"),
    variant: query("variant"),
    signature: query("signature"),
  };
  return { page: "grind", id: Number(id), filter };
}

export function withQuery(path: string, query: Record<string, string | number | undefined>): string {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    value === undefined ? [] : [`${name}=${encodeURIComponent(value)}`],
  );
  return pairs.length > 0 ? `${path}?${pairs.join("&")}` : path;
}

export const grindPath = (id: number) => `/grinds/${id}`;
export const runsPath = (id: number, filter: RunFilter) => `${withQuery(grindPath(id), { ...filter })}#${RUNS_ANCHOR}`;

/** The token of a sign-in link. It travels in the fragment, which browsers send to no server or log. */
export function tokenInFragment(fragment: string): string | null {
  if (!fragment.startsWith("#token=")) return null;
  // In a query a plus stands for a space; in a token it stands for itself.
  return new URLSearchParams(fragment.slice(1).replaceAll("+", "%2B")).get("token");
}
