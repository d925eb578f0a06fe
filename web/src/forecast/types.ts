import type { Figure, Result, Severity } from "../api/result";

export const URGENCIES = ["immediate", "monitor", "later"] as const;
export type Confidence = "low" | "medium" | "high";
type Method = "linear" | "workload";

export interface Headroom {
  /** Null if nothing breaks, or if `risk` is null too because it could not be judged. */
  breaksAtGrowth: Figure;
  constraint: "compute" | "scheduling" | "vram" | "quota" | "max-replicas" | null;
  risk: Severity | null;
}

export interface PoolForecast extends Headroom {
  cluster: string;
  name: string;
  model: string | null;
  unit: "gpu" | "slice" | "replica";
  total: Figure;
  allocated: Figure;
  pending: Figure;
  utilization: Figure;
  projected: { utilization: Figure; allocatedRatio: Figure; vramRatio: Figure } | null;
  confidence: Confidence | null;
  /** The fields below are absent with the linear one. */
  method: Method;
  limitedBy?: string | null;
  why?: string | null;
  disagreement?: string | null;
  secondsToSaturation?: Figure;
  likelySecondsToSaturation?: Figure;
  withActions?: Headroom | null;
}

export interface Capacity {
  method:
    | "stated"
    | "load-test"
    | "autoscaler-target"
    | "history"
    | "queue"
    | "kv-cache"
    | "utilization"
    | "manifest";
  /** Requests a second on one replica. */
  low: Figure;
  high: Figure;
  fullReplicas: number;
  fewestFullReplicas: number;
}

export interface Workload extends Headroom {
  id: string;
  cluster: string;
  namespace: string;
  workload: string;
  pool: string;
  role: "serving" | "training" | "batch" | "notebook" | "other";
  roleReason: string;
  replicas: number;
  peakRequestsPerSecond: Figure;
  growth: Figure;
  capacity: Capacity | null;
  wantedReplicas: Figure;
  placedReplicas: Figure;
  why: string | null;
  confidence: Confidence | null;
  secondsToSaturation: Figure;
  withActions: Headroom | null;
  timeToReady: { pods: number; medianSeconds: number; longestSeconds: number } | null;
  minReplicasBeforehand: Figure;
  rollingUpdate: { outcome: "fits" | "dips" | "stalls" } | null;
}

export interface History {
  id: string;
  unit: "requests-per-second" | "busy-replicas";
  grownPeak: number;
  capacityNow: Figure;
  limit: Figure;
  hopefulLimit: Figure;
  limitWithActions: Figure;
  past: { time: string; value: number }[];
  forecast: { time: string; value: number; upper: number }[];
}

export interface Action {
  type: "scale" | "throttle" | "route" | "reconfigure";
  pool: string;
  description: string;
  absorbsGrowth: Figure;
  confidence: Confidence;
  urgency: (typeof URGENCIES)[number];
}

/** One of the workload method, which the server can be asked to take or leave. */
export interface TriedAction extends Action {
  id: string;
  recommended: boolean;
  taken: boolean;
  triedWith: string[];
  costPerMonth: Figure;
  changes: { id?: string }[];
}

export const isTried = (action: Action): action is TriedAction => "id" in action;

export interface Plan {
  /** This and the cost are of the recommended actions, whichever are taken. */
  absorbs: boolean;
  costPerMonth: Figure;
  currency: string;
  riskWithActions: Severity | null;
}

export interface Loss {
  lost: { name: string }[];
  survivesPeak: boolean | null;
  survivesGrowth: boolean | null;
}

export interface Forecast extends Result {
  method: Method;
  growth: number;
  horizonSeconds: Figure;
  without: Loss | null;
  risk: Severity | null;
  firstBottleneck: { cluster: string; pool: string } | null;
  pools: PoolForecast[];
  workloads: Workload[];
  history: History | null;
  actions: Action[];
  plan: Plan | null;
}
