import type { AnchorHTMLAttributes } from "preact";
import { navigate } from "../state/address";

/** A link within the dashboard, followed without loading the page again. */
export function Link(props: Omit<AnchorHTMLAttributes, "href" | "role"> & { href: string }) {
  function follow(event: MouseEvent) {
    const opensElsewhere = event.metaKey || event.ctrlKey || event.shiftKey || event.altKey;
    if (opensElsewhere) return;
    event.preventDefault();
    navigate(props.href);
  }
  return <a {...props} onClick={follow} />;
}
