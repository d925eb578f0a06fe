import type { Figure, Result } from "../api/result";

/** What can become of a GPU-hour, in the order in which the chart stacks them. */
export const FATES = ["busy", "idle", "stranded", "free", "unavailable", "error", "unknown"] as const;
export type Fate = (typeof FATES)[number];

export type Ledger = { gpuHours: number } & Record<`${Fate}GpuHours`, Figure>;
export type Period = Ledger & { start: string; end: string };

export interface Charges {
  gpuHours: number;
  heldGpuHours: number;
  idleGpuHours: number;
  cost: Figure;
  idleCost: Figure;
  pricedCost: Figure;
}

/** A row of any grouping, with the names that its grouping has. */
export interface Account extends Charges {
  party?: "holder" | "unheld" | "unattributed";
  name?: string | null;
  cluster?: string;
  namespace?: string | null;
  workload?: string | null;
}

export interface Owner {
  cluster: string;
  namespace: string;
  workload: string | null;
  team: string | null;
  contact: string | null;
}

export interface IdleHolder extends Owner {
  gpus: number;
  heldGpus: number;
  idleSeconds: number;
  idleOrLonger: boolean;
  costPerMonth: Figure;
  keepUntil: string | null;
}

export interface Size {
  devicesPerPod: number;
  model: string | null;
  profile: string | null;
}

export interface OversizedHolder extends Owner, Size {
  peakMemoryMiB: Figure;
  savingPerMonth: Figure;
  fits: Size[];
}

export interface Waste extends Result {
  currency: string;
  pricesAssumed: boolean;
  window: { start: string; end: string; month: string | null; timeZone: string };
  idleRule: { below: number; forSeconds: number };
  idle: IdleHolder[];
  partlyIdle: IdleHolder[];
  standby: IdleHolder[];
  kept: IdleHolder[];
  unconfirmed: IdleHolder[];
  /** Null if the window is too short to tell. */
  oversized: OversizedHolder[] | null;
  ledger: Ledger;
  timeline: Period[];
  total: Charges;
  teams: Account[];
  namespaces: Account[];
  workloads: Account[];
  models: Account[];
}
