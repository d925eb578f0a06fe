"""How many replicas a service asks for, and gets.

Unless a test says otherwise, chat has two replicas of 2 GPUs on one node of 8. At 72% they fill 1.6, so two
hold +25%, three +87.5% and four +150%.
"""

import pytest
from pytest import approx

from support import fleet as f
from support import queues as q
from support import serving as s
from support import stacks
from support.results import rules
from support.waiting import with_status

HOLDS = {2: approx(0.25), 3: approx(0.875), 4: approx(1.5)}
HPA = s.hpa("chat", 100)


def chat(on=("n1", "n1"), gpus=2, **options):
    return s.deployment("chat", on, gpus, **options)


def run(gpuplan, objects, *flags, util=72, nodes=1, **options):
    objects = s.nodes(nodes) + objects
    return s.forecast(gpuplan, objects, s.dcgm(objects, util), *flags, **options)


def ten_replicas(gpuplan, scalers, growth):
    """Each serves 10 a second, and could serve 40."""
    pods = chat(["n1"] * 10, 1)
    flags = ["--capacity", 40, "--growth", growth]
    return s.workload(s.forecast(gpuplan, s.nodes(gpus=64) + pods + scalers, s.vllm(pods, 10), *flags))


ON_RATE = s.metric(s.RATE, "10", "10")


@pytest.mark.parametrize(
    "metrics, spec, growth, wanted",
    [
        ([ON_RATE], {}, "30%", 13),
        ([ON_RATE], {}, "31%", 14),
        ([ON_RATE], {}, "10%", 10),
        ([ON_RATE], {}, "11%", 12),
        ([ON_RATE], {"behavior": {"scaleUp": {"tolerance": "50m"}}}, "6%", 11),
        ([ON_RATE], {"behavior": {"scaleUp": {"tolerance": 0.5}}}, "40%", 10),
        ([ON_RATE], {"behavior": {"scaleUp": {"selectPolicy": "Disabled"}}}, "30%", 10),
        ([ON_RATE], {}, "900%", 50),
        ([ON_RATE], {"least": 15}, "30%", 15),
        ([s.metric(s.RATE, "20", "10")], {}, "30%", 10),  # Nothing scales down.
        ([s.metric(s.RATE, "8")], {}, "20%", 15),  # 120 / 8
        ([s.metric(s.RATE, "12500m", "10")], {}, "50%", 12),
        ([s.metric(s.RATE, "10", "10", "External")], {}, "30%", 13),
        ([s.metric(s.RATE, "10", "10", "Object")], {}, "30%", 13),
        ([s.metric("jobs", "200", "160", "External", "value")], {}, "50%", 12),  # 10 * 240 / 200
        ([s.metric(s.RATE, "125", "100", "Object", "value")], {}, "50%", 12),  # 10 * 150 / 125
        ([s.resource_metric("cpu", 50, 40)], {}, "50%", 12),
        ([s.metric("cpu", "2", "1600m", "ContainerResource")], {}, "50%", 12),
        ([s.resource_metric("memory", 50, 49)], {}, "50%", 10),
        ([s.resource_metric("memory", 50, 70)], {}, "50%", 14),  # It does not grow, but asks already.
        ([s.resource_metric("cpu", 50, 40), ON_RATE], {}, "50%", 15),
        ([s.metric(s.RATE, "20", "10"), s.resource_metric("cpu", 50, 40)], {}, "50%", 12),
    ],
)
def test_what_an_hpa_asks_for(gpuplan, metrics, spec, growth, wanted):
    entry = ten_replicas(gpuplan, [s.hpa("chat", 50, *metrics, **spec)], growth)
    assert (entry["wantedReplicas"], entry["placedReplicas"]) == (wanted, wanted)


def test_an_hpa_of_version_1(gpuplan):
    old = q.with_spec(f.hpa("chat", 50), targetCPUUtilizationPercentage=50) | {"apiVersion": "autoscaling/v1"}
    entry = ten_replicas(gpuplan, [with_status(old, currentCPUUtilizationPercentage=40)], "50%")
    assert entry["wantedReplicas"] == 12  # 10 * 60 / 50


@pytest.mark.parametrize(
    "metrics, late, limit",
    [
        ([s.resource_metric("cpu", 80, 20)], True, (HOLDS[2], "compute")),
        ([s.resource_metric("memory", 80, 70)], True, (HOLDS[2], "compute")),
        ([s.resource_metric("cpu", 80)], False, (HOLDS[4], "scheduling")),
        ([s.resource_metric("cpu", 80, 20), s.metric("queue", "5", "0")], False, (HOLDS[4], "scheduling")),
    ],
)
def test_an_hpa_whose_metrics_move_too_late_adds_nothing_in_time(gpuplan, metrics, late, limit):
    entry = s.workload(run(gpuplan, [*chat(), s.hpa("chat", 100, *metrics)]))
    assert (entry["autoscaler"]["late"], s.limit(entry)) == (late, limit)


def test_an_hpa_of_a_namesake_does_not_count(gpuplan):
    others = [s.hpa("chat", 9, ns="other"), s.hpa("chat", 9, kind="StatefulSet")]
    assert s.limit(s.workload(run(gpuplan, chat() + others))) == (HOLDS[2], "compute")


def paused(key, value):
    return q.with_metadata(s.scaled_object("chat", 20, 10), annotations={f"autoscaling.keda.sh/{key}": value})


KEDAS_HPA = s.keda_hpa("chat", 20, "10", "10")


@pytest.mark.parametrize(
    "scalers, wanted, breaks, constraint",
    [
        ([s.scaled_object("chat", 20, 10)], 13, 7, "max-replicas"),  # 20 * 40 / 100
        ([s.scaled_object("chat", 20, 10), KEDAS_HPA], 13, 7, "max-replicas"),
        ([KEDAS_HPA], 13, 7, "max-replicas"),
        ([s.scaled_object("chat", 20, 10, minReplicaCount=16)], 16, 7, "max-replicas"),
        ([s.scaled_object("chat", None, 10)], 13, 24.6, "scheduling"),  # 64 * 40 / 100
        ([paused("paused", "false")], 13, 7, "max-replicas"),
        ([paused("paused", "true"), KEDAS_HPA], 10, 3, "compute"),
        ([paused("paused-replicas", "10")], 10, 3, "compute"),
        ([paused("paused-scale-out", "true")], 10, 3, "compute"),
    ],
)
def test_keda(gpuplan, scalers, wanted, breaks, constraint):
    entry = ten_replicas(gpuplan, scalers, "30%")
    assert (entry["autoscaler"]["kind"], entry["wantedReplicas"]) == ("keda", wanted)
    assert s.limit(entry) == (approx(breaks), constraint)


@pytest.mark.parametrize(
    "annotations, holds, constraint",
    [
        ({"max-scale": "3"}, 3, "max-replicas"),
        ({"maxScale": "3"}, 3, "max-replicas"),
        ({"max-scale": "0"}, 4, "scheduling"),
        ({}, 4, "scheduling"),
    ],
)
def test_knative(gpuplan, annotations, holds, constraint):
    labels = {"serving.knative.dev/service": "chat", "serving.knative.dev/revision": "chat-00001"}
    annotations = {f"autoscaling.knative.dev/{key}": text for key, text in annotations.items()}
    entry = s.workload(run(gpuplan, chat(labels=labels, annotations=annotations)))
    assert s.limit(entry) == (HOLDS[holds], constraint)


def test_the_configuration_stands_for_an_autoscaler_that_is_not_read(gpuplan):
    pods = s.owned_pods("RayCluster/chat-r RayService/chat", ["n1", "n1"], 2)
    result = run(gpuplan, pods, config={"workloads": [{"name": "RayService/chat", "maxReplicas": 3}]})
    assert s.limit(s.workload(result)) == (HOLDS[3], "max-replicas")


@pytest.mark.parametrize("nodes, holds", [(4, 2), (5, 2), (6, 3), (7, 3), (8, 4)])
def test_a_group_is_one_replica_and_starts_whole(gpuplan, nodes, holds):
    objects = [
        *s.leader_worker_set("chat", [["n1", "n2"], ["n3", "n4"]]),
        s.hpa("chat", 9, kind="LeaderWorkerSet"),
    ]
    entry = s.workload(run(gpuplan, objects, nodes=nodes))
    assert [entry[key] for key in ("replicas", "podsPerReplica", "unitsPerReplica")] == [2, 2, 16]
    assert s.limit(entry) == (HOLDS[holds], "scheduling")


@pytest.mark.parametrize(
    "quota, holds, constraint",
    [
        (f.quota("ml", 4, 4), 2, "quota"),
        (f.quota("ml", 7, 4), 3, "quota"),
        (f.quota("ml", 99, 4), 4, "scheduling"),
        (f.quota("other", 0, 0), 4, "scheduling"),
        (f.quota("ml", 3, 2, "pods"), 3, "quota"),
        (f.quota("ml", 13, 8, "requests.cpu"), 3, "quota"),
    ],
)
def test_a_resource_quota(gpuplan, quota, holds, constraint):
    result = run(gpuplan, [*chat(limits={"cpu": 4}), HPA, quota])
    assert s.limit(s.workload(result)) == (HOLDS[holds], constraint)


@pytest.mark.parametrize("own, lent, holds", [(4, 0, 2), (6, 0, 3), (4, 2, 3), (4, 4, 4)])
def test_kueues_quota(gpuplan, own, lent, holds):
    pods = chat(labels={f"{q.KUEUE}/queue-name": "main", f"{q.KUEUE}/managed": "true"})
    objects = [q.flavor(), f.namespace("ml"), q.cluster_queue("ml", own), q.cluster_queue("idle", lent)]
    for pod in s.running_pods(pods):
        name = pod["metadata"]["name"]
        owners = f.metadata(name, "ml", f"Pod/{name}")["ownerReferences"]
        objects.append(q.with_metadata(q.running(name, ["n1"], 2, "ml")[0], ownerReferences=owners))
    result = run(gpuplan, [*objects, q.local_queue("ml"), *pods, HPA], nodes=2)
    assert s.limit(s.workload(result)) == (HOLDS[holds], "quota")


@pytest.mark.parametrize(
    "web_util, chat_breaks, web_breaks",
    [(60, 0.875, 0.5), (75, 0.25, 1.4)],  # At 75%, web asks at +20%, before chat, and two hold 180 / 75.
)
def test_the_first_to_ask_gets_the_last_gpus(gpuplan, web_util, chat_breaks, web_breaks):
    objects = [*chat(), HPA, *s.deployment("web", ["n1"], 2), s.hpa("web", 100)]
    result = run(gpuplan, objects, util={"chat": 72, "web": web_util})
    assert [s.workload(result, name)["breaksAtGrowth"] for name in ("chat", "web")] == approx(
        [chat_breaks, web_breaks]
    )
    assert result["pools"][0]["breaksAtGrowth"] == approx(min(chat_breaks, web_breaks))


@pytest.mark.parametrize(
    "spec, holds",
    [({"priority": 1000}, 4), ({"priority": 0}, 2), ({"priority": 1000, "preemptionPolicy": "Never"}, 2)],
)
def test_new_replicas_evict_lower_priorities(gpuplan, spec, holds):
    result = run(gpuplan, [*chat(**spec), HPA, *s.owned_pods("Job/train", ["n1"], 4, priority=0)])
    assert (s.limit(s.workload(result)), "growth-evicts" in rules(result)) == (
        (HOLDS[holds], "scheduling"),
        holds == 4,
    )


def test_a_service_whose_replicas_are_evicted_breaks_then(gpuplan):
    objects = [*chat(priority=1000), HPA, *s.deployment("web", ["n1"], 4, priority=0)]
    result = run(gpuplan, objects, util={"chat": 72, "web": 9})
    assert (s.workload(result, "web")["breaksAtGrowth"], result["risk"]) == (HOLDS[2], "risk")


@pytest.mark.parametrize("gpus, holds", [(2, 3), (4, 2), (8, 4)])
def test_pods_that_wait_already_go_first_if_they_fit(gpuplan, gpus, holds):
    result = run(gpuplan, [*chat(), HPA, *s.owned_pods("Job/train", [None], gpus)])
    assert s.limit(s.workload(result)) == (HOLDS[holds], "scheduling")


@pytest.mark.parametrize("scalers", [[], [HPA]])
def test_a_replica_that_has_no_node_serves_nothing(gpuplan, scalers):
    entry = s.workload(run(gpuplan, chat(["n1", "n1", None], 4) + scalers))
    assert (entry["replicas"], entry["runningReplicas"], s.limit(entry)) == (3, 2, (HOLDS[2], "scheduling"))


@pytest.mark.parametrize("hours, breaks", [(0.2, 40 / 24 - 1), (2, 30 / 24 - 1)])
def test_a_replica_that_stays_unready_serves_nothing(gpuplan, hours, breaks):
    *ready, last = chat(["n1"] * 4)
    objects = [*s.nodes(), *ready, s.started(last, hours, None)]
    entry = s.workload(s.forecast(gpuplan, objects, s.vllm(ready, 8), "--capacity", 10))
    assert entry["breaksAtGrowth"] == approx(breaks)


@pytest.mark.parametrize("why", ["terminating", "surge", "node is down"])
def test_a_pod_that_will_not_stay_is_no_capacity(gpuplan, why):
    deployment, *stay, last = chat(["n1", "n1", "n2"], 4)
    if why == "terminating":
        last = q.with_metadata(last, deletionTimestamp=q.NOW)
    deployment = q.with_spec(deployment, replicas=3 if why == "node is down" else 2)
    objects = [q.node("n1"), q.node("n2", ready=why != "node is down"), deployment, *stay, last]
    result = s.forecast(gpuplan, objects, s.vllm(stay, 8), "--capacity", 10)
    assert s.workload(result)["breaksAtGrowth"] == HOLDS[2]


def test_an_unready_replicas_idle_gpu_is_no_headroom(gpuplan):
    *ready, last = chat(["n1"] * 3)
    util = {s.pod_name("chat", i): each for i, each in enumerate((72, 72, 0))}
    assert (
        s.workload(run(gpuplan, [*ready, s.started(last, 2, None)], util=util))["breaksAtGrowth"] == HOLDS[2]
    )


def test_replicas_that_must_keep_apart(gpuplan):
    term = {"labelSelector": {"matchLabels": {"app": "chat"}}, "topologyKey": q.HOST}
    affinity = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
    result = run(gpuplan, [*chat(["n1", "n2"], affinity=affinity), HPA], nodes=3)
    assert s.limit(s.workload(result)) == (HOLDS[3], "scheduling")


def test_more_replicas_on_a_shared_gpu_add_no_compute(gpuplan):
    objects = [f.time_sliced_node("n1", 1, 8), *chat(gpus=1), HPA]
    series = f.readings("n1", 0, f"ml/{s.pod_name('chat', 0)}", f.T4, util=s.samples(60))
    assert s.limit(s.workload(s.forecast(gpuplan, objects, series))) == (approx(0.5), "compute")  # 90 / 60


def test_replicas_that_claim_their_gpus(gpuplan):
    claims = [{"name": "gpu", "resourceClaimTemplateName": "one"}]
    request = {"name": "gpu", "exactly": {"deviceClassName": "gpu.nvidia.com"}}
    dra = "resource.k8s.io/v1"
    objects = [
        f.node("n", product=None, capacity={"cpu": 96, "pods": 110}),
        stacks.resource_slice("n", [stacks.dra_device(f"gpu-{i}") for i in range(3)]),
        q.manifest(dra, "DeviceClass", "gpu.nvidia.com", spec={}),
        q.manifest(
            dra, "ResourceClaimTemplate", "one", "ml", spec={"spec": {"devices": {"requests": [request]}}}
        ),
        *chat(["n", "n"], 0, resourceClaims=claims),
        *(stacks.claim(f"chat-{i}", f"gpu-{i}", s.pod_name("chat", i)) for i in range(2)),
        HPA,
    ]
    result = s.forecast(gpuplan, objects, s.vllm(objects, 8), "--capacity", 10)
    assert s.limit(s.workload(result)) == (HOLDS[3], "scheduling")


def test_time_to_ready_leaves_out_restarts_and_very_late_pods(gpuplan):
    objects = chat(["n1"] * 5, 1)
    starts = [(100, 0), (200, 0), (600, 0), (5000, 1), (7300, 0)]
    pods = [s.started(pod, 30, *start) for pod, start in zip(s.running_pods(objects), starts)]
    entry = s.workload(run(gpuplan, q.replaced(objects, *pods)))
    assert entry["timeToReady"] == {"pods": 3, "medianSeconds": 200, "longestSeconds": 600}


@pytest.mark.parametrize(
    "scalers, growth, replicas",
    [
        ([HPA], "20%", None),
        ([HPA], "30%", 3),
        ([HPA], "400%", 4),
        ([s.hpa("chat", 3)], "100%", 3),
        ([], "30%", None),
    ],
)
def test_the_minimum_to_set_beforehand(gpuplan, scalers, growth, replicas):
    assert s.workload(run(gpuplan, chat() + scalers, "--growth", growth))["minReplicasBeforehand"] == replicas


def rolling(surge, unavailable):
    return {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": surge, "maxUnavailable": unavailable}}


@pytest.mark.parametrize(
    "replicas, util, strategy, outcome, rule",
    [
        (3, 45, None, "fits", None),  # 25% of 3 rounds down to none, and there is room for a fourth.
        (4, 45, None, "fits", None),  # 4 * 45 / 90 * 1.3 = 2.6 fit on 3.
        (4, 63, None, "dips", "rollout-dips"),  # 3.64 do not.
        (4, 45, rolling(1, 0), "stalls", "rollout-stalls"),
        (4, 45, rolling(0, "50%"), "dips", "rollout-dips"),
        (3, 45, {"type": "Recreate"}, "dips", None),
    ],
)
def test_a_rolling_update_at_the_peak(gpuplan, replicas, util, strategy, outcome, rule):
    result = run(gpuplan, chat(["n1"] * replicas, strategy=strategy), util=util)
    update = s.workload(result)["rollingUpdate"]
    assert (update["outcome"], update["fits"]) == (outcome, outcome == "fits")
    assert [each for each in rules(result) if each.startswith("rollout")] == [rule] * bool(rule)


def test_the_growth_takes_the_room_that_an_update_needs(gpuplan):
    objects = [*chat(["n1"] * 3, strategy=rolling(1, 0)), HPA]  # 2.4 * 1.3 needs the fourth.
    outcomes = [
        s.workload(run(gpuplan, objects, "--growth", g))["rollingUpdate"]["outcome"] for g in ("0%", "30%")
    ]
    assert outcomes == ["fits", "stalls"]
