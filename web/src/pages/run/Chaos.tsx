import type { Grind, Pause, RunDetail } from "../../api/types";
import { type Fact, Facts } from "../../components/Facts";
import { Link } from "../../components/Link";
import { Panel } from "../../components/Panel";
import { useShowAll } from "../../components/ShowAll";
import { ListTable } from "../../components/Tables";
import { formatDuration, plural } from "../../logic/format";
import { rerunPath } from "../../logic/routes";

const COLUMNS = ["Paused in", "At", "For", "Place"];
const PAUSES_AT_FIRST = 10;

/** What the run drew, and where it was held. */
export function Chaos({ grind, run: { chaos_details: chaos } }: { grind: Grind; run: RunDetail }) {
  const { most, toggle } = useShowAll(chaos?.pauses.length ?? 0, PAUSES_AT_FIRST, "place");
  if (!chaos) return null;
  const drawn = chaos.drawn.map((name) => (chaos.unable.includes(name) ? `${name} (could not act)` : name));
  const facts: Fact[] = [
    ["Drew", drawn.join(", ")],
    ...Object.entries(chaos.settings),
    ["Longest stall", chaos.stall_seconds > 0 && formatDuration(chaos.stall_seconds)],
    ["Held in all", chaos.taken_seconds > 0 && `${formatDuration(chaos.taken_seconds)}, which its limits allowed for`],
    ["Not listed", chaos.unlisted_pauses > 0 && plural(chaos.unlisted_pauses, "later pause")],
  ];
  return (
    <Panel title="Chaos" aside="Its seed brings the same again">
      <div class="padded">
        <Facts facts={facts} />
      </div>
      {chaos.pauses.length > 0 && (
        <ListTable label="Pauses" columns={COLUMNS}>
          {chaos.pauses.slice(0, most).map((pause) => (
            <PauseRow key={`${pause.place} ${pause.line ?? ""}`} grind={grind} pause={pause} />
          ))}
        </ListTable>
      )}
      {toggle}
    </Panel>
  );
}

function PauseRow({ grind, pause }: { grind: Grind; pause: Pause }) {
  return (
    <tr>
      <th scope="row">
        <code>{pause.function}</code>
        {pause.file !== null && <small class="muted">{`${pause.file}:${pause.line ?? ""}`}</small>}
      </th>
      <td>
        {pause.side} <code>{pause.call}</code>
      </td>
      <td>
        {formatDuration(pause.seconds)}
        {pause.count > 1 && <small class="muted">the longest of {pause.count}</small>}
      </td>
      <td>
        <code>{pause.place}</code>
        <small>
          <Link href={rerunPath(grind.id, { chaos: "", pause_at: pause.place })}>Pause only here, in every run…</Link>
        </small>
      </td>
    </tr>
  );
}
