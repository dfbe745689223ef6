import { getInquiryReport, type Inquiry } from "../../api/inquiries";
import { Age } from "../../components/Age";
import { Badge, toneOf } from "../../components/Badge";
import { CopyButton } from "../../components/Copy";
import { type Fact, Facts } from "../../components/Facts";
import { Link } from "../../components/Link";
import { Notice } from "../../components/Notice";
import { capitalise, formatCount, plural } from "../../logic/format";
import { statusOfInquiry } from "../../logic/inquiry";
import { grindPath } from "../../logic/routes";

interface Props {
  inquiry: Inquiry;
  facts: Fact[];
  /** The label of the button that copies its Markdown. */
  copyLabel: string;
}

/** What a hunt or triage has found, and while it runs, what it is asking. */
export function InquirySummary({ inquiry, facts, copyLabel }: Props) {
  const { summary, current, warnings, created_at, started_by } = inquiry;
  const status = statusOfInquiry(inquiry);
  return (
    <section class="panel summary" aria-label="Summary">
      <div class={`conclusion ${toneOf(status)}`}>
        <p class="sentence">{summary}</p>
        <Facts facts={[["Now", current && <Question {...current} />], ...facts]} />
        {current?.waiting && <Notice kind="waiting">{current.waiting}</Notice>}
        {warnings.map((warning) => (
          <Notice key={warning} kind="warning">
            {capitalise(warning)}
          </Notice>
        ))}
      </div>
      <div class="status-line">
        <span role="status">
          <Badge status={status} />
        </span>
        <span>
          Started <Age time={created_at} />
          {started_by && ` by ${started_by}`}
        </span>
        <span class="actions">
          <CopyButton class="quiet small" label={copyLabel} text={() => getInquiryReport(inquiry)} />
        </span>
      </div>
    </section>
  );
}

function Question({ id, question, runs, failures }: NonNullable<Inquiry["current"]>) {
  return (
    <p>
      <b>{question}</b>{" "}
      <span class="muted">
        {runs > 0 ? `${formatCount(failures)} of ${plural(runs, "run")} failed so far` : "No run has finished"} in{" "}
        <Link href={grindPath(id)}>#{id}</Link>
      </span>
    </p>
  );
}
