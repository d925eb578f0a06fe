import { Facts } from "../../components/facts";
import { Kpi } from "../../components/kpi";
import { Link } from "../../components/link";
import { t } from "../../i18n";
import * as format from "../../i18n/format";
import { poolsOf, workloadsOf } from "../names";
import { explorerHref } from "../route";
import type { Gpu } from "../types";
import { SlicesTable } from "./tables";

export function GpuOverview({ gpu }: { gpu: Gpu }) {
  const { topology } = gpu;
  const outOf = (text: string) => <span class="muted small"> / {text}</span>;
  const nodeLink = (
    <Link href={explorerHref({ in: gpu.cluster, node: gpu.node })}>{format.name(gpu.node)}</Link>
  );
  return (
    <>
      <ul class="kpis compact">
        <Kpi label={t("field.utilization")} value={format.percent(gpu.utilization)} />
        <Kpi label={t("field.memory")} value={format.gibibytes(gpu.memoryUsedMiB)}>
          {gpu.memoryTotalMiB !== null && outOf(format.gibibytes(gpu.memoryTotalMiB))}
        </Kpi>
        <Kpi label={t("field.power")} value={format.watts(gpu.powerWatts)}>
          {gpu.powerLimitWatts !== null && outOf(format.watts(gpu.powerLimitWatts))}
        </Kpi>
        <Kpi label={t("field.temperature")} value={format.celsius(gpu.temperatureC)} />
      </ul>
      <Facts
        facts={[
          [t("field.cluster"), format.name(gpu.cluster)],
          [t("field.node"), nodeLink],
          [t("field.gpuModel"), format.name(gpu.model)],
          [t("field.type"), gpu.type],
          [t("detail.replicas"), gpu.replicas > 1 ? format.number(gpu.replicas) : null],
          [t("field.pool"), poolsOf(gpu) || t("none")],
          [t("field.workload"), workloadsOf(gpu) || t("none")],
          [t("field.uuid"), <code>{format.name(gpu.uuid)}</code>],
          [t("detail.metric"), gpu.utilizationMetric && <code>{gpu.utilizationMetric}</code>],
          [t("detail.numa"), topology?.numaNode],
          [t("detail.cpus"), topology?.cpuAffinity],
          [t("detail.links"), topology?.gpuLinks.join(" ") || null],
          [t("detail.clique"), topology?.clique],
        ]}
      />
      {gpu.slices.length > 0 && (
        <>
          <h3>{t("detail.slices")}</h3>
          <SlicesTable slices={gpu.slices} />
        </>
      )}
    </>
  );
}
