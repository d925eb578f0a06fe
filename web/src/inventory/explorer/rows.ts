// The tree as a flat list of the rows that are open.
import type { Params } from "../../state/url";
import { gpuName } from "../names";
import type { FleetMap, MapCluster, MapGpu, MapNode } from "../types";

export interface Path {
  cluster?: MapCluster;
  node?: MapNode;
  gpu?: MapGpu;
}

export interface TreeRow extends Path {
  key: string;
  level: number;
  position: number;
  siblings: number;
  /** Undefined for a row that has no children, or cannot be closed. */
  open?: boolean;
}

export function keyOf({ cluster, node, gpu }: Path): string {
  if (gpu) return `gpu:${gpu.id}`;
  if (node) return `node:${cluster?.name}/${node.name}`;
  return cluster ? `cluster:${cluster.name}` : "fleet";
}

/** The URL parameters that select it. */
export function selectionOf({ cluster, node, gpu }: Path): Params {
  return gpu ? { gpu: gpu.id } : { in: cluster?.name, node: node?.name };
}

export function findPath(map: FleetMap, matches: (path: Path) => boolean): Path | undefined {
  for (const cluster of map.clusters) {
    if (matches({ cluster })) return { cluster };
    for (const node of cluster.nodes) {
      if (matches({ cluster, node })) return { cluster, node };
      const gpu = node.gpus.find((each) => matches({ cluster, node, gpu: each }));
      if (gpu) return { cluster, node, gpu };
    }
  }
}

/** Keeps whatever has the text in its name, with all that is under it and the path to it. */
export function prune(map: FleetMap, text: string): MapCluster[] {
  const has = (name: string | null) => name?.toLowerCase().includes(text.toLowerCase());
  const gpuMatches = new Map<number | null, boolean | undefined>();
  const keepGpu = (gpu: MapGpu) => {
    if (!gpuMatches.has(gpu.index)) gpuMatches.set(gpu.index, has(gpuName(gpu)));
    return gpuMatches.get(gpu.index) || has(gpu.type);
  };
  const pruneNode = (node: MapNode) =>
    has(node.name) || has(node.model) ? node : { ...node, gpus: node.gpus.filter(keepGpu) };
  const pruneCluster = (cluster: MapCluster) =>
    has(cluster.name)
      ? cluster
      : { ...cluster, nodes: cluster.nodes.map(pruneNode).filter((node) => node.gpus.length > 0) };
  return map.clusters.map(pruneCluster).filter((cluster) => cluster.nodes.length > 0);
}

/** Clusters start open and nodes closed; `chosen` has the rows that were opened or closed since. */
export function flatten(clusters: MapCluster[], chosen: ReadonlyMap<string, boolean>): TreeRow[] {
  const rows: TreeRow[] = [{ key: keyOf({}), level: 1, position: 1, siblings: clusters.length + 1 }];
  const add = (path: Path, level: number, position: number, siblings: number) => {
    const key = keyOf(path);
    const open = path.gpu ? undefined : (chosen.get(key) ?? !path.node);
    rows.push({ ...path, key, level, position, siblings, open });
    return open;
  };
  clusters.forEach((cluster, c) => {
    if (!add({ cluster }, 1, c + 2, clusters.length + 1)) return;
    cluster.nodes.forEach((node, n) => {
      if (!add({ cluster, node }, 2, n + 1, cluster.nodes.length)) return;
      node.gpus.forEach((gpu, g) => add({ cluster, node, gpu }, 3, g + 1, node.gpus.length));
    });
  });
  return rows;
}
