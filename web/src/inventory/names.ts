import { t } from "../i18n";
import * as format from "../i18n/format";
import type { Gpu, Pool } from "./types";

export function gpuName({ index }: { index: number | null }): string {
  return `${t("field.gpu")} ${index ?? "?"}`;
}

export function gpuTitle(gpu: Gpu): string {
  return `${format.name(gpu.node)} · ${gpuName(gpu)}`;
}

export function poolsOf(gpu: Gpu): string {
  const pools = new Set([gpu, ...gpu.slices].map((device) => device.pool).filter(Boolean));
  return [...pools].map(format.name).join(", ");
}

/** Every workload on the GPU, or "unknown" where it may be held by one that no input names. */
export function workloadsOf(gpu: Gpu): string {
  if (gpu.pods.length === 0) return gpu.held === false ? "" : t("unknown");
  const names = new Set(gpu.pods.map((pod) => `${pod.namespace}/${pod.workload ?? pod.name}`));
  return [...names].map(format.name).join(", ");
}

export function unitsOf(pool: Pick<Pool, "unit" | "total">, held: number | null): string {
  return t(`unit.${pool.unit}`, { held: format.number(held, 1), total: format.number(pool.total) });
}
