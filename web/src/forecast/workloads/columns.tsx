import type { ComponentChildren } from "preact";
import { Link } from "../../components/link";
import { Sentence } from "../../components/sentence";
import type { Column } from "../../components/table";
import { t } from "../../i18n";
import * as format from "../../i18n/format";
import { hrefWith, param } from "../../state/url";
import { type Capacity, type Forecast, isTried, type Workload } from "../types";
import { amount, Breaks, constraintText, range, saturatesIn, workloadName } from "../words";
import { SELECTED_PANEL, workloadOf } from "./selection";

function twoLines(first: ComponentChildren, second: ComponentChildren) {
  return (
    <>
      {first} {second && <span class="below">{second}</span>}
    </>
  );
}

const showChart = () => document.getElementById(SELECTED_PANEL)?.scrollIntoView({ block: "nearest" });

function Name({ workload, isSelected }: { workload: Workload; isSelected: boolean }) {
  return (
    <Link
      href={hrefWith({ historyOf: workload.id })}
      aria-current={isSelected || undefined}
      onFollow={showChart}
    >
      {workloadName(workload)}
    </Link>
  );
}

function peak({ peakRequestsPerSecond: rate }: Workload) {
  return rate === null ? t("unknown") : t("workload.rate", { rate: amount(rate) });
}

/** With no request rate, all that is known is how many replicas the peak fills. */
function capacityText({ low, high, fullReplicas, fewestFullReplicas }: Capacity): string {
  if (low === null) return t("workload.fills", { replicas: range(fewestFullReplicas, fullReplicas, 2) });
  return t("workload.ratePerReplica", { rate: range(low, high) });
}

function replicas({ replicas: now, wantedReplicas: wanted, placedReplicas: placed }: Workload) {
  const isShort = placed !== null && wanted !== null && placed < wanted;
  return twoLines(
    `${format.number(now)} → ${format.number(wanted)}`,
    isShort && <span class="bad">{t("workload.gets", { count: placed })}</span>,
  );
}

function withActions(forecast: Forecast): Column<Workload> {
  // A capped workload never breaks, which is not to say that it serves the growth.
  const throttles = forecast.actions
    .filter(isTried)
    .filter(({ taken, type }) => taken && type === "throttle");
  const throttled = new Set(throttles.flatMap(({ changes }) => changes.map(({ id }) => id)));
  return {
    title: t("forecast.withActions"),
    cell: ({ id, withActions: headroom }) =>
      throttled.has(id) ? (
        <span class="watch">{t("workload.throttled")}</span>
      ) : (
        <Breaks headroom={headroom} />
      ),
  };
}

export function growingColumns(forecast: Forecast): Column<Workload>[] {
  const { horizonSeconds } = forecast;
  const selected = workloadOf(forecast, param("historyOf"));
  const columns: (Column<Workload> | false)[] = [
    {
      title: t("field.workload"),
      class: "workload-name",
      cell: (row) =>
        twoLines(<Name workload={row} isSelected={row === selected} />, format.name(row.cluster)),
    },
    {
      title: t("forecast.breaksAt"),
      cell: (row) => twoLines(<Breaks headroom={row} />, row.constraint && constraintText(row)),
    },
    horizonSeconds !== null && {
      title: t("forecast.saturatesIn"),
      cell: (row) => saturatesIn(row.secondsToSaturation, row.risk, horizonSeconds),
    },
    forecast.actions.some(isTried) && withActions(forecast),
    {
      title: t("waste.why"),
      class: "wrap why",
      cell: ({ why }) => (why ? <Sentence text={why} /> : t("workload.unjudged")),
    },
    { title: t("detail.replicas"), class: "number", cell: replicas },
    {
      title: t("history.peak"),
      class: "number",
      cell: (row) => twoLines(peak(row), row.growth !== null && format.growth(row.growth)),
    },
    {
      title: t("workload.capacity"),
      cell: ({ capacity }) =>
        capacity ? twoLines(capacityText(capacity), t(`evidence.${capacity.method}`)) : t("unknown"),
    },
    {
      title: t("workload.role"),
      class: "wrap",
      cell: (row) => twoLines(t(`role.${row.role}`), format.name(row.roleReason)),
    },
  ];
  return columns.filter((column) => column !== false);
}

export function steadyColumns(): Column<Workload>[] {
  return [
    { title: t("field.workload"), cell: workloadName },
    { title: t("field.pool"), cell: ({ cluster, pool }) => format.name(`${cluster}/${pool}`) },
    { title: t("detail.replicas"), class: "number", cell: (row) => format.number(row.replicas) },
    { title: t("workload.role"), cell: ({ role }) => t(`role.${role}`) },
    { title: t("waste.why"), class: "wrap", cell: ({ roleReason }) => format.name(roleReason) },
  ];
}
