import { type Result, totalOf } from "../api/result";
import { t } from "../i18n";
import * as format from "../i18n/format";
import { Link } from "./link";
import { Notice } from "./notice";
import { Sentence } from "./sentence";
import { SeverityLabel } from "./state";
import { More } from "./table";

interface Props {
  result: Result;
  /** Where a finding's subject can be looked at, if anywhere. */
  hrefFor?: (subject: string) => string | undefined;
  onMore?: () => void;
}

export function Findings({ result, hrefFor, onMore }: Props) {
  return (
    <>
      <ul class="items">
        {result.findings.map((finding, i) => (
          <li key={i}>
            <SeverityLabel severity={finding.severity} />
            <div>
              <p>{format.name(finding.message)}</p>
              {!finding.message.includes(finding.subject) && (
                <Subject name={finding.subject} href={hrefFor?.(finding.subject)} />
              )}
              <Detail label={t("result.evidence")} text={finding.evidence} />
              <Detail label={t("result.fix")} text={finding.fix} />
            </div>
          </li>
        ))}
      </ul>
      <More shown={result.findings.length} total={totalOf(result, "findings")} onMore={onMore} />
    </>
  );
}

function Subject({ name, href }: { name: string; href?: string }) {
  return <code>{href ? <Link href={href}>{format.name(name)}</Link> : format.name(name)}</code>;
}

function Detail({ label, text }: { label: string; text: string | null }) {
  if (!text) return null;
  return (
    <p class="muted small">
      <b>{label}</b> <Sentence text={text} />
    </p>
  );
}

/** What could not be read or judged. It goes above the figures that it qualifies. */
export function Caveats({ result: { unjudged, warnings, complete } }: { result: Result }) {
  return (
    <>
      {unjudged && <Notice tone="watch" message={unjudged.message} remedy={unjudged.remedy} />}
      {warnings.length > 0 && (
        <details class="strip" data-tone="watch">
          <summary>
            <strong>
              {complete ? t("result.warningCount", { count: warnings.length }) : t("result.incomplete")}
            </strong>
            <span class="clip muted">{format.name(warnings[0] ?? null)}</span>
          </summary>
          <Sentences sentences={warnings} />
        </details>
      )}
    </>
  );
}

export function Assumptions({ result }: { result: Result }) {
  if (result.assumptions.length === 0) return null;
  return (
    <details class="aside">
      <summary>{t("result.assumptions")}</summary>
      <Sentences sentences={result.assumptions} />
    </details>
  );
}

export function Sentences({ sentences }: { sentences: string[] }) {
  return (
    <ul class="sentences">
      {sentences.map((sentence, i) => (
        <li key={i}>
          <Sentence text={sentence} />
        </li>
      ))}
    </ul>
  );
}
