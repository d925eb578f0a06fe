"""A cluster's own jobs are replayed only on nodes that they could use."""

import random

import pytest

from support import fleet as f
from support import queues as q
from support import traces as t
from support import volcano as v
from support.fleet import GPU
from support.past import HOUR, NOW

ZONE = "topology.kubernetes.io/zone"
POOL = "example.com/pool"
TAINT = {"key": "reserved", "value": "yes", "effect": "NoSchedule"}
TOLERATES = [{"key": "reserved", "operator": "Exists"}]


def node(name, taints=(), zone="a", pool="main", **options):
    return q.with_spec(
        {"spec": {}, **q.node(name, labels={ZONE: zone, POOL: pool}, **options)}, taints=list(taints)
    )


def ran(name, pods=1, gpus=8, at=10, app=None, queue=None, **spec):
    """It arrived `at` hours ago and ran for an hour. It is a team of its own."""
    item = t.ran(name, at, at, at - 1, pods=pods, queue=queue)
    item["spec"]["template"] = q.template(gpus, **spec)
    item["spec"]["template"]["metadata"]["labels"] = {"team": name, "app": app or name}
    return item


def workload_of(job, flavor=None):
    item = t.admitted(job["metadata"]["name"], 10, 10, 9)
    item["spec"]["podSets"][0].update(count=job["spec"]["parallelism"], template=job["spec"]["template"])
    if flavor:
        given = {"name": "main", "count": 1, "flavors": {GPU: flavor}, "resourceUsage": {GPU: "8"}}
        item["status"]["admission"] = {"clusterQueue": "red", "podSetAssignments": [given]}
    return item


def term(app, key):
    return {"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": key}


def near(app, key=ZONE):
    return {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term(app, key)]}}


def apart(app, key=q.HOST):
    return {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term(app, key)]}}


def on_nodes(*requirements):
    terms = {"nodeSelectorTerms": [{"matchExpressions": list(requirements)}]}
    return {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}


def spread(app, when="DoNotSchedule"):
    return [{**term(app, ZONE), "maxSkew": 1, "whenUnsatisfiable": when}]


def halves(name):
    """Two NUMA zones of 4 GPUs, and a kubelet that keeps each pod in one."""
    stock = [{"name": GPU, "capacity": "4", "allocatable": "4", "available": "4"}]
    zones = [{"name": f"node-{i}", "type": "Node", "resources": stock} for i in range(2)]
    policy = [{"name": "topologyManagerPolicy", "value": "single-numa-node"}]
    return q.manifest(
        "topology.node.k8s.io/v1alpha2", "NodeResourceTopology", name, zones=zones, attributes=policy
    )


def replay(gpuplan, objects, *flags):
    return gpuplan.json("replay", *gpuplan.files([f.namespace("red"), *objects]), "--at", NOW, *flags)


def hours_waited(result):
    """By job, and None for one that never starts. All the policies must agree."""
    first, *others = [
        {
            each["name"]: None if each["unstartedJobs"] else each["totalWaitSeconds"] / HOUR
            for each in row["tenants"]
        }
        for row in result["policies"]
    ]
    assert all(other == first for other in others)
    return first


def under_volcano(gpuplan):
    return "--quotas", gpuplan.write("volcano.yaml", [v.settings(), v.queue("red")]).name


CACHE = q.pod("cache", "n1", 0, owner="StatefulSet/cache", labels={"app": "cache"})
PLAIN = [node("n1"), node("n2", zone="b", pool="other")]
TAINTED = [node("n1"), node("n2", [TAINT])]

# Two jobs arrive together, and there are GPUs for both.
CASES = {
    "no rule": (PLAIN, {}, [0, 0]),
    "a taint": (TAINTED, {}, [0, 1]),
    "a tolerated taint": (TAINTED, {"tolerations": TOLERATES}, [0, 0]),
    "a soft taint": ([node("n1"), node("n2", [{**TAINT, "effect": "PreferNoSchedule"}])], {}, [0, 0]),
    "a selector": (PLAIN, {"nodeSelector": {POOL: "other"}}, [0, 1]),
    "node affinity": (PLAIN, {"affinity": on_nodes(q.requirement(ZONE, "b", operator="NotIn"))}, [0, 1]),
    "no node selected": (PLAIN, {"nodeSelector": {POOL: "gone"}}, [None, None]),
    "another device": (
        [node("n1", more={"example.com/nic": 1}), node("n2")],
        {"limits": {"example.com/nic": 1}},
        [0, 1],
    ),
    "NUMA zones that are too small": ([*PLAIN, halves("n2")], {}, [0, 1]),
    "apart from each other": ([node("n1")], {"gpus": 1, "app": "x", "affinity": apart("x")}, [0, 1]),
    "near a service": ([*PLAIN, CACHE], {"affinity": near("cache")}, [0, 1]),
    "apart from a service": ([*PLAIN, CACHE], {"affinity": apart("cache")}, [0, 1]),
    "shunned by a service": (
        [*PLAIN, q.pod("cache", "n1", 0, owner="StatefulSet/cache", affinity=apart("x"))],
        {"app": "x"},
        [0, 1],
    ),
    "a spread over a zone without GPUs": (
        [node("n1"), node("n2"), node("cpu", zone="b", gpus=0)],
        {"app": "x", "topologySpreadConstraints": spread("x")},
        [0, 1],
    ),
}


@pytest.mark.parametrize("is_volcano", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_a_job_waits_for_a_node_that_it_may_use(gpuplan, case, is_volcano):
    cluster, spec, waits = CASES[case]
    flags = under_volcano(gpuplan) if is_volcano else ("--policy", "kubernetes,random,best-fit,fgd")
    result = replay(gpuplan, [*cluster, ran("a", **spec), ran("b", **spec)], *flags)
    assert list(hours_waited(result).values()) == waits


def test_a_job_that_no_node_takes_is_reported(gpuplan):
    result = replay(
        gpuplan, [node("n1", [TAINT]), ran("a"), ran("b", tolerations=TOLERATES)], "--policy", "fgd"
    )
    (finding,) = result["findings"]
    assert finding["rule"] == "replay-never-starts" and "red/Job/a" in finding["message"]
    assert "no nodes can take 1" in str(finding)


def test_numa_zones_fill_and_empty(gpuplan):
    """Two pods of 3 GPUs leave one free in each zone, which a pod of 2 cannot use."""
    jobs = [ran("a", gpus=3), ran("b", gpus=3), ran("c", gpus=2)]
    assert hours_waited(replay(gpuplan, [node("n1"), *jobs])) == {"a": 0, "b": 0, "c": 0}
    assert hours_waited(replay(gpuplan, [node("n1"), halves("n1"), *jobs])) == {"a": 0, "b": 0, "c": 1}


def test_pods_that_keep_together_find_the_zone_that_holds_them(gpuplan):
    nodes = [node(f"n{i}", zone=zone) for i, zone in enumerate("abcdeff")]
    jobs = [ran(name, pods=2, affinity=near(name)) for name in "ab"]
    assert hours_waited(replay(gpuplan, [*nodes, *jobs], "--policy", "spread,fgd")) == {"a": 0, "b": 1}


def test_a_pod_that_arrives_can_even_out_a_spread(gpuplan):
    """The second may not join the first in zone a, until the third is in zone b."""
    nodes = [node("n1"), node("n2", [TAINT], zone="b")]
    rules = {"gpus": 1, "app": "x", "topologySpreadConstraints": spread("x")}
    jobs = [ran("a", **rules), ran("b", **rules), ran("c", at=9.5, tolerations=TOLERATES, **rules)]
    assert hours_waited(replay(gpuplan, [*nodes, *jobs])) == {"a": 0, "b": 0.5, "c": 0}


def kueue(*flavors):
    names = [each["metadata"]["name"] for each in flavors]
    return [*flavors, q.cluster_queue("red", 1000, flavors=names), q.local_queue("red")]


@pytest.mark.parametrize(
    "flavor, waits",
    [
        ({}, [0, 1]),
        ({"tolerations": TOLERATES}, [0, 0]),
        ({"tolerations": TOLERATES, "nodeLabels": {POOL: "other"}}, [0, 1]),
        ({"nodeLabels": {POOL: "other"}}, [None, None]),
        ({"nodeTaints": [TAINT]}, [None, None]),
    ],
)
def test_a_flavor_lends_its_labels_and_tolerations(gpuplan, flavor, waits):
    cluster = [node("n1"), node("n2", [TAINT], pool="other"), *kueue(q.flavor(**flavor))]
    result = replay(gpuplan, [*cluster, workload_of(ran("a")), workload_of(ran("b"))])
    assert list(hours_waited(result).values()) == waits


def test_without_kueue_a_job_keeps_the_tolerations_that_it_ran_with(gpuplan):
    cluster = [node("n1", [TAINT]), *kueue(q.flavor(tolerations=TOLERATES)), workload_of(ran("a"), "h100")]
    assert hours_waited(replay(gpuplan, cluster, "--quotas", "none")) == {"a": 0}
    intolerant = gpuplan.write("other.yaml", kueue(q.flavor())).name
    assert hours_waited(replay(gpuplan, cluster, "--quotas", intolerant)) == {"a": None}


def test_the_toleration_that_admission_gives_every_gpu_pod_counts(gpuplan):
    nodes = [node(name, [{"key": GPU, "effect": "NoSchedule"}]) for name in ("n1", "n2")]
    serving = q.pod("web", "n2", owner="StatefulSet/web", tolerations=[{"key": GPU, "operator": "Exists"}])
    assert hours_waited(replay(gpuplan, [*nodes, ran("a")])) == {"a": None}
    assert hours_waited(replay(gpuplan, [*nodes, ran("a"), serving])) == {"a": 0}


def test_a_cordon_of_today_does_not_hold_for_last_week(gpuplan):
    result = replay(gpuplan, [q.with_spec(node("n1"), unschedulable=True), ran("a")])
    assert hours_waited(result) == {"a": 0} and "1 node that is cordoned" in t.said(result)


@pytest.mark.parametrize(
    "spec, words",
    [
        ({"topologySpreadConstraints": spread("a", "ScheduleAnyway")}, "Only required rules"),
        ({"affinity": near("gone")}, "That affinity is not followed"),
        ({"annotations": {f"{q.KUEUE}/podset-required-topology": ZONE}}, "one topology domain"),
        (
            {"resourceClaims": [{"name": "link", "resourceClaimTemplateName": "link"}]},
            "ResourceClaims of 1 job",
        ),
        (
            {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "gone"}}]},
            "volumes that are gone",
        ),
    ],
)
def test_a_rule_that_is_not_followed_is_an_assumption(gpuplan, spec, words):
    result = replay(gpuplan, [*PLAIN, ran("a", **spec), ran("b")])
    assert hours_waited(result) == {"a": 0, "b": 0} and words in " ".join(result["assumptions"])
    assert words not in t.said(replay(gpuplan, [*PLAIN, ran("b")]))


def test_a_table_of_nodes_has_no_labels_to_select(gpuplan):
    table = gpuplan.write("nodes.csv", t.TWO_NODES).name
    result = replay(gpuplan, [*PLAIN, ran("a", nodeSelector={POOL: "gone"})], "--nodes-file", table)
    assert hours_waited(result) == {"a": 0} and "not known as Node objects" in t.said(result)


def test_a_file_of_jobs_tolerates_the_clusters_taints(gpuplan):
    trace = gpuplan.write("jobs.csv", t.jobs(("a", 0, 3600, 8), ("b", 0, 3600, 8))).name
    assert hours_waited(gpuplan.json("replay", trace, *gpuplan.files(TAINTED))) == {"a": 0, "b": 0}


@pytest.mark.parametrize("shape, helps", [("n1", True), ("n2", False), ("8xH100", True)])
def test_a_copy_of_a_node_has_its_taints(gpuplan, shape, helps):
    result = replay(gpuplan, [*TAINTED, ran("a"), ran("b")], "--node-shape", shape, "--growth", "0%")
    assert (result["purchase"]["rows"][-1]["worstWaitSeconds"] == 0) == helps
    assert ("The new nodes take any job" in t.said(result)) == (shape == "8xH100")


def drawn_fleet(dice):
    objects = []
    for name in ("n1", "n2", "n3", "n4"):
        objects.append(
            node(name, dice.choice([[], [], [TAINT]]), dice.choice("ab"), dice.choice(["main", "other"]))
        )
        objects += [halves(name)] if dice.random() < 0.3 else []
    return [*objects, CACHE]


def drawn_job(dice, name, queue):
    zones = q.requirement(ZONE, dice.choice("ab"), operator=dice.choice(["In", "NotIn"]))
    choices = {
        "tolerations": TOLERATES,
        "nodeSelector": {POOL: dice.choice(["main", "other"])},
        "affinity": dice.choice(
            [on_nodes(zones), apart(name), apart(name, ZONE), near("cache"), apart("cache", ZONE)]
        ),
        "topologySpreadConstraints": spread(name),
    }
    spec = {key: value for key, value in choices.items() if dice.random() < 0.4}
    return ran(name, dice.randint(1, 3), dice.choice([2, 4, 8]), queue=queue, **spec)


@pytest.mark.parametrize("seed", range(8))
def test_the_jobs_that_start_are_those_that_the_twin_starts_alone(gpuplan, seed):
    dice = random.Random(seed)
    cluster, queue = drawn_fleet(dice), "main" if seed % 2 else None
    if queue:
        lends = {"tolerations": TOLERATES, "nodeLabels": {POOL: "main"}, "nodeTaints": [TAINT]}
        cluster += kueue(q.flavor(**{key: value for key, value in lends.items() if dice.random() < 0.5}))
    jobs = [drawn_job(dice, f"j{i}", queue) for i in range(12)]
    expected = {}
    for job in jobs:
        fresh = {key: value for key, value in job.items() if key != "status"}
        twin = q.simulate(gpuplan, [f.namespace("red"), *cluster], submit=fresh)
        expected[job["metadata"]["name"]] = not twin["waiting"]
    assert set(expected.values()) == {True, False}
    for row in replay(gpuplan, [*cluster, *jobs])["policies"]:
        assert {each["name"]: each["unstartedJobs"] == 0 for each in row["tenants"]} == expected, row["name"]
