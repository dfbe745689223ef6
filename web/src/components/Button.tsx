import type { ComponentChildren } from "preact";
import { createStore } from "../state/store";
import { Link } from "./Link";

// A little longer than the usual limit for a double click.
const REST_MS = 600;

/**
 * After a press every button rests, not only that one: by the second half of a double tap, the button may mean the
 * opposite, or another may have taken its place.
 */
const resting = createStore(false);

interface Props {
  class?: string;
  title?: string;
  /** Why it cannot be used. It stays focusable, so that a keyboard can reach the reason. */
  whyNot?: string;
  /** For a deed that must not happen by a slip. A harmless toggle is a plain `button`. */
  onClick?: () => void;
  /** Makes it a link. */
  href?: string;
  children: ComponentChildren;
}

export function Button({ whyNot, href, onClick, title, class: look = "", children }: Props) {
  const isResting = resting.use();

  function press(event: MouseEvent) {
    // The first half of a double click may have been on a link, which led here.
    if (whyNot || resting.get() || event.detail > 1) return;
    resting.set(true);
    setTimeout(() => resting.set(false), REST_MS);
    onClick?.();
  }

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
      class={isResting && !whyNot ? `${look} resting` : look}
      aria-disabled={!!whyNot || isResting}
      title={whyNot ?? title}
      onClick={press}
      onKeyDown={ignoreHeldEnter}
    >
      {children}
    </button>
  );
}

function ignoreHeldEnter(event: KeyboardEvent) {
  if (event.repeat && event.key === "Enter") event.preventDefault();
}

/** The reasons in plain sight, since a phone shows no tooltips. */
export function WhyNot({ reasons }: { reasons: (string | undefined | false)[] }) {
  const text = reasons.filter(Boolean).join(" ");
  return text ? <p class="why-not muted">{text}</p> : null;
}
