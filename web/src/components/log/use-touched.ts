import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

const TOUCHES = ["wheel", "pointerdown", "keydown", "input"];

/** Whether the reader has scrolled, pressed or typed yet: anywhere on the page, and inside this element. */
export function useTouched(element: RefObject<HTMLElement>) {
  const touched = useRef({ page: false, inside: false }).current;
  useLayoutEffect(() => {
    function note({ target }: Event) {
      touched.page = true;
      if (target instanceof Node && element.current?.contains(target)) touched.inside = true;
    }
    const ending = new AbortController();
    for (const touch of TOUCHES) addEventListener(touch, note, { passive: true, signal: ending.signal });
    return () => ending.abort();
  }, []);
  return touched;
}
