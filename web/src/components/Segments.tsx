import { Link } from "./Link";

interface Props {
  label: string;
  choices: { name: string; path: string; isCurrent: boolean }[];
}

/** A choice between views, each with an address of its own. */
export function Segments({ label, choices }: Props) {
  return (
    <nav class="segments" aria-label={label}>
      {choices.map(({ name, path, isCurrent }) => (
        <Link key={name} href={path} aria-current={isCurrent}>
          {name}
        </Link>
      ))}
    </nav>
  );
}
