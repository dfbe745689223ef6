import type { Grind, VariantTally } from "../../api/types";
import { Panel } from "../../components/Panel";
import { RateBar, RateTable } from "../../components/RateTable";
import { isLive, otherSettings } from "../../logic/grind";
import { axisEnd } from "../../logic/rates";
import { runsPath } from "../../logic/routes";

/** Rates are always those of one variant: pooling an experiment with its baseline would describe neither. */
export function Rates({ grind }: { grind: Grind }) {
  const variants = grind.by_variant;
  // One scale for the whole page, so that any two bars can be compared by eye.
  const end = axisEnd(variants.flatMap((variant) => [variant, ...variant.by_label, ...variant.by_agent]));
  return (
    <Panel title="Failure rates" aside={<Legend />}>
      {variants.length > 1 && (
        <div class="rate-tables">
          <RateTable
            noun="variant"
            tallies={variants}
            axisEnd={end}
            order="given"
            linkTo={(variant) => runsPath(grind.id, { variant })}
          />
        </div>
      )}
      {variants.map((variant) => (
        <VariantRates key={variant.name} grind={grind} variant={variant} end={end} />
      ))}
    </Panel>
  );
}

function VariantRates({ grind, variant, end }: { grind: Grind; variant: VariantTally; end: number }) {
  const name = grind.by_variant.length > 1 ? variant.name : undefined;
  const settings = grind.spec.variants?.find((other) => other.name === name);
  const order = isLive(grind) ? "live" : "final";
  return (
    <div class="rate-tables" role={name ? "group" : undefined} aria-label={name && `Variant ${name}`}>
      {name && (
        <header>
          <h3>{name}</h3>
          {!settings && <span class="muted">the baseline</span>}
          {otherSettings(settings ?? {}).map(([field, value]) => (
            <span key={field} class="muted">
              {field} <code>{value}</code>
            </span>
          ))}
        </header>
      )}
      {variant.by_label.length > 0 && <RateTable noun="label" tallies={variant.by_label} axisEnd={end} order={order} />}
      <RateTable
        noun="agent"
        tallies={variant.by_agent}
        axisEnd={end}
        order={order}
        linkTo={(agent) => runsPath(grind.id, { agent, variant: name })}
      />
    </div>
  );
}

function Legend() {
  return (
    <span class="legend">
      <RateBar tally={{ rate: 0.5, low: 0.25, high: 0.85 }} axisEnd={1} />
      The rate seen, and its 95% interval
    </span>
  );
}
