import { totalOf } from "../api/result";
import { Link } from "../components/link";
import { type Column, More, Table } from "../components/table";
import { t } from "../i18n";
import * as format from "../i18n/format";
import { hrefWith } from "../state/url";
import type { Consumer, Cpu, Workload } from "./types";

const placeOf = ({ cluster, namespace }: Workload) =>
  format.name([cluster, namespace].filter(Boolean).join(" / ") || " ");

function Name({ consumer }: { consumer: Consumer }) {
  const { name, cluster, namespace, actionable } = consumer;
  return (
    <>
      <Link href={hrefWith({ workload: name, cluster, namespace })}>{format.name(name)}</Link>{" "}
      <span class="muted small">
        {placeOf(consumer)} {!actionable && t("cpu.thirdParty")}
      </span>
    </>
  );
}

function columnsOf({ consumers, currency }: Cpu): Column<Consumer>[] {
  const figure = (title: string, cell: (row: Consumer) => string, has: (row: Consumer) => boolean) =>
    consumers.some(has) ? [{ title, cell, class: "number" }] : [];
  const isPriced = (row: Consumer) => row.cores !== null;
  return [
    { title: t("cpu.workload"), cell: (row) => <Name consumer={row} />, class: "wrap" },
    ...figure(t("cpu.cores"), (row) => format.number(row.cores, 2), isPriced),
    ...figure(t("cpu.coreHours"), (row) => format.number(row.coreHoursPerYear), isPriced),
    ...figure(t("cpu.cost"), (row) => format.money(row.costPerYear, currency), isPriced),
    ...figure(
      t("cpu.share"),
      (row) => format.percent(row.share),
      (row) => !isPriced(row),
    ),
    ...figure(
      t("cpu.throttled"),
      (row) => (row.throttledRatio === null ? "" : format.percent(row.throttledRatio)),
      (row) => row.throttledRatio !== null,
    ),
    ...figure(
      t("cpu.gpuUse"),
      ({ gpu }) => (gpu ? `${format.number(gpu.gpus, 1)} × ${format.percent(gpu.utilization)}` : ""),
      (row) => row.gpu !== null,
    ),
  ];
}

export function Ranking({ cpu, onMore }: { cpu: Cpu; onMore: () => void }) {
  const rate = `${cpu.vcpuPerHour} ${cpu.currency}`;
  return (
    <section>
      <h2>{t("cpu.ranking")}</h2>
      <Table label={t("cpu.ranking")} columns={columnsOf(cpu)} rows={cpu.consumers} />
      <More shown={cpu.consumers.length} total={totalOf(cpu, "consumers")} onMore={onMore} />
      <p class="muted small">{t(cpu.rateAssumed ? "cpu.assumedRate" : "cpu.rate", { rate })}</p>
    </section>
  );
}
