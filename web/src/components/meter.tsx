import type { Figure } from "../api/result";
import * as format from "../i18n/format";

export const widthOf = (ratio: number) => `${(100 * Math.min(1, Math.max(0, ratio))).toFixed(2)}%`;

/** A picture of a figure that is also written beside it. An unknown one has no bar. */
export function Meter({ ratio }: { ratio: Figure }) {
  if (ratio === null) return null;
  return (
    <span class="meter" aria-hidden="true">
      <span style={{ width: widthOf(ratio) }} />
    </span>
  );
}

export function PercentMeter({ ratio }: { ratio: Figure }) {
  return (
    <span class={ratio === null ? "muted" : "percent-meter"}>
      <Meter ratio={ratio} />
      <span>{format.percent(ratio)}</span>
    </span>
  );
}
