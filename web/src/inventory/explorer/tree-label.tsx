import { type State, StateLabel, STATES } from "../../components/state";
import { t } from "../../i18n";
import * as format from "../../i18n/format";
import { gpuName } from "../names";
import { StateCounts } from "../state-counts";
import type { MapGpu, Summary } from "../types";
import type { Path } from "./rows";

function countStates(gpus: MapGpu[]): Record<State, number> {
  const counts = STATES.map((state) => [state, gpus.filter((gpu) => gpu.state === state).length]);
  return Object.fromEntries(counts);
}

export function TreeLabel({ path: { cluster, node, gpu }, summary }: { path: Path; summary: Summary }) {
  if (gpu) {
    return (
      <>
        <span class="clip tree-name">
          {gpuName(gpu)} {gpu.type !== "FULL" && <span class="muted small">{gpu.type}</span>}
        </span>
        <StateLabel state={gpu.state} />
        <span class="muted tree-reading">{format.percent(gpu.utilization)}</span>
      </>
    );
  }
  if (node) {
    return (
      <>
        <span class="clip tree-name" title={format.name(node.name)}>
          {format.name(node.name)}
        </span>
        <StateCounts counts={countStates(node.gpus)} />
      </>
    );
  }
  return (
    <>
      <b class="clip tree-name">{cluster ? format.name(cluster.name) : t("explorer.fleet")}</b>
      <span class="muted small">
        {t("inventory.gpuCount", { count: (cluster?.summary ?? summary).gpus })}
      </span>
    </>
  );
}
