import type { Figure, Result } from "../api/result";

export type QuotaKind = "Cohort" | "ClusterQueue" | "ResourceQuota" | "Queue";
export type Confidence = "low" | "medium" | "high";
export type Blocker =
  | "quota"
  | "queue-order"
  | "admission-check"
  | "capacity"
  | "fragmentation"
  | "topology"
  | "affinity"
  | "volume"
  | "startup"
  | "configuration"
  | "unknown";

/** What a queue has of one resource, in one flavor or in all. */
export interface Share {
  /** For a cohort, with all that is below it. */
  nominal: Figure;
  /** What its own object states. */
  ownNominal: Figure;
  used: Figure;
  borrowed: Figure;
  lent: Figure;
}

export interface Flavor extends Share {
  name: string;
}

/** What only Volcano's queues have. */
export interface Volcano {
  plugin: "none" | "proportion" | "capacity";
  state: string;
  leaf: boolean;
  capability: Figure;
}

/** One GPU resource of a cohort, a ClusterQueue, a ResourceQuota or Volcano's Queue. */
export interface Queue extends Share {
  cluster: string;
  kind: QuotaKind;
  name: string;
  parent: string | null;
  depth: number;
  resource: string;
  namespaces: string[];
  pending: Figure;
  pendingJobs: Figure;
  longestWaitSeconds: Figure;
  weight: Figure;
  fairShare: Figure;
  utilization: Figure;
  flavors: Flavor[];
  volcano: Volcano | null;
}

export interface JobName {
  namespace: string;
  workload: string;
}

export interface Size {
  gpus: number;
  slices: number;
}

export interface Job extends JobName, Size {
  queue: string | null;
}

/** Where a job stands, and why. */
export interface Standing extends Job {
  cluster: string;
  starts: boolean | null;
  blocker: Blocker | null;
  summary: string;
  pods: number;
  placedPods: number;
  waitSeconds: Figure;
  position: Figure;
}

export interface Room {
  cluster: string;
  model: string | null;
  resource: string;
  gpus: number;
  free: number;
  largestPod: number;
  largestPodCount: number;
}

export interface Check {
  cluster: string;
  name: string;
  title: string;
  status: "passed" | "failed" | "unknown";
  detail: string;
}

export interface Quota extends Result {
  windowSeconds: number;
  /** Each tree from its root down. */
  queues: Queue[];
  waiting: Standing[];
  othersWaiting: number;
  room: Room[];
  checks: Check[];
}
