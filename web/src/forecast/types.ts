import type { Figure, Result, Severity } from "../api/result";

export const URGENCIES = ["immediate", "monitor", "later"] as const;
type Confidence = "low" | "medium" | "high";

export interface PoolForecast {
  cluster: string;
  name: string;
  model: string | null;
  unit: "gpu" | "slice" | "replica";
  total: Figure;
  allocated: Figure;
  pending: Figure;
  utilization: Figure;
  projected: { utilization: Figure; allocatedRatio: Figure; vramRatio: Figure } | null;
  /** Null if nothing breaks, or if `risk` is null too because the pool could not be judged. */
  breaksAtGrowth: Figure;
  constraint: "compute" | "scheduling" | "vram" | "quota" | "max-replicas" | null;
  risk: Severity | null;
  confidence: Confidence | null;
}

export interface Action {
  type: "scale" | "throttle" | "route" | "reconfigure";
  description: string;
  absorbsGrowth: Figure;
  confidence: Confidence;
  urgency: (typeof URGENCIES)[number];
}

export interface Forecast extends Result {
  growth: number;
  risk: Severity | null;
  firstBottleneck: { cluster: string; pool: string } | null;
  pools: PoolForecast[];
  actions: Action[];
}
