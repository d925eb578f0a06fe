import { useState } from "preact/hooks";
import { widthOf } from "../components/meter";
import { type Column, Table } from "../components/table";
import { t } from "../i18n";
import * as format from "../i18n/format";
import { type Fate, FATES, type Ledger, type Period, type Waste } from "./types";

const TIME_LABELS = 4;

const hoursOf = (ledger: Ledger, fate: Fate) => ledger[`${fate}GpuHours`];
const lengthOf = (period: Period) => (Date.parse(period.end) - Date.parse(period.start)) / 3_600_000;

/** Hours over the period's length, so that a short last period does not look like a smaller fleet. */
const meanGpus = (period: Period) => period.gpuHours / lengthOf(period);

export function LedgerChart({ waste: { timeline, ledger, window } }: { waste: Waste }) {
  const [hovered, setHovered] = useState<number | null>(null);
  const pointed = hovered === null ? undefined : timeline[hovered];
  const most = Math.max(1, Math.ceil(Math.max(...timeline.map(meanGpus)) - 1e-6));

  // A month begins at midnight in its own zone, so that is the zone to tell its times in.
  const style = { ...format.DAY_AND_CLOCK, timeZone: window.month ? window.timeZone : undefined };
  const time = (when: string | number) => format.time(when, style);
  const { start, end } = pointed ?? window;
  const [from, to] = [Date.parse(timeline[0]?.start ?? start), Date.parse(timeline.at(-1)?.end ?? end)];

  const columns: Column<Period>[] = [
    { title: t("waste.from"), cell: (period) => time(period.start) },
    ...FATES.map((fate) => ({
      title: t(`hours.${fate}`),
      class: "number",
      cell: (period: Period) => format.hours(hoursOf(period, fate)),
    })),
  ];
  return (
    <section>
      <div class="section-head">
        <h2>{t("waste.ledger")}</h2>
        <p class="muted small">
          {time(start)} – {format.time(end, { ...style, timeZoneName: "short" })}
        </p>
      </div>
      <div class="ledger">
        <div class="ledger-chart" role="img" aria-label={t("waste.ledgerChart")}>
          <div class="ledger-scale">
            <span>{t("inventory.gpuCount", { count: most })}</span>
            <span>{format.number(most / 2, 1)}</span>
            <span>0</span>
          </div>
          <div class="ledger-bars" onPointerLeave={() => setHovered(null)}>
            {timeline.map((period, i) => (
              <div
                key={i}
                class="ledger-bar"
                style={{ flexGrow: lengthOf(period) }}
                onPointerEnter={() => setHovered(i)}
              >
                {FATES.filter((fate) => hoursOf(period, fate)).map((fate) => (
                  <span
                    key={fate}
                    data-fate={fate}
                    style={{ height: widthOf((hoursOf(period, fate) ?? 0) / lengthOf(period) / most) }}
                  />
                ))}
              </div>
            ))}
          </div>
          <div class="ledger-times">
            {Array.from({ length: TIME_LABELS + 1 }, (_, i) => (
              <span key={i}>{time(from + ((to - from) * i) / TIME_LABELS)}</span>
            ))}
          </div>
        </div>
        <Legend ledger={pointed ?? ledger} />
      </div>
      <details class="aside">
        <summary>{t("waste.ledgerTable")}</summary>
        <Table label={t("waste.ledgerTable")} columns={columns} rows={timeline} />
      </details>
    </section>
  );
}

function Legend({ ledger }: { ledger: Ledger }) {
  return (
    <ul class="ledger-legend" aria-label={t("waste.gpuHours")}>
      {[...FATES].reverse().map((fate) => {
        const hours = hoursOf(ledger, fate);
        return (
          <li key={fate}>
            <span class="swatch" data-fate={fate} />
            <span>{t(`hours.${fate}`)}</span>
            <span class="number">
              {hours === null ? t("unknown") : t("time.hours", { count: format.hours(hours) })}
            </span>
            <span class="number muted">
              {hours !== null && format.percent(format.ratio(hours, ledger.gpuHours))}
            </span>
          </li>
        );
      })}
    </ul>
  );
}
