import { totalOf } from "../api/result";
import { Kpi } from "../components/kpi";
import { Meter } from "../components/meter";
import { t } from "../i18n";
import * as format from "../i18n/format";
import { atLeast, costOf } from "./cost";
import type { Waste } from "./types";

const NOTABLE_SHARE = 0.01;

function idleRate(waste: Waste): string {
  const costs = waste.idle.map((holder) => holder.costPerMonth).filter((cost) => cost !== null);
  const sum = costs.reduce((a, b) => a + b, 0);
  const whole = costs.length === totalOf(waste, "idle");
  return whole ? format.money(sum, waste.currency) : atLeast(sum, waste.currency);
}

export function WasteKpis({ waste }: { waste: Waste }) {
  const { ledger, total, currency } = waste;
  const busy = format.ratio(ledger.busyGpuHours, ledger.gpuHours);
  // Hours that were not measured may have been busy too.
  const partial = (format.ratio(ledger.unknownGpuHours, ledger.gpuHours) ?? 0) > NOTABLE_SHARE;
  const busyText = partial ? t("waste.atLeast", { amount: format.percent(busy) }) : format.percent(busy);
  return (
    <ul class="kpis wide" aria-label={t("inventory.summary")}>
      <Kpi label={t("waste.gpuHours")} value={format.number(ledger.gpuHours)} />
      <Kpi label={t("hours.busy")} value={busyText}>
        <Meter ratio={busy} />
      </Kpi>
      <Kpi label={t("waste.cost")} value={costOf(total, currency)}>
        {waste.pricesAssumed && <span class="muted small"> {t("waste.pricesAssumed")}</span>}
      </Kpi>
      <Kpi label={t("waste.idleCost")} value={format.money(total.idleCost, currency)} />
      <Kpi label={t("waste.idleRate")} value={idleRate(waste)} />
    </ul>
  );
}
