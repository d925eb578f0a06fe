"""The actions of `forecast`. Chat has 4 replicas of 10 requests a second, and peaks at 36.

With N replicas it therefore breaks at `holds(N)`. It needs 7 at +80% (64.8), and 11 at +200% (108).
"""

from dataclasses import replace

import pytest
from pytest import approx

from support import fleet as f
from support import queues as q
from support import serving as s
from support.fleet import GPU
from support.serving_plans import NODE_COST, Cluster, Service, changes, forecast, notebook, offered
from support.serving_plans import recommended, sources, training

SLICE = "nvidia.com/mig-3g.20gb"


def holds(replicas, rate=36):
    return approx(replicas * 10 / rate - 1)


def lab(*more, nodes=1, idle=None, **chat):
    service = Service(**{"name": "chat", "on": ["n1"] * 4, "rate": 36, "most": 50, **chat})
    return Cluster(s.nodes(nodes), [service], idle=idle).plus(*more)


def west(rate=10, name="west", **chat):
    """Two replicas, and room for 8."""
    return replace(lab(on=["n1"] * 2, rate=rate, **chat), name=name)


def only(result, kind):
    assert list(recommended(result)) == [kind] and result["plan"]["absorbs"]
    return recommended(result)[kind]


def test_what_holds_gets_no_action(gpuplan):
    result = forecast(gpuplan, lab(), 80)
    assert (result["actions"], result["plan"]["absorbs"], result["plan"]["costPerMonth"]) == ([], True, 0)


@pytest.mark.parametrize(
    "kind, chat, before",
    [
        ("max-replicas", {"most": 5}, 5),
        ("replicas", {"most": None}, 4),
        ("min-replicas", {"target": 20, "least": 2}, 2),  # The HPA would ask for 64.8 / 20, which is 4.
    ],
)
def test_the_replicas_that_the_peak_needs(gpuplan, kind, chat, before):
    action = only(forecast(gpuplan, lab(**chat), 80), kind)
    assert changes(action, "workload", "from", "to") == [("Deployment/chat", before, 7)]
    assert (action["type"], action["absorbsGrowth"], action["costPerMonth"]) == ("scale", holds(7), 0)


def test_a_minimum_is_not_set_above_the_maximum(gpuplan):
    plan = recommended(forecast(gpuplan, lab(target=20, most=5), 80))
    assert {kind: changes(action, "from", "to") for kind, action in plan.items()} == {
        "max-replicas": [(5, 7)],
        "min-replicas": [(1, 7)],
    }


def test_a_resource_quota_is_raised_by_what_its_other_holders_leave_short(gpuplan):
    cluster = lab(*training("tune", "n2", 3), f.quota("ml", 12, 11), nodes=3, gpus=2)
    action = only(forecast(gpuplan, cluster, 80), "quota")
    # 7 × 2 + 3.
    assert changes(action, "quota", "resource", "from", "to") == [("ml/limits", f"requests.{GPU}", 12, 17)]
    assert action["absorbsGrowth"] == holds(7)


def admitted(pod):
    name = pod["metadata"]["name"]
    workload = q.running(name, ["n1"], 1, "red")[0]
    owner = {"apiVersion": "v1", "kind": "Pod", "name": name, "uid": name, "controller": True}
    return q.with_metadata(workload, name=f"pod-{name}", ownerReferences=[owner])


@pytest.mark.parametrize("lent, nominal", [(0, 11), (2, 9)])
def test_a_cluster_queue_is_raised_by_what_it_cannot_borrow(gpuplan, lent, nominal):
    labels = {f"{q.KUEUE}/queue-name": "main", f"{q.KUEUE}/managed": "true"}
    chat = Service("chat", ["n1"] * 4, 36, most=50, ns="red", options={"labels": labels})
    queues = q.cluster_queue("red", 5), q.cluster_queue("blue", 8, lend=lent)
    cluster = Cluster(q.two_teams(*queues, *map(admitted, s.running_pods(chat.objects()))), [chat])
    result = forecast(gpuplan, cluster, 200)
    assert s.limit(result["pools"][0]) == (holds(5 + lent), "quota")
    action = only(result, "quota")
    assert changes(action, "quotaKind", "quota", "flavor", "from", "to") == [
        ("ClusterQueue", "red", "h100", 5, nominal)
    ]
    assert action["absorbsGrowth"] == holds(11)


@pytest.mark.parametrize(
    "gpus, growth, nodes, replicas",
    [
        (1, 200, 1, 16),
        (1, 344, 1, 16),  # 159.8 a second.
        (1, 345, 2, 24),  # 160.2.
        (3, 80, 2, 8),  # Two replicas to a node, though 7 × 3 GPUs are under three nodes' worth.
    ],
)
def test_the_fewest_nodes_and_their_price(gpuplan, gpus, growth, nodes, replicas):
    cluster = lab() if gpus == 1 else lab(nodes=2, gpus=3, on=["n1", "n2"] * 2)
    result = forecast(gpuplan, cluster, growth)
    action = only(result, "add-nodes")
    assert changes(action, "node", "nodes") == [("n1", nodes)]
    assert (action["addedUnits"], action["absorbsGrowth"]) == (8 * nodes, holds(replicas))
    assert action["costPerMonth"] == result["plan"]["costPerMonth"] == nodes * NODE_COST


def test_nothing_is_bought_short_of_an_exact_fit(gpuplan):
    """40 × 2 fills 8 replicas."""
    assert forecast(gpuplan, lab(rate=40), 99)["actions"] == []
    assert forecast(gpuplan, lab(rate=40), 100)["actions"] != []


def test_nodes_are_like_the_largest_and_priced_as_it_is(gpuplan):
    cluster = lab(q.node("n1", 4), q.node("n2", labels={"buy": "spot"}), *training("tune", "n2", 8))
    prices = [{"model": "H100", "perHour": 2}, {"model": "H100", "nodeLabels": {"buy": "spot"}, "perHour": 1}]
    result = forecast(gpuplan, cluster, 80, config={"prices": prices, "currency": "EUR"})
    assert changes(only(result, "add-nodes"), "node", "nodes") == [("n2", 1)]
    assert (result["plan"]["costPerMonth"], result["plan"]["currency"]) == (8 * 730, "EUR")


def test_nodes_with_no_price_are_not_free(gpuplan):
    result = forecast(
        gpuplan, lab(), 200, config={"prices": [{"model": "T4", "perHour": 1}], "currency": "EUR"}
    )
    assert only(result, "add-nodes")["costPerMonth"] is result["plan"]["costPerMonth"] is None


def test_a_node_is_not_bought_for_replicas_that_are_wanted_and_not_needed(gpuplan):
    """At a target of 5 the HPA asks for 22, and 11 serve the load."""
    assert changes(only(forecast(gpuplan, lab(target=5), 200), "add-nodes"), "nodes") == [(1,)]


def test_a_new_node_runs_the_daemon_sets_too(gpuplan):
    """They leave 96 - 40 cores, for two replicas of 20. Three are lacking."""
    agents = [
        s.pod(f"agent-{on}", on, 0, "system", "DaemonSet/agent", limits={"cpu": 40}) for on in ("n1", "n2")
    ]
    cluster = lab(*agents, nodes=2, on=["n1", "n2"] * 2, options={"limits": {"cpu": 20}})
    action = only(forecast(gpuplan, cluster, 80), "add-nodes")
    assert (changes(action, "nodes"), action["absorbsGrowth"]) == ([(2,)], holds(8))


@pytest.mark.parametrize("growth, nodes", [(80, 3), (890, 32)])  # 356.4 a second need 36.
def test_replicas_that_keep_apart_need_a_node_each(gpuplan, growth, nodes):
    term = {"labelSelector": {"matchLabels": {"app": "chat"}}, "topologyKey": q.HOST}
    apart = {"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}}
    result = forecast(gpuplan, lab(nodes=4, on=["n1", "n2", "n3", "n4"], options=apart), growth)
    assert changes(only(result, "add-nodes"), "nodes") == [(nodes,)]


def test_a_job_that_waits_takes_the_first_new_node(gpuplan):
    action = only(forecast(gpuplan, lab(*training("next", None, 8)), 200), "add-nodes")
    assert (changes(action, "nodes"), action["absorbsGrowth"]) == ([(2,)], holds(16))


def test_each_limit_on_the_way_is_lifted_in_turn(gpuplan):
    plan = recommended(forecast(gpuplan, lab(f.quota("ml", 6, 4), most=5), 200))
    assert list(plan) == ["max-replicas", "quota", "add-nodes"]
    ids = [action["id"] for action in plan.values()]
    assert [action["triedWith"] for action in plan.values()] == [[], ids[:1], ids[:2]]
    assert [action["absorbsGrowth"] for action in plan.values()] == [holds(6), holds(8), holds(11)]


@pytest.mark.parametrize("is_karpenter", [True, False])
def test_a_pool_grows_to_its_limit_and_then_the_limit_is_raised(gpuplan, is_karpenter):
    cluster = lab(q.pool_node("n1"), *[q.node_pool(limits={GPU: 16})] * is_karpenter)
    pools = [{"name": "gpu", "nodeLabels": {q.INSTANCE: "big"}, "maxNodes": 2}]
    config = {} if is_karpenter else {"nodePools": pools}
    within = forecast(gpuplan, cluster, 200, config=config)
    assert (within["actions"], within["risk"], within["pools"][0]["autoscaledNodes"]) == ([], "normal", 1)
    # 36 × 5 = 180 a second, on 3 nodes.
    action = only(forecast(gpuplan, cluster, 400, config=config), "pool-limit")
    assert changes(action, "nodePool", "nodes") == [("gpu", 1)]
    assert (action["absorbsGrowth"], action["costPerMonth"]) == (holds(24), NODE_COST)


def crowded(idle, **kept):
    """The node is full: the notebooks are named for their GPUs."""
    three = notebook("three", "n1", 3, annotations={f"gpuplan/keep-{key}": day for key, day in kept.items()})
    return lab(*notebook("one", "n1", 1), *three, idle=idle)


@pytest.mark.parametrize(
    "growth, ended, replicas",
    [(30, ["one"], 5), (80, ["three"], 7), (110, ["one", "three"], 8)],  # 46.8, 64.8 and 75.6 a second.
)
def test_no_more_idle_holders_are_ended_than_it_takes(gpuplan, growth, ended, replicas):
    result = forecast(gpuplan, crowded(("one", "three")), growth)
    action = only(result, "free-idle")
    assert sorted(map(q.name_of, action["changes"])) == ended
    assert (action["type"], action["addedUnits"]) == ("reconfigure", replicas - 4)
    assert (action["absorbsGrowth"], result["plan"]["costPerMonth"]) == (holds(replicas), 0)
    assert [each["costPerMonth"] for each in offered(result, "add-nodes")] == [NODE_COST]


@pytest.mark.parametrize("cluster", [crowded(("one",)), crowded(("one", "three"), until="2026-12-31")])
def test_a_busy_or_kept_holder_stays_and_the_new_node_spares_the_idle_one(gpuplan, cluster):
    assert only(forecast(gpuplan, cluster, 80), "add-nodes")["absorbsGrowth"] == holds(12)


def test_a_service_with_requests_is_not_ended_for_its_quiet_gpus(gpuplan):
    cluster = lab(idle=("rare",))
    cluster = replace(cluster, services=[*cluster.services, Service("rare", ["n1"], 0.1, 4)])
    only(forecast(gpuplan, cluster, 80), "add-nodes")


def test_an_idle_holder_saves_one_of_two_nodes(gpuplan):
    """144 a second need 15 replicas: 4, 3 in the notebook's place, and 8."""
    plan = recommended(forecast(gpuplan, crowded(("three",)), 300))
    assert list(plan) == ["free-idle", "add-nodes"] and changes(plan["add-nodes"], "nodes") == [(1,)]
    assert [action["absorbsGrowth"] for action in plan.values()] == [holds(7), holds(15)]


def test_the_least_share_is_routed(gpuplan):
    """8 replicas serve 80 of 108, so 25.9% must go."""
    result = forecast(gpuplan, [lab(), west()], 200)
    action = only(result, "route")
    assert (action["trafficRatio"], action["target"]["cluster"]) == (0.26, "west")
    assert action["absorbsGrowth"] == holds(8, 36 * 0.74)
    assert s.workload(result, cluster="west")["withActions"]["breaksAtGrowth"] == holds(8, 10 + 36 * 0.26)
    assert [each["costPerMonth"] for each in offered(result, "add-nodes")] == [NODE_COST]


def test_a_route_counts_requests_where_the_replicas_differ(gpuplan):
    """West serves 8 × 5 = 40, and has 3 × 3.97 = 11.91 of its own. That leaves 28.09 for the 28.08."""
    action = only(forecast(gpuplan, [lab(), west(3.97, capacity=5)], 200), "route")
    assert (action["trafficRatio"], action["absorbsGrowth"]) == (0.26, approx(40 / (3.97 + 9.36) - 1))


def test_two_clusters_share_what_neither_can_take(gpuplan):
    """Each has 80 - 60 to spare, which is 18.5% of 108."""
    result = forecast(gpuplan, [lab(), west(20), west(20, "north")], 200)
    shares = [each["trafficRatio"] for each in result["actions"] if each["recommended"]]
    assert len(shares) == 2 and sum(shares) == approx(0.26) and max(shares) <= 0.18


@pytest.mark.parametrize(
    "other",
    [west(model="acme/other"), west(26.5), west(most=3, rate=9.9), west(rate=9.9).plus(f.quota("ml", 3, 2))],
    ids=["another model", "full after its growth", "at its maximum", "at its quota"],
)
def test_no_route_to_a_cluster_that_cannot_take_it(gpuplan, other):
    """The spare 0.5 and 0.3 a second are under 1% of 108."""
    result = forecast(gpuplan, [lab(), other], 200)
    assert offered(result, "route") == []
    only(result, "add-nodes")


def test_a_route_does_not_take_the_room_of_the_targets_other_services(gpuplan):
    """There, embed grows to 5 replicas and chat to 3, which have 30 - 29.7 to spare."""
    other = west(9.9)
    other = replace(other, services=[*other.services, Service("embed", ["n1"] * 2, 16, most=50)])
    assert offered(forecast(gpuplan, [lab(), other], 200), "route") == []


def mig_lab(slices, whole, **chat):
    node = f.mig_node("n1", slices // 2 + whole, {"3g.20gb": slices}, whole)
    for amounts in (node["status"]["capacity"], node["status"]["allocatable"]):
        amounts |= {"cpu": "96", "memory": "1000Gi", "pods": "110"}
    return lab(node, **chat)


def test_free_gpus_are_cut_into_the_profile(gpuplan):
    """A GPU gives two slices, so the 3 that lack take 2 of the 4 whole GPUs."""
    action = only(forecast(gpuplan, mig_lab(4, 4, gpus=0, options={"limits": {SLICE: 1}}), 80), "mig-layout")
    assert (action["type"], action["addedUnits"], action["absorbsGrowth"]) == ("reconfigure", 4, holds(8))


def test_mig_is_turned_off_on_free_gpus(gpuplan):
    action = only(forecast(gpuplan, mig_lab(8, 4), 80), "mig-layout")
    assert (action["addedUnits"], action["absorbsGrowth"]) == (3, holds(7))


def test_a_gpu_that_another_pool_will_need_is_not_cut(gpuplan):
    """Embed grows to 3.2 replicas, and so takes all 4 whole GPUs."""
    cluster = mig_lab(4, 4, gpus=0, options={"limits": {SLICE: 1}})
    cluster = replace(cluster, services=[*cluster.services, Service("embed", ["n1"] * 2, 18, most=50)])
    assert offered(forecast(gpuplan, cluster, 80), "mig-layout") == []


def test_passing_growth_is_throttled_once_the_free_ways_are_used_up(gpuplan):
    result = forecast(gpuplan, lab(most=5), 200, "--temporary")
    plan = recommended(result)
    assert list(plan) == ["max-replicas", "throttle"]
    assert changes(plan["throttle"], "requestsPerSecond", "peakRatio") == [approx((80, 80 / 36))]
    assert (plan["throttle"]["trafficRatio"], plan["throttle"]["absorbsGrowth"]) == (
        approx(28 / 108),
        holds(8),
    )
    assert (result["plan"]["absorbs"], result["plan"]["costPerMonth"]) == (False, 0)


def test_passing_growth_is_routed_as_far_as_there_is_room(gpuplan):
    """West has 80 - 66 to spare, which is 12.96% of 108."""
    plan = recommended(forecast(gpuplan, [lab(), west(22)], 200, "--temporary"))
    shares = {kind: action["trafficRatio"] for kind, action in plan.items()}
    assert shares == approx({"route": 0.12, "throttle": 1 - 80 / (108 * 0.88)})


def test_throttling_alone_is_another_way(gpuplan):
    (action,) = offered(forecast(gpuplan, lab(most=5), 80), "throttle")
    assert (action["recommended"], action["triedWith"]) == (False, [])
    assert (changes(action, "requestsPerSecond"), action["trafficRatio"]) == ([(50,)], approx(14.8 / 64.8))


@pytest.mark.parametrize(
    "kinds, replicas, constraint, risk",
    [
        (None, 11, "max-replicas", "watch"),  # +205.6%.
        ([], 5, "max-replicas", "risk"),
        (["max-replicas"], 8, "scheduling", "risk"),
        (["add-nodes"], 5, "max-replicas", "risk"),
        (["add-nodes", "max-replicas"], 11, "max-replicas", "watch"),
    ],
)
def test_the_actions_that_are_taken(gpuplan, kinds, replicas, constraint, risk):
    ids = [f"{kind}:lab/H100-80GB-HBM3/GPU" for kind in kinds or []]
    flags = [] if kinds is None else [f"--take={each}" for each in ids or ["none"]]
    result = forecast(gpuplan, lab(most=5), 200, *flags)
    after = {"breaksAtGrowth": holds(replicas), "constraint": constraint, "risk": risk}
    assert result["pools"][0]["withActions"] == s.workload(result)["withActions"] == after
    assert (s.limit(result["pools"][0]), result["plan"]["riskWithActions"]) == (
        (holds(5), "max-replicas"),
        risk,
    )
    taken = {each["kind"] for each in result["actions"] if each["taken"]}
    assert taken == set(recommended(result) if kinds is None else kinds)


def test_an_unknown_action_is_refused(gpuplan):
    flags = [*sources(gpuplan, lab()), "--growth=200%", "--take=add-node:lab/H100-80GB-HBM3/GPU"]
    assert "add-nodes:lab/H100-80GB-HBM3/GPU" in gpuplan.error("forecast", *flags, code=2)
