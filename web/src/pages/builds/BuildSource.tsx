import type { BuildMention } from "../../api/builds";
import { Link } from "../../components/Link";
import { shortCommit } from "../../logic/format";
import { buildsPath } from "../../logic/routes";

export const ShortCommit = ({ commit }: { commit: string }) => <code title={commit}>{shortCommit(commit)}</code>;

/** What a build tested. Each part leads to the project's other builds of it. */
export function BuildSource({ project, build }: { project: string; build: BuildMention }) {
  const { change, branch, commit, attempt } = build;
  return (
    <span class="build-source">
      {change !== null && <Link href={buildsPath({ project, change })}>change {change}</Link>}
      {change === null && branch !== null && <Link href={buildsPath({ project, branch })}>{branch}</Link>}{" "}
      {commit !== null && (
        <Link href={buildsPath({ project, commit })}>
          <ShortCommit commit={commit} />
        </Link>
      )}{" "}
      {attempt > 1 && <span class="chip">attempt {attempt}</span>}
    </span>
  );
}
