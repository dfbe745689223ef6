import type { Hunt } from "../../api/inquiries";
import { Button } from "../../components/Button";
import { Icon } from "../../components/Icon";
import { Notice } from "../../components/Notice";
import { whyNotRerunRecipe, whyNotVerifyHunt } from "../../logic/permissions";
import { verifyHuntPath } from "../../logic/routes";
import { useCaller } from "../../state/session";
import { useAction } from "../../state/use-action";
import { useStart } from "../../state/use-start";
import { InquiryHeading } from "../inquiry/InquiryHeading";
import { InquiryPage } from "../inquiry/InquiryPage";
import { Steps } from "../inquiry/Steps";
import { Subject } from "../inquiry/Subject";
import { Story } from "./Story";

export function HuntPage({ id }: { id: number }) {
  return (
    <InquiryPage kind="hunt" id={id}>
      {(hunt, reload) => (
        <>
          <Heading hunt={hunt} onCancelled={reload} />
          <Story hunt={hunt} />
          <Steps inquiry={hunt} />
          <Subject title="What is hunted" inquiry={hunt} />
        </>
      )}
    </InquiryPage>
  );
}

function Heading({ hunt, onCancelled }: { hunt: Hunt; onCancelled: () => void }) {
  const rerunning = useAction();
  const start = useStart();
  const caller = useCaller();
  const { id, recipe, verify } = hunt;
  const rerunRefusal = recipe ? whyNotRerunRecipe(caller, hunt, recipe.id) : undefined;
  const verifyRefusal = verify ? whyNotVerifyHunt(caller, hunt) : undefined;
  return (
    <>
      <InquiryHeading inquiry={hunt} onCancelled={onCancelled} refusals={[rerunRefusal, verifyRefusal]}>
        {recipe && (
          <Button
            whyNot={rerunRefusal}
            onClick={() => rerunning.start(() => start({ kind: "rerun", of: recipe.id, body: {} }))}
          >
            <Icon name="repeat" />
            Rerun the recipe
          </Button>
        )}
        {verify && (
          <Button class="primary" whyNot={verifyRefusal} href={verifyHuntPath(id)}>
            Verify a fix…
          </Button>
        )}
      </InquiryHeading>
      {rerunning.problem && <Notice kind="error">{rerunning.problem}</Notice>}
    </>
  );
}
