"""Builds clusters that teams share, and runs `quota` on them."""

from support import fleet as f
from support import queues as q
from support.fleet import GPU

MIG = "nvidia.com/mig-1g.5gb"


def arguments(gpuplan, *inputs):
    return ["quota", *gpuplan.files(*inputs, cluster="lab"), "--at", q.NOW]


def quota(gpuplan, *inputs, flags=()):
    return gpuplan.json(*arguments(gpuplan, *inputs), *flags)


def figures(result, *keys, resource=GPU):
    rows = [row for row in result["queues"] if row["resource"] == resource]
    return {row["name"]: tuple(row[key] for key in keys) for row in rows}


def fired(result, rule):
    """The severity of each of the rule's findings, by its subject."""
    return {each["subject"]: each["severity"] for each in result["findings"] if each["rule"] == rule}


def scrape(objects, **util):
    """Every GPU's reading: that given for its holder's namespace, or 0 if it is free."""
    series = []
    for node in (item for item in objects if item["kind"] == "Node"):
        name, held = node["metadata"]["name"], []
        for pod in (item for item in objects if item.get("spec", {}).get("nodeName") == name):
            held += [pod["metadata"]] * int(pod["spec"]["containers"][0]["resources"]["limits"].get(GPU, 0))
        for index in range(int(node["status"]["capacity"][GPU])):
            ns = held[index]["namespace"] if index < len(held) else None
            holder = ns and f"{ns}/{held[index]['name']}"
            series.append(f.readings(name, index, holder, util=util.get(ns, 0), used=9_000, free=71_000))
    return f.scrape(*series)


def team(name, quotas=8, **spec):
    return [f.namespace(name), q.cluster_queue(name, quotas, **spec), q.local_queue(name)]


def in_flavor(job, flavor, resource=GPU):
    """A running job, admitted in another flavor or for another resource."""
    (given,) = job[0]["status"]["admission"]["podSetAssignments"]
    given["flavors"] = {resource: flavor}
    if resource != GPU:
        each = job[1]["spec"]["containers"][0]["resources"]["limits"][resource]
        given["resourceUsage"] = {resource: str(int(each) * given["count"])}
    return job


def mig_node(name, slices=7):
    node = f.mig_node(name, 1, {"1g.5gb": slices})
    node["metadata"]["labels"][q.HOST] = name
    for amounts in ("capacity", "allocatable"):
        node["status"][amounts] |= {"cpu": "96", "memory": "1000Gi", "pods": "110"}
    return node


def resource_quota(ns, hard, name="limits", **spec):
    return q.manifest("v1", "ResourceQuota", name, ns, spec={"hard": f.text_values(hard), **spec})


def pod(name, on=None, gpus=8, hours=1, **options):
    """It was created `hours` ago, and has run or waited since."""
    return q.with_metadata(q.pod(name, on, gpus, hours=hours, **options), creationTimestamp=q.ago(hours))


def gang(name, nodes, gpus=8, kind="PyTorchJob", **options):
    """A pod for each entry of `nodes`. None is one that waits."""
    pods = [pod(f"{name}-{i}", on, gpus, owner=f"{kind}/{name}", **options) for i, on in enumerate(nodes)]
    if kind == "PyTorchJob":
        for each in pods:
            each["metadata"]["ownerReferences"][0]["apiVersion"] = "kubeflow.org/v1"
    return pods


def alert(name, expression):
    groups = [{"name": "all", "rules": [{"alert": name, "expr": expression}]}]
    return q.manifest("monitoring.coreos.com/v1", "PrometheusRule", "all", "ops", spec={"groups": groups})


def hoarding(hours=3):
    """Red holds all 64 GPUs, 8 of them borrowed from the cohort. Blue has no quota, and waits for 8."""
    names = [f"n{i + 1}" for i in range(8)]
    queues = [q.cluster_queue("red", 56), q.cluster_queue("blue", 0)]
    queues.append(q.kueue("Cohort", "all", resourceGroups=q.groups(8)))
    jobs = [*q.running("big", names, hours=30), q.waiting("next", ns="blue", hours=hours)]
    return q.two_teams(*map(q.node, names), *queues, *jobs)
