// The address bar, which decides what page is shown.
import { createStore } from "./store";

export const address = createStore(new URL(location.href));

const readAddress = () => address.set(new URL(location.href));

addEventListener("popstate", readAddress);

export function navigate(path: string): void {
  const before = location.pathname;
  if (new URL(path, location.href).href !== location.href) history.pushState(null, "", path);
  readAddress();
  if (location.hash) {
    focusOn(location.hash.slice(1))?.scrollIntoView();
  } else {
    if (location.pathname !== before) focusOn("main");
    scrollTo(0, 0);
  }
}

/** Keyboards and screen readers follow a link only if the focus moves with it. */
function focusOn(id: string): HTMLElement | null {
  const element = document.getElementById(id);
  element?.focus({ preventScroll: true });
  return element;
}

export function dropFragment(): void {
  history.replaceState(null, "", location.pathname + location.search);
  readAddress();
}
