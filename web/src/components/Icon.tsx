const STROKES = {
  tick: "M3 8.5l3.2 3.2L13 4.8",
  cross: "M4 4l8 8M12 4l-8 8",
  zigzag: "M1.5 9h2.8L6.5 3.5l3 9L11.7 7h2.8",
  clock: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2M8 5v3.2l2 1.3",
  play: "M5 3.2v9.6L12.5 8z",
  barred: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2M4 12l8-8",
  dash: "M4 8h8",
  bolt: "M9 1.8L3.5 9H8l-1 5.2L12.5 7H8z",
  warning: "M8 2.2L1.7 13.5h12.6zM8 6.5v3M8 11.5v.01",
  copy: "M5.5 5.5h8v8h-8zM2.5 10.5v-8h8",
  info: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2M8 7.5V11M8 5v.01",
  up: "M4 10l4-4 4 4",
  down: "M4 6l4 4 4-4",
  sights: "M8 3.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 0 0 0-9M8 1.3v4M8 10.7v4M1.3 8h4M10.7 8h4",
  repeat: "M13.5 8a5.5 5.5 0 1 1-1.9-4.2L13.5 5.5M13.5 2v3.5H10",
};

export type IconName = keyof typeof STROKES;

/** Always stands beside a word that says the same, so screen readers skip it. */
export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={STROKES[name]} />
    </svg>
  );
}
