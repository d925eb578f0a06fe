import "./workloads.css";

import { Table } from "../../components/table";
import { useFirst } from "../../components/use-first";
import { t } from "../../i18n";
import type { Forecast } from "../types";
import { growingColumns, steadyColumns } from "./columns";
import { grows } from "./selection";

const FIRST_LIMIT = 15;

export function Workloads({ forecast }: { forecast: Forecast }) {
  const others = forecast.workloads.filter((workload) => !grows(workload));
  const growing = useFirst(forecast.workloads.filter(grows), FIRST_LIMIT);
  const steady = useFirst(others, FIRST_LIMIT);
  return (
    <section class="workloads">
      <div class="section-head">
        <h2>{t("workload.title")}</h2>
        <p class="muted small">{t(growing.shown.length > 0 ? "workload.key" : "workload.noneGrows")}</p>
      </div>
      {growing.shown.length > 0 && (
        <Table label={t("workload.title")} columns={growingColumns(forecast)} rows={growing.shown} />
      )}
      {growing.more}
      {others.length > 0 && (
        <details class="aside">
          <summary>{t("workload.steadyCount", { count: others.length })}</summary>
          <Table label={t("workload.steady")} columns={steadyColumns()} rows={steady.shown} />
          {steady.more}
        </details>
      )}
    </section>
  );
}
