import type { Figure, Result } from "../api/result";
import type { Call } from "./flame/graph";

export interface Workload {
  name: string;
  cluster: string | null;
  namespace: string | null;
}

export interface Consumer extends Workload {
  cores: Figure;
  coreHoursPerYear: Figure;
  costPerYear: Figure;
  share: Figure;
  actionable: boolean;
  throttledRatio: Figure;
  gpu: { gpus: number; utilization: Figure } | null;
}

export interface Cpu extends Result {
  summary: string;
  currency: string;
  vcpuPerHour: number;
  rateAssumed: boolean;
  consumers: Consumer[];
  analyzed: (Workload & { caveats: string[]; inputs: unknown[] }) | null;
  allocationSites: { function: string; share: number }[];
  base: {
    summary: string;
    basis: string;
    functions: { name: string; before: number; after: number }[];
  } | null;
  functions: { name: string; selfShare: number; totalShare: number }[];
  callTree: Call[];
}
