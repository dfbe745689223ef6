import type { Hunt } from "../../api/inquiries";
import { Loaded } from "../../components/Loaded";
import { Notice } from "../../components/Notice";
import { PageHeading } from "../../components/PageHeading";
import { withMenusInLowerCase } from "../../logic/form-values";
import { isLive } from "../../logic/grind";
import { inquiryPath, type Values } from "../../logic/routes";
import { useGrind } from "../../state/use-grind";
import { useInquiry } from "../../state/use-inquiry";
import { POLL_RARE_MS } from "../../state/use-resource";
import { useTitle } from "../../state/use-title";
import { NotFoundPage } from "../NotFoundPage";
import { VerifyForm } from "../rerun/VerifyForm";

const NOT_YET = "This hunt has no recipe yet. The form appears once it has one.";
const NEVER = "This hunt has no recipe that fails, so clean runs would prove nothing.";

export function VerifyHuntPage({ id, linked }: { id: number; linked: Values }) {
  useTitle(`Verify a fix: hunt #${id}`);
  const resource = useInquiry("hunt", id);
  if (resource.error?.status === 404) return <NotFoundPage what={`hunt #${id}`} />;
  return (
    <Loaded resource={resource}>
      {(hunt) => (
        <>
          <PageHeading title="Verify a fix" parent={{ name: `Hunt #${id} ${hunt.name}`, path: inquiryPath(hunt) }} />
          {hunt.verify ? (
            <FromRecipe key={hunt.verify.grind} hunt={hunt} recipe={hunt.verify.grind} linked={linked} />
          ) : (
            <Notice kind="note">{isLive(hunt) ? NOT_YET : NEVER}</Notice>
          )}
        </>
      )}
    </Loaded>
  );
}

function FromRecipe({ hunt, recipe, linked }: { hunt: Hunt; recipe: number; linked: Values }) {
  return (
    <Loaded resource={useGrind(recipe, POLL_RARE_MS)}>
      {(grind) => <VerifyForm grind={grind} hunt={hunt} linked={withMenusInLowerCase(linked)} />}
    </Loaded>
  );
}
