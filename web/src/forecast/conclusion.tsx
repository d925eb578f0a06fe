import { Sentences } from "../components/findings";
import { Sentence } from "../components/sentence";
import { SeverityLabel } from "../components/state";
import { type MessageKey, t } from "../i18n";
import * as format from "../i18n/format";
import type { Forecast, Loss, PoolForecast } from "./types";
import { saturatesIn, workloadName } from "./words";

const nameOf = (pool: PoolForecast) => format.name(`${pool.cluster}/${pool.name}`);
const roomOf = (pool: PoolForecast) => pool.breaksAtGrowth ?? Infinity;

function headline({ pools, growth, horizonSeconds }: Forecast): string {
  const count = pools.filter(({ risk }) => risk === "risk" || risk === "critical").length;
  if (horizonSeconds === null) {
    return t(count > 0 ? "forecast.broken" : "forecast.holds", { growth: format.growth(growth), count });
  }
  const duration = format.duration(horizonSeconds);
  return t(count > 0 ? "forecast.brokenIn" : "forecast.holdsFor", { duration, count });
}

function survival({ survivesPeak, survivesGrowth }: Loss): MessageKey {
  if (survivesPeak === false) return "loss.fails";
  if (survivesGrowth === null) return "loss.unknown";
  if (survivesGrowth) return "loss.survives";
  return survivesPeak ? "loss.peakOnly" : "loss.failsGrowth";
}

function bottleneck(first: PoolForecast, { workloads }: Forecast): string {
  const pool = nameOf(first);
  const limiter = workloads.find(({ id }) => id === first.limitedBy);
  if (!limiter || first.breaksAtGrowth === null) return t("forecast.bottleneck", { pool });
  return t(first.breaksAtGrowth === 0 ? "forecast.limitedNow" : "forecast.limitedBy", {
    pool,
    workload: workloadName(limiter),
    growth: format.growth(first.breaksAtGrowth),
  });
}

/** The score can rank an evenly loaded pool above one that breaks sooner. */
function sooner(first: PoolForecast, { pools }: Forecast): string | undefined {
  const soonest = pools.reduce((a, b) => (roomOf(b) < roomOf(a) ? b : a), first);
  if (soonest === first) return;
  return t("forecast.sooner", { pool: nameOf(soonest), growth: format.growth(soonest.breaksAtGrowth) });
}

function saturation(first: PoolForecast, { horizonSeconds }: Forecast): string | undefined {
  const { secondsToSaturation = null, likelySecondsToSaturation = null, risk } = first;
  if (horizonSeconds === null || !secondsToSaturation) return;
  return t("forecast.saturation", {
    bound: saturatesIn(secondsToSaturation, risk, horizonSeconds),
    likely: saturatesIn(likelySecondsToSaturation, risk, horizonSeconds),
  });
}

export function Conclusion({ forecast }: { forecast: Forecast }) {
  const { pools, firstBottleneck, without } = forecast;
  const first = pools.find(
    (pool) => pool.cluster === firstBottleneck?.cluster && pool.name === firstBottleneck.pool,
  );
  const disagreements = pools.flatMap((pool) => (pool !== first && pool.disagreement) || []);
  return (
    <div class="conclusion verdict" data-state={forecast.risk}>
      <SeverityLabel severity={forecast.risk} />
      <div>
        <div role="status">
          {without && (
            <p>
              <strong>
                {t(survival(without), { lost: without.lost.map(({ name }) => format.name(name)).join(", ") })}
              </strong>
            </p>
          )}
          <p>
            <strong>{headline(forecast)}</strong> {first && bottleneck(first, forecast)}{" "}
            {first?.why && <Sentence text={first.why} />} {first && saturation(first, forecast)}{" "}
            {first && sooner(first, forecast)}
          </p>
          {first?.disagreement && (
            <p class="muted">
              <Sentence text={first.disagreement} />
            </p>
          )}
        </div>
        {disagreements.length > 0 && (
          <details class="aside">
            <summary>{t("forecast.disagrees", { count: disagreements.length })}</summary>
            <Sentences sentences={disagreements} />
          </details>
        )}
      </div>
    </div>
  );
}
