import { totalOf } from "../api/result";
import { SeverityLabel } from "../components/state";
import { t } from "../i18n";
import * as format from "../i18n/format";
import type { Forecast, PoolForecast } from "./types";

const nameOf = (pool: PoolForecast) => format.name(`${pool.cluster}/${pool.name}`);
const roomOf = (pool: PoolForecast) => pool.breaksAtGrowth ?? Infinity;

function headline(forecast: Forecast): string {
  const growth = format.growth(forecast.growth);
  if (forecast.risk === "normal" || forecast.risk === "watch") return t("forecast.holds", { growth });
  // With some pools cut off, those on the page are too few to count from.
  if (forecast.pools.length < totalOf(forecast, "pools")) return t("forecast.someBroken", { growth });
  const count = forecast.pools.filter(({ risk }) => risk === "risk" || risk === "critical").length;
  return t("forecast.broken", { growth, count });
}

export function Conclusion({ forecast }: { forecast: Forecast }) {
  const { pools, firstBottleneck } = forecast;
  const first = pools.find(
    (pool) => pool.cluster === firstBottleneck?.cluster && pool.name === firstBottleneck.pool,
  );
  // The score can rank an evenly loaded pool above one that breaks sooner.
  const soonest = first && pools.reduce((a, b) => (roomOf(b) < roomOf(a) ? b : a), first);
  return (
    <div class="conclusion" data-state={forecast.risk} role="status">
      <SeverityLabel severity={forecast.risk} />
      <p>
        <strong>{headline(forecast)}</strong> {first && t("forecast.bottleneck", { pool: nameOf(first) })}{" "}
        {soonest &&
          soonest !== first &&
          t("forecast.sooner", { pool: nameOf(soonest), growth: format.growth(soonest.breaksAtGrowth) })}
      </p>
    </div>
  );
}
