import "./topology.css";

import { useCallback, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { moveFocusByArrow } from "../../components/arrow-keys";
import type { Filters } from "../../components/filter-bar";
import { StateLabel, STATES } from "../../components/state";
import { useVirtualRows } from "../../components/use-virtual-rows";
import { useWidth } from "../../components/use-width";
import { t } from "../../i18n";
import * as format from "../../i18n/format";
import { address, queryString } from "../../state/url";
import { StateCounts } from "../state-counts";
import type { FleetMap, MapCluster } from "../types";
import { layOut, type Row, tilesAcross } from "./layout";
import { NodeTile } from "./node-tile";

export function Topology({ map, filters }: { map: FleetMap; filters: Filters }) {
  const scroller = useRef<HTMLDivElement>(null);
  const across = tilesAcross(useWidth(scroller));
  const rows = useMemo(() => layOut(map.clusters, across), [map, across]);
  const heightOf = useCallback((index: number) => rows[index]?.height ?? 0, [rows]);
  const virtual = useVirtualRows(scroller, { count: rows.length, heightOf, overscan: 2 });

  const selection = queryString(filters);
  useLayoutEffect(() => scroller.current?.scrollTo(0, 0), [selection]);

  return (
    <>
      <Legend />
      <div
        ref={scroller}
        class="topology scroller"
        role="region"
        aria-label={t("view.topology")}
        onKeyDown={moveFocusByArrow}
      >
        <div class="virtual" style={{ height: virtual.getTotalSize() }}>
          {virtual.getVirtualItems().map(({ index, start }) => {
            const row = rows[index];
            return row && <TopologyRow key={index} row={row} top={start} across={across} />;
          })}
        </div>
      </div>
    </>
  );
}

function Legend() {
  return (
    <div class="legend" role="group" aria-label={t("topology.legend")}>
      {STATES.map((state) => (
        <StateLabel key={state} state={state} />
      ))}
      <span class="muted">{t("topology.key")}</span>
    </div>
  );
}

function TopologyRow({ row, top, across }: { row: Row; top: number; across: number }) {
  // Scrolling draws only the rows that come into view. The address decides their links and language.
  const url = address.get();
  return useMemo(
    () => (
      <div
        class="tile-row"
        style={{ top, height: row.height, gridTemplateColumns: `repeat(${across}, 1fr)` }}
      >
        {row.nodes.length === 0 && <ClusterHeading cluster={row.cluster} />}
        {row.nodes.map((node) => (
          <NodeTile key={node.name} cluster={row.cluster.name} node={node} />
        ))}
      </div>
    ),
    // eslint-disable-next-line react-hooks/exhaustive-deps
    [row, top, across, url],
  );
}

function ClusterHeading({ cluster: { name, summary } }: { cluster: MapCluster }) {
  return (
    <div class="cluster-heading">
      <h2 class="clip">{format.name(name)}</h2>
      <span class="muted size">
        {t("inventory.nodeCount", { count: summary.nodes })} ·{" "}
        {t("inventory.gpuCount", { count: summary.gpus })}
      </span>
      <StateCounts counts={summary} />
    </div>
  );
}
