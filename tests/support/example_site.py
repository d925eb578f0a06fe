"""The clusters and files that the examples of the manual and the help speak of, as of now."""

import gzip
import json
import math
import re
import time
from datetime import datetime, timedelta, timezone

from support import fleet as f
from support import profiles, serving, snapshots, traces
from support import queues as q
from support import volcano as v
from support import waiting as w
from support.mock_server import Reply, fetch, status
from support.past import HOUR, MINUTE, rfc3339
from support.servers import collection_of, path_of

NOW = int(time.time()) // MINUTE * MINUTE
DAY = 24 * HOUR
STACKS = {"main;decode;encoding/json.Unmarshal": 600, "main;serve": 400}


def as_of_now(objects):
    """The builders' times are relative to a fixed moment."""

    def moved(found):
        return rfc3339(int(datetime.fromisoformat(found[0]).timestamp()) + NOW - w.CLOCK)

    return json.loads(re.sub(r"\d{4}-\d\d-\d\dT[\d:]{8}Z", moved, json.dumps(objects)))


def queues(gpus):
    return [q.cluster_queue(team, gpus) for team in ("vision", "nlp")]


def prod():
    """Kueue, a model server, a job that ran, one that runs and one that waits, and a Prometheus."""
    objects = [q.node("gpu-1"), q.node("gpu-7"), q.flavor(), q.config_map(q.configuration()), *queues(8)]
    objects += [each for team in ("vision", "nlp") for each in (f.namespace(team), q.local_queue(team))]
    objects += serving.deployment("chat", ["gpu-1"], model=serving.MODEL)
    done = q.running("done", ["gpu-7"], ns="vision", hours=30)[0]
    done["status"]["conditions"].append(q.condition("Finished", 20))
    objects += [done, *q.running("tune", ["gpu-7"], ns="nlp"), q.waiting("train", 2, ns="vision")]
    store = q.manifest("v1", "Service", "prometheus", "monitoring", spec={"ports": [{"port": 9090}]})
    objects.append(q.with_metadata(store, labels={"app": "prometheus"}))
    return [*as_of_now(objects), snapshots.config_map(snapshots.snapshot(), name="aicr-snapshot")]


def east():
    return as_of_now(v.cluster(v.queue("vision"), *v.not_enqueued("train", queue="vision")))


def history():
    """Eight days of the model server, and an hour in the middle of last month. It outlasts the tests."""
    first = datetime.fromtimestamp(NOW, timezone.utc).replace(day=1)
    last_month = int((first - timedelta(days=15)).timestamp())
    times = [*range(last_month, last_month + HOUR, MINUTE), *range(NOW - 8 * DAY, NOW + HOUR, 2 * MINUTE)]
    pod = {"namespace": "ml", "pod": serving.pod_name("chat", 0)}
    gauges = f.readings("gpu-1", 0, f"ml/{pod['pod']}", util=40, used=9000, free=71000)
    counters = {
        "vllm:request_success_total": {**pod, "model_name": serving.MODEL},
        "http_requests_total": pod,
        "container_cpu_usage_seconds_total": {**pod, "container": "main", "node": "gpu-1"},
    }
    counts = [(t, 2 * (t - last_month)) for t in times]
    series = [(metric, labels, [(t, value) for t in times]) for metric, labels, value in gauges]
    return series + [(metric, labels, counts) for metric, labels in counters.items()]


def api_server(objects, prometheus=None):
    """An answer function with discovery, lists, single objects and the service proxy."""
    kinds = {}
    for item in objects:
        kinds.setdefault(item["apiVersion"], {})[item["kind"]] = item

    def answer(request):
        if "/proxy/" in request.path:
            target = prometheus + request.target.split("/proxy", 1)[1]
            reply = fetch(target, request.body or None)
            return Reply(reply.body, reply.status)
        if request.path == "/apis":
            named = [
                (version.split("/")[0], {"groupVersion": version}) for version in kinds if "/" in version
            ]
            return {"groups": [{"name": name, "preferredVersion": version} for name, version in named]}
        if served := kinds.get(request.path.removeprefix("/apis/")):
            return {"resources": [resource_of(item) for item in served.values()]}
        if "/configmaps/" in request.path:
            return next((item for item in objects if path_of(item) == request.path), status(404, "not found"))
        items = [item for item in objects if request.path in (collection_of(item), everywhere(item))]
        return {"metadata": {}, "items": items}

    return answer


def everywhere(item):
    return collection_of({**item, "metadata": {}})


def resource_of(item):
    plural = everywhere(item).rsplit("/", 1)[1]
    return {"name": plural, "kind": item["kind"], "namespaced": "namespace" in item["metadata"]}


def files():
    """By the names that the examples use."""
    old, new = snapshots.snapshot(), snapshots.snapshot({"K8s.image.gpu-operator": "v25.10.0"})
    profile = gzip.compress(profiles.pprof(STACKS))
    load = ((rfc3339(NOW - hour * HOUR), round(100 + 50 * math.sin(hour / 3.82))) for hour in range(21 * 24))
    march = int(datetime(2026, 3, 10, tzinfo=timezone.utc).timestamp())
    usage = (
        (rfc3339(march + day * DAY), team, 8, 8, day % 3) for day in range(12) for team in ("vision", "nlp")
    )
    jobs = traces.jobs(*((("vision", "nlp")[i % 2], 600 * i, 3600, 4) for i in range(20)))
    by_content = [
        (["snapshot.yaml", "last-week.yaml", "snapshots/1.yaml", "OLD"], snapshots.as_yaml(old)),
        (["today.yaml", "snapshots/2.yaml", "NEW"], snapshots.as_yaml(new)),
        (
            [
                f"{name}.pb.gz"
                for name in ("cpu", "before", "after", "payments", "checkout", "pod-1", "pod-2")
            ],
            profile,
        ),
        (["BEFORE", "AFTER"], profile),
        (["train.speedscope.json"], profiles.speedscope(STACKS)),
        (["cluster.json", "captures/cluster.json"], prod()),
        (["dcgm.prom"], f.scrape(f.readings("gpu-1", 0, util=40))),
        (["quotas/queues.yaml", "new/queues.yaml", "research-queue.yaml"], queues(10)),
        (["job.yaml"], q.job("next", ns="vision")),
        (["vcjob.yaml"], v.vcjob("next", queue="vision")),
        (["volcano-scheduler-configmap.yaml"], v.settings(v.RECLAIMS, "proportion")),
        (["new-model.yaml"], serving.deployment("new-model", [None], model="acme/new")[0]),
        (["sweep.csv"], "achieved_rps\n10\n20\n"),
        (["requests.csv"], traces.table("time,value", *sorted(load))),
        (["jobs.csv", "pods.csv"], jobs),
        (["nodes.csv"], traces.TWO_RACKS),
        (["today.csv"], "tenant,gpus\nvision,16\nnlp,16\n"),
        (["usage.csv"], traces.table("timestamp,tenant,quota_gpus,running_gpus,pending_gpus", *usage)),
        (["prices.yaml"], "prices: [{model: H100, perHour: 2}]\n"),
        (["tokens"], "3f9c" * 8 + "\n"),
    ]
    return {name: content for names, content in by_content for name in names}
