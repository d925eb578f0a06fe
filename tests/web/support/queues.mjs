// Kueue's objects, for the queues that the demo does not have.
import { node, pod } from "./fleets.mjs";

const GPU = "nvidia.com/gpu";
const FLAVOR_LABEL = "example.com/flavor";

const kueue = (kind, metadata, spec) => ({ apiVersion: "kueue.x-k8s.io/v1beta2", kind, metadata, spec });

/** A flavor, and a node of it. */
export function flavor(name, gpus) {
  const host = node(`${name}-1`, gpus);
  host.metadata.labels[FLAVOR_LABEL] = name;
  host.status.allocatable.pods = "110";
  return [kueue("ResourceFlavor", { name }, { nodeLabels: { [FLAVOR_LABEL]: name } }), host];
}

/** A ClusterQueue with these GPUs of each flavor, and its LocalQueue in the namespace of the same name. */
export function queue(name, quotas, cohortName) {
  const flavors = Object.entries(quotas).map(([name, nominalQuota]) => ({
    name,
    resources: [{ name: GPU, nominalQuota }],
  }));
  const resourceGroups = [{ coveredResources: [GPU], flavors }];
  return [
    kueue("ClusterQueue", { name }, { cohortName, namespaceSelector: {}, resourceGroups }),
    kueue("LocalQueue", { name: "main", namespace: name }, { clusterQueue: name }),
  ];
}

/** A Workload of pods with one GPU each, which is not admitted. With a `message`, Kueue has said why. */
export function waitingWorkload(name, namespace, count, message) {
  const metadata = { name, namespace, creationTimestamp: "2026-03-01T00:00:00Z" };
  const podSets = [{ name: "main", count, template: { spec: pod(name).spec } }];
  const conditions = message ? [{ type: "QuotaReserved", status: "False", reason: "Pending", message }] : [];
  return { ...kueue("Workload", metadata, { queueName: "main", podSets }), status: { conditions } };
}

/** Two nodes that Volcano divides by weight: 1 for blue and 3 for red. Blue holds one of them. */
export function volcanoCluster() {
  const volcano = (kind, metadata, spec) => ({
    apiVersion: "scheduling.volcano.sh/v1beta1",
    kind,
    metadata,
    spec,
  });
  const worker = pod("tune-0", "a-1", { namespace: "blue" });
  worker.metadata.annotations = { "scheduling.k8s.io/group-name": "tune" };
  worker.spec.schedulerName = "volcano";
  worker.spec.containers[0].resources = { limits: { [GPU]: "8" } };
  return [
    flavor("a", 8)[1],
    flavor("b", 8)[1],
    volcano("Queue", { name: "red" }, { weight: 3 }),
    volcano("Queue", { name: "blue" }, { capability: { [GPU]: 12 } }),
    volcano("PodGroup", { name: "tune", namespace: "blue" }, { queue: "blue", minMember: 1 }),
    worker,
  ];
}
