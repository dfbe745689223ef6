import { Loaded } from "../../components/Loaded";
import { isLive, mixesCandidates, statusOf } from "../../logic/grind";
import type { RunFilter } from "../../logic/routes";
import { useGrind } from "../../state/use-grind";
import { POLL_LIVE_MS } from "../../state/use-resource";
import { useTitle } from "../../state/use-title";
import { NotFoundPage } from "../NotFoundPage";
import { Candidates } from "./Candidates";
import { Cases } from "./Cases";
import { Costs } from "./Costs";
import { Counts } from "./Counts";
import { Groups } from "./Groups";
import { Heading } from "./Heading";
import { NotCounted } from "./NotCounted";
import { Profiles } from "./Profiles";
import { Rates } from "./Rates";
import { Request } from "./Request";
import { Running } from "./Running";
import { Runs } from "./Runs";
import { Setups } from "./Setups";
import { Summary } from "./Summary";

interface Props {
  id: number;
  filter: RunFilter;
  shownVariant?: string;
}

/** Answers in order: is it flaky, where, how does it fail, and which runs show it. */
export function GrindPage({ id, filter, shownVariant }: Props) {
  const resource = useGrind(id, POLL_LIVE_MS);
  const { data } = resource;
  useTitle(data ? `#${id} ${statusOf(data).replace("_", " ")}: ${data.name}` : `#${id}`);
  if (resource.error?.status === 404) return <NotFoundPage what={`grind #${id}`} />;
  return (
    <Loaded resource={resource}>
      {(grind) => (
        <>
          <Heading grind={grind} onCancelled={resource.reload} />
          <Summary grind={grind} />
          {isLive(grind) && <Running grind={grind} />}
          {mixesCandidates(grind) ? (
            <Candidates grind={grind} />
          ) : (
            <Rates grind={grind} shown={shownVariant ?? filter.variant} />
          )}
          <Groups grind={grind} />
          <Cases grind={grind} />
          <Costs grind={grind} />
          <Counts grind={grind} />
          <Profiles grind={grind} />
          <Request grind={grind} />
          <Runs grind={grind} filter={filter} />
          <NotCounted grind={grind} />
          <Setups grind={grind} />
        </>
      )}
    </Loaded>
  );
}
