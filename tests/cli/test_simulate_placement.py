"""Where pods land: gangs, priorities, NUMA zones and DRA devices. The filters are in tests/e2e."""

import pytest

from support import fleet as f
from support import queues as q
from support import stacks as s
from support.fleet import GPU
from support.queues import preempted, simulate, started, waits
from support.results import rules

GANGS = {
    "JobSet": q.job_set("train", 3),
    "PyTorchJob": q.pytorch_job("train", 2),
    "Workload": q.job("train", 3),
    "PodGroup": q.plain_job("train", 3),
}
GANGS["PodGroup"]["spec"]["template"]["metadata"]["labels"] = {"scheduling.x-k8s.io/pod-group": "train"}


@pytest.mark.parametrize("kind", GANGS)
def test_a_gang_that_does_not_fit_takes_nothing(gpuplan, kind):
    cluster = q.two_teams(q.cluster_queue("red", 24))
    result = simulate(gpuplan, cluster, submit=[GANGS[kind], q.plain_job("after", 2)])
    assert started(result) == {"after": {"n1": 1, "n2": 1}}
    assert waits(result) == {"train": ("pending", "capacity")} and "2 of its 3 pods" in q.why(result)
    assert rules(result) == ["job-never-starts"]
    assert started(simulate(gpuplan, cluster, "--add-nodes", "n1=1", submit=GANGS[kind])) == {
        "train": {"n1": 1, "n1+1": 1, "n2": 1}
    }


@pytest.mark.parametrize(
    "manifest",
    [q.plain_job("serve", 3), q.deployment("serve", 3), q.deployment("serve", 3, kind="ReplicaSet")],
    ids=lambda manifest: manifest["kind"],
)
def test_other_pods_start_one_by_one(gpuplan, manifest):
    result = simulate(gpuplan, q.no_kueue(), submit=manifest)
    assert started(result) == {"serve": {"n1": 1, "n2": 1}}
    (entry,) = result["waiting"]
    assert (entry["state"], entry["runningPods"], entry["pods"], entry["gpus"]) == ("partial", 2, 3, 24)
    assert rules(result) == ["job-waits"]


def test_a_resource_quota_lets_replicas_in_and_keeps_a_gang_out_whole(gpuplan):
    cluster = q.no_kueue(f.quota("red", 10, 0))
    result = simulate(gpuplan, cluster, submit=[q.job_set("gang", 3, 4), q.deployment("serve", 3, 4)])
    assert waits(result) == {"gang": ("pending", "quota"), "serve": ("partial", "quota")}
    assert q.bounds(result, "red/limits", f"requests.{GPU}")[1] == (10, 0, 10, 8)


def test_the_default_scores_spread_small_pods_and_so_strand_a_large_one(gpuplan):
    small = q.deployment("small", 4, 1, limits={"cpu": 8, "memory": "64Gi"})
    result = simulate(gpuplan, q.no_kueue(nodes=4), submit=[small, q.pod("large", gpus=8)])
    assert started(result) == {"small": {"n1": 1, "n2": 1, "n3": 1, "n4": 1}}
    assert waits(result) == {"large": ("pending", "fragmentation")}
    assert "28 are free, but at most 7" in q.why(result) and rules(result) == ["job-waits"]


def test_pods_that_already_wait_go_first_on_a_new_node(gpuplan):
    cluster = q.no_kueue(q.pod("holder", "n1", 8), q.pod("patient", gpus=8), nodes=1)
    result = simulate(gpuplan, cluster, "--add-nodes", "n1=1", submit=q.pod("late", gpus=8))
    assert started(result) == {"patient": {"n1+1": 1}} and list(waits(result)) == ["late"]


def test_finished_pods_hold_nothing(gpuplan):
    cluster = q.no_kueue(f.pod("done", "n1", 8, phase="Succeeded"), nodes=1)
    assert started(simulate(gpuplan, cluster, submit=q.pod("next", gpus=8))) == {"next": {"n1": 1}}


@pytest.mark.parametrize("gpus, found", [(2, []), (3, ["job-never-starts"])])
def test_a_pod_above_a_limit_ranges_maximum_never_starts(gpuplan, gpus, found):
    most = q.manifest(
        "v1", "LimitRange", "small", "red", spec={"limits": [{"type": "Container", "max": {GPU: 2}}]}
    )
    assert rules(simulate(gpuplan, q.no_kueue(most), submit=q.pod("wide", gpus=gpus))) == found


def ranked(*more):
    """Both nodes are full. The pods of n2 have the lower priorities."""
    pods = [q.pod("whole", "n1", 8, priority=50), q.pod("low", "n2", 4, hours=6, priority=1)]
    return q.no_kueue(*pods, q.pod("middle", "n2", 4, priority=10), *more)


def test_a_pod_evicts_no_more_than_it_needs_where_priorities_are_lowest(gpuplan):
    result = simulate(gpuplan, ranked(), submit=q.pod("vip", gpus=4, priorityClassName="high"))
    assert started(result) == {"vip": {"n2": 1}} and preempted(result) == [("low", "PodPriority", "vip")]
    assert (result["total"]["lostGpuHours"], result["confidence"]) == (24, "medium")


@pytest.mark.parametrize("value, policy", [(1, "PreemptLowerPriority"), (1000, "Never")])
def test_a_pod_evicts_neither_its_equals_nor_anyone_if_its_class_forbids(gpuplan, value, policy):
    cluster = ranked(q.priority_class("own", value, preemptionPolicy=policy))
    result = simulate(gpuplan, cluster, submit=q.pod("vip", gpus=4, priorityClassName="own"))
    assert (started(result), preempted(result), result["confidence"]) == ({}, [], "high")


def test_a_gang_evicts_nobody_unless_all_of_it_then_starts(gpuplan):
    cluster = ranked(q.priority_class("own", 20))
    result = simulate(gpuplan, cluster, submit=q.job_set("train", 2, priorityClassName="own"))
    assert (started(result), preempted(result)) == ({}, [])


def test_an_evicted_replica_moves_and_evicts_in_its_turn(gpuplan):
    pods = [
        q.pod("chat-0", "n1", 8, owner="StatefulSet/chat", priority=50),
        q.pod("low", "n2", 8, priority=1),
    ]
    vip = q.pod("vip", gpus=8, priorityClassName="high", nodeSelector={q.HOST: "n1"})
    result = simulate(gpuplan, q.no_kueue(*pods), submit=vip)
    assert preempted(result) == [("chat", "PodPriority", "vip"), ("low", "PodPriority", "chat")]
    assert [each["state"] for each in result["preempted"]] == ["running", "gone"]


def test_a_pod_that_evicts_part_of_a_gang_costs_it_all_its_work(gpuplan):
    cluster = q.two_teams(*q.running("train", ["n1", "n2"], hours=4))
    result = simulate(gpuplan, cluster, submit=q.pod("vip", ns="blue", priorityClassName="high"))
    assert preempted(result) == [("train", "PodPriority", "vip")] and result["total"]["lostGpuHours"] == 64


def test_a_priority_class_that_does_not_exist_refuses_the_pod(gpuplan):
    result = simulate(gpuplan, q.no_kueue(), submit=q.pod("vip", priorityClassName="hihg"))
    assert waits(result) == {"vip": ("pending", "configuration")} and rules(result) == ["job-never-starts"]


WORDS = {"none": "None", "best-effort": "BestEffort", "restricted": "Restricted"}


def zones(policy, free, scope="container", node="n1", in_one_word=False):
    """Each zone has 4 GPUs and 48 CPUs. `free` is its free GPUs."""

    def zone(index, gpus):
        stock = [(GPU, 4, gpus), ("cpu", 48, 48)]
        resources = [
            {"name": n, "capacity": str(a), "allocatable": str(a), "available": str(b)} for n, a, b in stock
        ]
        return {"name": f"node-{index}", "type": "Node", "resources": resources}

    fields = {"zones": [zone(*each) for each in enumerate(free)]}
    if in_one_word:
        word = WORDS.get(policy, "SingleNUMANode")
        fields["topologyPolicies"] = [word if policy == "none" else f"{word}{scope.title()}Level"]
    else:
        settings = {"topologyManagerPolicy": policy, "topologyManagerScope": scope}
        fields["attributes"] = [{"name": name, "value": value} for name, value in settings.items()]
    return q.manifest("topology.node.k8s.io/v1alpha2", "NodeResourceTopology", node, **fields)


@pytest.mark.parametrize("scope, in_one_word", [("container", False), ("pod", True)])
@pytest.mark.parametrize(
    "policy, admits",
    [
        ("none", [True, True, True]),
        ("best-effort", [True, True, True]),
        ("restricted", [False, True, True]),
        ("single-numa-node", [False, True, False]),
    ],
)
def test_each_numa_policy_admits_what_the_kubelet_would(gpuplan, policy, admits, scope, in_one_word):
    cases = {"n1": (2, (1, 1)), "n2": (4, (4, 0)), "n3": (8, (4, 4))}
    cluster, pods = q.no_kueue(nodes=3), []
    for node, (wanted, free) in cases.items():
        cluster += [zones(policy, free, scope, node, in_one_word), q.pod(f"on-{node}", node, 8 - sum(free))]
        pods.append(q.pod(node, gpus=wanted, nodeSelector={q.HOST: node}))
    result = simulate(gpuplan, cluster, submit=pods)
    assert [node in started(result) for node in cases] == admits
    assert set(waits(result).values()) <= {("pending", "topology")}
    assert ("job-never-starts" in rules(result)) == (policy == "single-numa-node")


@pytest.mark.parametrize("cpu, starts", [(16, False), (64, True), ("16500m", True)])
def test_restricted_refuses_all_gpus_with_exclusive_cpus_that_fit_one_zone(gpuplan, cpu, starts):
    wide = q.pod("wide", gpus=8, limits={"cpu": cpu, "memory": "8Gi"})
    result = simulate(gpuplan, q.no_kueue(zones("restricted", (4, 4)), nodes=1), submit=wide)
    assert bool(started(result)) == starts


@pytest.mark.parametrize("in_one_word", [False, True])
@pytest.mark.parametrize("scope, starts", [("container", True), ("pod", False)])
def test_pod_scope_aligns_the_containers_together(gpuplan, scope, starts, in_one_word):
    cluster = q.no_kueue(zones("single-numa-node", (4, 4), scope, in_one_word=in_one_word), nodes=1)
    pair = q.pod("pair", containers=[q.container(3, name) for name in "ab"])
    assert bool(started(simulate(gpuplan, cluster, submit=pair))) == starts


def test_pods_use_up_the_zones_and_a_new_node_has_them_free(gpuplan):
    cluster = q.no_kueue(zones("single-numa-node", (4, 4)), nodes=1)
    jobs = [q.deployment("threes", 2, 3), q.pod("two", gpus=2)]
    assert waits(simulate(gpuplan, cluster, submit=jobs)) == {"two": ("pending", "topology")}
    result = simulate(gpuplan, cluster, "--add-nodes", "n1=1", submit=[q.pod("five", gpus=5), *jobs])
    assert list(waits(result)) == ["five"]


@pytest.mark.parametrize("strict, other, found", [("n1", "n2", ["numa-trap"]), ("n2", "n1", [])])
def test_it_is_a_trap_when_the_preferred_node_would_refuse(gpuplan, strict, other, found):
    # The CPUs that are taken make n2 score lower.
    busy = q.pod("busy", "n2", 0, limits={"cpu": 48, "memory": "500Gi"})
    cluster = q.no_kueue(zones("single-numa-node", (4, 4), node=strict), busy)
    result = simulate(gpuplan, cluster, submit=q.pod("wide", gpus=8))
    assert (started(result), rules(result), result["verdict"]) == ({"wide": {other: 1}}, found, "normal")


def selectors(expression):
    return [{"cel": {"expression": expression}}] if expression else []


def with_devices(count, expression=None, device_class="gpu.nvidia.com", **request):
    """n1 has 4 A100s, one of them claimed, and n2 has 2 H100s. The template "gpus" claims `count` devices."""
    kinds = {"n1": (4, f.A100), "n2": (2, f.H100)}
    objects = [
        f.node(name, n, model, capacity={"cpu": 96, "pods": 110}) for name, (n, model) in kinds.items()
    ]
    for name, (n, model) in kinds.items():
        devices = [s.dra_device(f"gpu-{i}", productName=model, uuid=f"GPU-{name}-{i}") for i in range(n)]
        objects.append(s.resource_slice(name, devices, node=name))
    asked = {"deviceClassName": device_class, "count": count, "selectors": selectors(expression), **request}
    claim = {"spec": {"devices": {"requests": [{"name": "gpu", "exactly": q.stated(asked)}]}}}
    by_driver = {"selectors": selectors('device.driver == "gpu.nvidia.com"')}
    objects += [q.manifest("resource.k8s.io/v1", "DeviceClass", device_class, spec=by_driver)]
    objects += [q.manifest("resource.k8s.io/v1", "ResourceClaimTemplate", "gpus", "ml", spec=claim)]
    holder = q.pod("holder", "n1", 0, "ml", 3, resourceClaims=[{"name": "gpu", "resourceClaimName": "held"}])
    one = {"devices": {"requests": [{"name": "gpu", "exactly": {"deviceClassName": device_class}}]}}
    return [*objects, holder, {**s.claim("held", "gpu-0", "holder", node="n1"), "spec": one}]


def claiming(pods, template="gpus"):
    claims = [{"name": "gpu", "resourceClaimTemplateName": template}]
    return q.deployment("serve", pods, 0, "ml", resourceClaims=claims)


@pytest.mark.parametrize(
    "count, options, nodes",
    [
        (1, {}, {"n1": 3, "n2": 2}),
        (2, {}, {"n1": 1, "n2": 1}),
        (3, {}, {"n1": 1}),
        (4, {}, None),
        (1, {"expression": f'device.attributes["gpu.nvidia.com"].productName == "{f.H100}"'}, {"n2": 2}),
        (None, {"allocationMode": "All"}, {"n2": 1}),
    ],
)
def test_claims_get_the_free_devices_of_one_node(gpuplan, count, options, nodes):
    result = simulate(gpuplan, with_devices(count, **options), submit=claiming(6))
    assert started(result).get("serve") == nodes and "devices" in q.why(result)
    assert (result["verdict"], result["confidence"]) == ("normal", "high")
    assert not count or result["waiting"][0]["gpus"] == 6 * count


@pytest.mark.parametrize("count, template", [(5, "gpus"), (1, "absent")])
def test_a_claim_that_no_node_could_meet_never_starts(gpuplan, count, template):
    assert rules(simulate(gpuplan, with_devices(count), submit=claiming(1, template))) == ["job-never-starts"]


@pytest.mark.parametrize("device_class", ["gpu.nvidia.com", "h100"])
def test_claimed_gpus_count_as_work_lost_and_a_new_node_has_its_own(gpuplan, device_class):
    cluster = with_devices(4, device_class=device_class)
    result = simulate(gpuplan, cluster, "--drain", "n1", "--add-nodes", "n1=1", submit=claiming(1))
    assert started(result) == {"serve": {"n1+1": 1}}
    assert (result["total"]["gpus"], result["total"]["lostGpuHours"]) == (1, 3)


def test_a_selector_that_is_not_understood_lowers_the_confidence(gpuplan):
    larger = 'device.capacity["gpu.nvidia.com"].memory.compareTo(quantity("80Gi")) >= 0'
    assert simulate(gpuplan, with_devices(1, larger), submit=claiming(1))["confidence"] == "medium"
