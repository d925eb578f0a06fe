import { Link } from "../components/link";
import { widthOf } from "../components/meter";
import { SeverityLabel } from "../components/state";
import { type Column, Table } from "../components/table";
import { t } from "../i18n";
import * as format from "../i18n/format";
import { unitsOf } from "../inventory/names";
import { hrefTo } from "../state/url";
import type { Forecast, PoolForecast } from "./types";

function breaksAt({ risk, breaksAtGrowth }: PoolForecast): string {
  if (risk === null) return t("unknown");
  if (breaksAtGrowth === null) return t("forecast.never");
  return breaksAtGrowth === 0 ? t("forecast.now") : format.growth(breaksAtGrowth);
}

function PoolName({ pool }: { pool: PoolForecast }) {
  return (
    <>
      <Link href={hrefTo("inventory", { view: "topology", cluster: pool.cluster, gpuModel: pool.model })}>
        {format.name(pool.name)}
      </Link>{" "}
      <span class="muted">{format.name(pool.cluster)}</span>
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
  const columns: Column<PoolForecast>[] = [
    { title: t("field.pool"), class: "pool-name", cell: (pool) => <PoolName pool={pool} /> },
    {
      title: t("forecast.breaksAt"),
      class: "room-cell",
      cell: (pool) => <Bar pool={pool} growth={forecast.growth} />,
    },
    { title: t("forecast.risk"), cell: (pool) => <SeverityLabel severity={pool.risk} /> },
    {
      title: t("forecast.limit"),
      cell: (pool) =>
        pool.constraint ? t(`constraint.${pool.constraint}`) : t(pool.risk ? "none" : "unknown"),
    },
    { title: t("forecast.allocated"), class: "number", cell: allocation },
    { title: t("field.utilization"), class: "number", cell: utilization },
    {
      title: t("forecast.vram", { growth }),
      class: "number",
      cell: (pool) => format.percent(pool.projected?.vramRatio ?? null),
    },
    {
      title: t("forecast.confidence"),
      cell: (pool) => t(pool.confidence ? `confidence.${pool.confidence}` : "unknown"),
    },
  ];
  return (
    <section>
      <div class="section-head">
        <h2>{t("forecast.pools")}</h2>
        <p class="muted small">{t("forecast.key", { growth })}</p>
      </div>
      <Table label={t("forecast.pools")} columns={columns} rows={forecast.pools} />
    </section>
  );
}
