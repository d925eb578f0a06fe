"""Builds a cluster of whole and MIG GPUs, with a week of its holders' peaks."""

from collections import Counter
from dataclasses import dataclass, field

from support import fleet as f
from support.past import DAY, HOUR, MEMORY_MIB, NOW, annotated, json_text

PRODUCT = "nvidia.com/gpu.product"


def product(model, profile=None):
    return model.replace(" ", "-") + (f"-MIG-{profile}" if profile else "")


@dataclass
class Node:
    """`cut` has the profiles of each of its first GPUs."""

    name: str
    gpus: int = 2
    model: str = f.A100
    cut: tuple = ()
    cores: int = 64
    memory_gib: int = 512
    labels: dict = field(default_factory=dict)
    spec: dict = field(default_factory=dict)
    strategy: str = "mixed"

    def devices(self):
        """Each is (GPU, instance, profile)."""
        slices = [(gpu, i + 1, name) for gpu, names in enumerate(self.cut) for i, name in enumerate(names)]
        return slices + [(gpu, None, None) for gpu in range(len(self.cut), self.gpus)]

    def offers(self):
        return Counter(profile for _, _, profile in self.devices())

    def resource(self, profile):
        return f"nvidia.com/mig-{profile}" if profile and self.strategy == "mixed" else f.GPU

    def object(self):
        offered = {self.resource(profile): count for profile, count in self.offers().items()}
        labels = {"nvidia.com/mig.strategy": self.strategy, "kubernetes.io/hostname": self.name}
        labels |= {f"{resource}.count": count for resource, count in offered.items() if resource != f.GPU}
        if self.cut and self.strategy == "single":
            labels |= {PRODUCT: product(self.model, self.cut[0][0]), f"{f.GPU}.count": offered[f.GPU]}
        capacity = {"cpu": self.cores, "memory": f"{self.memory_gib}Gi", "pods": 110, **offered}
        return f.node(self.name, self.gpus, self.model, labels | self.labels, capacity, spec=self.spec)


@dataclass
class Workload:
    """It has a pod on each of `on`. Activity is of the device that it holds; with None it is not measured."""

    name: str
    on: list
    activity: float = 0.1
    used: int = 3_000
    profile: str = None
    units: int = 1
    cores: int = 1
    memory_gib: int = 1
    kind: str = "Deployment"
    days: int = 7
    spec: dict = field(default_factory=dict)
    image: str = "registry.example/app:1"
    annotations: dict = field(default_factory=dict)

    def pod_spec(self):
        container = f.container(self.units, self.on[0].resource(self.profile), image=self.image)
        container["resources"]["requests"] = {"cpu": str(self.cores), "memory": f"{self.memory_gib}Gi"}
        return {"containers": [container], **self.spec}

    def pods(self):
        return [(f"{self.name}-abc-{i}", node) for i, node in enumerate(self.on)]

    def objects(self):
        owner = {"Deployment": f"ReplicaSet/{self.name}-abc", "Pod": None}.get(
            self.kind, f"{self.kind}/{self.name}"
        )
        labels = {"app": self.name, "pod-template-hash": "abc"}
        pods = [
            f.pod(name, on.name, owner=owner, labels=labels, spec=self.pod_spec()) for name, on in self.pods()
        ]
        return [annotated(pod, **self.annotations) for pod in pods]


class Fleet:
    def __init__(self):
        self.nodes, self.workloads, self.more = [], [], []

    def node(self, *args, **options):
        self.nodes.append(Node(*args, **options))
        return self.nodes[-1]

    def workload(self, *args, **options):
        self.workloads.append(Workload(*args, **options))
        return self.workloads[-1]

    def objects(self):
        pods = [pod for workload in self.workloads for pod in workload.objects()]
        return [*(node.object() for node in self.nodes), *pods, *self.more]

    def series(self):
        free = {node.name: node.devices() for node in self.nodes}
        for workload in self.workloads:
            times = [*range(NOW - workload.days * DAY - HOUR // 2, NOW, HOUR), NOW]
            for pod, node in workload.pods() * workload.units:
                device = next(each for each in free[node.name] if each[2] == workload.profile)
                free[node.name].remove(device)
                gpu, instance, profile = device
                if workload.activity is None:
                    continue
                total = (
                    int(profile.split(".")[1][:-2]) * 1000 if profile else MEMORY_MIB.get(node.model, 24_000)
                )
                values = {"active": workload.activity, "used": workload.used, "free": total - workload.used}
                points = {key: [(time, value) for time in times] for key, value in values.items()}
                labels = {"GPU_I_ID": str(instance), "GPU_I_PROFILE": profile} if profile else {}
                yield from f.readings(node.name, gpu, f"ml/{pod}", node.model, labels, **points)

    def files(self, gpuplan, cluster=None):
        return gpuplan.files(self.objects(), json_text(f.api_reply(self.series())), cluster=cluster)

    def flags(self, gpuplan):
        return [*self.files(gpuplan), "--at", NOW]
