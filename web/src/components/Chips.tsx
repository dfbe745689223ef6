import { Link } from "./Link";
import { useShowAll } from "./ShowAll";

interface Props {
  names: string[];
  noun: string;
  linkTo?: (name: string) => string;
}

const CHIPS_AT_FIRST = 16;

export function Chips({ names, noun, linkTo }: Props) {
  const { most, toggle } = useShowAll(names.length, CHIPS_AT_FIRST, noun, names[0]);
  return (
    <div>
      <ul class="chips">
        {names.slice(0, most).map((name) => (
          <li key={name} class="chip">
            {linkTo ? <Link href={linkTo(name)}>{name}</Link> : name}
          </li>
        ))}
      </ul>
      {toggle}
    </div>
  );
}
