import { Link } from "../../components/link";
import { widthOf } from "../../components/meter";
import { Mark } from "../../components/state";
import { t } from "../../i18n";
import * as format from "../../i18n/format";
import { navigate } from "../../state/url";
import { gpuName } from "../names";
import { drawerHref, explorerHref } from "../route";
import type { MapGpu, MapNode, MapSlice } from "../types";
import { CELL_HEIGHT, cellsAcross } from "./layout";

export function NodeTile({ cluster, node }: { cluster: string; node: MapNode }) {
  const name = format.name(node.name);
  const sharing = new Set(node.gpus.map((gpu) => gpu.type).filter((type) => type !== "FULL"));
  return (
    <div class="tile" role="group" aria-label={name}>
      <Link class="clip tile-name" title={name} href={explorerHref({ in: cluster, node: node.name })}>
        {name}
      </Link>
      <span class="clip muted tile-model">{[format.name(node.model), ...sharing].join(" · ")}</span>
      <div
        class="cells"
        style={{ gridTemplateColumns: `repeat(${cellsAcross(node)}, 1fr)`, gridAutoRows: `${CELL_HEIGHT}px` }}
      >
        {node.gpus.map((gpu) => (
          <GpuCell key={gpu.id} gpu={gpu} />
        ))}
      </div>
    </div>
  );
}

function describe(gpu: MapGpu): string {
  return [
    gpuName(gpu),
    t(`state.${gpu.state}`),
    `${t("field.utilization")} ${format.percent(gpu.utilization)}`,
    ...(gpu.holders > 0 ? [t("topology.holderCount", { count: gpu.holders })] : []),
    ...(gpu.slices ?? []).map((slice) => `${format.name(slice.profile)} ${t(`state.${slice.state}`)}`),
  ].join(", ");
}

/** Its title is also its name for a screen reader, in place of the shorthand that is drawn. */
function GpuCell({ gpu }: { gpu: MapGpu }) {
  const { slices = [], utilization } = gpu;
  const reading = (
    <b class="cell-reading" data-known={utilization !== null} aria-hidden="true">
      {format.percent(utilization)}
    </b>
  );
  return (
    <button
      class="cell"
      data-state={gpu.state}
      data-arrows
      title={describe(gpu)}
      onClick={() => navigate(drawerHref(gpu.id))}
    >
      <span class="cell-line" aria-hidden="true">
        <Mark of={gpu.state} />
        <span class="cell-index">{gpu.index ?? "?"}</span>
        {gpu.holders > 1 && <span>×{gpu.holders}</span>}
        {slices.length > 0 && reading}
      </span>
      {slices.length > 0 ? <Slices slices={slices} /> : reading}
      {slices.length === 0 && !!utilization && (
        <span class="cell-level" style={{ width: widthOf(utilization) }} />
      )}
    </button>
  );
}

/** The 3 of "3g.40gb". */
const computeOf = (slice: MapSlice) => parseInt(slice.profile ?? "") || 1;

function Slices({ slices }: { slices: MapSlice[] }) {
  const inOrder = [...slices].sort((a, b) => (a.start ?? 0) - (b.start ?? 0));
  return (
    <span class="slices" aria-hidden="true">
      {inOrder.map((slice, i) => (
        <span key={i} class="slice" data-state={slice.state} style={{ flexGrow: computeOf(slice) }}>
          <Mark of={slice.state} />
          {computeOf(slice) > 1 && `${computeOf(slice)}g`}
        </span>
      ))}
    </span>
  );
}
