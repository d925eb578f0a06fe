"""`forecast` on engine metrics in real Prometheus, and on the autoscalers of a real API server.

chat: 3 replicas of vLLM behind Istio. Each serves 5 a second, and 9 from 60 to 30 minutes ago: 15 and 27.
    One restarts in the peak and again just now. One replaced a pod of an older ReplicaSet 20 minutes ago.
rank: 2 replicas of Triton. Each serves 19 a second and fails 1, and twice that from 90 to 70 minutes ago.
"""

import pytest
from pytest import approx

from support import fleet as f
from support import queues as q
from support import serving as s
from support.mock_server import fetch
from support.past import labelled
from support.servers import ApiServer, Prometheus, shipped_rules

CHAT = s.deployment("chat", ["n1"] * 3, model=s.MODEL)
RANK = s.deployment("rank", ["n1"] * 2)
OBJECTS = [*s.nodes(), *CHAT, *RANK]
CROWD = s.deployment("crowd", [f"big{i % 5 + 1}" for i in range(40)], model="acme/crowd")


def chat_series():
    rate = s.between(60, 30, 9, 5)
    steady, restarts, young = s.targets(CHAT, model_name=s.MODEL, finished_reason="stop")
    gone = {**young, "pod": s.pod_name("chat", 7, "5f6b7c8d9b")}
    name = "vllm:request_success_total"
    series = [
        s.counter(name, steady, rate),
        s.counter(name, restarts, rate, resets=(48, 43, 3)),
        s.counter(name, gone, lambda ago: rate(ago) if ago >= 20 else None),
        s.counter(name, young, lambda ago: rate(ago) if ago <= 20 else None),
    ]
    mesh = {"destination_workload": "chat", "destination_workload_namespace": "ml", "response_code": "200"}
    return series + [
        s.counter("istio_requests_total", {**mesh, "reporter": reporter}, s.times(rate, 3))
        for reporter in ("source", "destination")
    ]


def rank_series():
    return [
        s.counter(f"nv_inference_request_{outcome}", labels, s.between(90, 70, 2 * rate, rate), resets=(78,))
        for labels in s.targets(RANK, model="ranker", version="1")
        for outcome, rate in (("success", 19), ("failure", 1))
    ]


def scraped_twice(series):
    """By a highly available pair, and the first of them has a second job for the same targets."""
    scrapers = (("a", "pods"), ("b", "pods"), ("a", "services"))
    return [
        each for replica, job in scrapers for each in labelled(series, prometheus_replica=replica, job=job)
    ]


SERIES = scraped_twice([*chat_series(), *rank_series()]) + s.dcgm(OBJECTS, 50)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with Prometheus(tmp_path_factory.mktemp("engines"), SERIES) as server:
        yield server


def from_store(gpuplan, url, objects=OBJECTS):
    return s.forecast(gpuplan, objects, (), "--prometheus", url, "--capacity=chat=10", "--capacity=rank=50")


def rates(result):
    keys = ("requestsPerSecond", "peakRequestsPerSecond", "breaksAtGrowth")
    return [s.workload(result, name)[key] for name in ("chat", "rank") for key in keys]


def test_each_request_counts_once_across_resets_and_scrapers(gpuplan, store):
    result = from_store(gpuplan, store.url)
    assert [s.workload(result, name)["engine"] for name in ("chat", "rank")] == ["vllm", "triton"]
    assert rates(result) == approx([15, 27, 30 / 27 - 1, 40, 80, 100 / 80 - 1])


def test_files_of_the_same_samples_give_the_same(gpuplan, store):
    result = s.forecast(gpuplan, OBJECTS, SERIES, "--capacity=chat=10", "--capacity=rank=50")
    assert rates(result) == approx(rates(from_store(gpuplan, store.url)))


def test_a_capture_of_the_store_gives_the_same(gpuplan, store):
    source = [*s.source(gpuplan, OBJECTS), "--prometheus", store.url, "--at", q.NOW]
    gpuplan.run("capture", *source, "--window=1d", "--out=lab.capture")
    result = gpuplan.json("forecast", "-f", "lab.capture", "--capacity=chat=10", "--capacity=rank=50")
    assert rates(result) == approx(rates(from_store(gpuplan, store.url)))


def test_the_queries_do_not_grow_with_the_pods(gpuplan, serve, store, tmp_path):
    def asked(server, objects):
        spy = serve(lambda request: fetch(server.url + request.target, request.body or None))
        return from_store(gpuplan, spy.url, objects), len(spy.requests)

    more = [*s.nodes(5, prefix="big"), *CROWD]
    with Prometheus(tmp_path, SERIES + s.vllm(CROWD, 2, "acme/crowd") + s.dcgm(more, 50)) as crowded:
        result, queries = asked(crowded, OBJECTS + more)
    assert s.workload(result, "crowd")["peakRequestsPerSecond"] == approx(80)
    assert queries == asked(store, OBJECTS)[1]


def scaled_object_definition():
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": "keda.sh",
        "scope": "Namespaced",
        "names": {"kind": "ScaledObject", "plural": "scaledobjects"},
    }
    spec["versions"] = [{"name": "v1alpha1", "served": True, "storage": True, "schema": schema}]
    return q.manifest(
        "apiextensions.k8s.io/v1", "CustomResourceDefinition", "scaledobjects.keda.sh", spec=spec
    )


def accepted(item):
    """With the fields that the API server requires."""
    if item["kind"] == "HorizontalPodAutoscaler":
        target = {**item["spec"]["scaleTargetRef"], "apiVersion": "apps/v1"}
        return q.with_spec(item, scaleTargetRef=target)
    if item["kind"] == "Pod":
        return {**item, "status": {key: item["status"][key] for key in ("phase", "conditions")}}
    if item["kind"] not in ("Deployment", "ReplicaSet"):
        return item
    labels = {"app": item["metadata"]["name"]}
    spec = {
        **item.get("spec", {}),
        "selector": {"matchLabels": labels},
        "template": s.template(labels=labels),
    }
    return {**item, "spec": spec}


def test_autoscalers_and_strategies_are_read_with_the_shipped_rights(
    gpuplan, store, etcd, certificates, tmp_path_factory
):
    surge_only = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}
    objects = [f.namespace("ml"), *q.replaced(OBJECTS, q.with_spec(CHAT[0], strategy=surge_only))]
    objects += [s.hpa("chat", 9, s.metric("tokens_in_flight", "1k", "600"), replicas=3)]
    objects += [s.scaled_object("rank", 3, 45, "sum(rate(nv_inference_request_success[2m]))")]
    with ApiServer(tmp_path_factory.mktemp("autoscalers"), etcd, certificates) as api:
        api.allow("readers", shipped_rules())
        api.install(scaled_object_definition())
        api.create(*map(accepted, objects))
        gpuplan.write(".kube/config", api.kubeconfig("reader"))
        result = gpuplan.json(
            "forecast", "--prometheus", store.url, "--at", q.NOW, "--growth=40%", "--strict"
        )
        assert {request["verb"] for request in api.requests_by_gpuplan()} <= {"get", "list"}
    chat, rank = (s.workload(result, name, "live") for name in ("chat", "rank"))
    # 3 × 600 / 1000 replicas are full now, so 3.24 at the peak and 4.54 at +40%. Rank has 112 / 45 then.
    assert (chat["capacity"]["fullReplicas"], chat["placedReplicas"]) == (approx(3.24), 5)
    assert (rank["autoscaler"]["kind"], rank["placedReplicas"]) == ("keda", 3)
    assert s.limit(rank) == (approx(135 / 80 - 1), "max-replicas")
    # So all 8 GPUs are taken, and chat may take no replica down.
    assert [chat["rollingUpdate"][key] for key in ("surge", "unavailable", "outcome")] == [1, 0, "stalls"]
