import { useEffect } from "preact/hooks";

export function useTitle(title: string): void {
  useEffect(() => {
    const before = document.title;
    document.title = `${title} · grinder`;
    // "Not found" is shown within a page, whose own title must return when the thing comes to exist.
    return () => (document.title = before);
  }, [title]);
}
