import { useState } from "preact/hooks";
import { runFilesUrl } from "../../api/client";
import type { Grind, Profile } from "../../api/types";
import { Figures, Meter } from "../../components/Figures";
import { Panel } from "../../components/Panel";
import { useShowAll } from "../../components/ShowAll";
import { formatCount, formatShare, plural } from "../../logic/format";
import { FunctionName } from "./Counts";

const FUNCTIONS_AT_FIRST = 10;

const placeOf = ({ variant, agent }: Profile) => `${variant} on ${agent}`;

export function Profiles({ grind }: { grind: Grind }) {
  const [place, setPlace] = useState<string>();
  const profile = grind.profiles.find((other) => placeOf(other) === place) ?? grind.profiles[0];
  if (!profile) return null;
  const chooser = (
    <select aria-label="Profile of" value={placeOf(profile)} onChange={(event) => setPlace(event.currentTarget.value)}>
      {grind.profiles.map((other) => (
        <option>{placeOf(other)}</option>
      ))}
    </select>
  );
  return (
    <Panel title="Profile" aside={grind.profiles.length > 1 ? chooser : placeOf(profile)}>
      <Functions profile={profile} />
      {profile.difference.length > 0 && <Difference profile={profile} />}
      {profile.raw && !grind.expired && (
        <div class="exports muted">
          Raw profiles, for KCachegrind:
          {Object.entries(profile.raw).map(([rank, run]) => (
            <a
              key={rank}
              class="button small"
              href={runFilesUrl(grind.id, run)}
              download={`grind-${grind.id}-run-${run}.tar.zst`}
            >
              {rank} run
            </a>
          ))}
        </div>
      )}
    </Panel>
  );
}

function Functions({ profile: { functions, total, event, runs } }: { profile: Profile }) {
  const [order, setOrder] = useState<"self" | "inclusive">("self");
  const { most, toggle } = useShowAll(functions.length, FUNCTIONS_AT_FIRST, "function");
  const hasCalls = functions.some(({ inclusive }) => inclusive !== null);
  const otherOrder = order === "self" ? "inclusive" : "self";
  const cell = (cost: number) => (
    <td>
      {formatCount(cost)} <span class="share muted">{formatShare(cost / Math.max(1, total))}</span>{" "}
      <Meter share={cost / Math.max(1, total)} />
    </td>
  );
  return (
    <div class="group">
      <header>
        <p>
          {formatCount(total)} {event} in the mean of {plural(runs, "run")}. <b>Self</b> is spent in a function’s own
          code
          {hasCalls ? (
            <>
              ; <b>inclusive</b> adds everything that it calls.
            </>
          ) : (
            ". Callgrind would also count what it calls."
          )}
        </p>
        {hasCalls && (
          <button class="small" onClick={() => setOrder(otherOrder)}>
            Sort by {otherOrder}
          </button>
        )}
      </header>
      <Figures label="Cost by function" columns={hasCalls ? ["Function", "Self", "Inclusive"] : ["Function", "Self"]}>
        {[...functions]
          .sort((a, b) => (b[order] ?? b.self) - (a[order] ?? a.self))
          .slice(0, most)
          .map((row) => (
            <tr key={row.function}>
              <FunctionName name={row.function} loader={row.loader} />
              {cell(row.self)}
              {hasCalls && cell(row.inclusive ?? row.self)}
            </tr>
          ))}
      </Figures>
      {toggle}
    </div>
  );
}

function Difference({ profile: { difference, compared_with, variant } }: { profile: Profile }) {
  const { most, toggle } = useShowAll(difference.length, FUNCTIONS_AT_FIRST, "function");
  return (
    <div class="group">
      <h3>Self cost against {compared_with}</h3>
      <Figures label="Difference by function" columns={["Function", compared_with ?? "Before", variant, "Change"]}>
        {difference.slice(0, most).map(({ function: name, loader, before, after }) => (
          <tr key={name}>
            <FunctionName name={name} loader={loader} />
            <td>{formatCount(before)}</td>
            <td>{formatCount(after)}</td>
            <td>{`${after > before ? "+" : ""}${formatCount(after - before)}`}</td>
          </tr>
        ))}
      </Figures>
      {toggle}
    </div>
  );
}
