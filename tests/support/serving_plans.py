"""Clusters as values, so that a test can change one and ask `forecast` again.

Every replica serves 10 requests a second unless its service says otherwise, and an H100 costs 2 an hour.
"""

from dataclasses import dataclass, field, replace

from support import queues as q
from support import serving as s

CAPACITY = 10
NODE_COST = 8 * 2 * 730
ZONE = "topology.kubernetes.io/zone"
SETTINGS = {"prices": [{"model": "H100", "perHour": 2}], "thresholds": {"idleFor": "1h"}}


@dataclass(frozen=True)
class Service:
    """`rate` is of all its pods. With `most` it has an HPA, whose `target` is by default its capacity."""

    name: str
    on: list
    rate: float
    gpus: int = 1
    most: int = None
    least: int = 1
    wanted: int = 0  # The Deployment's replicas, if more than its pods.
    capacity: float = CAPACITY
    target: float = None
    model: str = None
    ns: str = "ml"
    options: dict = field(default_factory=dict)

    def served_model(self):
        return self.model or f"acme/{self.name}"

    def objects(self):
        made = s.deployment(self.name, self.on, self.gpus, self.ns, model=self.served_model(), **self.options)
        # Of the pods that wait, the larger are older, and so are placed first.
        made[2:] = [pod if on else s.started(pod, self.gpus / 60) for pod, on in zip(made[2:], self.on)]
        made[0] = q.with_spec(made[0], replicas=max(self.wanted, len(self.on)))
        if not self.most:
            return made
        metric = s.metric(s.RATE, str(self.target or self.capacity))
        return [*made, s.hpa(self.name, self.most, metric, least=self.least, ns=self.ns)]

    def series(self):
        return s.vllm(self.objects(), self.rate / sum(map(bool, self.on)), self.served_model())


@dataclass(frozen=True)
class Cluster:
    """With `idle`, the GPUs are measured: those of pods whose names start so read 0, and the others 50."""

    others: list
    services: list
    name: str = "lab"
    idle: tuple = None

    def objects(self):
        return [*self.others, *(item for service in self.services for item in service.objects())]

    def series(self):
        series = [each for service in self.services for each in service.series()]
        if self.idle is None:
            return series
        names = [item["metadata"]["name"] for item in s.running_pods(self.objects())]
        return series + s.dcgm(
            self.objects(), {name: 0 if name.startswith(self.idle) else 50 for name in names}
        )

    def plus(self, *objects):
        return replace(self, others=q.replaced(self.others, *objects))

    def service(self, name):
        (found,) = [each for each in self.services if each.name == name]
        return found

    def changed(self, name, **changes):
        services = [replace(each, **changes) if each.name == name else each for each in self.services]
        return replace(self, services=services)


def training(name, on, gpus, **options):
    return s.owned_pods(f"PyTorchJob/{name}", [on], gpus, **options)


def notebook(name, on, gpus, **options):
    return s.owned_pods(f"StatefulSet/{name} Notebook/{name}", [on], gpus, **options)


def sources(gpuplan, *clusters, config=None):
    rules = [
        {"cluster": cluster.name, "name": service.name, "capacity": service.capacity}
        for cluster in clusters
        for service in cluster.services
    ]
    files = [flag for c in clusters for flag in s.source(gpuplan, c.objects(), c.series(), c.name)]
    settings = gpuplan.write("config.yaml", {**SETTINGS, "workloads": rules, **(config or {})})
    return [*files, "--at", q.NOW, "--config", settings.name]


def forecast(gpuplan, clusters, growth, *flags, config=None, code=0):
    """`growth` is in percent."""
    clusters = [clusters] if isinstance(clusters, Cluster) else clusters
    words = [*sources(gpuplan, *clusters, config=config), "--growth", f"{growth}%", *flags]
    return gpuplan.json("forecast", *words, code=code)


def recommended(result):
    """By kind, in their order."""
    actions = [each for each in result["actions"] if each["recommended"]]
    assert len({each["kind"] for each in actions}) == len(actions), actions
    return {each["kind"]: each for each in actions}


def offered(result, kind):
    return [each for each in result["actions"] if each["kind"] == kind]


def changes(action, *keys):
    return [tuple(change[key] for key in keys) for change in action["changes"]]
