import { Link } from "../../components/link";
import { PercentMeter } from "../../components/meter";
import { StateLabel } from "../../components/state";
import { type Column, Table } from "../../components/table";
import { t } from "../../i18n";
import * as format from "../../i18n/format";
import { gpuName, unitsOf, workloadsOf } from "../names";
import { drawerHref } from "../route";
import { StateCounts } from "../state-counts";
import type { Gpu, Pool, Slice } from "../types";

function deviceColumns(): Column<Gpu | Slice>[] {
  return [
    { title: t("field.state"), cell: (device) => <StateLabel state={device.state} /> },
    {
      title: t("field.utilization"),
      class: "number",
      cell: (device) => <PercentMeter ratio={device.utilization} />,
    },
    {
      title: t("field.memory"),
      class: "number",
      cell: (device) => format.memory(device.memoryUsedMiB, device.memoryTotalMiB),
    },
  ];
}

export function SlicesTable({ slices }: { slices: Slice[] }) {
  const profile = (slice: Slice) => (
    <>
      {format.name(slice.profile)}{" "}
      {slice.placementInferred && <span class="badge">{t("detail.inferred")}</span>}
    </>
  );
  const columns: Column<Slice>[] = [
    { title: t("detail.profile"), cell: profile },
    ...deviceColumns(),
    {
      title: t("field.pod"),
      class: "wrap",
      cell: (slice) => slice.pods.map((pod) => format.name(pod.name)).join(", "),
    },
  ];
  return <Table label={t("detail.slices")} columns={columns} rows={slices} />;
}

export function GpusTable({ gpus }: { gpus: Gpu[] }) {
  const columns: Column<Gpu>[] = [
    { title: t("field.gpu"), cell: (gpu) => <Link href={drawerHref(gpu.id)}>{gpuName(gpu)}</Link> },
    { title: t("field.type"), cell: (gpu) => gpu.type },
    ...deviceColumns(),
    { title: t("field.power"), class: "number", cell: (gpu) => format.watts(gpu.powerWatts) },
    { title: t("field.temperature"), class: "number", cell: (gpu) => format.celsius(gpu.temperatureC) },
    { title: t("field.workload"), class: "wrap", cell: workloadsOf },
  ];
  return <Table label={t("field.gpus")} columns={columns} rows={gpus} />;
}

export function PoolsTable({ pools }: { pools: Pool[] }) {
  const columns: Column<Pool>[] = [
    { title: t("field.pool"), cell: (pool) => format.name(pool.name) },
    { title: t("field.cluster"), cell: (pool) => format.name(pool.cluster) },
    { title: t("detail.held"), class: "number", cell: (pool) => unitsOf(pool, pool.held) },
    {
      title: t("field.utilization"),
      class: "number",
      cell: (pool) => <PercentMeter ratio={pool.utilization} />,
    },
    { title: t("field.state"), cell: (pool) => <StateCounts counts={pool.devices} /> },
  ];
  return <Table label={t("detail.pools")} columns={columns} rows={pools} />;
}
