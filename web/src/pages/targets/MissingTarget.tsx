import { listGrinds } from "../../api/client";
import { LatestGrinds } from "../../components/LatestGrinds";
import { Loaded } from "../../components/Loaded";
import { Notice } from "../../components/Notice";
import { PageHeading } from "../../components/PageHeading";
import { useResource } from "../../state/use-resource";
import { NotFoundPage } from "../NotFoundPage";

/** A target that has grinds was there once, and links to it are still about. */
export function MissingTarget({ name }: { name: string }) {
  const grinds = useResource(() => listGrinds({ target: name }, 1));
  return (
    <Loaded resource={grinds}>
      {({ items }) =>
        items.length === 0 ? (
          <NotFoundPage what={`target named ${name}`} />
        ) : (
          <>
            <PageHeading title={name} parent={{ name: "Targets", path: "/targets" }} />
            <Notice kind="note">This target has been deleted. Its builds are kept, with their numbers.</Notice>
            <LatestGrinds filter={{ target: name }} />
          </>
        )
      }
    </Loaded>
  );
}
