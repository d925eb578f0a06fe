# What the fuzzer of requests asks about.
kind: List
items:
- kind: Node
  metadata:
    name: a
    creationTimestamp: "2026-01-05T00:00:00Z"
    labels: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3, nvidia.com/gpu.count: "2", pool: a}
  status:
    capacity: {cpu: 8, memory: 64Gi, pods: 10, nvidia.com/gpu: 2}
    allocatable: {cpu: 8, memory: 64Gi, pods: 10, nvidia.com/gpu: 2}
    conditions: [{type: Ready, status: "True"}]
- kind: Pod
  metadata: {name: chat, namespace: ml, creationTimestamp: "2026-01-05T01:00:00Z"}
  spec: {nodeName: a, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]}
  status: {phase: Running, startTime: "2026-01-05T01:00:00Z"}
- kind: Pod
  metadata: {name: train, namespace: vision, creationTimestamp: "2026-01-05T02:00:00Z"}
  spec: {containers: [{name: main, resources: {limits: {nvidia.com/gpu: 2}}}]}
  status: {phase: Pending}
- apiVersion: kueue.x-k8s.io/v1beta1
  kind: ResourceFlavor
  metadata: {name: h100}
- apiVersion: kueue.x-k8s.io/v1beta1
  kind: ClusterQueue
  metadata: {name: ml}
  spec:
    resourceGroups:
    - coveredResources: [nvidia.com/gpu]
      flavors: [{name: h100, resources: [{name: nvidia.com/gpu, nominalQuota: 2}]}]
