import type { Figure, Problem, Result, Severity } from "../api/result";

export type AreaName = "faults" | "forecast" | "queues" | "waste" | "setup" | "cpu";

export interface Related {
  area: AreaName;
  severity: Severity;
  subject: string;
  message: string;
  tie: "same-subject" | "relieved" | "alike";
}

export interface Item {
  rank: number;
  area: AreaName;
  rule: string;
  severity: Severity;
  subject: string;
  message: string;
  evidence: string;
  fix: string;
  actions: string[];
  command: string;
  costPerMonth: Figure;
  cluster: string | null;
  node: string | null;
  namespace: string | null;
  workload: string | null;
  related: Related[];
  relatedCount: number;
}

export interface Area {
  name: AreaName;
  severity: Severity | null;
  findings: Figure;
  complete: boolean;
  unjudged?: Problem;
}

export interface Status extends Result {
  conclusion: string;
  currency: string;
  pricesAssumed: boolean;
  summary: {
    gpus: number;
    allocatedRatio: Figure;
    busyRatio: Figure;
    windowSeconds: Figure;
    idleCostPerMonth: Figure;
    waitingJobs: Figure;
    breaksAtGrowth: Figure;
    firstToBreak: string | null;
  };
  items: Item[];
  moreItems: number;
  areas: Area[];
}
