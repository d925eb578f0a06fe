"""Builds Volcano's objects.

`cluster()` is the usual one: the nodes n1 and n2 with 8 GPUs each, and the queues red and blue. A job is
in the namespace that has its queue's name.
"""

import json

from support import fleet as f
from support import queues as q
from support.fleet import GPU

SCHEDULING = "scheduling.volcano.sh/v1beta1"
STOCK = "enqueue, allocate, backfill"
RECLAIMS = "enqueue, allocate, backfill, reclaim"
PREEMPTS = "allocate, backfill, preempt"


def plugin(name, **settings):
    return {"name": name, **settings}


FIRST_TIER = [plugin("priority"), plugin("gang", enablePreemptable=False), plugin("conformance")]
HIERARCHY = plugin("capacity", enableHierarchy=True)


def settings(actions=STOCK, *plugins, first=FIRST_TIER, ns="volcano-system"):
    """`plugins` join the second tier, as names or in full."""
    second = [plugin("drf", enablePreemptable=False), plugin("predicates"), plugin("nodeorder")]
    second += [plugin(each) if isinstance(each, str) else each for each in plugins]
    conf = json.dumps({"actions": actions, "tiers": [{"plugins": first}, {"plugins": second}]})
    return q.manifest(
        "v1", "ConfigMap", "volcano-scheduler-configmap", ns, data={"volcano-scheduler.conf": conf}
    )


def queue(name, deserved=None, capability=None, guarantee=None, state=None, **spec):
    """Its figures are numbers of GPUs."""
    if guarantee is not None:
        spec["guarantee"] = {"resource": {GPU: guarantee}}
        deserved = guarantee if deserved is None else deserved
    for field, gpus in (("deserved", deserved), ("capability", capability)):
        spec[field] = None if gpus is None else {GPU: gpus}
    item = q.manifest(SCHEDULING, "Queue", name, spec=q.stated(spec))
    return {**item, "status": {"state": state}} if state else item


def task(name, pods, gpus=8, **fields):
    return {"name": name, "replicas": pods, "template": q.template(gpus), **fields}


def vcjob(name, pods=1, gpus=8, queue="red", least=None, priority=None, pod=None, **spec):
    """`pod` has more fields for the pods' spec."""
    tasks = [{**task("worker", pods, gpus), "template": q.template(gpus, **(pod or {}))}]
    spec = {"queue": queue, "minAvailable": least, "priorityClassName": priority, "tasks": tasks, **spec}
    return q.manifest("batch.volcano.sh/v1alpha1", "Job", name, queue, spec=q.stated(spec))


def owned_by_vcjob(item, name):
    owner = {
        "apiVersion": "batch.volcano.sh/v1alpha1",
        "kind": "Job",
        "name": name,
        "uid": name,
        "controller": True,
    }
    return q.with_metadata(item, ownerReferences=[owner])


def pod_group(name, least, gpus, queue="red", phase="Pending", hours=1, ns=None, **spec):
    """That of a vcjob. `gpus` is what its `least` pods need together."""
    spec = q.stated({"queue": queue, "minMember": least, "minResources": {GPU: str(gpus)}, **spec})
    item = q.manifest(SCHEDULING, "PodGroup", f"{name}-1a2b", ns or queue, spec=spec, status={"phase": phase})
    return q.with_metadata(owned_by_vcjob(item, name), creationTimestamp=q.ago(hours))


def live(name, nodes, gpus=8, queue="red", least=None, hours=1, priority=None, ns=None, annotations=None):
    """An enqueued PodGroup, then its pods: one for each entry of `nodes`, or None for one that waits."""
    least = least or len(nodes)
    phase = "Running" if sum(map(bool, nodes)) >= least else "Inqueue"
    objects = [pod_group(name, least, least * gpus, queue, phase, hours, ns, priorityClassName=priority)]
    annotations = {"scheduling.k8s.io/group-name": f"{name}-1a2b", **(annotations or {})}
    for i, on in enumerate(nodes):
        pod = q.pod(f"{name}-worker-{i}", on, gpus, ns or queue, hours, schedulerName="volcano")
        pod = q.with_metadata(pod, annotations=annotations, labels={"volcano.sh/task-spec": "worker"})
        objects.append(q.with_metadata(owned_by_vcjob(pod, name), creationTimestamp=q.ago(hours)))
    return objects


def not_enqueued(name, pods=1, gpus=8, queue="red", hours=1, priority=None):
    """A vcjob and its PodGroup. It has no pods yet."""
    group = pod_group(name, pods, pods * gpus, queue, hours=hours, priorityClassName=priority)
    return [vcjob(name, pods, gpus, queue, priority=priority), group]


def hypernode(name, tier, *members, kind="Node", **spec):
    """A member is a name or a selector."""
    selectors = [{"exactMatch": {"name": each}} if isinstance(each, str) else each for each in members]
    spec |= {"tier": tier, "members": [{"type": kind, "selector": each} for each in selectors]}
    return q.manifest("topology.volcano.sh/v1alpha1", "HyperNode", name, spec=spec)


def cluster(*more, nodes=2):
    queues = [queue(name) for name in ("root", "default", "red", "blue")]
    namespaces = [f.namespace(name) for name in ("red", "blue")]
    return q.replaced(q.no_kueue(*queues, *namespaces, settings(STOCK, "proportion"), nodes=nodes), *more)


def by_capacity(*more, actions=RECLAIMS, **options):
    """Red and blue deserve 8 GPUs each."""
    return cluster(settings(actions, "capacity"), queue("red", 8), queue("blue", 8), *more, **options)


def blue_holds_all(**options):
    """Blue's job "old" on n1, and "new" on n2."""
    return [
        *live("old", ["n1"], queue="blue", hours=5, **options),
        *live("new", ["n2"], queue="blue", **options),
    ]


def play(gpuplan, objects, *steps):
    """A step is a job to submit, or the name of one to finish."""
    scenario = {"steps": [{"finish": each} if isinstance(each, str) else {"submit": each} for each in steps]}
    return q.simulate(gpuplan, objects, "--steps", gpuplan.write("steps.json", scenario).name)["steps"]


def running(step):
    """The pods that each job has after it."""
    return {
        name: each["podSets"][0]["count"] for name, each in step["workloads"].items() if "podSets" in each
    }
