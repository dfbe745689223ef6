// What the tables of a profile's functions share.
import { formatCount, plural } from "../../logic/format";
import { useRemembered } from "../../state/use-remembered";

export function FunctionName({ name, loader }: { name: string; loader?: boolean }) {
  return (
    <th scope="row">
      <code>{name}</code> {loader && <span class="chip">loader</span>}
    </th>
  );
}

/** As useShowAll, for a list of which the coordinator sends only the first `listed` of `count`. */
export function useFunctionList(listed: number, count: number, atFirst: number, name: string) {
  const [isOpen, setOpen] = useRemembered(`functions of ${name}`, false);
  const most = isOpen ? listed : Math.min(listed, atFirst);
  const more =
    listed < count ? `Show the top ${listed} of ${plural(count, "function")}` : `Show all ${plural(count, "function")}`;
  const toggle = (
    <>
      {most === listed && listed < count && (
        <p class="muted">
          These are the top {listed}. The other {formatCount(count - listed)} are in the raw profiles.
        </p>
      )}
      {listed > atFirst && (
        <button type="button" class="quiet more" onClick={() => setOpen(!isOpen)}>
          {isOpen ? "Show fewer" : more}
        </button>
      )}
    </>
  );
  return { most, toggle };
}
