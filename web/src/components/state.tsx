import type { Severity } from "../api/result";
import { t } from "../i18n";

export const STATES = ["running", "idle", "free", "error", "unavailable", "unknown"] as const;
export type State = (typeof STATES)[number];

// Each has a shape of its own, so that colour is never the only sign.
const RING = "M6 1.8a4.2 4.2 0 1 0 0 8.4a4.2 4.2 0 1 0 0-8.4";
const CROSS = "M2.5 2.5l7 7m0-7l-7 7";
const SHAPES: Record<State | Severity, string> = {
  running: "M3.5 2.5v7l6-3.5zM4.5 4.5v3l2.5-1.5z",
  idle: "M3.5 2.2v7.6h.5V2.2zM8 2.2v7.6h.5V2.2z",
  free: RING,
  error: CROSS,
  unavailable: `${RING}M3.2 8.8l5.6-5.6`,
  unknown: "M3.8 4a2.2 2.2 0 1 1 3.4 1.8C6.4 6.3 6 6.6 6 7.4M6 10.2v.1",
  normal: "M2 6.5l2.7 2.7L10 3",
  watch: "M6 1.5L10.5 6L6 10.5L1.5 6z",
  risk: "M6 1.8l4.7 8.4H1.3zM6 4.5L8.3 9H3.7zM6 6v2",
  critical: CROSS,
};

export function Mark({ of }: { of: State | Severity }) {
  return (
    <svg class="mark" data-state={of} viewBox="0 0 12 12" aria-hidden="true">
      <path d={SHAPES[of]} />
    </svg>
  );
}

export function StateLabel({ state }: { state: State }) {
  return (
    <span class="marked" title={t(`meaning.${state}`)}>
      <Mark of={state} />
      {t(`state.${state}`)}
    </span>
  );
}

export function SeverityLabel({ severity }: { severity: Severity | null }) {
  return (
    <span class="marked severity" data-state={severity ?? "unknown"}>
      <Mark of={severity ?? "unknown"} />
      {severity ? t(`severity.${severity}`) : t("state.unknown")}
    </span>
  );
}
