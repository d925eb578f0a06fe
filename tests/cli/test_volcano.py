"""Volcano's decisions in the twin. Each expected value is worked out from the rules in docs/volcano.md."""

import random
from fractions import Fraction

import pytest

from support import queues as q
from support import volcano as v
from support import waiting as w
from support.fleet import GPU
from support.queues import bounds, preempted, simulate, started, waits, why
from support.results import rules


def used(result, *queues):
    return [bounds(result, name)[1][3] for name in queues]


def nodes_of(result, name):
    return sorted(started(result)[name])


# Proportion


def test_what_one_queue_does_not_ask_for_is_divided_by_weight(gpuplan):
    # First 25, 25 and 50. Red asks for only 10, and its 15 go 1:2 to the others.
    asks = {"red": 10, "blue": 60, "green": 80}
    objects = [q.node("n1", 50), q.node("n2", 50), v.queue("green", weight=2)]
    for name, pods in asks.items():
        objects += v.live(name, [None] * pods, 1, name, least=1)
    assert used(simulate(gpuplan, v.cluster(*objects)), *asks) == [10, 30, 60]


def test_a_share_of_seven_and_a_half_starts_no_pod_of_eight(gpuplan):
    jobs = [*v.live("whole", [None]), *v.live("small", [None] * 8, 1, "blue", least=1)]
    result = simulate(gpuplan, v.cluster(q.node("n2", 7), *jobs))
    assert used(result, "red", "blue") == [0, 7]
    assert waits(result) == {"whole": ("pending", "quota"), "small": ("partial", "quota")}
    assert all("is 7.5 of" in each["reasons"][0]["message"] for each in result["waiting"])


def test_a_queue_alone_gets_the_whole_cluster(gpuplan):
    assert started(simulate(gpuplan, v.cluster(), submit=[v.vcjob("a", 2)])) == {"a": {"n1": 1, "n2": 1}}


@pytest.mark.parametrize("sharing", ["proportion", "capacity"])
@pytest.mark.parametrize("limit", [v.queue("red", capability=12), v.queue("blue", guarantee=4)])
def test_a_capability_or_an_idle_guarantee_keeps_a_job_from_being_enqueued(gpuplan, sharing, limit):
    jobs = [v.vcjob("a"), v.vcjob("b"), v.vcjob("c", gpus=4)]
    result = simulate(gpuplan, v.cluster(v.settings(v.STOCK, sharing), limit), submit=jobs)
    assert (set(started(result)), waits(result)) == ({"a", "c"}, {"b": ("pending", "quota")})
    assert f'"red" may hold 12 of {GPU}; 12 is held or promised, and it needs 8' in why(result)


def test_proportion_reclaims_down_to_the_share(gpuplan):
    # Weights 3:1 make 12 and 4. Blue's pods of 4 go until it has one left.
    blue = [item for i in range(4) for item in v.live(f"b{i}", [f"n{i // 2 + 1}"], 4, "blue")]
    objects = v.cluster(v.settings(v.RECLAIMS, "proportion"), v.queue("red", weight=3), *blue)
    result = simulate(gpuplan, objects, submit=[v.vcjob("a", 4, 4, least=3)])
    assert used(result, "red", "blue") == [12, 4]
    assert [each[1:] for each in preempted(result)] == [("Reclaim", "a")] * 3


# Capacity


def test_a_queue_borrows_beyond_what_it_deserves(gpuplan):
    result = simulate(gpuplan, v.by_capacity(), submit=[v.vcjob("a", 2)])
    assert bounds(result, "red") == ((8, 8, 16, 0), (8, 8, 16, 16))
    assert result["started"][0]["borrows"] and result["started"][0]["queue"] == "red"


def test_reclaim_takes_the_first_node_that_it_can_clear(gpuplan):
    result = simulate(gpuplan, v.by_capacity(*v.blue_holds_all()), submit=[v.vcjob("a")])
    assert (preempted(result), started(result)) == ([("old", "Reclaim", "a")], {"a": {"n1": 1}})
    assert (result["total"]["lostGpuHours"], waits(result)) == (8 * 5, {"old": ("pending", "capacity")})


def test_reclaim_breaks_a_gang_and_all_its_work_is_lost(gpuplan):
    gang = v.live("gang", ["n1", "n2"], queue="blue", hours=2)
    result = simulate(gpuplan, v.by_capacity(*gang), submit=[v.vcjob("a")])
    assert (result["total"]["gpus"], result["total"]["lostGpuHours"]) == (16, 32)
    assert used(result, "red", "blue") == [8, 0]


def test_a_job_loses_only_the_pods_beyond_its_minimum(gpuplan):
    elastic = v.live("elastic", ["n1", "n2"], queue="blue", least=1)
    result = simulate(gpuplan, v.by_capacity(*elastic), submit=[v.vcjob("a")])
    assert (result["total"]["gpus"], waits(result)["elastic"][0]) == (8, "partial")


ONE_TIER = [*v.FIRST_TIER, v.plugin("capacity")]
NOT_RECLAIMED = {
    "no such action": ([v.settings(v.STOCK, "capacity")], {}),
    "not reclaimable": ([v.queue("blue", 8, reclaimable=False)], {}),
    "the holder deserves it": ([v.queue("blue", 16)], {}),
    "the holder would fall below its guarantee": (
        [v.queue("blue", guarantee=9), v.queue("red", 7)],
        {"gpus": 4},
    ),
    "the job is beyond what its queue deserves": ([v.queue("red", 4)], {}),
    "only half the gang is deserved": ([], {"pods": 2}),
    "the job never preempts": ([], {"pod": {"preemptionPolicy": "Never"}}),
    "the pods are marked": (v.blue_holds_all(annotations={"volcano.sh/preemptable": "false"}), {}),
    "the gang plugin is in the same tier": ([v.settings(v.RECLAIMS, first=ONE_TIER)], {}),
    "16 and 8 are above 1.2 times 16": ([v.settings(v.RECLAIMS, "capacity", "overcommit")], {}),
}


@pytest.mark.parametrize("case", NOT_RECLAIMED)
def test_nothing_is_reclaimed_if(gpuplan, case):
    changes, job = NOT_RECLAIMED[case]
    result = simulate(gpuplan, v.by_capacity(*v.blue_holds_all(), *changes), submit=[v.vcjob("a", **job)])
    assert (preempted(result), list(waits(result))) == ([], ["a"])


def test_a_factor_of_one_and_a_half_lets_the_reclaimer_in(gpuplan):
    overcommit = v.plugin("overcommit", arguments={"overcommit-factor": 1.5})
    objects = v.by_capacity(*v.blue_holds_all(), v.settings(v.RECLAIMS, "capacity", overcommit))
    assert list(started(simulate(gpuplan, objects, submit=[v.vcjob("a")]))) == ["a"]


def test_pods_of_another_scheduler_are_never_reclaimed(gpuplan):
    plain = [q.pod(f"p{i}", f"n{i}", 8, "blue") for i in (1, 2)]
    result = simulate(gpuplan, v.by_capacity(*plain), submit=[v.vcjob("a")])
    assert (preempted(result), waits(result)) == ([], {"a": ("pending", "capacity")})


@pytest.mark.parametrize("red, first", [({}, "b"), ({"priority": 1}, "a")])
def test_queues_go_by_priority_and_then_by_the_lower_share(gpuplan, red, first):
    # Red holds all that it deserves, and blue nothing. One node is free.
    jobs = [*v.live("r", ["n1"]), *v.not_enqueued("a", hours=9), *v.not_enqueued("b", queue="blue")]
    result = simulate(gpuplan, v.by_capacity(v.queue("red", 8, **red), *jobs, actions=v.STOCK))
    assert set(waits(result)) == {"a", "b"} - {first}


# Hierarchy


def department(*more, capability=None, **options):
    """Red and blue are below lab. Green is beside it."""
    queues = [v.queue("lab", 8, capability), v.queue("green", 8)]
    queues += [v.queue(name, 4, parent="lab") for name in ("red", "blue")]
    return v.cluster(v.settings(v.RECLAIMS, v.HIERARCHY), *queues, *more, **options)


def test_a_parents_capability_binds_its_children_together(gpuplan):
    jobs = [v.vcjob("a"), v.vcjob("b", queue="blue"), v.vcjob("c", queue="green")]
    result = simulate(gpuplan, department(capability=12), submit=jobs)
    assert (set(started(result)), used(result, "lab", "green")) == ({"a", "c"}, [8, 8])
    assert '"lab" may hold 12' in why(result)


def test_without_the_switch_a_parent_means_nothing(gpuplan):
    objects = department(v.settings(v.STOCK, "capacity"), capability=12)
    assert waits(simulate(gpuplan, objects, submit=[v.vcjob("a"), v.vcjob("b", queue="blue")])) == {}


def test_a_parent_takes_no_jobs(gpuplan):
    result = simulate(gpuplan, department(), submit=[v.vcjob("a", queue="lab")])
    assert (waits(result), result["verdict"]) == ({"a": ("pending", "configuration")}, "risk")


def test_a_sibling_loses_before_a_stranger(gpuplan):
    # On one node of 16, blue is over by 2 and green by 2. Green's share is higher: 10 of 6.
    jobs = [*v.live("b", ["n1"] * 3, 2, "blue", least=1), *v.live("g", ["n1"] * 5, 2, "green", least=1)]
    objects = department(q.node("n1", 16), v.queue("green", 6), *jobs, nodes=1)
    assert preempted(simulate(gpuplan, objects, submit=[v.vcjob("a", gpus=2)])) == [("b", "Reclaim", "a")]


def test_nobody_is_evicted_to_get_under_a_parents_capability(gpuplan):
    blue = v.live("b", ["n1", "n2"], 4, "blue", least=1)
    result = simulate(gpuplan, department(*blue, capability=8), submit=[v.vcjob("a", gpus=4)])
    assert (preempted(result), waits(result)) == ([], {"a": ("pending", "quota")})
    assert bounds(result, "red")[0] == (4, 0, 8, 0)


def test_a_parent_that_is_missing_stops_every_queue(gpuplan):
    result = simulate(
        gpuplan, department(), apply=[v.queue("red", parent="typo")], submit=[v.vcjob("a", queue="green")]
    )
    assert "do not lead to the root" in why(result) and ("queue-broken", "critical", "green") in q.findings(
        result
    )


# Gangs


def test_a_gang_gets_all_its_nodes_or_none_and_a_later_job_overtakes_it(gpuplan):
    objects = v.by_capacity(q.pod("plain", "n1", 1))
    result = simulate(gpuplan, objects, submit=[v.vcjob("gang", 2), v.vcjob("small", queue="blue")])
    assert (started(result), waits(result)["gang"][0]) == ({"small": {"n2": 1}}, "pending")


@pytest.mark.parametrize("least, first, pods", [(3, v.FIRST_TIER, 0), (2, v.FIRST_TIER, 2), (3, [], 2)])
def test_three_pods_on_two_nodes(gpuplan, least, first, pods):
    objects = v.cluster(v.settings("allocate", "proportion", first=first))
    (job,) = simulate(gpuplan, objects, submit=[v.vcjob("a", 3, least=least)])["waiting"]
    assert job["runningPods"] == pods


def test_each_task_needs_its_own_minimum(gpuplan):
    # Two workers would make minAvailable, but the master fits no node.
    tasks = [v.task("master", 1, 9, minAvailable=1), v.task("worker", 2, 1, minAvailable=1)]
    assert started(simulate(gpuplan, v.cluster(), submit=[v.vcjob("a", tasks=tasks)])) == {}


def test_pods_that_name_a_pod_group_are_one_job(gpuplan):
    group, *pods = v.live("a", [None, None], queue="blue")
    group = q.with_metadata(group, ownerReferences=[])
    result = simulate(gpuplan, v.cluster(v.queue("blue", capability=8)), submit=[group, *pods])
    assert [(each["workload"], each["queue"], each["pods"]) for each in result["waiting"]] == [
        ("PodGroup/a-1a2b", "blue", 2)
    ]


def test_a_deployment_goes_to_the_queue_of_its_annotation(gpuplan):
    marks = {"scheduling.volcano.sh/queue-name": "blue"}
    serving = q.deployment("chat", 3, 4, schedulerName="volcano", annotations=marks)
    result = simulate(gpuplan, v.cluster(v.queue("blue", capability=8)), submit=[serving])
    assert (used(result, "blue"), waits(result)) == ([8], {"chat": ("partial", "quota")})


def test_kubeflows_and_rays_jobs_are_gangs_in_the_queue_that_they_name(gpuplan):
    pytorch = q.with_spec(q.pytorch_job("torch", 1), runPolicy={"schedulingPolicy": {"queue": "blue"}})
    ray = q.with_metadata(w.ray_job("ray", 2), labels={"volcano.sh/queue-name": "blue"})
    result = simulate(gpuplan, v.cluster(v.queue("blue", capability=8)), submit=[pytorch, ray])
    assert (started(result), waits(result)) == ({}, dict.fromkeys(["torch", "ray"], ("pending", "quota")))


def test_a_vcjob_that_is_read_lacks_only_the_pods_that_it_has_not_made(gpuplan):
    job = [v.vcjob("a", 3, least=1), *v.live("a", ["n1", "n2"], least=1)]
    (entry,) = simulate(gpuplan, v.cluster(*job))["waiting"]
    assert (entry["pods"], entry["runningPods"]) == (3, 2)


def test_a_pool_grows_only_for_a_job_that_is_enqueued(gpuplan):
    # Without enqueue the pods exist, and the autoscaler sees them. With it, 24 GPUs are more than the cluster.
    pool = [q.node_pool(limits={GPU: 24}), q.pool_node("n1"), q.pool_node("n2")]
    for actions, grows in (("allocate", True), (v.STOCK, False)):
        objects = v.cluster(v.settings(actions, "proportion"), *pool)
        (entry,) = simulate(gpuplan, objects, submit=[v.vcjob("a", 3)])["waiting"]
        assert (entry["startsAtLimit"], len(entry["newNodes"])) == (grows, grows)


def test_queues_that_take_from_each_other_for_ever_are_reported(gpuplan):
    # Where conformance alone decides, any pod may be reclaimed, even one that is deserved.
    first = [v.plugin("gang", enableReclaimable=False), v.plugin("conformance")]
    settings = v.settings("allocate, reclaim", "capacity", first=first)
    objects = v.by_capacity(settings, *v.live("b", ["n1"], queue="blue"), nodes=1)
    assert "preemption-cycle" in rules(simulate(gpuplan, objects, submit=[v.vcjob("a")]))


def test_a_resource_quota_holds_back_the_pods_of_an_enqueued_job(gpuplan):
    quota = q.manifest("v1", "ResourceQuota", "gpus", "red", spec={"hard": {f"requests.{GPU}": "8"}})
    result = simulate(gpuplan, v.cluster(quota), submit=[v.vcjob("a", 2)])
    assert (started(result), waits(result)) == ({}, {"a": ("pending", "quota")})
    assert "ResourceQuota" in why(result)


@pytest.mark.parametrize("queue, words", [("gone", 'no Queue "gone"'), ("blue", '"blue" is Closed')])
def test_a_queue_that_is_missing_or_closed(gpuplan, queue, words):
    result = simulate(gpuplan, v.cluster(v.queue("blue", state="Closed")), submit=[v.vcjob("a", queue=queue)])
    assert words in why(result)


# Preempt


def preempting(*more, actions=v.PREEMPTS, **options):
    return v.cluster(v.settings(actions, "proportion", **options), *more)


def test_a_higher_priority_preempts_in_its_own_queue_the_youngest_first(gpuplan):
    jobs = [
        *v.live("old", ["n1"], 4, hours=5),
        *v.live("new", ["n1"], 4),
        *v.live("top", ["n2"], priority="high"),
    ]
    result = simulate(gpuplan, preempting(*jobs), submit=[v.vcjob("a", gpus=4, priority="high")])
    assert (preempted(result), started(result)) == ([("new", "Preempt", "a")], {"a": {"n1": 1}})


NOT_PREEMPTED = {
    "the priorities are equal": ({"priority": None}, {}),
    "it is in another queue": ({"queue": "red"}, {}),
    "it has a network topology": ({"networkTopology": {"mode": "soft"}}, {}),
    "its gang would not fit even so": ({"pods": 3}, {}),
    "it is not enqueued, since its queue holds all there is": ({}, {"actions": "enqueue, " + v.PREEMPTS}),
    "the gang plugin guards the minimum": ({}, {"first": [v.plugin("priority"), v.plugin("gang")]}),
}


@pytest.mark.parametrize("case", NOT_PREEMPTED)
def test_nothing_is_preempted_if(gpuplan, case):
    job, options = NOT_PREEMPTED[case]
    job = v.vcjob("a", **{"queue": "blue", "priority": "high", **job})
    result = simulate(gpuplan, preempting(*v.blue_holds_all(), **options), submit=[job])
    assert (preempted(result), list(waits(result))) == ([], ["a"])


def test_the_systems_pods_are_spared(gpuplan):
    jobs = [*v.live("system", ["n1"], ns="kube-system"), *v.live("user", ["n2"], hours=9)]
    result = simulate(gpuplan, preempting(*jobs), submit=[v.vcjob("a", priority="high")])
    assert preempted(result) == [("user", "Preempt", "a")]


# Nodes and HyperNodes


def test_pods_spread_unless_binpack_is_told_of_gpus(gpuplan):
    job = v.vcjob("a", 2, 1, pod={"limits": {"cpu": 8}})
    binpack = v.plugin("binpack", arguments={"binpack.weight": 10, "binpack.resources": GPU})
    packing = v.cluster(v.settings(v.STOCK, "proportion", binpack))
    assert started(simulate(gpuplan, v.cluster(), submit=[job])) == {"a": {"n1": 1, "n2": 1}}
    assert started(simulate(gpuplan, packing, submit=[job])) == {"a": {"n1": 2}}


def racks(*more, aware=True):
    """The racks are n1 and n2, n3 and n4, and n5 and n6. The first two share a spine."""
    by_label = {"labelMatch": {"matchLabels": {"rack": "c"}}}
    objects = [q.node(name, labels={"rack": "c"}) for name in ("n5", "n6")]
    objects += [v.hypernode("a", 1, "n1", "n2"), v.hypernode("b", 1, {"regexMatch": {"pattern": r"^n[34]$"}})]
    objects += [
        v.hypernode("c", 1, by_label),
        v.hypernode("s", 2, "a", "b", kind="HyperNode", tierName="spine"),
    ]
    plugins = ["proportion", "network-topology-aware"] if aware else ["proportion"]
    return v.cluster(v.settings(v.STOCK, *plugins), *objects, *more, nodes=4)


def taken(*nodes):
    return [q.pod(f"on-{name}", name, 8) for name in nodes]


TIER_1, TIER_2 = {"highestTierAllowed": 1}, {"highestTierAllowed": 2}


@pytest.mark.parametrize(
    "busy, topology, expected",
    [
        (["n1", "n5"], TIER_1, ["n3", "n4"]),
        (["n1", "n3"], TIER_1, ["n5", "n6"]),
        (["n1", "n3"], TIER_2, ["n5", "n6"]),  # The lowest tier that has room.
        (["n1", "n3", "n5"], TIER_2, ["n2", "n4"]),
        (["n1", "n3", "n5"], {"highestTierName": "spine"}, ["n2", "n4"]),
        (["n1", "n3", "n4", "n5"], {**TIER_1, "mode": "soft"}, ["n2", "n6"]),
    ],
)
def test_a_job_stays_within_a_hypernode(gpuplan, busy, topology, expected):
    result = simulate(gpuplan, racks(*taken(*busy)), submit=[v.vcjob("a", 2, networkTopology=topology)])
    assert nodes_of(result, "a") == expected


def test_free_nodes_in_different_racks_are_of_no_use_unless_the_plugin_is_off(gpuplan):
    busy, job = taken("n1", "n3", "n5"), v.vcjob("a", 2, networkTopology=TIER_1)
    assert waits(simulate(gpuplan, racks(*busy), submit=[job])) == {"a": ("pending", "topology")}
    assert nodes_of(simulate(gpuplan, racks(*busy, aware=False), submit=[job]), "a") == ["n2", "n4"]


def test_each_partition_has_a_rack_of_its_own(gpuplan):
    halves = {"totalPartitions": 2, "partitionSize": 2, "networkTopology": TIER_1}
    job = v.vcjob("a", tasks=[v.task("worker", 4, partitionPolicy=halves)])
    assert nodes_of(simulate(gpuplan, racks(*taken("n1")), submit=[job]), "a") == ["n3", "n4", "n5", "n6"]
    assert waits(simulate(gpuplan, racks(*taken("n1", "n3")), submit=[job])) == {"a": ("pending", "topology")}


# Settings


def test_without_settings_the_defaults_are_assumed_and_nobody_is_evicted(gpuplan):
    result = simulate(gpuplan, q.without(v.cluster(*v.blue_holds_all()), "ConfigMap"), submit=[v.vcjob("a")])
    assert preempted(result) == [] and "1.2 times the cluster's 16" in why(result)
    notes = " ".join(result["assumptions"])
    assert "its defaults are assumed" in notes and "not compared with a running Volcano" in notes


def test_a_config_map_can_be_tried(gpuplan):
    objects = v.by_capacity(*v.blue_holds_all(), *v.not_enqueued("a"), actions=v.STOCK)
    result = simulate(gpuplan, objects, apply=[v.settings(v.RECLAIMS, "capacity")])
    assert (bounds(result, "red"), list(started(result))) == (((8, 0, 16, 0), (8, 8, 16, 8)), ["a"])


def test_settings_that_are_not_simulated_lower_the_confidence(gpuplan):
    result = simulate(gpuplan, v.cluster(v.settings("allocate, shuffle", "proportion", "tdm")))
    assert result["confidence"] == "low" and "shuffle, tdm" in " ".join(result["warnings"])


@pytest.mark.parametrize(
    "manifest, words",
    [
        (v.settings("enqueue, alocate"), 'no action "alocate"'),
        (v.queue("red", 9, 8), "deserved of nvidia.com/gpu is above its capability"),
        (v.queue("red", capabilty=8), "capabilty"),
        (v.queue("red", weight=0), "weight"),
        (
            v.queue("red", 5, parent="lab"),
            "its children's deserved of nvidia.com/gpu, 9, is above its deserved, 8",
        ),
        (v.vcjob("a", 2, least=3), "minAvailable is above"),
    ],
)
def test_what_volcano_would_refuse_is_an_error(gpuplan, manifest, words):
    assert words in gpuplan.run(*q.arguments(gpuplan, department(), apply=[manifest]), code=2).stderr


# Seeded properties


def fair_shares(total, weights, asks):
    """Weighted max-min fairness, by satisfying the queue that asks least for its weight first."""
    shares, left, open_weight = {}, Fraction(total), sum(weights.values())
    for name in sorted(asks, key=lambda each: Fraction(asks[each], weights[each])):
        shares[name] = min(asks[name], left * weights[name] / open_weight)
        left, open_weight = left - shares[name], open_weight - weights[name]
    return shares


@pytest.mark.parametrize("seed", range(12))
def test_proportion_is_weighted_max_min_fairness(gpuplan, seed):
    dice = random.Random(seed)
    names = [f"q{i}" for i in range(dice.randint(2, 5))]
    weights, asks = ({name: dice.randint(1, most) for name in names} for most in (5, 25))
    caps = {name: dice.choice([None, dice.randint(1, 20)]) for name in names}
    objects = [v.queue(name, capability=caps[name], weight=weights[name]) for name in names]
    for name in names:
        objects += v.live(name, [None] * asks[name], 1, name, least=1)
    shares = fair_shares(32, weights, {name: min(asks[name], caps[name] or 99) for name in names})
    assert used(simulate(gpuplan, v.cluster(*objects, nodes=4)), *names) == [
        int(shares[name]) for name in names
    ]


@pytest.mark.parametrize("seed", range(12))
def test_every_step_keeps_the_rules(gpuplan, seed):
    """Pods have one GPU, so room is a count. Jobs within what their queue deserves must never wait."""
    dice = random.Random(seed)
    deserved = {"red": 6, "blue": 4, "green": 6}
    caps = {name: dice.randint(gpus, 16) for name, gpus in deserved.items()}
    queues = [v.queue(name, deserved[name], caps[name]) for name in deserved]
    jobs, steps, unfinished = {}, [], []
    for i in range(30):
        if unfinished and dice.random() < 0.35:
            steps.append(unfinished.pop(dice.randrange(len(unfinished))))
            continue
        queue, pods = jobs[f"j{i}"] = dice.choice(list(deserved)), dice.randint(1, 5)
        unfinished.append(f"j{i}")
        steps.append(v.vcjob(f"j{i}", pods, 1, queue))
    before = dict.fromkeys(deserved, 0)
    for step in v.play(gpuplan, v.by_capacity(*queues, actions="allocate, reclaim"), *steps):
        running = v.running(step)
        held = {name: sum(pods for job, pods in running.items() if jobs[job][0] == name) for name in deserved}
        assert all(pods == jobs[job][1] for job, pods in running.items())
        assert sum(held.values()) <= 16 and all(held[name] <= caps[name] for name in caps)
        assert all(jobs[each["name"]][0] != jobs[each["by"]][0] for each in step["preempted"])
        if step["action"] == "submit" and len(step["preempted"]) == 1:
            victim = jobs[step["preempted"][0]["name"]][0]
            assert before[victim] > deserved[victim]
        for queue, pods in (jobs[job] for job in step["workloads"] if job not in running):
            assert held[queue] + pods > caps[queue] or sum(held.values()) + pods > 16
            assert held[queue] + pods > deserved[queue] or step.get("settles") is False
        before = held
