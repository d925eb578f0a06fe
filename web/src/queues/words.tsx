// How the parts of the page write a job and its figures.
import type { Figure } from "../api/result";
import { Mark } from "../components/state";
import { t } from "../i18n";
import * as format from "../i18n/format";
import type { Blocker, JobName, Size } from "./types";

/** It goes without saying; any other resource is named. */
export const USUAL_RESOURCE = "nvidia.com/gpu";

export const jobText = ({ namespace, workload }: JobName) => format.name(`${namespace}/${workload}`);

export const waitText = (seconds: Figure) => (seconds === null ? t("unknown") : format.duration(seconds));

/** Slices are never added to GPUs. */
export function sizeText({ gpus, slices }: Size): string {
  const whole = t("inventory.gpuCount", { count: gpus });
  const sliced = t("queues.sliceCount", { count: slices });
  if (slices === 0) return whole;
  return gpus === 0 ? sliced : `${whole}, ${sliced}`;
}

export function toneOf(blocker: Blocker | null) {
  if (!blocker) return "normal";
  return blocker === "unknown" ? "unknown" : "watch";
}

export function BlockerLabel({ blocker }: { blocker: Blocker | null }) {
  return (
    <span class="marked severity" data-state={toneOf(blocker)}>
      <Mark of={toneOf(blocker)} />
      {t(`blocker.${blocker ?? "none"}`)}
    </span>
  );
}
