"""How full a service is. Unless a test says otherwise, chat has two replicas that serve 5 a second each."""

import pytest
from pytest import approx

from support import fleet as f
from support import serving as s
from support.program import third_party

CHAT = s.deployment("chat", ["n1", "n1"])
OBJECTS = s.nodes() + CHAT
TEST = "rps,e2e_s,ttft_ms,itl_ms\n4,1,100,10\n8,2,150,20\n12,4,400,25\n16,20,9000,60\n15,90,50000,70\n"


def run(gpuplan, *flags, series=None, more=(), **options):
    series = s.vllm(CHAT, 5) if series is None else series
    return s.forecast(gpuplan, [*OBJECTS, *more], series, *flags, **options)


def sized(result):
    """The method, and the replicas that the peak fills."""
    capacity = s.workload(result)["capacity"]
    return capacity["method"], capacity["fullReplicas"]


def load_test(gpuplan, text=TEST):
    return ["--load-test", gpuplan.write("test.csv", text).name]


def stairs(*levels):
    """Each level lasts equally long, the last until now."""
    return lambda ago: levels[-1 - min(len(levels) - 1, ago * len(levels) // s.MINUTES)]


@pytest.mark.parametrize(
    "evidence, method, full, confidence",
    [
        ("stated target kv util", "stated", 10 / 40, "high"),
        ("test target kv util", "load-test", 10 / 16, "high"),
        ("target kv util", "autoscaler-target", 10 / 8, "high"),
        ("kv util", "kv-cache", 2 * (0.45 / 0.8) ** 0.5, "low"),
        ("util", "utilization", 2 * 27 / 90, "medium"),
    ],
)
def test_the_best_evidence_is_used(gpuplan, evidence, method, full, confidence):
    flags = {"stated": ["--capacity", 40], "test": load_test(gpuplan)}.get(evidence.split()[0], [])
    series = s.vllm(CHAT, 5, kv=0.45 if "kv" in evidence else None) + s.dcgm(OBJECTS, 27)
    more = [s.hpa("chat", 2, s.metric(s.RATE, "8", "5"))] * ("target" in evidence)
    result = run(gpuplan, *flags, series=series, more=more)
    entry = s.workload(result)
    assert (sized(result), entry["confidence"]) == ((method, approx(full)), confidence)
    assert (entry["capacity"]["low"], entry["breaksAtGrowth"]) == (approx(10 / full), approx(2 / full - 1))


@pytest.mark.parametrize(
    "flags, rules, capacity",
    [
        (["chat=20", "40"], [], 20),
        (["40", "ml/chat=20"], [], 20),
        ([f"model:{s.MODEL}=20", "cluster:lab=40"], [], 20),
        ([], [{"model": s.MODEL, "capacity": 25}], 25),
        (["40"], [{"name": "chat", "capacity": 25}], 40),
        (["40"], [{"name": "chat", "loadTest": "test.csv"}], 40),
        ([], [{"name": "chat", "loadTest": "test.csv"}], 16),
        ([], [{"name": "chat", "loadTest": "test.csv", "latencyTarget": {"request": "2s"}}], 8),
    ],
)
def test_stated_figures_and_their_scopes(gpuplan, flags, rules, capacity):
    load_test(gpuplan)
    words = [word for flag in flags for word in ("--capacity", flag)]
    result = run(gpuplan, *words, config=rules and {"workloads": rules})
    assert s.workload(result)["capacity"]["low"] == approx(capacity)


def test_a_stated_figure_needs_a_request_rate(gpuplan):
    result = run(gpuplan, "--capacity", 40, series=s.dcgm(OBJECTS, 45))
    assert sized(result) == ("utilization", approx(1)) and "chat" in result["warnings"][0]


@pytest.mark.parametrize(
    "metric, method, full",
    [
        (s.resource_metric("cpu", 50, 40), "autoscaler-target", 1.6),  # 2 * 40 / 50
        (s.resource_metric("cpu", 50, 10), "utilization", 1),
        (s.resource_metric("memory", 50, 49), "utilization", 1),
        (s.metric("vllm_num_requests_waiting", "4", "3"), "autoscaler-target", 1.5),
        (s.metric("vllm_num_requests_waiting", "4", "0"), "utilization", 1),
        (s.metric("request_latency", "500m", "100m"), "utilization", 1),
        (s.metric("DCGM_FI_DEV_GPU_UTIL", "60"), "autoscaler-target", 1.5),  # 2 * 45 / 60
        (s.metric("gpu_utilization", "600m"), "autoscaler-target", 1.5),
        (s.metric(s.RATE, "20", "5"), "autoscaler-target", 0.5),
        (s.metric("requests_per_minute", "1200", "300"), "autoscaler-target", 0.5),
    ],
)
def test_a_target_that_is_not_on_load_counts_only_if_it_is_tighter(gpuplan, metric, method, full):
    result = run(gpuplan, series=s.vllm(CHAT, 5) + s.dcgm(OBJECTS, 45), more=[s.hpa("chat", 4, metric)])
    assert sized(result) == (method, approx(full))


def test_a_targets_reading_is_scaled_up_to_the_peak(gpuplan):
    more = [s.hpa("chat", 4, s.metric("tokens_in_flight", "1k", "200"))]
    result = run(gpuplan, series=s.vllm(CHAT, s.between(90, 60, 8, 2)), more=more)
    assert sized(result) == ("autoscaler-target", approx(1.6))  # 2 * 200 / 1000 * 8 / 2


@pytest.mark.parametrize(
    "counted",
    [
        "vllm:num_preemptions_total",
        "container_cpu_usage_seconds_total",
        'istio_requests_total{response_code="429"}',
    ],
)
def test_a_rate_of_something_else_is_no_request_rate(gpuplan, counted):
    more = [s.scaled_object("chat", 4, 100, f"sum(rate({counted}[2m]))")]
    result = run(gpuplan, series=s.vllm(CHAT, 5) + s.dcgm(OBJECTS, 81), more=more)
    assert sized(result) == ("utilization", approx(1.8))


@pytest.mark.parametrize(
    "metric, rate", [(s.metric("in_flight", "10", "1"), 0), (s.resource_metric("cpu", 50, 5), 0.01)]
)
def test_a_reading_at_an_idle_moment_says_nothing_of_the_peak(gpuplan, metric, rate):
    series = s.vllm(CHAT, s.between(90, 60, 20, rate)) + s.dcgm(OBJECTS, s.between(90, 60, 81, 0))
    assert sized(run(gpuplan, series=series, more=[s.hpa("chat", 4, metric)])) == ("utilization", approx(1.8))


@pytest.mark.parametrize("waiting, flags", [(300, []), (0, ["--latency-target", "request=1s"])])
def test_a_stated_figure_that_a_queue_belies_or_that_leaves_a_target_unused(gpuplan, waiting, flags):
    series = s.vllm(CHAT, 5, waiting=waiting, latency=9) + s.dcgm(OBJECTS, 99)
    result = run(gpuplan, "--capacity", 50, *flags, series=series)
    assert sized(result) == ("stated", approx(0.2)) and result["warnings"]


@pytest.mark.parametrize("waiting, method, risk", [(4, "utilization", "normal"), (5, "queue", "critical")])
def test_a_standing_queue_means_full(gpuplan, waiting, method, risk):
    result = run(gpuplan, series=s.vllm(CHAT, 5, waiting=waiting) + s.dcgm(OBJECTS, 45))
    assert (sized(result)[0], result["risk"]) == (method, risk)


SATURATES = s.vllm(
    CHAT, stairs(2, 4, 8, 8, 4, 2), waiting=stairs(0, 0, 30, 30, 0, 0), latency=stairs(1, 1, 9, 9, 1, 1)
)


@pytest.mark.parametrize(
    "target, method, capacity", [(None, "history", 8), (20, "history", 8), (6, "autoscaler-target", 6)]
)
def test_a_target_gives_way_to_a_saturation_that_was_seen(gpuplan, target, method, capacity):
    more = [s.hpa("chat", 4, s.metric(s.RATE, target, "2"))] if target else []
    entry = s.workload(run(gpuplan, series=SATURATES, more=more))
    assert (entry["capacity"]["method"], entry["capacity"]["low"]) == (method, approx(capacity))
    assert entry["confidence"] == "high"


RATES = (1, 2, 4, 5, 6, 8)
# latency = 16 / (1 - rate / 16), so 256 are in flight at 8 a second. The cache shows that it batches.
CURVE = s.vllm(
    CHAT, stairs(*RATES), latency=stairs(*(16 / (1 - rate / 16) for rate in RATES)), waiting=0, kv=0.01
)


def test_the_history_points_to_a_limit(gpuplan):
    capacity = s.workload(run(gpuplan, series=CURVE))["capacity"]
    # Twice the 256 in flight are reached at 512 / (16 + 512 / 16).
    assert (capacity["method"], capacity["limit"]) == ("history", "latency-curve")
    assert [capacity["low"], capacity["likely"]] == approx([0.85 * 32 / 3, 32 / 3], rel=1e-3)
    assert 0.98 * 16 < capacity["high"] <= 16  # Where the latency has no bound.


@pytest.mark.parametrize("util, low", [(100, 0.85 * 32 / 3), (72, 10), (9, 32 / 3)])  # 8 * 90 / 72 = 10
def test_low_utilization_raises_the_historys_limit_up_to_the_likely_one(gpuplan, util, low):
    capacity = s.workload(run(gpuplan, series=CURVE + s.dcgm(OBJECTS, util)))["capacity"]
    assert (capacity["method"], capacity["low"]) == ("history", approx(low, rel=1e-3))


@pytest.mark.parametrize("more", [[], [s.hpa("chat", 2, s.metric(s.RATE, "12", "8"))]])
def test_a_latency_target_lowers_the_historys_limit(gpuplan, more):
    result = run(gpuplan, "--latency-target", "request=25600ms", series=CURVE, more=more)  # 16 / (1 - 6 / 16)
    capacity = s.workload(result)["capacity"]
    assert (capacity["limit"], capacity["low"], result["risk"]) == (
        "latency-target",
        approx(6, rel=1e-3),
        "critical",
    )


@pytest.mark.parametrize(
    "kv, util, cautious, hopeful, constraint",
    [
        (0.2, None, 1, 0.5, "vram"),  # 2 * sqrt(0.2 / 0.8), and 2 * 0.2 / 0.8
        (s.between(90, 60, 0.45, 0.01), None, 1.5, 1.125, "vram"),
        (0.008, 100, 1, 0.02, "compute"),  # Twice its peak.
        (0.008, 27, 0.6, 0.02, "compute"),  # 2 * 27 / 90
    ],
)
def test_the_kv_cache(gpuplan, kv, util, cautious, hopeful, constraint):
    entry = s.workload(run(gpuplan, series=s.vllm(CHAT, 5, kv=kv) + (s.dcgm(OBJECTS, util) if util else [])))
    capacity = entry["capacity"]
    assert [capacity["fullReplicas"], capacity["fewestFullReplicas"]] == approx([cautious, hopeful])
    assert s.limit(entry) == (approx(max(0, 2 / cautious - 1)), constraint)


def test_a_cache_over_80_percent_is_past_its_limit(gpuplan):
    result = run(gpuplan, series=s.vllm(CHAT, None, kv=0.96))
    assert (sized(result), result["risk"]) == (("kv-cache", approx(2.4)), "critical")  # 2 * 0.96 / 0.8


@pytest.mark.parametrize("config, full", [(None, 1), ({"thresholds": {"utilizationLimit": "60%"}}, 1.5)])
def test_utilization(gpuplan, config, full):
    capacity = s.workload(run(gpuplan, series=s.dcgm(OBJECTS, 45), config=config))["capacity"]
    assert [capacity["fullReplicas"], capacity["fewestFullReplicas"]] == approx([full, 0.9])


def test_gpus_that_a_pod_leaves_untouched_are_no_headroom(gpuplan):
    objects = s.nodes(gpus=4) + s.deployment("chat", ["n1"], 4)
    holder = f"ml/{s.pod_name('chat', 0)}"
    series = [
        one
        for i, util in enumerate((72, 0, 0, 0))
        for one in f.readings("n1", i, holder, util=s.samples(util))
    ]
    assert s.limit(s.workload(s.forecast(gpuplan, objects, series))) == (approx(0.25), "compute")


def test_with_no_evidence_nothing_is_judged_until_utilization_is_given(gpuplan):
    entry = s.workload(run(gpuplan, code=3))
    assert (entry["capacity"], entry["breaksAtGrowth"], entry["risk"]) == (None, None, None)
    assert sized(run(gpuplan, "--method", "workload", "--utilization", "72%")) == ("utilization", approx(1.6))


FORMS = {
    "one row": "rps\n16\n",
    "achieved, not offered": "offered_rps,achieved_rps\n8,8\n20,16\n40,15\n",
    "req_per_s": "concurrency,req_per_s\n1,2\n64,16\n",
    "QPS": "Users,QPS\n64,16\n",
    "semicolons and decimal commas": "rps;e2e_s\n7,5;1,5\n16,0;20,5\n",
    "Windows": "\ufeffrps,e2e_s\r\n8,2\r\n16,20\r\n\r\n",
    "out of order": "rps,e2e_s\n16,20\n4,1\n8,2\n",
    "vLLM's benchmark": "request_rate,completed,request_throughput,output_throughput\n20,960,16,4096\n",
    "Locust": "User Count,Request Count,Requests/s,Failures/s\n64,960,16,0\n",
    "a count of requests beside the rate": "concurrency,requests,rps\n8,480,8\n64,960,16\n",
    "Locust with failures": "User Count,Requests/s,Failures/s\n64,16,0\n256,200,190\n",
    "tokens beside the rate": "throughput,qps\n4096,16\n",
    "one model throughout": "model,gpu,rps\na,H100,8\na,H100,16\n",
}


@pytest.mark.parametrize("text", FORMS.values(), ids=FORMS)
def test_forms_of_a_load_test(gpuplan, text):
    assert sized(run(gpuplan, *load_test(gpuplan, text))) == ("load-test", approx(10 / 16))


@pytest.mark.parametrize(
    "text, said",
    [
        ("", "test.csv"),
        ("rps\n", "test.csv"),
        ("rps\n0\n", "above 0"),
        ("rps\nfast\n", "test.csv"),
        ("users,e2e_s\n1,2\n", "requests per second"),
        ("offered_rps,e2e_s\n40,2\n", "requests per second"),
        ("concurrency,requests,duration_s\n64,960,60\n", "requests per second"),
        ("concurrency,Throughput (tok/s)\n64,4096\n", "requests per second"),
        ("users,throughput\n64,4096 tok/s\n", "test.csv"),
        ("users,throughput\n64,600/min\n", "test.csv"),
        ("model,rps\na,8\nb,16\n", "several"),
        ("gpu,rps\nA100,8\nH100,16\n", "several"),
        ("isl,osl,rps\n64,64,200\n1024,64,16\n", "several"),
        ("model_id,rps\na,8\nb,16\n", "several"),
        ("input_tokens,output_tokens,rps\n64,64,200\n4096,256,5\n", "several"),
    ],
)
def test_load_tests_that_are_refused(gpuplan, text, said):
    words = s.arguments(gpuplan, OBJECTS, s.vllm(CHAT, 5), *load_test(gpuplan, text))
    assert said in gpuplan.error(*words, code=2)


def test_a_real_sweep(gpuplan):
    path = third_party("inference/load-sweeps-llama-3.1-8b.csv")
    assert "several" in gpuplan.error(*s.arguments(gpuplan, OBJECTS, (), "--load-test", path), code=2)
    header, *rows = path.read_text().splitlines(keepends=True)
    one = header + "".join(row for row in rows if row.startswith("1024,256,"))
    assert s.workload(run(gpuplan, *load_test(gpuplan, one)))["capacity"]["low"] == approx(19.6, abs=0.05)


@pytest.mark.parametrize(
    "target, low",
    [
        ("request=2s", 8),
        ("request=3s", 10),  # Half way from 8 to 12.
        ("request=60s", 16),
        ("first-token=400ms", 12),
        ("inter-token=15ms", 6),
        ("request=4s,first-token=150ms,inter-token=25ms", 8),
    ],
)
def test_latency_targets_on_a_load_test(gpuplan, target, low):
    result = run(gpuplan, *load_test(gpuplan), "--latency-target", target)
    assert s.workload(result)["capacity"]["low"] == approx(low)


@pytest.mark.parametrize(
    "text",
    ["rps,ttft\n8,150ms\n16,9000ms\n", "rps,ttft_s\n8,0.15\n16,9\n", "rps,TTFT (ms)\n8,150\n16,9000\n"],
)
def test_a_latencys_unit(gpuplan, text):
    result = run(gpuplan, *load_test(gpuplan, text), "--latency-target", "first-token=150ms")
    assert s.workload(result)["capacity"]["low"] == approx(8)


@pytest.mark.parametrize(
    "text, target",
    [
        (TEST, "request=500ms"),  # No row meets it.
        ("rps,ttft\n8,150\n16,9000\n", "first-token=150ms"),
        ("rps,e2e_s\n8,2\n16,20\n", "first-token=150ms"),
        (None, "request=2s"),
    ],
)
def test_a_target_that_cannot_be_applied_gives_a_warning(gpuplan, text, target):
    flags = load_test(gpuplan, text) if text else []
    result = run(gpuplan, *flags, "--latency-target", target, series=s.vllm(CHAT, 5) + s.dcgm(OBJECTS, 45))
    assert any("latency" in warning for warning in result["warnings"])
