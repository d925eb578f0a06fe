import type { Figure, Result, Severity } from "../../api/result";
import type { Confidence, Job, JobName, QuotaKind } from "../types";

export type Bounds = Record<"nominal" | "guarantee" | "ceiling" | "used", Figure>;

export interface Limit {
  kind: QuotaKind;
  name: string;
  flavor: string | null;
  resource: string;
  changed: boolean;
  before: Bounds | null;
  after: Bounds | null;
}

export interface Evicted extends Job {
  by: JobName | null;
  lostGpuHours: Figure;
}

export interface Simulation extends Result {
  cluster: string;
  verdict: Severity;
  confidence: Confidence;
  changes: string[];
  total: { lostGpuHours: Figure };
  queues: Limit[];
  started: Job[];
  preempted: Evicted[];
}
