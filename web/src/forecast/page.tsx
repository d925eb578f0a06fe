import "./forecast.css";

import { useState } from "preact/hooks";
import { totalOf } from "../api/result";
import { useResource } from "../api/use-resource";
import { Export } from "../components/export";
import { FilterBar, filterValues } from "../components/filter-bar";
import { Assumptions, Caveats, Findings } from "../components/findings";
import { FlagCheckbox, flagParam } from "../components/flag-checkbox";
import { Loaded } from "../components/loaded";
import { Notice } from "../components/notice";
import { PageHead } from "../components/page-head";
import { More } from "../components/table";
import { t } from "../i18n";
import { param } from "../state/url";
import { Actions } from "./actions";
import { Conclusion } from "./conclusion";
import { growthPercent, GrowthSlider } from "./growth-slider";
import { PoolBars } from "./pool-bars";
import type { Forecast } from "./types";

export const FORECAST_FILTERS = ["cluster", "gpuModel"] as const;
const SUPPLIED_FIGURES = ["utilization", "vramUsed", "qps", "qpsPerGpu"] as const;
const FIRST_LIMIT = 50;

export function ForecastPage() {
  const filters = filterValues([...FORECAST_FILTERS, ...SUPPLIED_FIGURES]);
  const params = {
    ...filters,
    growth: `${growthPercent()}%`,
    temporary: flagParam("temporary"),
    window: param("window"),
  };
  const [limit, setLimit] = useState(FIRST_LIMIT);
  const resource = useResource<Forecast>("forecast", { ...params, limit });
  return (
    <>
      <PageHead title={t("forecast.title")} description={t("forecast.description")}>
        <Export command="forecast" params={params} />
      </PageHead>
      <FilterBar filters={filters}>
        <GrowthSlider />
        <FlagCheckbox name="temporary" label={t("forecast.temporary")} />
      </FilterBar>
      <Loaded resource={resource}>
        {(forecast) => <Report forecast={forecast} onMore={() => setLimit(2 * limit)} />}
      </Loaded>
    </>
  );
}

function Report({ forecast, onMore }: { forecast: Forecast; onMore: () => void }) {
  const { pools } = forecast;
  return (
    <>
      <Caveats result={forecast} />
      {pools.length === 0 && !forecast.unjudged && <Notice tone="empty" message={t("forecast.empty")} />}
      {forecast.risk && <Conclusion forecast={forecast} />}
      {pools.length > 0 && <PoolBars forecast={forecast} />}
      <More shown={pools.length} total={totalOf(forecast, "pools")} onMore={onMore} />
      <div class="columns">
        {forecast.risk && <Actions actions={forecast.actions} />}
        {forecast.findings.length > 0 && (
          <section>
            <h2>{t("result.findings")}</h2>
            <Findings result={forecast} onMore={onMore} />
          </section>
        )}
      </div>
      <Assumptions result={forecast} />
    </>
  );
}
