import type { ComponentChildren } from "preact";
import { Link } from "../../components/link";
import { PercentMeter } from "../../components/meter";
import { StateLabel } from "../../components/state";
import type { MessageKey } from "../../i18n";
import * as format from "../../i18n/format";
import { gpuName, gpuTitle, poolsOf, workloadsOf } from "../names";
import { drawerHref } from "../route";
import type { Gpu } from "../types";

export interface ListColumn {
  /** The server's name for this order. */
  sort: string;
  title: MessageKey;
  /** In rem. Widths are fixed, so that columns keep still while rows come and go. */
  width: number;
  numeric?: boolean;
  cell: (gpu: Gpu) => ComponentChildren;
}

function GpuLink({ gpu }: { gpu: Gpu }) {
  return (
    <Link class="gpu-link" href={drawerHref(gpu.id)} title={gpuTitle(gpu)} data-arrows>
      <span class="clip">{format.name(gpu.node)}</span> <span class="muted">{gpuName(gpu)}</span>
    </Link>
  );
}

// The count comes first, since the cell may be too narrow for all the names.
function sharedWorkloadsOf(gpu: Gpu): string {
  return (gpu.pods.length > 1 ? `×${gpu.pods.length} ` : "") + workloadsOf(gpu);
}

export const COLUMNS: ListColumn[] = [
  { sort: "node", title: "field.node", width: 15, cell: (gpu) => <GpuLink gpu={gpu} /> },
  { sort: "state", title: "field.state", width: 6.75, cell: (gpu) => <StateLabel state={gpu.state} /> },
  {
    sort: "utilization",
    title: "field.utilization",
    width: 6.5,
    numeric: true,
    cell: (gpu) => <PercentMeter ratio={gpu.utilization} />,
  },
  { sort: "workload", title: "field.workload", width: 13, cell: sharedWorkloadsOf },
  { sort: "cluster", title: "field.cluster", width: 6.5, cell: (gpu) => format.name(gpu.cluster) },
  { sort: "model", title: "field.gpuModel", width: 8.75, cell: (gpu) => format.name(gpu.model) },
  { sort: "type", title: "field.type", width: 4.5, cell: (gpu) => gpu.type },
  {
    sort: "memory",
    title: "field.memory",
    width: 7.75,
    numeric: true,
    cell: (gpu) => format.memory(gpu.memoryUsedMiB, gpu.memoryTotalMiB),
  },
  {
    sort: "power",
    title: "field.power",
    width: 5,
    numeric: true,
    cell: (gpu) => format.watts(gpu.powerWatts),
  },
  {
    sort: "temperature",
    title: "field.temperature",
    width: 7,
    numeric: true,
    cell: (gpu) => format.celsius(gpu.temperatureC),
  },
  { sort: "pool", title: "field.pool", width: 11, cell: poolsOf },
  { sort: "uuid", title: "field.uuid", width: 8, cell: (gpu) => format.name(gpu.uuid) },
];
