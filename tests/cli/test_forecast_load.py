"""A service's request rate. By default, chat has two replicas that serve 5 a second each."""

import pytest
from pytest import approx

from support import fleet as f
from support import queues as q
from support import serving as s
from support.program import third_party
from support.waiting import with_status

CHAT = s.deployment("chat", ["n1", "n1"])
PODS = s.targets(CHAT)
VLLM = "vllm:request_success_total"
TRITON = "nv_inference_request_success"
RAY = "ray_serve_deployment_request_counter"
MESH = {"destination_workload": "chat", "destination_workload_namespace": "ml"}


def run(gpuplan, series, pods=CHAT, **options):
    return s.forecast(gpuplan, s.nodes(2) + pods, series, "--capacity", 10, **options)


def peak(gpuplan, series, pods=CHAT):
    return s.workload(run(gpuplan, series, pods))["peakRequestsPerSecond"]


def warns_of_chat(result):
    return any("chat" in warning for warning in result["warnings"])


def each(name, rate=5, make=s.counter, **labels):
    return [make(name, {**pod, **labels}, rate) for pod in PODS]


def istio(rate, reporter="destination", **labels):
    return [s.counter("istio_requests_total", {**MESH, "reporter": reporter, **labels}, rate)]


@pytest.mark.parametrize(
    "name, engine",
    [
        (VLLM, "vllm"),
        ("vllm_request_success_total", "vllm"),
        ("sglang:num_requests_total", "sglang"),
        ("sglang_num_requests_total", "sglang"),
        (TRITON, "triton"),
        ("tgi_request_success", "tgi"),
        ("request_success_total", "nim"),
        ("request_predict_seconds_count", "kserve"),
        (RAY, "ray"),
        (f"{RAY}_total", "ray"),
        ("revision_request_count", "knative"),
        ("kn_serving_invocation_duration_seconds_count", "knative"),
    ],
)
def test_each_engines_counter(gpuplan, name, engine):
    entry = s.workload(run(gpuplan, each(name)))
    assert (entry["requestsPerSecond"], entry["breaksAtGrowth"]) == (10, approx(1))  # 2 * 10 / 10
    assert entry["engine"].startswith(engine) and entry["roleBasis"] == "request-metrics"


@pytest.mark.parametrize(
    "counter, queue, labels",
    [
        (VLLM, "vllm:num_requests_waiting", {}),
        ("sglang:num_requests_total", "sglang:num_queue_reqs", {}),
        (TRITON, "nv_inference_pending_request_count", {}),
        (TRITON, "nv_trt_llm_request_metrics", {"request_type": "waiting"}),
        ("tgi_request_success", "tgi_queue_size", {}),
        ("request_success_total", "num_requests_waiting", {}),
        (RAY, "ray_serve_deployment_queued_queries", {}),
        ("revision_request_count", "trtllm_num_requests_waiting", {}),
    ],
)
def test_each_engines_queue(gpuplan, counter, queue, labels):
    series = each(counter) + each(queue, 6, s.gauge, **labels)
    entry = s.workload(s.forecast(gpuplan, s.nodes() + CHAT, series))
    assert (entry["capacity"]["method"], entry["capacity"]["low"], entry["risk"]) == ("queue", 5, "critical")


def relabelled(series, **names):
    return [
        (name, {names.get(key, key): text for key, text in labels.items()}, v) for name, labels, v in series
    ]


def addressed(series, port):
    return [
        (name, {**labels, "instance": f"10.0.0.{i}:{port}"}, v) for i, (name, labels, v) in enumerate(series)
    ]


TEN = {
    "finish reasons": each(VLLM, 4, finished_reason="stop") + each(VLLM, 1, finished_reason="length"),
    "engines of one server": each(VLLM, 2, engine="0") + each(VLLM, 3, engine="1"),
    "models of one server": each(TRITON, 2, model="a") + each(TRITON, 3, model="b"),
    "versions of one model": each(TRITON, 2, model="a", version="1")
    + each(TRITON, 3, model="a", version="2"),
    "batch items": each(TRITON) + each("nv_inference_count", 40),
    "creation times": each(VLLM) + each("vllm:request_success_created", 1.7e9, s.gauge),
    "both spellings": each(VLLM) + each("vllm_request_success_total"),
    "TGI's arrivals": each("tgi_request_success") + each("tgi_request_count"),
    "engine behind proxies": each(VLLM) + each("revision_request_count", 6) + istio(13),
    "Knative behind Istio": each("revision_request_count") + istio(13),
    "Knative's two counters": each("revision_request_count") + each("revision_app_request_count"),
    "vLLM in KServe": each(VLLM) + each("request_predict_seconds_count"),
    "both reporters": istio(10) + istio(10, "source"),
    "response codes": istio(7, response_code="200") + istio(3, response_code="503"),
    "callers": istio(7, source_workload="a") + istio(3, source_workload="b"),
    "two jobs": each(VLLM, job="a") + each(VLLM, job="b"),
    "two services": each(VLLM, service="chat") + each(VLLM, service="chat-headless"),
    "two Prometheus replicas": each(VLLM, prometheus_replica="0") + each(VLLM, prometheus_replica="1"),
    "two scrapers that spell the pod differently": each(VLLM, job="a")
    + relabelled(each(VLLM, job="b"), pod="kubernetes_pod_name", namespace="kubernetes_namespace"),
    "two scrapers on different ports": addressed(each(VLLM, job="a"), 8000)
    + addressed(each(VLLM, job="b"), 15020),
    "tensor ranks": [one for rank in "0123" for one in each("sglang:num_requests_total", tp_rank=rank)],
    "a Triton ensemble": [
        one
        for model in ("ensemble", "preprocessing", "tensorrt_llm", "postprocessing")
        for one in each(TRITON, model=model)
    ],
    "an ensemble with stages of other names": [
        one for model in ("ensemble", "tokenizer", "bert") for one in each(TRITON, model=model)
    ],
    "an ensemble alone": each(TRITON, model="ensemble"),
    "a Ray pipeline": each(RAY, application="a", deployment="Ingress")
    + each(RAY, application="a", deployment="LLM"),
    "a Ray pipeline across pods": [
        s.counter(RAY, {**pod, "application": "a", "deployment": stage}, 10)
        for pod, stage in zip(PODS, ("Ingress", "LLM"))
    ],
    "Ray's actors": each(RAY, 2, deployment="LLM", replica="a") + each(RAY, 3, deployment="LLM", replica="b"),
    "Triton's failures": each(TRITON, 4) + each("nv_inference_request_failure", 1),
    "TGI's failures": each("tgi_request_success", 4) + each("tgi_request_failure", 1, err="overloaded"),
    "NIM's failures": each("request_success_total", 4) + each("request_failure_total", 1),
    "older labels": relabelled(each(VLLM), pod="kubernetes_pod_name", namespace="kubernetes_namespace"),
    "Knative's labels": relabelled(
        each("revision_request_count"), pod="pod_name", namespace="namespace_name"
    ),
    "labels that a collector kept": [
        (name, {**labels, "pod": "collector-0", "namespace": "monitoring"}, points)
        for name, labels, points in relabelled(each(VLLM), pod="exported_pod", namespace="exported_namespace")
    ],
    "a namesake in another namespace": each(VLLM) + each(VLLM, namespace="other"),
    "a gone pod of a longer name": each(VLLM) + each(VLLM, pod=s.pod_name("chat-canary", 0))[:1],
}


@pytest.mark.parametrize("series", TEN.values(), ids=TEN)
def test_each_request_counts_once(gpuplan, series):
    assert peak(gpuplan, series) == approx(10)


def test_prefill_and_decode_are_judged_apart_and_count_once_in_the_cluster(gpuplan):
    prefill, decode = s.deployment("chat-prefill", ["n1"]), s.deployment("chat-decode", ["n1", "n1"])
    result = run(gpuplan, s.vllm(prefill, 8) + s.vllm(decode, 4), prefill + decode)
    limits = [s.workload(result, f"chat-{stage}")["breaksAtGrowth"] for stage in ("prefill", "decode")]
    assert (limits, result["clusters"][0]["qps"]) == (approx([0.25, 1.5]), 8)  # 10 / 8 and 20 / 8


@pytest.mark.parametrize(
    "pods",
    [s.leader_worker_set("chat", [["n1", "n1"]], 1), s.deployment("p", ["n1"]) + s.deployment("d", ["n1"])],
)
def test_prefill_and_decode_that_only_their_metrics_tell_apart(gpuplan, pods):
    stages = zip(s.targets(pods), ("prefill", "decode"))
    series = [
        s.counter("sglang:num_requests_total", {**pod, "engine_type": kind}, 10) for pod, kind in stages
    ]
    assert run(gpuplan, series, pods)["clusters"][0]["qps"] == 10


def test_a_proxy_counts_the_time_before_the_engine_was_scraped(gpuplan):
    result = run(gpuplan, istio(s.between(90, 60, 19, 4)) + each(VLLM, s.between(20, 0, 2, None)))
    assert s.workload(result)["peakRequestsPerSecond"] == 19 or warns_of_chat(result)


@pytest.mark.parametrize("resets", [(62,), (60,), (3,), (1,), (80, 79, 42, 2)])
def test_a_restart_is_neither_a_fall_nor_a_spike(gpuplan, resets):
    series = [s.counter(VLLM, PODS[0], 5, resets), s.counter(VLLM, PODS[1], 5)]
    entry = s.workload(run(gpuplan, series))
    assert (entry["requestsPerSecond"], entry["peakRequestsPerSecond"]) == (approx(10), approx(10))


def test_a_gap_in_the_scrapes_is_no_spike(gpuplan):
    series = [(name, labels, points[:40] + points[70:]) for name, labels, points in each(VLLM)]
    assert peak(gpuplan, series) == approx(10)


@pytest.mark.parametrize("bad", ["NaN", "+Inf"])
def test_an_impossible_sample_is_no_spike(gpuplan, bad):
    series = each(VLLM)
    series[0][2][57] = (series[0][2][57][0], bad)
    assert peak(gpuplan, series) == approx(10)


def test_a_growing_queue_is_demand(gpuplan):
    # Each queue grows by 60 a minute for half an hour, and is then dropped: 2 * (5 + 1).
    assert peak(gpuplan, s.vllm(CHAT, 5, waiting=lambda ago: (90 - ago) * 60 * (60 <= ago < 90))) == approx(
        12
    )


def test_the_peak_is_that_of_the_sum(gpuplan):
    rates = s.between(90, 60, 9, 1), s.between(50, 20, 9, 1)
    assert peak(gpuplan, [s.counter(VLLM, pod, rate) for pod, rate in zip(PODS, rates)]) == approx(10)


@pytest.mark.parametrize(
    "pods, gone",
    [(CHAT, s.pod_name("chat", 7, "5f6b7c8d9b")), (s.owned_pods("StatefulSet/chat", ["n1", "n1"]), "chat-7")],
)
def test_pods_that_are_gone_count_at_the_peak(gpuplan, pods, gone):
    earlier = s.counter(VLLM, {"namespace": "ml", "pod": gone}, s.between(91, 60, 6, None))
    entry = s.workload(run(gpuplan, [*(s.counter(VLLM, pod, 5) for pod in s.targets(pods)), earlier], pods))
    assert (entry["requestsPerSecond"], entry["peakRequestsPerSecond"]) == (10, approx(16))


@pytest.mark.parametrize("switch", [60, 61, 62, 63, 64])
def test_a_rollout_does_not_raise_the_peak(gpuplan, switch):
    old = [{"namespace": "ml", "pod": s.pod_name("chat", i, "5f6b7c8d9b")} for i in range(2)]
    series = [s.counter(VLLM, pod, s.between(999, switch, 5, None)) for pod in old]
    series += each(VLLM, s.between(switch + 1, 0, 5, None))
    assert peak(gpuplan, series) == approx(10)


@pytest.mark.parametrize("switch", [60, 62])
def test_a_rollout_to_other_gpus_does_not_raise_the_peak_utilization(gpuplan, switch):
    objects = s.nodes(2) + CHAT
    series = s.dcgm(s.nodes() + CHAT, s.between(switch, 0, 45, None))
    for i in range(2):
        holder = f"ml/{s.pod_name('chat', i, '5f6b7c8d9b')}"
        series += f.readings("n2", i, holder, util=s.samples(s.between(999, switch, 45, None)))
        series += f.readings("n2", i, util=s.samples(s.between(switch, 0, 0, None)))
    assert s.workload(s.forecast(gpuplan, objects, series))["breaksAtGrowth"] == approx(1)  # 90 / 45


def test_replicas_that_are_not_scraped_are_not_taken_to_be_idle(gpuplan):
    pods = s.deployment("chat", ["n1"] * 4)
    result = run(gpuplan, s.vllm(pods, 8)[:2], pods)
    # Load spreads evenly, so each of the four serves 8 of its 10. Two alone would give +150%.
    assert s.workload(result)["breaksAtGrowth"] == approx(0.25) or warns_of_chat(result)


@pytest.mark.parametrize(
    "address, instance", [("10.0.0.{}", "10.0.0.{}:8000"), ("fd00::{}", "[fd00::{}]:8000")]
)
def test_a_series_is_matched_by_the_pods_address(gpuplan, address, instance):
    pods = [with_status(pod, podIP=address.format(i + 1)) for i, pod in enumerate(s.running_pods(CHAT))]
    series = [s.counter(VLLM, {"instance": instance.format(i + 1)}, 5) for i in range(3)]
    result = run(gpuplan, series, q.replaced(CHAT, *pods))
    assert s.workload(result)["peakRequestsPerSecond"] == 10
    assert any("vllm" in warning for warning in result["warnings"])  # The third is nobody's.


def test_the_leader_counts_a_groups_requests(gpuplan):
    pods = s.leader_worker_set("chat", [["n1", "n1"], ["n2", "n2"]], 4)
    series = [s.counter(VLLM, {"namespace": "ml", "pod": f"chat-{i}"}, 5) for i in range(2)]
    assert s.limit(s.workload(run(gpuplan, series, pods))) == (approx(1), "compute")  # 2 * 10 / 10


def with_page(gpuplan, pods, page, code=0):
    return s.forecast(gpuplan, s.nodes() + pods, (), *gpuplan.files(page, cluster="lab"), code=code)


def page(model):
    series = {"request_success_total": 9000, "num_requests_waiting": 0, "kv_cache_usage_perc": 0.45}
    return f.scrape([(f"vllm:{name}", {"model_name": model}, value) for name, value in series.items()])


@pytest.mark.parametrize(
    "beside, model",
    [(s.deployment("web", ["n1"], model="acme/other"), s.MODEL), (s.deployment("web", ["n1"]), "alias")],
)
def test_a_servers_own_page_gives_gauges_and_no_rate(gpuplan, beside, model):
    result = with_page(gpuplan, s.deployment("chat", ["n1"] * 3, model=s.MODEL) + beside, page(model))
    entry = s.workload(result)
    assert (entry["peakRequestsPerSecond"], s.workload(result, "web")["engine"]) == (None, None)
    assert s.limit(entry) == (approx(1 / 3), "vram")  # sqrt(0.8 / 0.45)


def test_a_page_that_two_workloads_could_own_goes_to_neither(gpuplan):
    pods = s.deployment("chat", ["n1"], model=s.MODEL) + s.deployment("web", ["n1"], model=s.MODEL)
    result = with_page(gpuplan, pods, page(s.MODEL), code=3)
    assert [entry["engine"] for entry in result["workloads"]] == [None, None]
    assert any("vllm" in warning for warning in result["warnings"])


@pytest.mark.parametrize(
    "name, engine, model, least",
    [
        ("nim-excerpt.prom", "nim", "meta/llama-3.1-8b-instruct", 1 / 64),  # 1 of a batch of 64.
        ("triton-trtllm.prom", "triton", None, 0.4875 / 0.8),
        ("vllm-v1-idle.prom", "vllm", "Qwen/Qwen2.5-0.5B-Instruct", 0),
    ],
)
def test_real_scrapes(gpuplan, name, engine, model, least):
    pods = s.deployment("chat", ["n1"], image=s.VLLM_IMAGE)
    entry = s.workload(with_page(gpuplan, pods, third_party(f"inference/{name}").read_text()))
    assert (entry["engine"], entry["model"], entry["peakRequestsPerSecond"]) == (engine, model, None)
    figures = [entry["capacity"][key] for key in ("fewestFullReplicas", "fullReplicas")]
    assert (figures, entry["confidence"]) == (approx([least, least**0.5]), "low")
