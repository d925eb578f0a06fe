import type { Figure, Result } from "../../api/result";
import type { Blocker, Confidence, Job, Standing } from "../types";

export interface Reason {
  blocker: Blocker;
  message: string;
}

/** A condition, an Event or a container's state. */
export interface Statement {
  object: string;
  /** How many objects say the same. */
  count: number;
  message: string;
  current: boolean;
  time: string | null;
}

export interface Rival extends Job {
  borrows: boolean;
  utilization: Figure;
  idleSeconds: Figure;
  waitSeconds: Figure;
  contact: string | null;
}

export interface Remedy {
  type: string;
  description: string;
  command: string | null;
  quotas: { name: string; flavor: string | null; resource: string; amount: number }[];
}

export interface Explanation extends Result, Standing {
  confidence: Confidence;
  statements: Statement[];
  simulation: { starts: boolean | null; reasons: Reason[] };
  disagreement: boolean;
  startsAtLimit: boolean | null;
  newNodes: { name: string; count: number }[];
  queueLength: Figure;
  ahead: Rival[];
  inTheWay: Rival[];
  othersAhead: number;
  othersInTheWay: number;
  canEverFit: boolean | null;
  reasonsAlone: Reason[];
  recentWaits: { count: number; medianSeconds: Figure; p90Seconds: Figure; stillWaiting: number };
  remedies: Remedy[];
}
