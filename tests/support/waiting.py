"""Builds jobs that wait, and what a cluster says of them in its components' own words, and runs `explain`."""

from collections import Counter
from datetime import datetime

from support import fleet as f
from support import queues as q
from support.fleet import GPU
from support.past import HOUR, MINUTE, json_text

CLOCK = int(datetime.fromisoformat(q.NOW[:-1] + "+00:00").timestamp())
ZONE = "topology.kubernetes.io/zone"
NO_GPUS = f"2 Insufficient {GPU}"
NO_QUOTA = (
    f"couldn't assign flavors to pod set main: insufficient unused quota for {GPU} in flavor h100, "
    "8 more needed"
)


def with_status(item, **fields):
    return {**item, "status": {**item.get("status", {}), **fields}}


def condition(kind, status, reason, message="", hours=0.1):
    return {**q.condition(kind, hours), "status": str(status), "reason": reason, "message": message}


def no_nodes(causes):
    preemption = "preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling."
    return f"0/2 nodes are available: {causes}. {preemption}"


def pending(name="train-0", gpus=8, said=None, hours=1, owner="Job/train", **options):
    """A pod without a node. `said` is the causes that kube-scheduler gives."""
    item = q.with_metadata(q.pod(name, None, gpus, owner=owner, **options), creationTimestamp=q.ago(hours))
    refusal = said and condition("PodScheduled", False, "Unschedulable", no_nodes(said))
    return with_status(item, conditions=[refusal]) if said else item


def stuck(reason, message="", name="train-0"):
    """A pod that has a node, and whose container waits."""
    item = q.with_metadata(q.pod(name, "n1", 8, owner="Job/train"), creationTimestamp=q.ago(1))
    state = {"waiting": {"reason": reason, "message": message}}
    return with_status(item, phase="Pending", containerStatuses=[{"name": "main", "state": state}])


def unadmitted(said=NO_QUOTA, name="train", *more, **options):
    """A Workload that Kueue has tried. `more` are its other conditions."""
    refusal = condition("QuotaReserved", False, "Pending", said)
    return with_status(q.waiting(name, **options), conditions=[refusal, *more])


def checked(state, message=""):
    """A Workload that has its quota and an admission check."""
    workload = q.running("train", ["n1"])[0]
    check = {"name": "provision", "state": state, "message": message, "lastTransitionTime": q.ago(0.5)}
    return with_status(workload, conditions=[q.condition("QuotaReserved", 1)], admissionChecks=[check])


def evicted_for(uid, name="train", ns="red", by="blue"):
    """A Workload that Kueue preempted half an hour ago, and has tried since."""
    text = (
        f"Preempted to accommodate a workload (UID: {uid}, JobUID: 0b5e) due to reclamation within the "
        f"cohort; preemptor path: /all/{by}; preemptee path: /all/{ns}"
    )
    causes = {"Evicted": "Preempted", "Preempted": "InCohortReclamation"}
    told = [condition(kind, True, reason, text, 0.5) for kind, reason in causes.items()]
    return unadmitted(NO_QUOTA, name, *told, ns=ns, hours=9)


def event(about, reason, message, minutes=1, ns="red", kind="Warning"):
    regarding = dict(zip(("kind", "name"), about.split("/")), namespace=ns)
    fields = {"involvedObject": regarding, "reason": reason, "message": message, "type": kind}
    name = f"{regarding['name']}.{reason.lower()}{minutes}"
    return q.manifest("v1", "Event", name, ns, lastTimestamp=q.ago(minutes / 60), **fields)


def over_quota(asked=8, used=4, hard=8):
    amounts = zip(("requested", "used", "limited"), (asked, used, hard))
    figures = ", ".join(f"{word}: requests.{GPU}={amount}" for word, amount in amounts)
    return f'Error creating: pods "train-x7k2p" is forbidden: exceeded quota: limits, {figures}'


def owned(item, owner):
    references = f.metadata("", "", owner)["ownerReferences"]
    return q.with_metadata(item, ownerReferences=references)


def created(item, hours=1, **spec):
    return q.with_spec(q.with_metadata(item, creationTimestamp=q.ago(hours)), **spec)


def ray_job(name, workers, gpus=8, queue=None):
    group = {"groupName": "gpu", "replicas": workers, "template": q.template(gpus)}
    cluster = {"headGroupSpec": {"template": q.template(0)}, "workerGroupSpecs": [group]}
    return q.queued(
        q.manifest("ray.io/v1", "RayJob", name, "red", spec={"rayClusterSpec": cluster}), queue, None
    )


def notebook(name, gpus=8):
    return q.manifest("kubeflow.org/v1", "Notebook", name, "red", spec={"template": q.template(gpus)})


def volume_in(zone):
    """The claim "data" and its volume."""
    terms = [{"matchExpressions": [q.requirement(ZONE, zone)]}]
    where = {"nodeAffinity": {"required": {"nodeSelectorTerms": terms}}}
    claim = q.manifest("v1", "PersistentVolumeClaim", "data", "red", spec={"volumeName": "disk"})
    return [with_status(claim, phase="Bound"), q.manifest("v1", "PersistentVolume", "disk", spec=where)]


MOUNTS = {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}


def replica(name, on, gpus, ns="blue", **options):
    """The only pod of the StatefulSet `name`."""
    return q.pod(f"{name}-0", on, gpus, ns, 5, f"StatefulSet/{name}", **options)


def full(*more):
    """Without Kueue: blue holds both nodes."""
    return q.no_kueue(replica("a", "n1", 8), replica("b", "n2", 8), *more)


def spent(*more):
    """Each team runs a job that takes all of its quota."""
    held = [*q.running("ours", ["n1"], hours=5), *q.running("theirs", ["n2"], ns="blue", hours=5)]
    return q.two_teams(*held, *more)


def gpus_of(pod):
    return int(pod["spec"]["containers"][0].get("resources", {}).get("limits", {}).get(GPU, 0))


def job_of(item):
    """The name of its owner, or its own."""
    meta = item.get("metadata", {})
    return meta.get("ownerReferences", [meta])[0].get("name")


def history(cluster, idle):
    """Three hours in which the jobs named in `idle` read 0%, and the others 80%."""
    times = range(CLOCK - 3 * HOUR + MINUTE // 2, CLOCK, MINUTE)
    series, taken = [], Counter()
    for pod in cluster:
        host = pod["kind"] == "Pod" and pod["spec"].get("nodeName")
        for _ in range(gpus_of(pod) if host else 0):
            holder = "{namespace}/{name}".format(**pod["metadata"])
            points = [(time, 0 if job_of(pod) in idle else 80) for time in times]
            series += f.readings(host, taken[host], holder, util=points)
            taken[host] += 1
    return json_text(f.api_reply(series))


def source(gpuplan, cluster, idle=None):
    texts = [json_text({"apiVersion": "v1", "kind": "List", "items": cluster})]
    texts += [history(cluster, idle)] if idle else []
    return [*gpuplan.files(*texts, cluster="lab"), "--at", q.NOW]


def arguments(gpuplan, cluster, job="job/train", idle=None):
    """`job` is a name in the namespace red, or a manifest."""
    asked = (
        [job, "-n", "red"] if isinstance(job, str) else ["--manifest", gpuplan.write("job.yaml", job).name]
    )
    return ["explain", *asked, *source(gpuplan, cluster, idle)]


def explain(gpuplan, cluster, job="job/train", idle=None):
    return gpuplan.json(*arguments(gpuplan, cluster, job, idle))


def verdict(result):
    return result["starts"], result["blocker"]


def names(entries):
    return [q.name_of(each) for each in entries]


def remedies(result):
    return {each["type"]: each for each in result["remedies"]}


def said(result, current=True):
    return " ".join(each["message"] for each in result["statements"] if each["current"] == current)


def growing(*more):
    nodes = [q.pool_node("n1"), q.pool_node("n2"), q.node_pool(limits={GPU: 32})]
    return full(*nodes, pending(said=NO_GPUS), *more)


def waited(name, minutes, days=1, pods=1, **options):
    """A finished Workload that got its quota `days` ago."""
    workload = q.running(name, ["n1"] * pods, hours=days * 24 + minutes / 60, **options)[0]
    told = [q.condition("QuotaReserved", days * 24), q.condition("Finished", days * 24 - 1)]
    return with_status(workload, conditions=told)
