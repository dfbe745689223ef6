import { listTargets } from "../../api/client";
import { Loaded } from "../../components/Loaded";
import { PageHeading } from "../../components/PageHeading";
import { targetPath } from "../../logic/routes";
import { useResource } from "../../state/use-resource";
import { useTitle } from "../../state/use-title";
import { NotFoundPage } from "../NotFoundPage";
import { TargetEditor } from "./TargetEditor";

/** With no name, it makes a new target. */
export function EditTargetPage({ name }: { name?: string }) {
  const title = name ? `Definition of ${name}` : "New target";
  useTitle(title);
  return (
    <Loaded resource={useResource(listTargets)}>
      {(targets) => {
        const target = targets.find((other) => other.name === name);
        if (name && !target) return <NotFoundPage what={`target named ${name}`} />;
        return (
          <>
            <PageHeading
              title={title}
              parent={name ? { name, path: targetPath(name) } : { name: "Targets", path: "/targets" }}
            />
            <TargetEditor opened={target} />
          </>
        );
      }}
    </Loaded>
  );
}
