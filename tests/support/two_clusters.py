"""The fleet of the end-to-end tests.

east, H100: 2 nodes of 8. Deployment chat holds 10 GPUs at 96%, and CronJob eval holds 2 at 0%. So 12 of 16
    are allocated, and the mean is 60%. Until two hours ago chat ran at 100%.
east, A100: one GPU in two 3g.20gb slices; one is held, at 50%.
east, T4: one GPU as 4 replicas; two are held, and it reads 30% with half its memory used.
west, H100: 1 node of 8; 2 are held at 80%, so the mean is 20%.
"""

import time

from support import fleet as f

NOW = int(time.time()) // 60 * 60
PLAIN_PODS = 600  # More than one page.
EAST_QPS = 200


def controller(kind_and_name, ns, owner=None):
    item = f.workload(kind_and_name, ns, owner)
    template = {"metadata": {"labels": {"app": "x"}}, "spec": {"containers": [f.container(0)]}}
    if item["kind"] in ("Deployment", "ReplicaSet"):
        return {**item, "spec": {"selector": {"matchLabels": {"app": "x"}}, "template": template}}
    job = {"template": {"spec": {**template["spec"], "restartPolicy": "Never"}}}
    spec = job if item["kind"] == "Job" else {"schedule": "0 0 * * *", "jobTemplate": {"spec": job}}
    return {**item, "apiVersion": "batch/v1", "spec": spec}


def east_objects():
    objects = [f.namespace("serving", team="assistants"), f.namespace("ml"), f.namespace("apps")]
    objects += [f.node("east-1"), f.node("east-2"), f.mig_node("east-mig", 1, {"3g.20gb": 2})]
    objects += [f.time_sliced_node("east-t4", 1, 4), f.node("east-cpu", product=None, capacity={"cpu": 64})]
    objects += [
        controller("Deployment/chat", "serving"),
        controller("ReplicaSet/chat-1", "serving", "Deployment/chat"),
    ]
    objects += [controller("CronJob/eval", "ml"), controller("Job/eval-1", "ml", "CronJob/eval")]
    objects += [f.hpa("chat", 14, "serving"), f.quota("serving", 12, 10)]
    # These sort first, so the GPU pods are all on the second page.
    objects += [f.pod(f"web-{i}", "east-cpu", gpus=0, ns="apps") for i in range(PLAIN_PODS)]
    objects += [
        f.pod(f"chat-{i}", f"east-{1 + i // 8}", ns="serving", owner="ReplicaSet/chat-1") for i in range(10)
    ]
    objects += [
        f.pod("eval-1-a", "east-2", 2, owner="Job/eval-1"),
        f.pod("done", "east-2", 4, phase="Succeeded"),
    ]
    objects += [f.pod("embed", "east-mig", resource="nvidia.com/mig-3g.20gb")]
    return objects + [f.pod(f"ocr-{i}", "east-t4") for i in range(2)]


def east_readings():
    series = []
    for i in range(16):
        holder = (
            f"serving/chat-{i}" if i < 10 else {10: "ml/eval-1-a", 11: "ml/eval-1-a", 12: "ml/done"}.get(i)
        )
        used = 60_000 if i < 10 else 0
        series += f.readings(
            f"east-{1 + i // 8}", i % 8, holder, util=96 if i < 10 else 0, used=used, free=80_000 - used
        )
    series += f.slice_readings("east-mig", 0, 1, "3g.20gb", active=0, used=0, free=20_000)
    series += f.slice_readings("east-mig", 0, 2, "3g.20gb", "ml/embed", active=0.5, used=5_000, free=15_000)
    return series + f.readings("east-t4", 0, "ml/ocr-1", f.T4, util=30, used=7_500, free=7_500)


def west_objects():
    return [f.namespace("ml"), f.node("west-1"), f.pod("chat", "west-1", 2)]


def west_readings():
    gpus = [
        f.readings("west-1", i, "ml/chat" if i < 2 else None, util=80 * (i < 2), used=0, free=80_000)
        for i in range(8)
    ]
    return sum(gpus, [])


def history():
    """It runs on into the future, so that it stays current however long the tests take."""
    recent = range(NOW - 600, NOW + 3600, 60)
    earlier = range(NOW - 50 * 3600, NOW - 600, 300)
    series = []
    for replica, lag in (("a", 0), ("b", 7)):
        for cluster, readings, qps in (("use1", east_readings(), EAST_QPS), ("usw2", west_readings(), 30)):
            external = {"cluster": cluster, "prometheus_replica": replica}
            for metric, labels, value in f.as_scraped(readings, **external):
                points = [(t + lag, value) for t in recent]
                if metric == f.METRICS["util"]:
                    points = [
                        (t + lag, 100 if value == 96 and t < NOW - 7200 else value) for t in earlier
                    ] + points
                series.append((metric, labels, points))
            for half in ("0", "1"):
                counts = [(t + lag, (t - recent[0] + 1000) * qps / 2) for t in recent]
                series.append(("inference_requests_total", {**external, "pod": half}, counts))
    # A series that ended a moment ago, which an instant query still returns.
    metric, labels, value = f.as_scraped(f.readings("east-2", 7, "ml/gone", util=15), cluster="use1")[0]
    return series + [(metric, labels, [(NOW - 90, value)])]
