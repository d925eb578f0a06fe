// Small clusters as files, for what the demo does not have.
import { scratchFile } from "./server.mjs";

const GPU = "nvidia.com/gpu";

export function node(name, gpus) {
  const capacity = { [GPU]: String(gpus) };
  return {
    apiVersion: "v1",
    kind: "Node",
    metadata: {
      name,
      labels: { [`${GPU}.product`]: "NVIDIA-H100-80GB-HBM3", [`${GPU}.count`]: String(gpus) },
    },
    status: { capacity, allocatable: capacity, conditions: [{ type: "Ready", status: "True" }] },
  };
}

export function pod(name, nodeName, { namespace = "ml", labels = {} } = {}) {
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name, namespace, labels },
    spec: { nodeName, containers: [{ name: "main", resources: { limits: { [GPU]: "1" } } }] },
    status: { phase: "Running", startTime: "2026-03-01T00:00:00Z" },
  };
}

export function objectsFile(items) {
  return scratchFile("objects.json", JSON.stringify({ apiVersion: "v1", kind: "List", items }));
}

/** The reply to a range query, in which the pod has left GPU 0 of its node idle for six hours. */
export function idleHistoryFile({ metadata, spec }) {
  const end = Date.parse("2026-03-03T12:00:00Z") / 1000;
  const metric = {
    __name__: "DCGM_FI_DEV_GPU_UTIL",
    gpu: "0",
    UUID: `GPU-${spec.nodeName}-0`,
    modelName: "NVIDIA H100 80GB HBM3",
    Hostname: spec.nodeName,
    namespace: metadata.namespace,
    pod: metadata.name,
  };
  const values = Array.from({ length: 721 }, (_, i) => [end - 30 * (720 - i), "0"]);
  const data = { resultType: "matrix", result: [{ metric, values }] };
  return scratchFile("history.json", JSON.stringify({ status: "success", data }));
}

/** A pod of a Deployment, which the forecast takes to serve requests. */
export function servingPod(deployment, nodeName) {
  const item = pod(`${deployment}-5d9c7b6f4d-x2x4z`, nodeName, {
    labels: { "pod-template-hash": "5d9c7b6f4d" },
  });
  item.metadata.ownerReferences = [
    { apiVersion: "apps/v1", kind: "ReplicaSet", name: `${deployment}-5d9c7b6f4d`, controller: true },
  ];
  return item;
}

/** Two weeks of a load that swings between 50 and 150 each day, as CSV. */
export function dailySeries() {
  const rows = Array.from({ length: 14 * 24 }, (_, hour) => {
    const time = new Date(Date.parse("2026-02-17T12:00:00Z") + hour * 3600_000).toISOString();
    return `${time},${(100 + 50 * Math.sin((hour * Math.PI) / 12)).toFixed(2)}\n`;
  });
  return `time,value\n${rows.join("")}`;
}

/** One scrape of GPU 0 of a node. */
export function utilizationFile(nodeName, percent) {
  const labels = `gpu="0",UUID="GPU-${nodeName}-0",Hostname="${nodeName}"`;
  return scratchFile("dcgm.prom", `DCGM_FI_DEV_GPU_UTIL{${labels}} ${percent}\n`);
}
