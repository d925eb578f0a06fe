import { Kpi } from "../components/kpi";
import { Link } from "../components/link";
import { Meter } from "../components/meter";
import { Sentence } from "../components/sentence";
import { SeverityLabel } from "../components/state";
import { t } from "../i18n";
import * as format from "../i18n/format";
import { atLeast } from "../waste/cost";
import { areaHref } from "./links";
import type { Area, AreaName, Status } from "./types";

export function StatusKpis({ status: { summary, areas, currency, pricesAssumed } }: { status: Status }) {
  const isComplete = (name: AreaName) => areas.some((area) => area.name === name && area.complete);
  const { idleCostPerMonth: idleCost, breaksAtGrowth: breaksAt, windowSeconds } = summary;
  const unbroken = isComplete("forecast") ? t("status.never") : t("unknown");
  return (
    <ul class="kpis wide" aria-label={t("inventory.summary")}>
      <Kpi label={t("field.gpus")} value={format.number(summary.gpus)} href={areaHref("faults")} />
      <Kpi label={t("status.held")} value={format.percent(summary.allocatedRatio)} href={areaHref("faults")}>
        <Meter ratio={summary.allocatedRatio} />
      </Kpi>
      <Kpi
        label={windowSeconds ? t("status.busy", { window: format.duration(windowSeconds) }) : t("hours.busy")}
        value={format.percent(summary.busyRatio)}
        href={areaHref("waste")}
      >
        <Meter ratio={summary.busyRatio} />
      </Kpi>
      <Kpi
        label={t("waste.idleRate")}
        value={
          idleCost === null || isComplete("waste")
            ? format.money(idleCost, currency)
            : atLeast(idleCost, currency)
        }
        href={areaHref("waste")}
      >
        {pricesAssumed && <span class="muted small"> {t("waste.pricesAssumed")}</span>}
      </Kpi>
      <Kpi label={t("status.waiting")} value={format.number(summary.waitingJobs)} href={areaHref("queues")} />
      <Kpi
        label={t("status.firstBreak")}
        value={breaksAt === null ? unbroken : `+${format.percent(breaksAt)}`}
        hint={summary.firstToBreak ?? undefined}
        href={areaHref("forecast")}
      />
    </ul>
  );
}

export function Areas({ areas }: { areas: Area[] }) {
  return (
    <section aria-label={t("status.areas")}>
      <h2>{t("status.areas")}</h2>
      <ul class="areas">
        {areas.map((area) => (
          <li key={area.name}>
            <Link href={areaHref(area.name)}>{t(`area.${area.name}`)}</Link>
            <SeverityLabel severity={area.severity} />
            <p class="muted small">
              {area.findings !== null && t("status.findings", { count: area.findings })}
              {area.findings !== null && !area.complete && ` · ${t("status.partly")}`}
              {area.findings === null && area.unjudged && <Sentence text={area.unjudged.remedy} />}
            </p>
          </li>
        ))}
      </ul>
    </section>
  );
}
