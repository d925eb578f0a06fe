import type { Figure, Result, Severity } from "../api/result";

export const GROUPINGS = ["rack", "block", "clique", "pool"] as const;
export type Grouping = (typeof GROUPINGS)[number];

export interface Statement {
  id: string;
  label: string;
  value: string | null;
  scope: "node" | "cluster";
  path: string;
}

export interface AssessedNode extends Record<Grouping, string | null> {
  name: string;
  gpus: Figure;
  gpuModel: string | null;
  driver: string | null;
  kernel: string | null;
  cordoned: boolean | null;
  health: string | null;
  outOfService: boolean;
  skewed: boolean;
}

export interface NodeGroup {
  by: Grouping;
  name: string;
  /** With those whose names the collector cut. */
  nodes: number;
  gpus: Figure;
  path: string;
}

export interface Assessment extends Result {
  source: { name: string; fromSnapshot: boolean; aicrVersion: string | null; capturedAt: string | null };
  recipeCommand: string;
  summary: Statement[];
  insights: { id: string; title: string; statements: Statement[] }[];
  images: { component: string; tag: string; path: string }[];
  system: Statement[];
  groups: NodeGroup[];
  nodes: AssessedNode[];
  lacking: { path: string; description: string }[];
}

export interface Change {
  cluster: string | null;
  name: string;
  group: string;
  groupTitle: string;
  severity: Severity;
  harmless: "counter" | "unrecorded" | "incidental" | null;
  values: (string | null)[];
  oddOneOut: number | null;
  nodes: string[];
}

export interface Diff extends Result {
  inputs: { name: string }[];
  summary: { added: number; removed: number; changed: number; counters: number; meaningful: number };
  changes: Change[];
}
