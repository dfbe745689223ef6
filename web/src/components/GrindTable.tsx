import type { GrindBrief } from "../api/types";
import { isProvoked } from "../logic/chaos";
import { plural } from "../logic/format";
import { mixesCandidates, statusOf, whyNotInHistory } from "../logic/grind";
import { grindPath } from "../logic/routes";
import { shortenCommits } from "../logic/search";
import { Age } from "./Age";
import { Badge } from "./Badge";
import { Link } from "./Link";
import { Progress } from "./Progress";
import { TallyText } from "./RateTable";
import { ListTable } from "./Tables";

const COLUMNS = ["Status", "Grind", "Failures", "Progress", "Created"];
const VARIANTS_LISTED = 3;

interface Props {
  grinds: GrindBrief[];
  /** They are one test's, so those that its history leaves out are marked. */
  areOfOneTest?: boolean;
}

export function GrindTable({ grinds, areOfOneTest }: Props) {
  return (
    <ListTable class="grinds" label="Grinds" columns={COLUMNS}>
      {grinds.map((grind) => (
        <tr key={grind.id}>
          <td>
            <Badge status={statusOf(grind)} />
          </td>
          <th scope="row">
            <Link class="clamped" href={grindPath(grind.id)}>
              <span class="muted">#{grind.id}</span> {grind.name}
            </Link>
            <small class="muted clamped">
              {grind.build_number !== null && `build ${grind.build_number} `}
              {grind.spec.step_of && `step of #${grind.spec.step_of} `}
              {grind.spec.search ? `${grind.spec.search.kind} ` : grind.rerun_of && `rerun of #${grind.rerun_of} `}
              {grind.spec.run_seed !== undefined && "with one seed "}
              {grind.spec.case && `by the case ${grind.spec.case} `}
              {grind.spec.on && (
                <>
                  on <code>{grind.spec.on}</code>
                </>
              )}
            </small>
          </th>
          <td>
            {mixesCandidates(grind) ? (
              <span class="clamped">{shortenCommits(grind.spec, grind.summary)}</span>
            ) : (
              <VariantRates grind={grind} />
            )}
            {areOfOneTest && <HistoryNote grind={grind} />}
          </td>
          <td class="muted">
            <Progress grind={grind} />
            {grind.waiting && <small>{grind.waiting}</small>}
          </td>
          <td class="muted">
            <Age time={grind.created_at} />
            {grind.started_by && <small>by {grind.started_by}</small>}
          </td>
        </tr>
      ))}
    </ListTable>
  );
}

function HistoryNote({ grind }: { grind: GrindBrief }) {
  const reason = whyNotInHistory(grind);
  if (reason) return <small class="muted">Not counted in the history: {reason}</small>;
  const [baseline, ...others] = grind.by_variant;
  return others.length > 0 ? <small class="muted">Only {baseline?.name} is counted in the history</small> : null;
}

function VariantRates({ grind: { by_variant: variants, spec } }: { grind: GrindBrief }) {
  return (
    <>
      {variants.slice(0, VARIANTS_LISTED).map((variant) => (
        <div key={variant.name}>
          {variants.length > 1 && <span class="chip">{variant.name}</span>} <TallyText tally={variant} />
          {isProvoked(spec, variant.name) && <small class="muted">under chaos</small>}
        </div>
      ))}
      {variants.length > VARIANTS_LISTED && (
        <small class="muted">and {plural(variants.length - VARIANTS_LISTED, "more variant")}</small>
      )}
    </>
  );
}
