import type { Triage } from "../../api/inquiries";
import { Chips } from "../../components/Chips";
import type { Fact } from "../../components/Facts";
import { Link } from "../../components/Link";
import { ciBuildPath } from "../../logic/routes";
import { ShortCommit } from "../builds/BuildSource";
import { InquiryHeading } from "../inquiry/InquiryHeading";
import { InquiryPage } from "../inquiry/InquiryPage";
import { InquirySummary } from "../inquiry/InquirySummary";
import { Steps } from "../inquiry/Steps";
import { Subject } from "../inquiry/Subject";
import { Findings } from "./Findings";

export function TriagePage({ id }: { id: number }) {
  return (
    <InquiryPage kind="triage" id={id}>
      {(triage, reload) => (
        <>
          <InquiryHeading inquiry={triage} onCancelled={reload}>
            {triage.build.url && (
              <a class="button" href={triage.build.url} rel="noreferrer">
                Open in CI
              </a>
            )}
          </InquiryHeading>
          <InquirySummary inquiry={triage} facts={factsOf(triage)} copyLabel="Copy as a comment" />
          <Findings triage={triage} />
          <Steps inquiry={triage} />
          <Subject title="What is run" inquiry={triage} />
        </>
      )}
    </InquiryPage>
  );
}

function factsOf({ build, base, commit }: Triage): Fact[] {
  const { id, project, change, branch, machine, labels } = build;
  const source = change === null ? branch : `change ${change}`;
  return [
    [
      "Build",
      <p>
        {id === null ? (
          `A build of ${project} that was not recorded`
        ) : (
          <Link href={ciBuildPath(id)}>
            Build {id} of {project}
          </Link>
        )}
        {source && `, ${source}`}
        {machine && `, on ${machine}`}
      </p>,
    ],
    ["Labels", labels.length > 0 && <Chips names={[labels].flat()} noun="label" />],
    ["Change", commit && <ShortCommit commit={commit} />],
    ["Base", base && <ShortCommit commit={base} />],
  ];
}
