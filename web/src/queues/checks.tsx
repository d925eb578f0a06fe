import { Sentence } from "../components/sentence";
import { Mark } from "../components/state";
import { t } from "../i18n";
import * as format from "../i18n/format";
import type { Check } from "./types";

const MARKS = { passed: "normal", failed: "critical", unknown: "unknown" } as const;

/** A line for each cluster, which opens to the reasons. */
export function Checks({ checks }: { checks: Check[] }) {
  if (checks.length === 0) return null;
  const clusters = [...new Set(checks.map((check) => check.cluster))];
  return (
    <section class="checks" aria-label={t("queues.checks")}>
      <h2>{t("queues.checks")}</h2>
      {clusters.map((cluster) => (
        <ClusterChecks
          key={cluster}
          cluster={cluster}
          checks={checks.filter((check) => check.cluster === cluster)}
          isOnly={clusters.length === 1}
        />
      ))}
    </section>
  );
}

function ClusterChecks({ cluster, checks, isOnly }: { cluster: string; checks: Check[]; isOnly: boolean }) {
  return (
    <details class="strip" open={isOnly}>
      <summary>
        <strong class="clip">{format.name(cluster)}</strong>
        <span class="row">
          {checks.map(({ name, title, status }) => (
            <span key={name} class="marked" title={t(`check.${status}`)}>
              <Mark of={MARKS[status]} />
              {title} <span class="unseen">{t(`check.${status}`)}</span>
            </span>
          ))}
        </span>
      </summary>
      <ul class="items">
        {checks.map(({ name, title, status, detail }) => (
          <li key={name}>
            <span class="marked severity" data-state={MARKS[status]}>
              <Mark of={MARKS[status]} />
              {t(`check.${status}`)}
            </span>
            <p>
              <b>{title}</b> <Sentence text={detail} />
            </p>
          </li>
        ))}
      </ul>
    </details>
  );
}
