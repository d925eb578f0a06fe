import { type Result, totalOf } from "../api/result";
import { t } from "../i18n";
import * as format from "../i18n/format";
import { Notice } from "./notice";
import { SeverityLabel } from "./state";
import { More } from "./table";

export function Findings({ result, onMore }: { result: Result; onMore?: () => void }) {
  return (
    <>
      <ul class="items">
        {result.findings.map((finding, i) => (
          <li key={i}>
            <SeverityLabel severity={finding.severity} />
            <div>
              <p>{format.name(finding.message)}</p>
              {!finding.message.includes(finding.subject) && <code>{format.name(finding.subject)}</code>}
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

function Detail({ label, text }: { label: string; text: string | null }) {
  if (!text) return null;
  return (
    <p class="muted small">
      <b>{label}</b> {format.name(text)}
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

function Sentences({ sentences }: { sentences: string[] }) {
  return (
    <ul class="sentences">
      {sentences.map((sentence, i) => (
        <li key={i}>{format.name(sentence)}</li>
      ))}
    </ul>
  );
}
