// The address bar, which decides what page is shown.
import { createStore } from "./store";

/** `visit` counts the links followed. A page that only writes its own state into the address does not change it. */
export const address = createStore({ url: new URL(location.href), visit: 0 });

const readAddress = (visits: number) =>
  address.set({ url: new URL(location.href), visit: address.get().visit + visits });

// Joined as text: resolved against the origin, a path that starts with two slashes would name a host.
const absolute = (path: string) => location.origin + path;

addEventListener("popstate", () => readAddress(1));

export function navigate(path: string): void {
  const isSamePage = new URL(absolute(path)).pathname === location.pathname;
  if (absolute(path) !== location.href) history.pushState(isSamePage ? history.state : null, "", absolute(path));
  readAddress(1);
  if (location.hash) {
    showAnchor();
  } else if (!isSamePage) {
    focusOn("main");
    scrollTo(0, 0);
  }
}

/** Changes the address without a new step in the history, and without moving the page. */
export function replaceAddress(path: string): void {
  history.replaceState(history.state, "", absolute(path));
  readAddress(0);
}

export const replaceFragment = (fragment: string) => replaceAddress(location.pathname + location.search + fragment);

const notes = () => (history.state ?? {}) as Record<string, unknown>;

/** Each step of the browser's history holds notes on how its page was left. */
export const noteInHistory = (name: string, value: unknown) => history.replaceState({ ...notes(), [name]: value }, "");
export const notedInHistory = (name: string) => notes()[name];

export function showAnchor(): void {
  focusOn(location.hash.slice(1))?.scrollIntoView();
}

/** Keyboards and screen readers follow a link only if the focus moves with it. */
function focusOn(id: string): HTMLElement | null {
  const element = document.getElementById(id);
  element?.focus({ preventScroll: true });
  return element;
}
