"""Builds Kueue's objects, jobs and node pools, and runs `simulate` on them.

`two_teams()` is the usual cluster: the nodes n1 and n2 with 8 GPUs each, and the teams red and blue. Each has
a namespace, a LocalQueue "main" and a ClusterQueue of its own name, with 8 GPUs, in one cohort.
"""

import json
from datetime import datetime, timedelta

from support import fleet as f
from support.fleet import GPU

NOW = "2026-03-03T12:00:00Z"
KUEUE = "kueue.x-k8s.io"
HOST = "kubernetes.io/hostname"
RACK = "example.com/rack"
INSTANCE = "node.kubernetes.io/instance-type"
RECLAIMS = {"reclaimWithinCohort": "Any", "withinClusterQueue": "LowerPriority"}


def ago(hours):
    return (datetime.fromisoformat(NOW[:-1]) - timedelta(hours=hours)).isoformat() + "Z"


def stated(mapping):
    return {key: value for key, value in mapping.items() if value is not None}


def manifest(version, kind, name, ns=None, **fields):
    return {
        "apiVersion": version,
        "kind": kind,
        "metadata": stated({"name": name, "namespace": ns}),
        **fields,
    }


def kueue(kind, name, ns=None, **spec):
    return manifest(f"{KUEUE}/v1beta2", kind, name, ns, spec=stated(spec))


def with_metadata(item, **fields):
    return {**item, "metadata": {**item["metadata"], **fields}}


def with_spec(item, **fields):
    return {**item, "spec": stated({**item["spec"], **fields})}


def node(name, gpus=8, cpu=96, labels=None, more=None, **options):
    capacity = {GPU: gpus, "cpu": cpu, "memory": "1000Gi", "pods": 110, **(more or {})}
    return f.node(name, gpus, labels={HOST: name, **(labels or {})}, capacity=capacity, **options)


def container(gpus, name="main", **limits):
    limits = f.text_values({**({GPU: gpus} if gpus else {}), **limits})
    return {"name": name, "image": "registry.example/app:1", "resources": {"limits": limits}}


def template(gpus, limits=None, annotations=None, **spec):
    containers = [container(gpus, **(limits or {}))]
    return {"metadata": {"annotations": annotations or {}}, "spec": {"containers": containers, **spec}}


def pod(name, on=None, gpus=1, ns="red", hours=1, owner=None, labels=None, **options):
    """`hours` is how long it has run, or None if it does not say."""
    item = f.pod(name, on, ns=ns, owner=owner, labels=labels, spec=template(gpus, **options)["spec"])
    if on and hours is not None:
        item["status"]["startTime"] = ago(hours)
    return item


def queued(item, queue, priority):
    labels = stated({f"{KUEUE}/queue-name": queue, f"{KUEUE}/priority-class": priority})
    return with_metadata(item, labels=labels)


def job(name, pods=1, gpus=8, ns="red", queue="main", priority=None, **options):
    spec = {"parallelism": pods, "template": template(gpus, **options)}
    return queued(manifest("batch/v1", "Job", name, ns, spec=spec), queue, priority)


def plain_job(name, pods=1, gpus=8, **options):
    return job(name, pods, gpus, queue=None, **options)


def job_set(name, pods, gpus=8, ns="red", queue=None, replicas=1, **options):
    jobs = {
        "name": "workers",
        "replicas": replicas,
        "template": {"spec": job("", pods, gpus, **options)["spec"]},
    }
    item = manifest("jobset.x-k8s.io/v1alpha2", "JobSet", name, ns, spec={"replicatedJobs": [jobs]})
    return queued(item, queue, None)


def pytorch_job(name, workers, gpus=8, ns="red", queue=None):
    """It has a master too, of the same size."""
    roles = {
        "Worker": {"replicas": workers, "template": template(gpus)},
        "Master": {"template": template(gpus)},
    }
    item = manifest("kubeflow.org/v1", "PyTorchJob", name, ns, spec={"pytorchReplicaSpecs": roles})
    return queued(item, queue, None)


def deployment(name, pods, gpus=8, ns="red", queue=None, kind="Deployment", **options):
    spec = {"replicas": pods, "template": template(gpus, **options)}
    return queued(manifest("apps/v1", kind, name, ns, spec=spec), queue, None)


def offer(flavor, quotas, borrow=None, lend=None):
    limits = stated({"borrowingLimit": borrow, "lendingLimit": lend})
    resources = [{"name": name, "nominalQuota": amount, **limits} for name, amount in quotas.items()]
    return {"name": flavor, "resources": resources}


def groups(quotas, flavors=("h100",), **limits):
    quotas = quotas if isinstance(quotas, dict) else {GPU: quotas}
    return [
        {"coveredResources": list(quotas), "flavors": [offer(each, quotas, **limits) for each in flavors]}
    ]


def cluster_queue(name, quotas=8, borrow=None, lend=None, flavors=("h100",), **spec):
    """`quotas` is a number of GPUs, or amounts by resource. A field given as None is left out."""
    usual = {"cohortName": "all", "namespaceSelector": {}, "preemption": RECLAIMS}
    resources = groups(quotas, flavors, borrow=borrow, lend=lend)
    return kueue("ClusterQueue", name, **{**usual, "resourceGroups": resources, **spec})


def local_queue(ns, name="main", **spec):
    return kueue("LocalQueue", name, ns, **{"clusterQueue": ns, **spec})


def flavor(name="h100", **spec):
    return kueue("ResourceFlavor", name, **spec)


def workload_class(name, value):
    return manifest(f"{KUEUE}/v1beta2", "WorkloadPriorityClass", name, value=value)


def priority_class(name, value, **fields):
    return manifest("scheduling.k8s.io/v1", "PriorityClass", name, value=value, **fields)


def configuration(version="v1beta2", **settings):
    return {"apiVersion": f"config.{KUEUE}/{version}", "kind": "Configuration", **settings}


def config_map(settings):
    data = {"controller_manager_config.yaml": json.dumps(settings)}
    return manifest("v1", "ConfigMap", "kueue-manager-config", "kueue-system", data=data)


def controller(version="v0.19.2", args=()):
    manager = {"name": "manager", "image": f"registry.example/kueue/kueue:{version}", "args": list(args)}
    return pod("kueue-controller-manager-1", "control-plane", ns="kueue-system", containers=[manager])


def condition(kind, hours=0):
    return {"type": kind, "status": "True", "reason": kind, "lastTransitionTime": ago(hours)}


def waiting(name, pods=1, gpus=8, ns="red", hours=1, priority=0, **options):
    """The Workload of a Job."""
    pod_set = {"name": "main", "count": pods, "template": template(gpus, **options)}
    item = kueue("Workload", f"job-{name}-1a2b3", ns, queueName="main", priority=priority, podSets=[pod_set])
    owners = f.metadata(name, ns, f"Job/{name}")["ownerReferences"]
    return with_metadata(item, creationTimestamp=ago(hours), ownerReferences=owners)


def finished(name, pods=1, gpus=8, ns="red", **options):
    return {
        **waiting(name, pods, gpus, ns, 48, **options),
        "status": {"conditions": [condition("Finished", 24)]},
    }


def running(name, nodes, gpus=8, ns="red", hours=1, priority=0, by_host=False, **options):
    """An admitted Workload, then its pods: one for each entry of `nodes`."""
    given = {"name": "main", "count": len(nodes), "flavors": {GPU: "h100"}}
    given["resourceUsage"] = {GPU: str(gpus * len(nodes))}
    if by_host:
        hosts = sorted(set(nodes))
        columns = {"domainCount": len(hosts), "valuesPerLevel": [{"individual": {"roots": hosts}}]}
        columns["podCounts"] = {"individual": [nodes.count(host) for host in hosts]}
        given["topologyAssignment"] = {"levels": [HOST], "slices": [columns]}
    workload = waiting(name, len(nodes), gpus, ns, hours, priority, **options)
    workload["status"] = {
        "admission": {"clusterQueue": ns, "podSetAssignments": [given]},
        "conditions": [condition("QuotaReserved", hours), condition("Admitted", hours)],
    }
    pods = [pod(f"{name}-{i}", on, gpus, ns, hours, f"Job/{name}", **options) for i, on in enumerate(nodes)]
    return [workload, *pods]


def replaced(objects, *changed):
    """With these in place of the objects of the same names."""

    def key(item):
        return item["kind"], item.get("metadata", {}).get("namespace"), item.get("metadata", {}).get("name")

    return list({key(item): item for item in [*objects, *changed]}.values())


def without(objects, *kinds):
    return [item for item in objects if item["kind"] not in kinds]


def two_teams(*more):
    objects = [node("n1"), node("n2"), flavor(), config_map(configuration()), controller()]
    objects += [workload_class("urgent", 100), priority_class("high", 1000), finished("tiny", gpus=1)]
    for team in ("red", "blue"):
        objects += [f.namespace(team, team=team), cluster_queue(team), local_queue(team)]
    return replaced(objects, *more)


def two_racks(*more):
    """As `two_teams`, with a topology: n1 and n2 are in the rack a, n3 and n4 in b. Each team has 16 GPUs."""
    nodes = [node(f"n{i + 1}", labels={RACK: rack, "gpu": "h100"}) for i, rack in enumerate("aabb")]
    topology = kueue("Topology", "racks", levels=[{"nodeLabel": RACK}, {"nodeLabel": HOST}])
    queues = [cluster_queue(team, 16) for team in ("red", "blue")]
    return two_teams(
        *nodes, topology, flavor(nodeLabels={"gpu": "h100"}, topologyName="racks"), *queues, *more
    )


def no_kueue(*more, nodes=2):
    agent = pod("agent", "n1", 0, "kube-system", owner="DaemonSet/agent")
    return replaced([*(node(f"n{i + 1}") for i in range(nodes)), agent, priority_class("high", 1000)], *more)


def requirement(key, *values, operator="In"):
    return {"key": key, "operator": operator, "values": list(values)}


def node_pool(name="gpu", limits=None, types=("big",), requirements=(), taints=None, labels=None, **spec):
    requirements = [*([requirement(INSTANCE, *types)] if types else []), *requirements]
    nodes = {
        "metadata": {"labels": labels or {}},
        "spec": stated({"requirements": requirements, "taints": taints}),
    }
    return manifest(
        "karpenter.sh/v1", "NodePool", name, spec=stated({"template": nodes, "limits": limits, **spec})
    )


def pool_node(name, pool="gpu", instance="big", labels=None, **options):
    return node(name, labels={"karpenter.sh/nodepool": pool, INSTANCE: instance, **(labels or {})}, **options)


def node_claim(name, on=None, **options):
    like = pool_node(name, **options)
    del like["metadata"]["labels"][HOST]
    status = stated({**like["status"], "conditions": None, "nodeName": on})
    return {**like, "apiVersion": "karpenter.sh/v1", "kind": "NodeClaim", "status": status}


def arguments(gpuplan, cluster, *flags, apply=None, submit=None, config=None):
    words = ["simulate", *gpuplan.files(cluster, cluster="lab"), "--at", NOW, *flags]
    for flag, content in (("apply", apply), ("submit", submit), ("config", config)):
        if content is not None:
            words += [f"--{flag}", gpuplan.write(f"{flag}.yaml", content).name]
    return words


def simulate(gpuplan, cluster, *flags, code=0, **files):
    return gpuplan.json(*arguments(gpuplan, cluster, *flags, **files), code=code)


def name_of(entry):
    return entry["workload"].split("/", 1)[1]


def started(result):
    """The pods of each job that starts, by node."""
    return {name_of(each): {on["name"]: on["count"] for on in each["nodes"]} for each in result["started"]}


def preempted(result):
    return [
        (name_of(each), each["reason"], each["by"] and name_of(each["by"])) for each in result["preempted"]
    ]


def waits(result):
    return {name_of(each): (each["state"], each["blocker"]) for each in result["waiting"]}


def why(result):
    """Why the only waiting job waits."""
    (entry,) = result["waiting"]
    return " ".join(reason["message"] for reason in entry["reasons"])


def findings(result):
    return {(each["rule"], each["severity"], each["subject"]) for each in result["findings"]}


def bounds(result, name, resource=GPU):
    """(nominal, guarantee, ceiling, used), before and after."""
    (row,) = [each for each in result["queues"] if (each["name"], each["resource"]) == (name, resource)]
    figures = ("nominal", "guarantee", "ceiling", "used")
    return tuple(side and tuple(side[each] for each in figures) for side in (row["before"], row["after"]))
