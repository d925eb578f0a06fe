"""Where multiplying everything by 1.3 misleads, and which method is used.

With utilization as the evidence, n replicas at u% fill n * u / 90. So four at 72% fill 3.2, and hold +25%.
"""

import pytest
from pytest import approx

from support import fleet as f
from support import queues as q
from support import serving as s
from support.results import rules


def chat(on=("n1",) * 4, gpus=2, most=100, **options):
    return [*s.deployment("chat", on, gpus, **options), *([s.hpa("chat", most)] if most else [])]


def busy(gpuplan, objects, util, *flags, used=None, **options):
    return s.forecast(gpuplan, objects, s.dcgm(objects, util, used), *flags, **options)


def other(gpuplan, name, objects, util):
    return s.source(gpuplan, objects, s.dcgm(objects, util), name)


@pytest.mark.parametrize(
    "nodes, most, placed, breaks, constraint",
    [
        (1, 100, 4, 0.25, "scheduling"),  # 4 / 3.2
        (2, 100, 5, 1.5, "scheduling"),  # 8 / 3.2
        (2, 6, 5, 0.875, "max-replicas"),  # 6 / 3.2
    ],
)
def test_an_autoscaler_consumes_gpus_and_its_maximum_is_one_more_ceiling(
    gpuplan, nodes, most, placed, breaks, constraint
):
    entry = s.workload(busy(gpuplan, s.nodes(nodes) + chat(most=most), 72))
    assert (entry["wantedReplicas"], entry["placedReplicas"]) == (5, placed)  # ceil(3.2 * 1.3)
    assert s.limit(entry) == (approx(breaks), constraint)


def test_pools_rank_by_what_breaks_first_and_not_by_a_sum(gpuplan):
    even = s.nodes(gpus=10) + chat(["n1"] * 7, 1, None)
    hot = s.nodes(gpus=10) + chat(["n1"] * 2, 1, None)
    result = busy(gpuplan, even, 60, *other(gpuplan, "hot", hot, 80))
    first, second = result["pools"]
    assert (first["cluster"], s.limit(first)) == ("hot", (approx(0.125), "compute"))  # 90 / 80
    assert (second["cluster"], s.limit(second)) == ("lab", (approx(0.5), "compute"))  # 90 / 60
    assert first["score"] < second["score"] and result["firstBottleneck"]["cluster"] == "hot"


def test_idle_gpus_do_not_dilute_a_hot_workload(gpuplan):
    result = busy(gpuplan, s.nodes(2) + chat(gpus=1, most=None), 95)
    (pool,) = result["pools"]
    assert (pool["utilization"], s.workload(result)["utilization"]) == (approx(4 * 0.95 / 16), 0.95)
    assert (pool["risk"], s.limit(pool), pool["linear"]["risk"]) == ("critical", (0, "compute"), "normal")
    assert "workload-past-limit" in rules(result) and pool["disagreement"]


def test_a_batching_server_is_not_full_when_its_gpu_is_always_busy(gpuplan):
    objects = s.nodes(2) + chat(most=None, model=s.MODEL)
    result = s.forecast(gpuplan, objects, s.dcgm(objects, 100) + s.vllm(objects, 5, waiting=0, kv=0.05))
    entry = s.workload(result)
    # The cache allows sqrt(0.8 / 0.05) = 4 times the peak, and a busy GPU is trusted up to twice.
    assert (entry["capacity"]["method"], s.limit(entry)) == ("kv-cache", (approx(1), "compute"))
    assert (result["risk"], entry["confidence"]) == ("normal", "low")


def test_reserved_vram_is_no_limit(gpuplan):
    objects = s.nodes() + chat(most=None, model=s.MODEL)
    result = s.forecast(gpuplan, objects, s.dcgm(objects, 30, 72_000) + s.vllm(objects, 5, kv=0.05))
    (pool,) = result["pools"]
    assert (pool["vramUsedRatio"], pool["linear"]["risk"]) == (approx(0.9), "risk")
    assert (pool["risk"], s.limit(pool)) == ("normal", (approx(2), "compute"))  # 90 / 30
    assert pool["disagreement"] and not result["actions"]


@pytest.mark.parametrize("most, allocated", [(100, 7), (None, 6)])  # ceil(6 * 72 / 90 * 1.3) = 7
def test_growth_counts_once(gpuplan, most, allocated):
    (pool,) = busy(gpuplan, s.nodes() + chat(["n1"] * 6, 1, most), 72)["pools"]
    assert pool["projected"]["allocatedRatio"] == allocated / 8
    assert pool["projected"]["utilization"] == approx(6 * 0.72 * 1.3 / 8)


def test_scattered_gpus_break_serving_while_a_full_training_pool_tops_the_score(gpuplan):
    hosts = ["n1", "n2", "n3", "n4"]
    objects = s.nodes(4) + chat(hosts, 4) + s.owned_pods("Notebook/lab", hosts)
    objects += s.nodes(2, prefix="t", product=f.A100) + s.owned_pods("PyTorchJob/train", ["t1", "t2"], 8)
    util = {"chat": 72, "lab": 10, "train": 98}
    result = busy(gpuplan, objects, util)
    serving, training = result["pools"]
    assert (serving["total"] - serving["allocated"], s.limit(serving)) == (12, (approx(0.25), "scheduling"))
    assert serving["limitedBy"] == "lab/ml/Deployment/chat" and "at most 3" in serving["why"]
    assert (training["model"], training["risk"], s.limit(training)) == (
        "A100-SXM4-40GB",
        "normal",
        (None, None),
    )
    assert training["score"] == approx(1.3 * (0.98 + 1 + 0.8)) and training["score"] > serving["score"]
    assert serving["disagreement"] and training["disagreement"]
    linear = busy(gpuplan, objects, util, "--method", "linear")
    assert (linear["firstBottleneck"]["pool"], result["firstBottleneck"]["pool"]) == (
        training["name"],
        serving["name"],
    )


USELESS_NODES = {
    "cordoned": q.node("spare", spec={"unschedulable": True}),
    "not ready": q.node("spare", ready=False),
    "tainted": q.node("spare", spec={"taints": [{"key": "team", "effect": "NoSchedule"}]}),
    "another model": q.node("spare", product=f.A100),
    "one GPU": q.node("spare", 1),
    "too little CPU": q.node("spare", cpu=3),
    "MIG": f.mig_node("spare", 8, {"1g.5gb": 56}),
}


@pytest.mark.parametrize("spare", USELESS_NODES.values(), ids=USELESS_NODES)
def test_free_gpus_that_a_replica_cannot_use_are_no_room(gpuplan, spare):
    objects = s.nodes() + chat(limits={"cpu": 4})
    result = s.forecast(gpuplan, [*objects, spare], s.dcgm(objects, 72))
    assert s.limit(s.workload(result)) == (approx(0.25), "scheduling")


def test_capacity_is_taken_at_a_latency_target_and_not_from_todays_rate(gpuplan):
    objects = s.nodes() + chat(most=None)
    test = gpuplan.write("test.csv", "rps,e2e_s\n4,1\n8,2\n12,4\n16,20\n").name
    result = s.forecast(
        gpuplan, objects, s.vllm(objects, 5), "--load-test", test, "--latency-target", "request=2s"
    )
    assert s.limit(s.workload(result)) == (approx(0.6), "compute")  # 8 / 5


@pytest.mark.parametrize(
    "model, rate, routes",
    [
        (s.MODEL, 2, True),  # 40 - 8 * 1.3 are spare, and 32 * 1.3 - 40 = 1.6 are needed.
        (s.MODEL, 7.7, False),  # It has room today, and none after its own growth: 30.8 * 1.3 > 40.
        ("acme/other", 2, False),
    ],
)
def test_traffic_goes_only_where_the_same_model_has_room_after_growth(gpuplan, model, rate, routes):
    here = s.nodes() + chat(most=None, model=s.MODEL)
    there = s.nodes() + chat(most=None, model=model)
    west = s.source(gpuplan, there, s.vllm(there, rate, model), "west")
    result = s.forecast(gpuplan, here, s.vllm(here, 8), *west, "--capacity", 10)
    found = [each for each in result["actions"] if each["kind"] == "route"]
    assert [(each["cluster"], each["target"]["cluster"]) for each in found] == [("lab", "west")] * routes
    assert all(1.6 / 41.6 <= each["trafficRatio"] <= 29.6 / 41.6 for each in found)


def test_the_peak_grows_and_not_this_instant(gpuplan):
    result = busy(gpuplan, s.nodes() + chat(), s.between(90, 60, 72, 9))
    entry = s.workload(result)
    assert (entry["utilization"], s.limit(entry)) == (0.09, (approx(0.25), "scheduling"))


def test_the_engines_own_counter_is_the_rate(gpuplan):
    objects = s.nodes() + chat()
    route = {"destination_workload": "chat", "destination_workload_namespace": "ml"}
    mesh = [
        s.counter("istio_requests_total", {**route, "reporter": by}, 21) for by in ("source", "destination")
    ]
    result = s.forecast(gpuplan, objects, s.vllm(objects, 5) + mesh, "--capacity", 10)
    assert (s.workload(result)["peakRequestsPerSecond"], result["clusters"][0]["qps"]) == (20, 20)


@pytest.mark.parametrize(
    "rate, risk, rule",
    [
        (61, "critical", "workload-past-limit"),
        (60, "risk", "workload-breaks"),  # At the limit, and not past it.
        (48, "risk", "workload-breaks"),  # +25%
        (45, "watch", "workload-near-limit"),  # +33%
        (40, "watch", "workload-near-limit"),  # +50%, which is 20 points more.
        (39, "normal", None),
    ],
)
def test_risk_levels(gpuplan, rate, risk, rule):
    objects = s.nodes() + chat(["n1"], most=None)
    result = s.forecast(gpuplan, objects, s.vllm(objects, rate), "--capacity", 60)
    assert (result["risk"], s.workload(result)["breaksAtGrowth"]) == (risk, approx(max(0, 60 / rate - 1)))
    assert [each for each in rules(result) if each.startswith("workload-")] == [rule] * bool(rule)


@pytest.mark.parametrize("by", ["karpenter", "configuration"])
@pytest.mark.parametrize(
    "nodes, added, breaks, risk",
    [(1, 0, 0.25, "risk"), (2, 1, 1.5, "normal"), (3, 1, 2.75, "normal")],  # 4 replicas a node, over 3.2
)
def test_a_full_pool_that_can_grow_holds_up_to_its_limit(gpuplan, by, nodes, added, breaks, risk):
    objects, config = [q.pool_node("n1"), *chat()], None
    if by == "karpenter":
        objects.append(q.node_pool(limits={f.GPU: 8 * nodes}))
    else:
        config = {"nodePools": [{"name": "gpu", "nodeLabels": {q.INSTANCE: "big"}, "maxNodes": nodes}]}
    (pool,) = busy(gpuplan, objects, 72, config=config)["pools"]
    assert (s.limit(pool), pool["risk"], pool["autoscaledNodes"]) == (
        (approx(breaks), "scheduling"),
        risk,
        added,
    )
    assert bool(pool["disagreement"]) == (risk == "normal")


def test_a_pool_without_a_limit_leaves_the_autoscalers(gpuplan):
    (pool,) = busy(gpuplan, [q.pool_node("n1"), q.node_pool(), *chat(most=32)], 72)["pools"]
    assert s.limit(pool) == (approx(9), "max-replicas")  # 32 / 3.2


def test_methods_that_agree_say_nothing(gpuplan):
    (pool,) = busy(gpuplan, s.nodes() + chat(), 72)["pools"]
    assert (pool["risk"], pool["linear"]["risk"], pool["disagreement"]) == ("risk", "risk", None)


@pytest.mark.parametrize(
    "pods, flags, method",
    [
        (chat(), [], "workload"),
        (s.owned_pods("Job/train", ["n1"]), [], "workload"),
        ([s.pod("bare", "n1")], [], "linear"),
        (chat(), ["--method", "linear"], "linear"),
        (chat(), ["--qps", 10], "linear"),
        (chat(), ["--qps", 10, "--qps-per-gpu", 5], "linear"),
        (chat(), ["--utilization", "50%"], "linear"),
        (chat(), ["--vram-used", "50%"], "linear"),
        (chat(), ["--utilization", "50%", "--method", "workload"], "workload"),
    ],
)
def test_the_choice_of_method(gpuplan, pods, flags, method):
    result = busy(gpuplan, s.nodes() + pods, 72, *flags)
    assert (result["method"], result["pools"][0]["method"]) == (method, method)


def test_each_cluster_of_a_mixed_fleet_has_its_own_method(gpuplan):
    bare = s.nodes(gpus=10) + [s.pod("bare", "n1", 9)]
    result = busy(gpuplan, s.nodes() + chat(), 72, *other(gpuplan, "bare", bare, 10))
    assert [(pool["cluster"], pool["method"], pool["breaksAtGrowth"]) for pool in result["pools"]] == [
        ("bare", "linear", approx(1 / 9)),  # 10 / 9
        ("lab", "workload", approx(0.25)),
    ]
    assert result["firstBottleneck"]["cluster"] == "bare"
