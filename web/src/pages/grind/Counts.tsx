import type { Count, Grind } from "../../api/types";
import { Disclosure } from "../../components/Disclosure";
import { Link } from "../../components/Link";
import { Panel } from "../../components/Panel";
import { useShowAll } from "../../components/ShowAll";
import { Figures } from "../../components/Tables";
import { formatCount, formatShare, listSome } from "../../logic/format";
import { EVERY_OUTCOME } from "../../logic/grind";
import { runsPath } from "../../logic/routes";
import { FunctionName, useFunctionList } from "./FunctionList";

const PLACES_AT_FIRST = 3;
const FUNCTIONS_AT_FIRST = 6;
const VARIABLES_NAMED = 20;

function byPlace(counts: Count[]): [string, Count[]][] {
  const places = new Map<string, Count[]>();
  for (const count of counts) {
    const place = `${count.variant} on ${count.agent}`;
    places.set(place, [...(places.get(place) ?? []), count]);
  }
  return [...places];
}

export function Counts({ grind }: { grind: Grind }) {
  const places = byPlace(grind.counts);
  const { most, toggle } = useShowAll(places.length, PLACES_AT_FIRST, "place");
  if (places.length === 0) return null;
  return (
    <Panel title="Counts" aside="Does each run do the same work?">
      {grind.differing_variables.length > 0 && (
        <p class="padded muted">
          These inherited variables differ between the agents, which can move a count:{" "}
          <code>{listSome(grind.differing_variables, VARIABLES_NAMED)}</code>
        </p>
      )}
      {places.slice(0, most).map(([place, counts]) => (
        <Place key={place} id={grind.id} place={place} counts={counts} />
      ))}
      {toggle}
    </Panel>
  );
}

function Place({ id, place, counts }: { id: number; place: string; counts: Count[] }) {
  const [first] = counts;
  const { most, toggle } = useFunctionList(
    first?.varying.length ?? 0,
    first?.varying_count ?? 0,
    FUNCTIONS_AT_FIRST,
    place,
  );
  if (!first) return null;
  const events = (
    <Figures label={`Counts of ${place}`} columns={["Event", "Least", "Most", "Spread"]}>
      {counts.map((count) => (
        <SpreadRow key={count.event} name={count.event} {...count} />
      ))}
    </Figures>
  );
  return (
    <article class="group">
      <header>
        <h3>{place}</h3>
        <Link href={runsPath(id, { agent: first.agent, variant: first.variant, outcome: EVERY_OUTCOME })}>
          Its runs
        </Link>
      </header>
      <p>{first.text}</p>
      {first.varying.length > 0 && (
        <Figures
          label={`Functions that vary in ${place}`}
          columns={["Function that varies", "Least", "Most", "Spread"]}
        >
          {first.varying.slice(0, most).map((varying) => (
            <SpreadRow key={varying.function} name={varying.function} {...varying} />
          ))}
        </Figures>
      )}
      {toggle}
      {counts.length > 1 ? <Disclosure summary={`All ${counts.length} events`}>{events}</Disclosure> : events}
    </article>
  );
}

function SpreadRow({ name, loader, min, max }: { name: string; loader?: boolean; min: number; max: number }) {
  return (
    <tr>
      <FunctionName name={name} loader={loader} />
      <td>{formatCount(min)}</td>
      <td>{formatCount(max)}</td>
      <td>{max === min ? "none" : `${formatCount(max - min)} (${formatShare((max - min) / max)})`}</td>
    </tr>
  );
}
