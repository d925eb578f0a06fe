import type { Figure, Result } from "../api/result";
import type { State } from "../components/state";

export interface Summary extends Record<State, number> {
  nodes: number;
  gpus: number;
  slices: number;
  allocatedRatio: Figure;
}

export interface Holder {
  namespace: string;
  name: string;
  workload: string | null;
  team: string | null;
  units: number;
  share: Figure;
  utilization: Figure;
  holderInferred: boolean;
}

interface Device {
  pool: string | null;
  state: State;
  held: boolean | null;
  replicas: number;
  utilization: Figure;
  utilizationMetric: string | null;
  memoryUsedMiB: Figure;
  memoryTotalMiB: Figure;
  pods: Holder[];
}

export interface Slice extends Device {
  profile: string | null;
  start: Figure;
  placementInferred: boolean;
}

export type Signal = "utilization" | "peakUtilization" | "memoryUsedMiB" | "powerWatts" | "temperatureC";
export type GpuHistory = { times: number[] } & Record<Signal, Figure[]>;

export interface Gpu extends Device {
  id: string;
  cluster: string;
  node: string | null;
  index: number | null;
  uuid: string | null;
  model: string | null;
  type: string;
  powerWatts: Figure;
  powerLimitWatts: Figure;
  temperatureC: Figure;
  topology: {
    numaNode: Figure;
    cpuAffinity: string | null;
    gpuLinks: string[];
    clique: string | null;
  } | null;
  slices: Slice[];
  history?: GpuHistory | null;
}

export interface Pool {
  cluster: string;
  name: string;
  unit: "gpu" | "slice" | "replica";
  total: Figure;
  held: Figure;
  utilization: Figure;
  devices: Record<State, number>;
}

export interface Incident {
  cluster: string;
  namespace: string | null;
  workload: string | null;
  faultyGpus: number;
  hungGpus: number;
  nodes: string[];
  firstSeen: string | null;
  firstSeenOrEarlier: boolean;
  gpuHoursLost: Figure;
  oddNode: string | null;
}

export interface Inventory extends Result {
  summary: Summary;
  pools: Pool[];
  incidents: Incident[];
  gpus: Gpu[];
  unmatched: unknown[];
}

// The map is the whole selection, with only what a cell or a row of the tree shows.

export interface MapSlice {
  profile: string | null;
  state: State;
  utilization: Figure;
  start: Figure;
}

export interface MapGpu {
  id: string;
  index: number | null;
  state: State;
  type: string;
  utilization: Figure;
  holders: number;
  slices?: MapSlice[];
}

export interface MapNode {
  name: string | null;
  model: string | null;
  gpus: MapGpu[];
}

export interface MapCluster {
  name: string;
  summary: Summary;
  nodes: MapNode[];
}

export interface FleetMap {
  summary: Summary;
  clusters: MapCluster[];
}
