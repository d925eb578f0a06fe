"""Builds a cluster's past as dcgm-exporter and kube-state-metrics record it, and its objects of today.

Samples lie in the middle of their intervals, so each stands for exactly one and hours can be counted by hand.
A span is (start, end) in seconds. A reading is a number, or a function of the time and the device.
"""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timezone

from support import fleet as f

MINUTE, HOUR, DAY = 60, 3600, 86400
NOW = int(datetime(2025, 11, 2, 12, tzinfo=timezone.utc).timestamp())
ALWAYS = (0, 2**32)
MEMORY_MIB = {f.H100: 81_000, f.A100: 40_000, f.T4: 15_000}
CORES = 64


def rfc3339(seconds):
    return datetime.fromtimestamp(seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def within(time, *spans):
    return any(start <= time < end for start, end in spans)


def during(*spans, then=80, otherwise=0):
    return lambda time, device: then if within(time, *spans) else otherwise


def busy_until(end):
    return during((0, end))


def read(reading, time, device):
    return reading(time, device) if callable(reading) else reading


def metric_safe(name):
    return re.sub(r"\W", "_", name)


def recorded(labels):
    return {f"label_{metric_safe(key)}": value for key, value in labels.items()}


def annotated(item, **annotations):
    pairs = {f"gpuplan/{key.replace('_', '-')}": text for key, text in annotations.items()}
    return {**item, "metadata": {**item["metadata"], "annotations": pairs}}


@dataclass
class Node:
    """Its devices are its GPUs, or with `slices` the profiles of its one GPU."""

    name: str
    gpus: int = 1
    model: str = f.H100
    span: tuple = ALWAYS
    labels: dict = field(default_factory=dict)
    replicas: int = 1
    slices: tuple = ()
    cordoned: tuple = ()
    not_ready: tuple = ()
    unscraped: object = False
    more: dict = field(default_factory=dict)  # Further readings, by their keys in fleet.METRICS.

    def resource(self, device):
        return f"nvidia.com/mig-{self.slices[device]}" if self.slices else f.GPU

    def object(self):
        if self.slices:
            item = f.mig_node(self.name, 1, {profile: self.slices.count(profile) for profile in self.slices})
        elif self.replicas > 1:
            item = f.time_sliced_node(self.name, self.gpus, self.replicas)
        else:
            item = f.node(self.name, self.gpus, self.model)
        item["metadata"]["labels"] |= self.labels
        item["metadata"]["creationTimestamp"] = rfc3339(max(self.span[0], 1))
        return item


@dataclass
class Pod:
    """`devices` has one entry for each unit, and `owners` runs upwards. Of sharers, the last is named."""

    name: str
    node: Node
    devices: tuple = (0,)
    util: object = 0
    span: tuple = ALWAYS
    ns: str = "ml"
    owners: tuple = ()
    team: str = None
    used: object = 2_000
    cores: int = 1
    lingers_until: int = None
    named: tuple = None  # When the exporter names it, if not while it runs.
    image: str = None
    annotations: dict = field(default_factory=dict)

    def resource(self):
        return self.node.resource(self.devices[0]) if self.node and self.devices else f.GPU

    def labels(self):
        return {"team": self.team} if self.team else {}

    def listed(self):
        return self.span[0], self.lingers_until or self.span[1]

    def object(self, clock):
        on = self.node and self.node.name
        phase = None if within(clock, self.span) else "Succeeded"
        owner = self.owners[0] if self.owners else None
        item = f.pod(self.name, on, len(self.devices), self.resource(), self.ns, owner, self.labels(), phase)
        if self.node:
            item["status"]["startTime"] = rfc3339(max(self.span[0], 1))
        if self.image:
            item["spec"]["containers"][0]["image"] = self.image
        return annotated(item, **self.annotations)


class Past:
    def __init__(self, start, end=NOW, every=MINUTE, outages=()):
        self.times = [t for t in range(start + every // 2, end, every) if not within(t, *outages)]
        self.nodes, self.pods, self.teams = [], [], {}

    def node(self, *args, **options):
        self.nodes.append(Node(*args, **options))
        return self.nodes[-1]

    def pod(self, *args, **options):
        self.pods.append(Pod(*args, **options))
        return self.pods[-1]

    def alone(self, name, util=0, gpus=1, node=None, **options):
        """A pod on a node of its own."""
        return self.pod(name, self.node(f"{name}-node", gpus, **(node or {})), range(gpus), util, **options)

    def objects(self, clock=NOW):
        pods = [pod for pod in self.pods if within(clock, pod.listed())]
        owners = {
            (pod.ns, owner): f.workload(owner, pod.ns, above)
            for pod in pods
            for owner, above in zip(pod.owners, (*pod.owners[1:], None))
        }
        namespaces = [
            f.namespace(ns, **({"team": self.teams[ns]} if ns in self.teams else {}))
            for ns in sorted({pod.ns for pod in pods})
        ]
        nodes = [node.object() for node in self.nodes if within(clock, node.span)]
        return [*namespaces, *nodes, *owners.values(), *(pod.object(clock) for pod in pods)]

    def telemetry(self, names_pods=True):
        points = defaultdict(list)
        for index, node in enumerate(self.nodes):
            for device in range(len(node.slices) or node.gpus):
                pods = [pod for pod in self.pods if pod.node is node and device in pod.devices]
                for time in self.times:
                    if not within(time, node.span) or read(node.unscraped, time, device):
                        continue
                    running = [pod for pod in pods if within(time, pod.span)]
                    named = [f"{p.ns}/{p.name}" for p in pods if within(time, p.named or p.span)]
                    holder = named[-1] if named and names_pods else None
                    util = max((read(pod.util, time, device) for pod in running), default=0)
                    used = sum(read(pod.used, time, device) for pod in running)
                    values = {"active": util / 100} if node.slices else {"util": util}
                    total = 20_000 if node.slices else MEMORY_MIB[node.model]
                    values |= {"used": used, "free": total - used}
                    values |= {key: read(reading, time, device) for key, reading in node.more.items()}
                    for key, value in values.items():
                        points[index, device, holder, key].append((time, value))
        series = []
        for (index, device, holder, key), values in points.items():
            node = self.nodes[index]
            host = node.name
            if node.slices:
                (one,) = f.slice_readings(host, 0, device + 1, node.slices[device], holder, **{key: values})
            else:
                (one,) = f.readings(host, device, holder, node.model, **{key: values})
            series.append(one)
        return series

    def kube_state(self, labels=True):
        points = defaultdict(dict)

        def add(metric, span, reading, **names):
            values = {time: int(read(reading, time, None)) for time in self.times if within(time, span)}
            points[f"kube_{metric}", tuple(names.items())] |= values

        for node in self.nodes:
            item, on = node.object(), {"node": node.name}
            for resource, units in {**item["status"]["capacity"], "cpu": CORES}.items():
                for metric in ("node_status_capacity", "node_status_allocatable"):
                    add(metric, node.span, units, resource=metric_safe(resource), **on)
            for status, then in (("true", 0), ("false", 1)):
                reading = during(*node.not_ready, then=then, otherwise=1 - then)
                add("node_status_condition", node.span, reading, condition="Ready", status=status, **on)
            add("node_spec_unschedulable", node.span, during(*node.cordoned, then=1), **on)
            add("node_labels", node.span, 1, **on, **recorded(item["metadata"]["labels"] if labels else {}))
        for ns in sorted({pod.ns for pod in self.pods}):
            team = {"team": self.teams[ns]} if labels and ns in self.teams else {}
            add("namespace_labels", ALWAYS, 1, namespace=ns, **recorded(team))
        for pod in self.pods:
            span, who = pod.listed(), {"namespace": pod.ns, "pod": pod.name, "uid": f"uid-{pod.span[0]}"}
            on = {"node": pod.node.name} if pod.node else {}
            for resource, units in ((pod.resource(), len(pod.devices)), ("cpu", pod.cores)):
                if units:
                    what = {"container": "main", "resource": metric_safe(resource)}
                    add("pod_container_resource_requests", span, units, **who, **on, **what)
            for phase, then in (("Running" if pod.node else "Pending", 1), ("Succeeded", 0)):
                add(
                    "pod_status_phase",
                    span,
                    during(pod.span, then=then, otherwise=1 - then),
                    **who,
                    phase=phase,
                )
            kind, name = pod.owners[0].split("/") if pod.owners else ("<none>", "<none>")
            add("pod_info", span, 1, **who, **on, created_by_kind=kind, created_by_name=name)
            add("pod_owner", span, 1, **who, owner_kind=kind, owner_name=name)
            add("pod_labels", span, 1, **who, **recorded(pod.labels() if labels else {}))
            if len(pod.owners) > 1:
                above = dict(zip(("owner_kind", "owner_name"), pod.owners[1].split("/")))
                own = {"job_name" if kind == "Job" else "replicaset": name}
                add(f"{kind.lower()}_owner", span, 1, namespace=pod.ns, **own, **above)
        return [
            (metric, dict(names), sorted(values.items()))
            for (metric, names), values in points.items()
            if values
        ]

    def series(self):
        return self.telemetry() + self.kube_state()

    def files(self, gpuplan, series=None, more=(), cluster=None):
        """The flags that read it from files. By default there is no kube-state-metrics."""
        reply = f.api_reply(self.telemetry() if series is None else series)
        flags = gpuplan.files([*more, *without(self.objects(), more)], json_text(reply), cluster=cluster)
        return [*flags, "--at", NOW]


def json_text(value):
    return json.dumps(value, separators=(",", ":"))


def without(objects, others):
    def key(item):
        return item["kind"], item["metadata"].get("namespace"), item["metadata"]["name"]

    replaced = set(map(key, others))
    return [item for item in objects if key(item) not in replaced]


def labelled(series, lag=0, **labels):
    return [(metric, {**own, **labels}, [(t + lag, v) for t, v in points]) for metric, own, points in series]
