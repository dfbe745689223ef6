import { useEffect } from "preact/hooks";
import { grindOfBuild } from "../../api/client";
import { Loaded, Loading } from "../../components/Loaded";
import { grindPath } from "../../logic/routes";
import { replaceAddress } from "../../state/address";
import { useResource } from "../../state/use-resource";
import { NotFoundPage } from "../NotFoundPage";

/** A Jenkins link to a build leads on to its grind. */
export function JenkinsBuildPage({ job, build, ending }: { job: string; build: string; ending: string }) {
  const grind = useResource(() => grindOfBuild(job, build));
  useEffect(() => {
    if (grind.data) replaceAddress(grindPath(grind.data) + ending);
  }, [grind.data]);
  if (grind.error?.status === 404) return <NotFoundPage what={`build ${build} of ${job}`} />;
  return <Loaded resource={grind}>{() => <Loading />}</Loaded>;
}
