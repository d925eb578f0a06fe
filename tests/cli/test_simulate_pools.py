"""Pools that can grow: Karpenter's, and those of the configuration."""

import json

import pytest

from support import queues as q
from support.fleet import GPU
from support.queues import requirement, simulate, started, waits
from support.results import rules

ZONE = "topology.kubernetes.io/zone"
TAINT = {"key": GPU, "value": "present", "effect": "NoSchedule"}
TOLERATES = {"tolerations": [{"key": GPU, "operator": "Exists"}]}
CPU_ONLY = [q.node("system", 0, 4, product=None), q.pod("dns", "system", 0, "kube-system")]


def full(pool, *more):
    """The pool has one node of 8 GPUs and 96 CPUs, and all its GPUs are held."""
    return q.replaced([pool, q.pool_node("n1"), q.pod("holder", "n1", 8)], *more)


def at_limit(result):
    return {
        q.name_of(each): (each["startsAtLimit"], {pool["name"]: pool["count"] for pool in each["newNodes"]})
        for each in result["waiting"]
    }


def why_not(result):
    return result["waiting"][0]["reasonsAtLimit"][0]["message"]


@pytest.mark.parametrize(
    "limits", [{GPU: 24}, {GPU: 31}, {"cpu": 288}, {"memory": "3000Gi"}, {"nodes": 3}], ids=str
)
def test_a_pool_grows_by_whole_nodes_up_to_its_limit(gpuplan, limits):
    result = simulate(
        gpuplan, full(q.node_pool(limits=limits)), submit=[q.job_set("a", 3), q.job_set("b", 2)]
    )
    assert started(result) == {} and at_limit(result) == {"a": (False, {}), "b": (True, {"gpu": 2})}
    assert next(iter(limits)) in why_not(result)
    (pool,) = result["nodePools"]
    assert [pool[key] for key in ("source", "nodes", "gpus", "gpusAtLimit", "newNodes")] == [
        "karpenter",
        1,
        8,
        24,
        2,
    ]
    # With the cluster to itself, a has three nodes.
    assert result["verdict"] == "normal" and "cloud" in json.dumps(result["assumptions"])


def test_a_job_beyond_the_limit_never_starts_and_the_limit_is_the_evidence(gpuplan):
    result = simulate(gpuplan, full(q.node_pool(limits={GPU: 24})), submit=q.job_set("train", 4))
    assert rules(result) == ["job-never-starts"] and "24" in result["findings"][0]["evidence"]


def test_waiting_jobs_share_the_room_and_small_pods_share_a_node(gpuplan):
    cluster = full(q.node_pool(limits={GPU: 16}), q.pod("first", gpus=4))
    result = simulate(gpuplan, cluster, submit=[q.pod("second", gpus=4), q.pod("third")])
    assert at_limit(result) == {"first": (True, {"gpu": 1}), "second": (True, {}), "third": (False, {})}


def test_a_pool_without_limits_has_no_largest_size(gpuplan):
    result = simulate(gpuplan, full(q.node_pool()), submit=q.job_set("train", 50))
    assert (
        at_limit(result) == {"train": (True, {"gpu": 50})} and result["nodePools"][0]["gpusAtLimit"] is None
    )


def test_without_a_known_pool_the_answer_at_the_limit_is_unknown(gpuplan):
    result = simulate(gpuplan, q.no_kueue(), submit=q.job_set("train", 3))
    assert at_limit(result) == {"train": (None, {})} and result["nodePools"] == []


def test_the_heavier_pool_grows_first(gpuplan):
    cluster = full(q.node_pool(), q.node_pool("reserved", {GPU: 16}, weight=50))
    result = simulate(gpuplan, cluster, submit=q.job_set("train", 3))
    assert at_limit(result) == {"train": (True, {"reserved": 2, "gpu": 1})}


def test_only_a_pools_lasting_taints_keep_pods_off(gpuplan):
    pool = q.node_pool(taints=[TAINT])
    pool["spec"]["template"]["spec"]["startupTaints"] = [{"key": "starting", "effect": "NoSchedule"}]
    result = simulate(gpuplan, full(pool), submit=[q.pod("plain"), q.pod("tolerant", **TOLERATES)])
    assert at_limit(result) == {"plain": (False, {}), "tolerant": (True, {"gpu": 1})}


def test_a_new_node_has_the_labels_that_its_pool_defines(gpuplan):
    pool = q.node_pool(requirements=[requirement(ZONE, "a", "b")], labels={"team": "red"})
    selectors = {
        "zone": {ZONE: "b"},
        "label": {"team": "red"},
        "pool": {"karpenter.sh/nodepool": "gpu"},
        "other-zone": {ZONE: "c"},
        "other-label": {"team": "blue"},
        "other-type": {q.INSTANCE: "small"},
        "discovered": {f"{GPU}.count": "8"},
    }
    pods = [q.pod(name, gpus=8, nodeSelector=selector) for name, selector in selectors.items()]
    answers = {
        name: starts for name, (starts, _) in at_limit(simulate(gpuplan, full(pool), submit=pods)).items()
    }
    assert answers == {name: name in ("zone", "label", "pool") for name in selectors}


NOT_READY = {"conditions": [{"type": "Ready", "status": "False"}]}


@pytest.mark.parametrize(
    "pool", [q.node_pool(replicas=1), {**q.node_pool(), "status": NOT_READY}], ids=["static", "not ready"]
)
def test_some_pools_do_not_grow(gpuplan, pool):
    result = simulate(gpuplan, full(pool), submit=q.pod("next"))
    assert at_limit(result) == {"next": (False, {})} and result["nodePools"][0]["gpusAtLimit"] == 8


def test_an_empty_pool_of_a_known_instance_type_is_sized_from_the_table(gpuplan):
    cluster = [*CPU_ONLY, q.node_pool(limits={GPU: 16}, types=["p5.48xlarge"])]
    result = simulate(gpuplan, cluster, submit=[q.job_set("train", 2), q.pod("nine", gpus=9)])
    assert at_limit(result) == {"train": (True, {"gpu": 2}), "nine": (False, {})}
    assert [result["nodePools"][0][key] for key in ("nodes", "gpus", "gpusAtLimit")] == [0, 0, 16]
    assert "table of instance types" in json.dumps(result["assumptions"])


def test_small_nodes_are_launched_when_the_limit_has_no_room_for_a_large_one(gpuplan):
    cluster = [*CPU_ONLY, q.node_pool(limits={GPU: 6}, types=["g5.xlarge", "g5.12xlarge", "g5.48xlarge"])]
    result = simulate(gpuplan, cluster, submit=q.job_set("train", 6, 1))
    assert at_limit(result)["train"][0] is True and result["nodePools"][0]["gpusAtLimit"] == 6


@pytest.mark.parametrize("pods, gpus, starts", [(1, 8, None), (1, 17, False), (3, 8, False)])
def test_an_unknown_kind_of_node_gives_no_answer_unless_the_limit_does(gpuplan, pods, gpus, starts):
    cluster = [*CPU_ONLY, q.node_pool(limits={GPU: 16}, types=["unheard-of"])]
    result = simulate(gpuplan, cluster, submit=q.job_set("train", pods, gpus))
    assert at_limit(result) == {"train": (starts, {})}
    assert result["verdict"] == ("normal" if starts is None else "risk")


def test_a_pool_of_plain_instances_brings_no_gpus(gpuplan):
    plain = q.node_pool(
        types=None, requirements=[requirement("karpenter.k8s.aws/instance-category", "c", "m")]
    )
    assert at_limit(simulate(gpuplan, [*CPU_ONLY, plain], submit=q.pod("next"))) == {"next": (False, {})}


def test_a_claim_in_flight_counts_against_the_limit_and_brings_its_node(gpuplan):
    cluster = full(q.node_pool(limits={GPU: 16}), q.node_claim("c1", "n1"), q.node_claim("c2"))
    result = simulate(gpuplan, cluster, submit=[q.pod(name, gpus=8) for name in "ab"])
    assert started(result) == {} and at_limit(result) == {"a": (True, {}), "b": (False, {})}
    assert (result["nodePools"][0]["nodes"], result["nodePools"][0]["gpus"]) == (2, 16)


def test_a_claim_whose_node_is_still_starting_brings_it_too(gpuplan):
    # The node has registered, and is not ready and offers no GPUs until its driver is in.
    starting = q.pool_node("n2", gpus=0, ready=False)
    cluster = full(q.node_pool(limits={GPU: 16}), q.node_claim("c2", "n2"), starting)
    result = simulate(gpuplan, cluster, submit=q.job_set("train", 1))
    assert at_limit(result) == {"train": (True, {})}


def test_the_verdict_is_the_same_while_a_node_is_starting(gpuplan):
    pool = {**q.node_pool(limits={GPU: 16}), "status": {"resources": {GPU: "16", "nodes": "2"}}}
    cluster = full(pool, q.node_claim("c2", "n2"), q.pool_node("n2", gpus=0, ready=False))
    assert simulate(gpuplan, cluster, submit=q.job_set("train", 2))["verdict"] == "normal"


@pytest.mark.parametrize("cpu, starts", [(90, True), (91, False)])
def test_daemon_sets_take_their_part_of_a_new_node(gpuplan, cpu, starts):
    agent = q.pod("agent", "n1", 0, "kube-system", owner="DaemonSet/agent", limits={"cpu": 6})
    result = simulate(gpuplan, full(q.node_pool(), agent), submit=q.pod("next", limits={"cpu": cpu}))
    assert at_limit(result)["next"][0] is starts


@pytest.mark.parametrize("nodes", [0, 1, 3])
@pytest.mark.parametrize("limit, verdict", [(16, "normal"), (15, "risk")])
def test_the_verdict_on_a_lower_limit_is_the_same_however_far_the_pool_has_grown(
    gpuplan, nodes, limit, verdict
):
    def pool(gpus):
        return q.node_pool(limits={GPU: gpus}, types=["p5.48xlarge"])

    cluster = [*q.without(q.two_teams(q.finished("weekly", 2)), "Node"), *CPU_ONLY, pool(32)]
    cluster += [q.pool_node(f"n{i}", instance="p5.48xlarge") for i in range(nodes)]
    assert simulate(gpuplan, cluster, apply=pool(limit))["verdict"] == verdict


def test_a_drained_node_of_a_pool_is_replaced(gpuplan):
    cluster = full(q.node_pool(limits={GPU: 8}), q.pod("holder", "n1", 8, owner="StatefulSet/chat"))
    assert rules(simulate(gpuplan, cluster, "--drain", "n1")) == ["work-evicted"]


def test_more_nodes_do_not_help_a_job_that_lacks_quota(gpuplan):
    cluster = q.two_teams(q.pool_node("n1"), q.node_pool(), *q.running("all", ["n1", "n2"]))
    result = simulate(gpuplan, cluster, submit=q.job("next"))
    assert waits(result) == {"next": ("queued", "quota")} and at_limit(result) == {"next": (False, {})}


def test_an_admitted_job_grows_the_pool_of_its_flavor(gpuplan):
    pools = [
        q.node_pool(name, labels={"model": name}, weight=weight) for name, weight in (("a", 9), ("b", 1))
    ]
    cluster = q.two_teams(q.pool_node("n1", "a"), q.flavor(nodeLabels={"model": "b"}), *pools)
    assert at_limit(simulate(gpuplan, cluster, submit=q.job("train", 2))) == {"train": (True, {"b": 2})}


def test_nodes_can_be_added_to_a_pool_by_its_name(gpuplan):
    result = simulate(gpuplan, full(q.node_pool()), "--add-nodes", "gpu=2", submit=q.job_set("train", 2))
    assert started(result) == {"train": {"gpu+1": 1, "gpu+2": 1}} and result["nodePools"][0]["nodes"] == 3
    unknown = q.arguments(gpuplan, [*CPU_ONLY, q.node_pool()], "--add-nodes", "gpu=2")
    assert "--apply" in gpuplan.error(*unknown, code=2)


def configured(**fields):
    return {
        "nodePools": [q.stated({"name": "h100", "nodeLabels": {"pool": "h100"}, "maxNodes": 3, **fields})]
    }


def test_a_configured_pool_copies_its_node_up_to_its_maximum(gpuplan):
    cluster = [q.node("n1", labels={"pool": "h100"}), q.pod("holder", "n1", 8)]
    # Unlike Karpenter, such an autoscaler takes the labels of a node that it has.
    jobs = [q.job_set("a", 3), q.job_set("b", 2, nodeSelector={f"{GPU}.count": "8"})]
    result = simulate(gpuplan, cluster, submit=jobs, config=configured(cluster="lab"))
    assert at_limit(result) == {"a": (False, {}), "b": (True, {"h100": 2})}
    assert (result["nodePools"][0]["source"], result["nodePools"][0]["gpusAtLimit"]) == ("configuration", 24)
    assert simulate(gpuplan, cluster, submit=jobs, config=configured(cluster="other"))["nodePools"] == []


def test_an_empty_configured_pool_needs_its_node_described(gpuplan):
    jobs = [q.job_set("tolerant", 3, **TOLERATES), q.pod("plain")]
    described = configured(allocatable={"cpu": 200, "memory": "1800Gi", GPU: 8}, taints=[TAINT])
    result = simulate(gpuplan, CPU_ONLY, submit=jobs, config=described)
    assert at_limit(result) == {"tolerant": (True, {"h100": 3}), "plain": (False, {})}
    assert at_limit(simulate(gpuplan, CPU_ONLY, submit=jobs[0], config=configured())) == {
        "tolerant": (None, {})
    }


@pytest.mark.parametrize(
    "fields, words",
    [
        ({"maxNodes": None}, "maxNodes"),
        ({"maxNodes": -1}, "maxNodes"),
        ({"maxnodes": 3}, "maxNodes"),
        ({"nodeLabels": None}, "nodeLabels"),
        ({"allocatable": {"cpu": "many"}}, "cpu"),
    ],
)
def test_a_pool_that_is_badly_configured_is_an_error(gpuplan, fields, words):
    assert words in gpuplan.error(*q.arguments(gpuplan, CPU_ONLY, config=configured(**fields)), code=2)
