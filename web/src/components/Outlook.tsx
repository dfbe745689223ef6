import type { Preview, Spec } from "../api/types";
import { inFormWords, type Labels } from "../logic/form-problems";
import { capitalise, formatCommand, plural } from "../logic/format";
import { describePlan, describeVariant, otherSettings } from "../logic/grind";
import { describeSource, differencesIn, warningsIn } from "../logic/preview";
import { Changes } from "./Changes";
import { Chips } from "./Chips";
import { Disclosure } from "./Disclosure";
import { asCode, Facts } from "./Facts";
import { LongCode } from "./LongCode";
import { Notice } from "./Notice";

/** What the coordinator would make of a form. */
export function Outlook({ preview, isNew, labels }: { preview: Preview; isNew?: boolean; labels: Labels }) {
  const { spec, agents, pools, refusal } = preview;
  const differences = differencesIn(preview);
  return (
    <>
      {refusal && <Notice kind="problem">{capitalise(inFormWords(refusal, labels))}</Notice>}
      {warningsIn(preview).map((warning) => (
        <Notice key={warning} kind="warning">
          {inFormWords(warning, labels)}
        </Notice>
      ))}
      <p>
        {describePlan(spec)}. {describeSource(spec)}
      </p>
      <div role="group" aria-label="Matching agents">
        <h3>
          {plural(agents.length, "agent")} {agents.length === 1 ? "matches" : "match"}{" "}
          {spec.on && <code>{spec.on}</code>}
        </h3>
        <Chips
          noun="agent"
          names={agents.map(({ name, state }) => (state === "online" ? name : `${name} (${state})`))}
        />
        {pools.length > 0 && <p class="muted">Pools that can start more: {pools.join(", ")}</p>}
      </div>
      <div>
        <h3>{isNew ? "Command" : "What differs from the original"}</h3>
        {isNew && <LongCode text={formatCommand(spec.command)} />}
        {!isNew && differences.length > 0 && <Changes changes={differences} />}
        {!isNew && differences.length === 0 && (
          <p class="muted">{spec.run_seed === undefined ? "Only the seed." : "Nothing."}</p>
        )}
      </div>
      <Variants spec={spec} />
      <Disclosure summary="Other settings">
        <Facts
          facts={otherSettings(spec)
            // Each preview draws a seed of its own.
            .filter(([field]) => field !== "seed")
            .map(asCode)}
        />
      </Disclosure>
    </>
  );
}

function Variants({ spec: { variants = [] } }: { spec: Spec }) {
  if (variants.length === 0) return null;
  return (
    <div role="group" aria-label="Variants that will run">
      <h3>{plural(variants.length, "variant")} beside the baseline</h3>
      <Facts facts={variants.map((variant) => asCode([variant.name, describeVariant(variant) || "as the baseline"]))} />
    </div>
  );
}
