import { useMemo } from "preact/hooks";
import { listAgents } from "../../api/client";
import type { Grind, VariantTally } from "../../api/types";
import { Disclosure } from "../../components/Disclosure";
import { Facts } from "../../components/Facts";
import { HeatMap } from "../../components/HeatMap";
import { Panel } from "../../components/Panel";
import { Legend, RateTable } from "../../components/RateTable";
import { Segments } from "../../components/Segments";
import { listSome } from "../../logic/format";
import { describeVariant, isLive } from "../../logic/grind";
import { mergeLabels } from "../../logic/labels";
import { axisEnd } from "../../logic/rates";
import { grindPath, runsBehind, withQuery } from "../../logic/routes";
import { useResource } from "../../state/use-resource";
import { Strip } from "./Strip";

const VALUES_NAMED = 5;

/** Rates are always those of one variant: pooling an experiment with its baseline would describe neither. */
export function Rates({ grind, shown }: { grind: Grind; shown?: string }) {
  const agents = grind.by_agent.length;
  const { data: fleet } = useResource(async () => (agents > 1 ? listAgents() : []), {
    version: agents,
    rememberAs: `fleet of ${grind.id}`,
  });
  const variants = useMemo(
    () => grind.by_variant.map((variant) => ({ ...variant, by_label: mergeLabels(variant, fleet ?? []) })),
    [grind, fleet],
  );
  // One scale for the whole page, so that any two bars can be compared by eye.
  const end = axisEnd(
    variants.flatMap((variant) => [variant, ...variant.by_label, ...variant.by_agent, ...variant.by_condition]),
  );
  const chosen =
    variants.find(({ name }) => name === shown) ?? variants.find(({ failures }) => failures > 0) ?? variants[0];
  if (!chosen) return null;
  const choices = variants.map(({ name }) => ({
    name,
    path: withQuery(grindPath(grind.id), { case: grind.seenBy, show: name }),
    isCurrent: name === chosen.name,
  }));
  return (
    <>
      {variants.length > 1 && <Variants grind={grind} variants={variants} end={end} />}
      <Panel
        title={chosen.provoked ? "Failure rates under chaos" : "Failure rates"}
        aside={variants.length > 1 ? <Segments label="Variant" choices={choices} /> : <Legend />}
      >
        <Places grind={grind} variant={chosen} end={end} />
        {chosen.runs > 0 && !grind.seenBy && <Strip key={chosen.name} grind={grind} variant={chosen.name} />}
        <Leads variant={chosen} />
      </Panel>
    </>
  );
}

function Variants({ grind, variants, end }: { grind: Grind; variants: VariantTally[]; end: number }) {
  const noted = variants.map((variant) => {
    const settings = grind.spec.variants?.find(({ name }) => name === variant.name);
    return { ...variant, note: settings ? describeVariant(settings) : "the baseline" };
  });
  return (
    <Panel title="Variants" aside={<Legend />}>
      <div class="rate-tables">
        <RateTable
          noun="variant"
          tallies={noted}
          axisEnd={end}
          order="given"
          linkTo={(tally) => runsBehind(grind, tally, { variant: tally.name })}
        />
        <HeatMap
          label="Failures by variant and label"
          columns={variants}
          linkTo={(variant, label, tally) => runsBehind(grind, tally, { variant, label })}
        />
      </div>
    </Panel>
  );
}

function Places({ grind, variant, end }: { grind: Grind; variant: VariantTally; end: number }) {
  const name = grind.by_variant.length > 1 ? variant.name : undefined;
  const table = (noun: "label" | "agent") => (
    <RateTable
      noun={noun}
      tallies={variant[`by_${noun}`]}
      axisEnd={end}
      order={isLive(grind) ? "live" : "final"}
      linkTo={(tally) => runsBehind(grind, tally, { [noun]: tally.name, variant: name })}
    />
  );
  return (
    <div class="rate-tables">
      {variant.by_condition.length > 0 && (
        <RateTable
          noun="condition"
          tallies={variant.by_condition}
          axisEnd={end}
          order={isLive(grind) ? "live" : "final"}
        />
      )}
      {variant.by_label.length > 0 && table("label")}
      {table("agent")}
    </div>
  );
}

function Leads({ variant: { suspects } }: { variant: VariantTally }) {
  if (!suspects?.facts.length) return null;
  return (
    <Disclosure class="padded" summary="How the failing machines differ from the clean ones">
      <p class="muted">These are leads: no run has tested them.</p>
      <Facts
        facts={suspects.facts.map(({ fact, failing, clean }) => [
          fact,
          `${listSome(failing, VALUES_NAMED)} where it fails; ${listSome(clean, VALUES_NAMED)} elsewhere`,
        ])}
      />
    </Disclosure>
  );
}
