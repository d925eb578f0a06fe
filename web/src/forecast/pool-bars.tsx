import { Link } from "../components/link";
import { widthOf } from "../components/meter";
import { SeverityLabel } from "../components/state";
import { type Column, Table } from "../components/table";
import { useFirst } from "../components/use-first";
import { t } from "../i18n";
import * as format from "../i18n/format";
import { unitsOf } from "../inventory/names";
import { hrefTo } from "../state/url";
import { type Forecast, isTried, type PoolForecast } from "./types";
import { Breaks, breaksAt, confidenceText, constraintText, saturatesIn } from "./words";

const FIRST_LIMIT = 50;

function PoolName({ pool, method }: { pool: PoolForecast; method: Forecast["method"] }) {
  return (
    <>
      <Link href={hrefTo("inventory", { view: "topology", cluster: pool.cluster, gpuModel: pool.model })}>
        {format.name(pool.name)}
      </Link>{" "}
      <span class="muted">{format.name(pool.cluster)}</span>{" "}
      {pool.method !== method && <span class="badge">{t(`method.${pool.method}`)}</span>}
    </>
  );
}

function Bar({ pool, growth }: { pool: PoolForecast; growth: number }) {
  // The scale moves in whole hundreds, so that the bars keep still while the slider moves the line.
  const scale = Math.max(2, Math.ceil(growth * 1.1));
  const room = pool.breaksAtGrowth ?? Infinity;
  return (
    <div class="room" data-state={pool.risk ?? "unknown"}>
      <span class="room-track" aria-hidden="true">
        {pool.risk && (
          <span class="room-bar" data-beyond={room > scale} style={{ width: widthOf(room / scale) }} />
        )}
        <span class="room-asked" style={{ left: widthOf(growth / scale) }} />
      </span>
      <b>{breaksAt(pool)}</b>
    </div>
  );
}

function allocation(pool: PoolForecast): string {
  const units = unitsOf(pool, pool.allocated);
  return pool.pending ? `${units} (${t("forecast.pending", { count: pool.pending })})` : units;
}

function utilization({ utilization: now, projected }: PoolForecast): string {
  const later = projected?.utilization ?? null;
  return later === null ? format.percent(now) : `${format.percent(now)} → ${format.percent(later)}`;
}

export function PoolBars({ forecast }: { forecast: Forecast }) {
  const growth = format.growth(forecast.growth);
  const { horizonSeconds } = forecast;
  const { shown, more } = useFirst(forecast.pools, FIRST_LIMIT);
  const columns: (Column<PoolForecast> | false)[] = [
    {
      title: t("field.pool"),
      class: "pool-name",
      cell: (pool) => <PoolName pool={pool} method={forecast.method} />,
    },
    {
      title: t("forecast.breaksAt"),
      class: "room-cell",
      cell: (pool) => <Bar pool={pool} growth={forecast.growth} />,
    },
    { title: t("forecast.risk"), cell: (pool) => <SeverityLabel severity={pool.risk} /> },
    horizonSeconds !== null && {
      title: t("forecast.saturatesIn"),
      cell: ({ secondsToSaturation: seconds, risk }) =>
        seconds === undefined ? t("unknown") : saturatesIn(seconds, risk, horizonSeconds),
    },
    forecast.actions.some(isTried) && {
      title: t("forecast.withActions"),
      cell: (pool) => <Breaks headroom={pool.withActions} />,
    },
    { title: t("forecast.limit"), cell: constraintText },
    { title: t("forecast.allocated"), class: "number", cell: allocation },
    { title: t("field.utilization"), class: "number", cell: utilization },
    {
      title: t("forecast.vram", { growth }),
      class: "number",
      cell: (pool) => format.percent(pool.projected?.vramRatio ?? null),
    },
    { title: t("forecast.confidence"), cell: (pool) => confidenceText(pool.confidence) },
  ];
  return (
    <section>
      <div class="section-head">
        <h2>{t("forecast.pools")}</h2>
        <p class="muted small">
          {t(horizonSeconds === null ? "forecast.key" : "forecast.trendKey", { growth })}
        </p>
      </div>
      <Table
        label={t("forecast.pools")}
        columns={columns.filter((column) => column !== false)}
        rows={shown}
      />
      {more}
    </section>
  );
}
