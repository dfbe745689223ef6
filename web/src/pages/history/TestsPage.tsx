import { useState } from "preact/hooks";
import { FlakyTests } from "../../components/FlakyTests";
import { PageHeading } from "../../components/PageHeading";
import { Panel } from "../../components/Panel";
import { Segments } from "../../components/Segments";
import { homePath, withQuery } from "../../logic/routes";
import { navigate } from "../../state/address";
import { useTitle } from "../../state/use-title";
import { RedCases } from "../builds/RedCases";

const SPANS = [7, 14, 90, 365];
const USUAL_SPAN = 14;
const LISTED = 100;
const RED_CASES = 25;

export function TestsPage({ days: asked }: { days?: string }) {
  useTitle("Tests");
  const [name, setName] = useState("");
  const days = SPANS.find((span) => String(span) === asked) ?? USUAL_SPAN;
  const choices = SPANS.map((span) => ({
    name: `${span} days`,
    path: withQuery("/history", { days: span }),
    isCurrent: span === days,
  }));

  function search(event: Event) {
    event.preventDefault();
    navigate(homePath({ q: name }));
  }

  return (
    <>
      <PageHeading title="Tests">
        <form class="actions" role="search" onSubmit={search}>
          <input
            type="search"
            required
            aria-label="Any test’s name"
            placeholder="Any test’s name"
            value={name}
            onInput={(event) => setName(event.currentTarget.value)}
          />
          <button>Find its grinds</button>
        </form>
      </PageHeading>
      <Panel title="Flakiest tests" aside={<Segments label="Time" choices={choices} />}>
        <FlakyTests days={days} limit={LISTED} />
      </Panel>
      <Panel title="Cases that turned CI builds red" aside={`The last ${days} days`}>
        <RedCases days={days} limit={RED_CASES} />
      </Panel>
    </>
  );
}
