import type { Forecast, Workload } from "../types";

export const SELECTED_PANEL = "selected-workload";

export const grows = (workload: Workload) => workload.role === "serving";

/** An id that names no workload, such as "first", is for the first to break. */
export function workloadOf({ workloads }: Forecast, id: string): Workload | undefined {
  return workloads.find((workload) => workload.id === id) ?? workloads.find(grows);
}
