import type { ComponentChildren } from "preact";
import { Link } from "./Link";

interface Props {
  class?: string;
  title?: string;
  /** Why it cannot be used. It stays focusable, so that a keyboard can reach the reason. */
  whyNot?: string;
  onClick?: () => void;
  /** Makes it a link. */
  href?: string;
  children: ComponentChildren;
}

export function Button({ whyNot, href, onClick, title, class: look = "", children }: Props) {
  if (href && !whyNot) {
    return (
      <Link class={`button ${look}`} href={href} title={title}>
        {children}
      </Link>
    );
  }
  return (
    <button
      type="button"
      class={look}
      aria-disabled={!!whyNot}
      title={whyNot ?? title}
      onClick={whyNot ? undefined : onClick}
    >
      {children}
    </button>
  );
}

/** The reasons in plain sight, since a phone shows no tooltips. */
export function WhyNot({ reasons }: { reasons: (string | undefined | false)[] }) {
  const text = reasons.filter(Boolean).join(" ");
  return text ? <p class="why-not muted">{text}</p> : null;
}
