// What every command's result has. A null figure was not measured.

export type Figure = number | null;
export type Severity = "normal" | "watch" | "risk" | "critical";

export interface Problem {
  message: string;
  remedy: string;
}

export interface Finding {
  rule: string;
  severity: Severity;
  subject: string;
  message: string;
  evidence: string | null;
  fix: string | null;
}

export interface Result {
  complete: boolean;
  warnings: string[];
  assumptions: string[];
  findings: Finding[];
  unjudged?: Problem;
  page?: { offset: number; totals: Record<string, number> };
}

/** The length of a list before `limit` cut it. */
export function totalOf<R extends Result>(result: R, list: keyof R & string): number {
  const items = result[list];
  return result.page?.totals[list] ?? (Array.isArray(items) ? items.length : 0);
}
