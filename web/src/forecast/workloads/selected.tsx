import type { ComponentChildren } from "preact";
import { Facts } from "../../components/facts";
import { SeverityLabel } from "../../components/state";
import { t } from "../../i18n";
import * as format from "../../i18n/format";
import { param } from "../../state/url";
import { LoadChart } from "../chart/load-chart";
import { type Forecast, isTried, type Workload } from "../types";
import { confidenceText, workloadName } from "../words";
import { grows, SELECTED_PANEL, workloadOf } from "./selection";

function factsOf(workload: Workload): [string, ComponentChildren][] {
  const { timeToReady: ready, minReplicasBeforehand: least, rollingUpdate, risk } = workload;
  const readiness =
    ready &&
    t("workload.readyIn", {
      median: format.duration(ready.medianSeconds),
      longest: format.duration(ready.longestSeconds),
      count: ready.pods,
    });
  return [
    [t("workload.timeToReady"), readiness ?? t("unknown")],
    [
      t("workload.beforehand"),
      least === null ? t(risk ? "workload.noRaise" : "unknown") : t("workload.raise", { count: least }),
    ],
    [t("workload.rollingUpdate"), t(rollingUpdate ? `rollout.${rollingUpdate.outcome}` : "unknown")],
    [t("forecast.confidence"), confidenceText(workload.confidence)],
  ];
}

export function SelectedWorkload({ forecast }: { forecast: Forecast }) {
  const { history } = forecast;
  // The answer's id comes first, so that the name never changes ahead of its chart.
  const workload = workloadOf(forecast, history?.id ?? param("historyOf"));
  if (!workload) return null;
  const hasActions = forecast.actions.some((action) => isTried(action) && action.taken);
  return (
    <section id={SELECTED_PANEL} class="selected-workload" aria-label={t("workload.selected")}>
      <div class="section-head">
        <h2>{workloadName(workload)}</h2>
        <p class="muted small">{format.name(`${workload.cluster}/${workload.pool}`)}</p>
        {grows(workload) && <SeverityLabel severity={workload.risk} />}
      </div>
      {history && history.past.length > 1 ? (
        <LoadChart history={history} hasActions={hasActions} />
      ) : (
        <p class="no-chart muted">{t(grows(workload) ? "chart.empty" : "chart.steady")}</p>
      )}
      {grows(workload) && <Facts facts={factsOf(workload)} />}
    </section>
  );
}
