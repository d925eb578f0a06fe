import "./forecast.css";

import { Export } from "../components/export";
import { Assumptions, Caveats, Findings } from "../components/findings";
import { Loaded } from "../components/loaded";
import { Notice } from "../components/notice";
import { PageHead } from "../components/page-head";
import { useFirst } from "../components/use-first";
import { t } from "../i18n";
import { LinearActions } from "./actions/linear";
import { ActionSwitches } from "./actions/switches";
import { Conclusion } from "./conclusion";
import { Controls } from "./controls/controls";
import { PoolBars } from "./pool-bars";
import { forecastParams } from "./route";
import { type Forecast, isTried } from "./types";
import { useForecast } from "./use-forecast";
import { SelectedWorkload } from "./workloads/selected";
import { Workloads } from "./workloads/table";

const FIRST_FINDINGS = 10;

export function ForecastPage() {
  const params = forecastParams();
  // The whole result is fetched, since a switch has to name every action that stays on. Only a part is drawn.
  const { resource, dropped } = useForecast(params);
  return (
    <>
      <PageHead title={t("forecast.title")} description={t("forecast.description")}>
        <Export command="forecast" params={params} />
      </PageHead>
      <Controls />
      {dropped.map((name) => (
        <Notice key={name} tone="watch" message={t(`dropped.${name}`)} />
      ))}
      <Loaded resource={resource}>{(forecast) => <Report forecast={forecast} />}</Loaded>
    </>
  );
}

function Report({ forecast }: { forecast: Forecast }) {
  const { pools, plan } = forecast;
  const findings = useFirst(forecast.findings, FIRST_FINDINGS);
  const linearActions = forecast.actions.filter((action) => !isTried(action));
  return (
    <>
      <Caveats result={forecast} />
      {pools.length === 0 && !forecast.unjudged && <Notice tone="empty" message={t("forecast.empty")} />}
      {forecast.risk && <Conclusion forecast={forecast} />}
      {plan && (
        <div class="workbench" data-switches={forecast.actions.some(isTried)}>
          <SelectedWorkload forecast={forecast} />
          <ActionSwitches actions={forecast.actions.filter(isTried)} plan={plan} />
        </div>
      )}
      {forecast.workloads.length > 0 && <Workloads forecast={forecast} />}
      {pools.length > 0 && <PoolBars forecast={forecast} />}
      <div class="columns">
        {forecast.risk && (!plan || linearActions.length > 0) && (
          <LinearActions
            title={t(plan ? "forecast.linearActions" : "forecast.actions")}
            actions={linearActions}
          />
        )}
        {forecast.findings.length > 0 && (
          <section>
            <h2>{t("result.findings")}</h2>
            <Findings result={{ ...forecast, findings: findings.shown }} />
            {findings.more}
          </section>
        )}
      </div>
      <Assumptions result={forecast} />
    </>
  );
}
