// Rows have known heights, so a fleet of any size is laid out without measuring it.
import type { MapCluster, MapNode } from "../types";

const MIN_TILE_WIDTH = 250;
const HEADING_HEIGHT = 36;
const TILE_CHROME_HEIGHT = 61;
export const CELL_HEIGHT = 38;
const CELL_GAP = 4;

/** A cluster's heading if it has no nodes, else a line of tiles. */
export interface Row {
  cluster: MapCluster;
  nodes: MapNode[];
  height: number;
}

export const tilesAcross = (width: number) => Math.max(1, Math.floor(width / MIN_TILE_WIDTH));

/** Slices need wider cells. */
export const cellsAcross = (node: MapNode) => (node.gpus.some((gpu) => gpu.slices?.length) ? 2 : 4);

function tileHeight(node: MapNode): number {
  return TILE_CHROME_HEIGHT + Math.ceil(node.gpus.length / cellsAcross(node)) * (CELL_HEIGHT + CELL_GAP);
}

export function layOut(clusters: MapCluster[], across: number): Row[] {
  const rows: Row[] = [];
  for (const cluster of clusters) {
    if (cluster.nodes.length > 0) rows.push({ cluster, nodes: [], height: HEADING_HEIGHT });
    for (let first = 0; first < cluster.nodes.length; first += across) {
      const nodes = cluster.nodes.slice(first, first + across);
      rows.push({ cluster, nodes, height: Math.max(...nodes.map(tileHeight)) });
    }
  }
  return rows;
}
