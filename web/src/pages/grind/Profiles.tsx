import { useState } from "preact/hooks";
import { runFilesUrl } from "../../api/client";
import type { Grind, Profile } from "../../api/types";
import { Panel } from "../../components/Panel";
import { Figures, Meter } from "../../components/Tables";
import { formatCount, formatShare, plural } from "../../logic/format";
import { FunctionName, useFunctionList } from "./FunctionList";

const FUNCTIONS_AT_FIRST = 10;
const RANKS = ["lowest", "median", "highest"] as const;

const placeOf = ({ variant, agent }: Profile) => `${variant} on ${agent}`;

/** One run may hold several ranks, and holds all of them if the count never varies. */
function rawRuns(raw: NonNullable<Profile["raw"]>): [run: number, ranks: string[]][] {
  return [...new Set(RANKS.map((rank) => raw[rank]))].map((run) => [run, RANKS.filter((rank) => raw[rank] === run)]);
}

export function Profiles({ grind }: { grind: Grind }) {
  const [place, setPlace] = useState<string>();
  // Whoever profiles two variants has come for their difference.
  const profile =
    grind.profiles.find((other) => placeOf(other) === place) ??
    grind.profiles.find(({ compared_with }) => compared_with !== null) ??
    grind.profiles[0];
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
      <Difference profile={profile} />
      <Functions profile={profile} />
      {profile.raw && !grind.expired && (
        <div class="exports muted">
          Raw profiles, for KCachegrind:
          {rawRuns(profile.raw).map(([run, ranks]) => (
            <a
              key={run}
              class="button small"
              href={runFilesUrl(grind.id, run)}
              download={`grind-${grind.id}-run-${run}.tar.zst`}
            >
              Run {run}
              {ranks.length < RANKS.length && `: ${ranks.join(", ")}`}
            </a>
          ))}
        </div>
      )}
    </Panel>
  );
}

function Functions({ profile }: { profile: Profile }) {
  const { variant, functions, function_count, functions_ranked, total, event, runs } = profile;
  const [order, setOrder] = useState<"self" | "inclusive">("self");
  const { most, toggle } = useFunctionList(functions_ranked, function_count, FUNCTIONS_AT_FIRST, "costs");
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
          {formatCount(total)} {event === "Ir" ? "instructions (Ir)" : event} in the mean of {plural(runs, "run")} of{" "}
          {variant}. <b>Self</b> is spent in a function’s own code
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

function Difference({ profile: { difference, difference_count, compared_with, variant } }: { profile: Profile }) {
  const { most, toggle } = useFunctionList(difference.length, difference_count, FUNCTIONS_AT_FIRST, "changes");
  if (compared_with === null) return null;
  if (difference.length === 0)
    return (
      <p class="group">
        No function’s self cost differs between {variant} and {compared_with}.
      </p>
    );
  return (
    <div class="group">
      <h3>
        Self cost of {variant} against {compared_with}
      </h3>
      <Figures label="Difference by function" columns={["Function", compared_with, variant, "Change"]}>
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
