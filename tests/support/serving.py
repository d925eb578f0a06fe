"""Builds services, their autoscalers and two hours of their metrics, and runs `forecast` on them.

A reading is a number, or a function of the minutes ago that gives None where there is no sample. Samples lie
on each minute up to now, and each stands for the minute before it.
"""

from collections import Counter

from support import fleet as f
from support import queues as q
from support.past import HOUR, MINUTE, json_text, rfc3339
from support.waiting import CLOCK, condition, gpus_of, owned, with_status

MINUTES = 120
HASH = "7d9c5b6f48"
MODEL = "acme/chat-8b"
VLLM_IMAGE = "vllm/vllm-openai:v0.11.0"
GROUPS = "leaderworkerset.sigs.k8s.io"
RATE = "requests_per_second"


def nodes(count=1, gpus=8, prefix="n", **options):
    return [q.node(f"{prefix}{i + 1}", gpus, **options) for i in range(count)]


def template(gpus=1, model=None, image=None, labels=None, annotations=None, **spec):
    """With `model`, it runs vLLM."""
    item = q.template(gpus, annotations=annotations, **spec)
    item["metadata"]["labels"] = labels or {}
    server = {"image": VLLM_IMAGE, "args": ["--model", model]} if model else {}
    item["spec"]["containers"][0] |= {**server, **({"image": image} if image else {})}
    return item


def pod(name, on, gpus=1, ns="ml", owner=None, **options):
    """It was created 30 hours ago, and took two minutes to get ready. `options` are those of `template`."""
    like = template(gpus, **options)
    item = f.pod(name, on, ns=ns, owner=owner, spec=like["spec"])
    return started(q.with_metadata(item, **like["metadata"]))


def started(item, hours=30, ready_after=120, restarts=0):
    """With `ready_after` None, it has never been ready."""
    created = CLOCK - round(hours * HOUR)
    item = q.with_metadata(item, creationTimestamp=rfc3339(created))
    if "nodeName" not in item["spec"]:
        return item
    ready = condition("Ready", ready_after is not None, "")
    ready["lastTransitionTime"] = rfc3339(created + (ready_after or 0))
    containers = [{"name": "main", "restartCount": restarts, "state": {"running": {}}}]
    return with_status(item, startTime=rfc3339(created), conditions=[ready], containerStatuses=containers)


def pod_name(deployment_name, index, template_hash=HASH):
    """Kubernetes makes the suffix of consonants and digits."""
    letters = "bcdfghjklmnpqrstvwxz"
    return f"{deployment_name}-{template_hash}-x2{''.join(letters[int(digit)] for digit in f'{index:03}')}"


def deployment(name, on, gpus=1, ns="ml", strategy=None, labels=None, **options):
    """A Deployment, its ReplicaSet, and a pod for each entry of `on`: a node's name, or None if it waits."""
    spec = {"replicas": len(on), "strategy": strategy, "template": template(gpus, labels=labels, **options)}
    labels = {"app": name, "pod-template-hash": HASH, **(labels or {})}
    owner = f"ReplicaSet/{name}-{HASH}"
    return [
        q.manifest("apps/v1", "Deployment", name, ns, spec=q.stated(spec)),
        f.workload(owner, ns, f"Deployment/{name}"),
        *(
            pod(pod_name(name, i), node, gpus, ns, owner, labels=labels, **options)
            for i, node in enumerate(on)
        ),
    ]


def owned_pods(owners, on, gpus=1, ns="ml", **options):
    """`owners` runs upwards, as in "Job/nightly-1 CronJob/nightly". Pods are named as a StatefulSet's."""
    chain = owners.split()
    name = chain[0].split("/")[1]
    return [
        *(f.workload(owner, ns, above) for owner, above in zip(chain, chain[1:])),
        *(pod(f"{name}-{i}", node, gpus, ns, chain[0], **options) for i, node in enumerate(on)),
    ]


def leader_worker_set(name, groups, gpus=8, ns="ml", **options):
    """Each group is the nodes of its leader and its workers."""
    group = {"size": len(groups[0]), "workerTemplate": template(gpus, **options)}
    spec = {"replicas": len(groups), "leaderWorkerTemplate": group}
    objects = [q.manifest("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", name, ns, spec=spec)]
    objects.append(f.workload(f"StatefulSet/{name}", ns, f"LeaderWorkerSet/{name}"))
    for index, on in enumerate(groups):
        leader = f"{name}-{index}"
        objects.append(f.workload(f"StatefulSet/{leader}", ns, f"Pod/{leader}"))
        for rank, node in enumerate(on):
            labels = {"name": name, "group-index": index, "worker-index": rank}
            labels = {f"{GROUPS}/{key}": str(value) for key, value in labels.items()}
            own, owner = (f"{leader}-{rank}", leader) if rank else (leader, name)
            objects.append(pod(own, node, gpus, ns, f"StatefulSet/{owner}", labels=labels, **options))
    return objects


def metric(name, target, current=None, kind="Pods", key="averageValue"):
    """An HPA's metric: its entries in the spec and in the status."""

    def entry(field, figures):
        named = {"name": name} if "Resource" in kind else {"metric": {"name": name}}
        return {"type": kind, kind[0].lower() + kind[1:]: {**named, field: figures}}

    types = {"value": "Value", "averageValue": "AverageValue", "averageUtilization": "Utilization"}
    wanted = entry("target", {"type": types[key], key: target})
    return wanted, None if current is None else entry("current", {key: current})


def resource_metric(name, target, current=None):
    return metric(name, target, current, "Resource", "averageUtilization")


def hpa(name, most, *metrics, least=1, ns="ml", kind="Deployment", replicas=None, **spec):
    item = q.with_spec(
        f.hpa(name, most, ns),
        scaleTargetRef={"kind": kind, "name": name},
        minReplicas=least,
        metrics=[wanted for wanted, _ in metrics],
        **spec,
    )
    status = {"currentReplicas": replicas, "currentMetrics": [now for _, now in metrics if now]}
    return with_status(item, **q.stated(status))


def scaled_object(name, most, threshold, query="sum(rate(vllm:request_success_total[2m]))", ns="ml", **spec):
    trigger = {"type": "prometheus", "metadata": {"query": query, "threshold": str(threshold)}}
    spec = {"scaleTargetRef": {"name": name}, "maxReplicaCount": most, "triggers": [trigger], **spec}
    return q.manifest("keda.sh/v1alpha1", "ScaledObject", name, ns, spec=q.stated(spec))


def keda_hpa(name, most, threshold, current, ns="ml"):
    """The HPA that KEDA makes for a ScaledObject."""
    item = hpa(name, most, metric("s0-prometheus", threshold, current, "External"), ns=ns)
    return owned(q.with_metadata(item, name=f"keda-hpa-{name}"), f"ScaledObject/{name}")


def between(start, end, then, otherwise):
    """Reads `then` from `start` to `end` minutes ago."""
    return lambda ago: then if end <= ago < start else otherwise


def samples(reading):
    values = ((ago, reading(ago) if callable(reading) else reading) for ago in range(MINUTES, -1, -1))
    return [(CLOCK - ago * MINUTE, value) for ago, value in values if value is not None]


def gauge(name, labels, reading):
    return name, labels, samples(reading)


def counter(name, labels, rate, resets=()):
    """It rises by `rate` a second, and starts again from 0 just after each of `resets` minutes ago."""
    total, points = 1_000_000, []
    for time, each in samples(rate):
        total = each * MINUTE + (0 if (CLOCK - time) // MINUTE + 1 in resets else total)
        points.append((time, total))
    return name, labels, points


def times(reading, factor):
    """The product of two readings."""

    def product(ago):
        left, right = (each(ago) if callable(each) else each for each in (reading, factor))
        return None if left is None or right is None else left * right

    return product


def running_pods(objects):
    return [item for item in objects if item["kind"] == "Pod" and "nodeName" in item["spec"]]


def targets(objects, **labels):
    """The labels that a scraper gives each running pod."""
    metas = [item["metadata"] for item in running_pods(objects)]
    return [{"namespace": meta["namespace"], "pod": meta["name"], **labels} for meta in metas]


def vllm(objects, rate, model=MODEL, waiting=None, running=None, kv=None, latency=None):
    """What each pod of `objects` exports. `rate` is that of one pod."""
    gauges = {"num_requests_waiting": waiting, "num_requests_running": running, "kv_cache_usage_perc": kv}
    counters = {"request_success_total": rate}
    if latency is not None:
        counters["e2e_request_latency_seconds_sum"] = times(rate, latency)
        counters["e2e_request_latency_seconds_count"] = rate
    return [
        make(f"vllm:{name}", labels, reading)
        for labels in targets(objects, model_name=model)
        for make, readings in ((counter, counters), (gauge, gauges))
        for name, reading in q.stated(readings).items()
    ]


def dcgm(objects, util, used=None):
    """Every GPU of the nodes. `util` is a reading, or one for each prefix of pod names. Free GPUs read 0."""
    held = {}
    taken = Counter()
    for item in running_pods(objects):
        for _ in range(gpus_of(item)):
            held[item["spec"]["nodeName"], taken[item["spec"]["nodeName"]]] = item["metadata"]
            taken[item["spec"]["nodeName"]] += 1
    series = []
    for node in (item["metadata"] for item in objects if item["kind"] == "Node"):
        product = node["labels"][f"{f.GPU}.product"].replace("-", " ")
        for index in range(int(node["labels"][f"{f.GPU}.count"])):
            meta = held.get((node["name"], index))
            values = {"util": util if meta else 0}
            if meta and isinstance(util, dict):
                (values["util"],) = [each for start, each in util.items() if meta["name"].startswith(start)]
            if used is not None:
                values |= {"used": used if meta else 0, "free": 80_000 - (used if meta else 0)}
            holder = meta and "{namespace}/{name}".format(**meta)
            points = {key: samples(reading) for key, reading in values.items()}
            series += f.readings(node["name"], index, holder, product, **points)
    return series


def source(gpuplan, objects, series=(), cluster="lab"):
    """The -f flags of one cluster."""
    texts = [json_text({"apiVersion": "v1", "kind": "List", "items": objects})]
    texts += [json_text(f.api_reply(series))] if series else []
    return gpuplan.files(*texts, cluster=cluster)


def arguments(gpuplan, objects, series=(), *flags, config=None):
    configured = ["--config", gpuplan.write("config.yaml", config).name] if config else []
    return ["forecast", *source(gpuplan, objects, series), "--at", q.NOW, *configured, *flags]


def forecast(gpuplan, objects, series=(), *flags, config=None, code=0):
    """Of the cluster "lab". `flags` may hold the `source` of others."""
    return gpuplan.json(*arguments(gpuplan, objects, series, *flags, config=config), code=code)


def workload(result, name="chat", cluster="lab"):
    (found,) = [each for each in result["workloads"] if (each["cluster"], q.name_of(each)) == (cluster, name)]
    return found


def limit(entry):
    """Of a workload or a pool."""
    return entry["breaksAtGrowth"], entry["constraint"]
