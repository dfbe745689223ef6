import { getGrind } from "../../api/client";
import { Loaded } from "../../components/Loaded";
import { isLive, mixesCandidates, statusOf } from "../../logic/grind";
import type { RunFilter } from "../../logic/routes";
import { POLL_LIVE_MS, useResource } from "../../state/use-resource";
import { useTitle } from "../../state/use-title";
import { NotFoundPage } from "../NotFoundPage";
import { Cases } from "./Cases";
import { Groups } from "./Groups";
import { Heading } from "./Heading";
import { NotCounted } from "./NotCounted";
import { Rates } from "./Rates";
import { Runs } from "./Runs";
import { Setups } from "./Setups";
import { Summary } from "./Summary";

/** Answers in order: is it flaky, where, how does it fail, and which runs show it. */
export function GrindPage({ id, filter }: { id: number; filter: RunFilter }) {
  const resource = useResource(() => getGrind(id), { pollMs: (grind) => (isLive(grind) ? POLL_LIVE_MS : null) });
  const { data } = resource;
  useTitle(data ? `#${id} ${statusOf(data).replace("_", " ")}: ${data.name}` : `#${id}`);
  if (resource.error?.status === 404) return <NotFoundPage what={`grind #${id}`} />;
  return (
    <Loaded resource={resource}>
      {(grind) => (
        <>
          <Heading grind={grind} onCancelled={resource.reload} />
          <Summary grind={grind} />
          {!mixesCandidates(grind) && <Rates grind={grind} />}
          <Groups grind={grind} />
          <Cases grind={grind} />
          <Runs grind={grind} filter={filter} />
          <NotCounted grind={grind} />
          <Setups grind={grind} />
        </>
      )}
    </Loaded>
  );
}
