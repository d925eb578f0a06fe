// The wording that pools, workloads and actions share.
import type { Figure, Severity } from "../api/result";
import { Mark } from "../components/state";
import { t } from "../i18n";
import * as format from "../i18n/format";
import type { Confidence, Headroom, Workload } from "./types";

export const workloadName = ({ namespace, workload }: Workload) => format.name(`${namespace}/${workload}`);

export const labelled = (field: string, value: string) => t("filter.tag", { field, value });

export const confidenceText = (confidence: Confidence | null) =>
  t(confidence ? `confidence.${confidence}` : "unknown");

export const constraintText = ({ constraint, risk }: Headroom) =>
  t(constraint ? `constraint.${constraint}` : risk ? "none" : "unknown");

export function breaksAt({ risk, breaksAtGrowth }: Headroom): string {
  if (risk === null) return t("unknown");
  if (breaksAtGrowth === null) return t("forecast.never");
  return breaksAtGrowth === 0 ? t("forecast.now") : format.growth(breaksAtGrowth);
}

export function saturatesIn(seconds: Figure, risk: Severity | null, horizonSeconds: number): string {
  if (risk === null) return t("unknown");
  if (seconds === null) return t("forecast.beyond", { duration: format.duration(horizonSeconds) });
  return seconds === 0 ? t("forecast.now") : format.duration(seconds);
}

/** A load, with enough digits that a small one does not read as 0. */
export function amount(value: Figure, digits = 3): string {
  const magnitude = value ? Math.floor(Math.log10(Math.abs(value))) : 0;
  return format.number(value, Math.min(6, Math.max(0, digits - 1 - magnitude)));
}

export function range(low: number, high: Figure, digits?: number): string {
  return [...new Set([amount(low, digits), amount(high ?? low, digits)])].join("–");
}

/** Where something breaks, with the mark of its risk. */
export function Breaks({ headroom }: { headroom?: Headroom | null }) {
  if (!headroom?.risk) return <span class="muted">{t("unknown")}</span>;
  const risk = t(`severity.${headroom.risk}`);
  return (
    <span class="marked" title={risk}>
      <Mark of={headroom.risk} />
      <b>{breaksAt(headroom)}</b>
      <span class="unseen">{risk}</span>
    </span>
  );
}
