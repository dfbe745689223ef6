import { Loaded } from "../../components/Loaded";
import { PageHeading } from "../../components/PageHeading";
import { Segments } from "../../components/Segments";
import { withMenusInLowerCase } from "../../logic/form-values";
import {
  grindPath,
  huntFormPath,
  rerunPath,
  searchPath,
  type Values,
  verifyHuntPath,
  verifyPath,
} from "../../logic/routes";
import { useGrind } from "../../state/use-grind";
import { POLL_RARE_MS } from "../../state/use-resource";
import { useTitle } from "../../state/use-title";
import { MissingGrind } from "../grind/MissingGrind";
import { HuntForm } from "./HuntForm";
import { RerunForm } from "./RerunForm";
import { SearchForm } from "./SearchForm";
import { VerifyForm } from "./VerifyForm";

const FORMS = {
  rerun: { title: "Rerun with changes", pathOf: rerunPath, Form: RerunForm },
  verify: { title: "Verify a fix", pathOf: verifyPath, Form: VerifyForm },
  search: { title: "Find the cause", pathOf: searchPath, Form: SearchForm },
  "start-hunt": { title: "Hunt", pathOf: huntFormPath, Form: HuntForm },
};

/** The forms that start a grind or a hunt from an earlier grind. */
export function RerunPage({ kind, id, linked }: { kind: keyof typeof FORMS; id: number; linked: Values }) {
  const { title, Form } = FORMS[kind];
  useTitle(`${title}: #${id}`);
  const resource = useGrind(id, POLL_RARE_MS);
  if (resource.error?.status === 404)
    return <MissingGrind id={id} ifHunt={kind === "verify" ? verifyHuntPath(id, linked) : undefined} />;
  const choices = Object.values(FORMS).map((form) => ({
    name: form.title,
    path: form.pathOf(id, { case: linked.case }),
    isCurrent: form === FORMS[kind],
  }));
  return (
    <Loaded resource={resource}>
      {(grind) => (
        <>
          <PageHeading title={title} parent={{ name: `#${id} ${grind.name}`, path: grindPath(id) }}>
            <Segments label="Kind of rerun" choices={choices} />
          </PageHeading>
          <Form grind={grind} linked={withMenusInLowerCase(linked)} />
        </>
      )}
    </Loaded>
  );
}
