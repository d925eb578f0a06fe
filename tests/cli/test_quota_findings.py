"""Each rule of `quota`: cases that fire, and near misses. A case is a cluster and its findings by subject."""

import re

import pytest

from support import fleet as f
from support import queues as q
from support import volcano
from support import sharing as s
from support.fleet import GPU
from support.past import HOUR, NOW, Past, busy_until, rfc3339
from support.program import ROOT
from support.queues import cluster_queue, no_kueue, running, two_teams, waiting
from support.sharing import MIG, fired, gang, pod, quota

KEY = f"requests.{GPU}"
NEVER = {"reclaimWithinCohort": "Never"}
CLIQUE, ZONE_RACK = "nvidia.com/gpu.clique", "topology.kubernetes.io/rack"


def pooled(limit, *more):
    """The 16 GPUs are those of a pool that may have `limit`."""
    pool = q.node_pool(limits=limit and {GPU: str(limit)})
    return [pool, q.pool_node("n1"), q.pool_node("n2"), *more]


def second_flavor(each, **labels):
    return [q.flavor("other", nodeLabels=labels), cluster_queue("red", each, flavors=("h100", "other"))]


def labelled_flavor(second):
    nodes = [q.node("n1", labels={"gpu": "h100"}), q.node("n2", labels={"gpu": second})]
    return two_teams(*nodes, q.flavor(nodeLabels={"gpu": "h100"}))


def limits(red, blue):
    return [f.quota("red", red, 0), f.quota("blue", blue, 0)]


def keys(*names):
    return no_kueue(s.resource_quota("red", dict.fromkeys(names, 4)))


def settings(**resources):
    return two_teams(q.config_map(q.configuration(resources=resources)))


def transformed(strategy):
    return settings(transformations=[{"input": GPU, "strategy": strategy, "outputs": {"example.com/c": "1"}}])


def wants_more(*changed):
    """Red uses its own 8 GPUs, and waits for 8 more."""
    return two_teams(*running("first", ["n1"]), waiting("second", hours=0.5), *changed)


def refused(blue_uses, *changed):
    """Red's ResourceQuota is full, and refuses a Job of 4 GPUs."""
    held = [pod("r", "n1"), pod("b", "n2", blue_uses, ns="blue")]
    quotas = [f.quota("red", 8, 8), f.quota("blue", 8, blue_uses)]
    job = q.with_metadata(q.plain_job("more", 1, 4), creationTimestamp=q.ago(1))
    return no_kueue(*held, *quotas, job, *changed)


def lent_to_blue(*more):
    return two_teams(*running("own", ["n1"], ns="blue"), *running("extra", ["n2"], ns="blue"), *more)


def production(name="prod", *more, **spec):
    return two_teams(*s.team(name, **{"preemption": NEVER, **spec}), q.node("n3"), *more)


def behind(hours, holder_hours, *more):
    """Red, on its own, waits for all of its 8 GPUs while a job of 1 runs."""
    jobs = [*running("small", ["n1"], 1, hours=holder_hours), waiting("large", hours=hours)]
    return two_teams(cluster_queue("red", cohortName=None), *jobs, *more)


def halves(kind="PyTorchJob", nodes=2):
    return no_kueue(*gang("a", ["n1", None], kind=kind), *gang("b", ["n2", None], kind=kind), nodes=nodes)


def domains(label, values, nodes, kind="PyTorchJob"):
    hosts = [q.node(f"n{i + 1}", labels={label: value}) for i, value in enumerate(values)]
    return no_kueue(*hosts, *gang("a", nodes, kind=kind))


def numa(*nics):
    def zone(index, count):
        stock = {GPU: "4", "rdma/ib": str(count)}
        amounts = [{"name": n, "capacity": a, "allocatable": a, "available": a} for n, a in stock.items()]
        return {"name": f"node-{index}", "type": "Node", "resources": amounts}

    zones = [zone(*each) for each in enumerate(nics)]
    return no_kueue(q.manifest("topology.node.k8s.io/v1alpha2", "NodeResourceTopology", "n1", zones=zones))


def taken(*gpus, more=()):
    """So many GPUs of each node are in use."""
    pods = [pod(f"p{i}", f"n{i + 1}", count) for i, count in enumerate(gpus) if count]
    return no_kueue(*pods, *more, nodes=len(gpus))


def a100s(*gpus):
    nodes = [q.node(f"a{i}", product=f.A100) for i in range(len(gpus))]
    return nodes + [pod(f"on-a{i}", f"a{i}", count) for i, count in enumerate(gpus)]


ONLY_H100 = {f"{GPU}.product": f.H100.replace(" ", "-")}
H100 = "lab/H100-80GB-HBM3"

CASES = {
    "queue-setting-ignored": {
        "a weight under capacity": (volcano.by_capacity(volcano.queue("red", 8, weight=2)), {"lab": "watch"}),
        "a guarantee needs as much deserved": (volcano.cluster(volcano.queue("red", guarantee=4)), {}),
    },
    "quota-above-supply": {
        "one too many": (two_teams(cluster_queue("red", 9)), {"lab/h100": "risk"}),
        "exact": (two_teams(), {}),
        "a cohort's own counts": (
            two_teams(q.kueue("Cohort", "all", resourceGroups=q.groups(1))),
            {"lab/h100": "risk"},
        ),
        "a node is down": (two_teams(q.node("n2", ready=False)), {}),
        "the pool grows enough": (two_teams(*pooled(32, cluster_queue("red", 24))), {}),
        "beyond the pool's limit": (two_teams(*pooled(32, cluster_queue("red", 25))), {"lab/h100": "risk"}),
        "no whole node fits": (two_teams(*pooled(23, cluster_queue("red", 9))), {"lab/h100": "risk"}),
        "a pool without a limit": (two_teams(*pooled(None, cluster_queue("red", 800))), {}),
        "flavors share nodes": (two_teams(*second_flavor(5)), {"lab/h100+other": "risk"}),
        "flavors share nodes, and fit": (two_teams(*second_flavor(4)), {}),
        "no nodes were read": (q.without(two_teams(cluster_queue("red", 9)), "Node"), {}),
    },
    "quota-overcommitted": {
        "one too many": (no_kueue(*limits(8, 9)), {"lab": "watch"}),
        "exact": (no_kueue(*limits(8, 8)), {}),
        "the lower of two binds": (
            no_kueue(*limits(8, 99), s.resource_quota("blue", {KEY: 8}, "second")),
            {},
        ),
        "the pool grows enough": (no_kueue(*pooled(32, *limits(16, 16))), {}),
        "with Kueue": (two_teams(*limits(16, 16)), {}),
    },
    "quota-below-supply": {
        "one too few": (two_teams(cluster_queue("red", 7)), {"lab/h100": "watch"}),
        "exact": (two_teams(), {}),
        "only below the pool's limit": (two_teams(*pooled(32)), {"lab/h100": "normal"}),
        "at the pool's limit": (two_teams(*pooled(32, cluster_queue("red", 24))), {}),
        "ResourceQuotas": (no_kueue(*limits(8, 7)), {"lab": "watch"}),
        "a namespace has none": (no_kueue(*limits(8, 7), pod("p", "n1", ns="green")), {}),
    },
    "gpus-without-flavor": {
        "another label": (labelled_flavor("a100"), {"lab": "watch"}),
        "the same label": (labelled_flavor("h100"), {}),
        "its flavor is in no queue": (
            [*labelled_flavor("a100"), q.flavor("a100", nodeLabels={"gpu": "a100"})],
            {"lab": "watch"},
        ),
        "a node without GPUs": ([*labelled_flavor("h100"), q.node("cpu", 0, product=None)], {}),
    },
    "mig-outside-quota": {
        "no queue has it": (two_teams(s.mig_node("m")), {"lab": "watch"}),
        "a queue has it": (two_teams(s.mig_node("m"), cluster_queue("red", {GPU: 8, MIG: 7})), {}),
        "a ResourceQuota lacks it": (no_kueue(s.mig_node("m"), f.quota("red", 8, 0)), {"lab/red": "watch"}),
        "a ResourceQuota has it": ([*keys(KEY, f"requests.{MIG}"), s.mig_node("m")], {}),
        "no node offers it": (keys(KEY), {}),
    },
    "quota-key-ignored": {
        "bare": (keys(GPU), {"lab/red/limits": "risk"}),
        "limits": (keys(f"limits.{GPU}"), {"lab/red/limits": "risk"}),
        "of a slice": (keys(MIG), {"lab/red/limits": "risk"}),
        "beside the right key": (keys(f"limits.{GPU}", KEY), {"lab/red/limits": "normal"}),
        "right keys": (keys(KEY, "cpu", "limits.memory"), {}),
    },
    "quota-not-charged": {
        "excluded": (
            settings(excludeResourcePrefixes=["nvidia.com"]),
            {"lab/red": "risk", "lab/blue": "risk"},
        ),
        "another is excluded": (settings(excludeResourcePrefixes=["nvidia.com/mig"]), {}),
        "replaced": (transformed("Replace"), {"lab/red": "risk", "lab/blue": "risk"}),
        "retained": (transformed("Retain"), {}),
    },
    "queue-bypassed": {
        "a bare pod": (two_teams(pod("p", "n1", 1)), {"lab/red": "risk"}),
        "an admitted job": (two_teams(*running("a", ["n1"])), {}),
        "without GPUs": (two_teams(pod("p", "n1", 0)), {}),
        "on a node of no flavor": ([*labelled_flavor("a100"), pod("p", "n2")], {}),
        "Workloads were not read": (q.without(two_teams(*running("a", ["n1"])), "Workload"), {}),
    },
    "namespace-without-quota": {
        "one has none": (
            no_kueue(*limits(8, 8), pod("r", "n1"), pod("g", "n2", ns="green")),
            {"lab": "watch"},
        ),
        "it uses no GPUs": (no_kueue(*limits(8, 8), pod("r", "n1"), pod("g", "n2", 0, ns="green")), {}),
        "none has one": (no_kueue(pod("r", "n1"), pod("g", "n2", ns="green")), {}),
    },
    "queue-inactive": {
        "a missing flavor": (two_teams(cluster_queue("red", flavors=["gone"])), {"lab/red": "critical"}),
        "stopped": (two_teams(cluster_queue("red", stopPolicy="Hold")), {"lab/red": "watch"}),
        "not stopped": (two_teams(cluster_queue("red", stopPolicy="None")), {}),
        "flavors were not read": (q.without(two_teams(), "ResourceFlavor"), {}),
    },
    "idle-quota-unborrowable": {
        "a borrowing limit": (wants_more(cluster_queue("red", borrow=7)), {"lab/red": "risk"}),
        "a limit that is enough": (wants_more(cluster_queue("red", borrow=8)), {}),
        "a lending limit": (wants_more(cluster_queue("blue", lend=7)), {"lab/red": "risk"}),
        "another cohort": (wants_more(cluster_queue("blue", cohortName="other")), {"lab/red": "risk"}),
        "too little is idle": (
            wants_more(cluster_queue("red", borrow=0), *running("b", ["n2"], 1, "blue")),
            {},
        ),
        "a ResourceQuota": (refused(4), {"lab/red/limits": "risk"}),
        "too little of the other is idle": (refused(5), {}),
        "a second quota binds the other": (refused(4, s.resource_quota("blue", {KEY: 4}, "second")), {}),
        "it lacks pods, not GPUs": (refused(0, s.resource_quota("red", {KEY: 16, "pods": 1})), {}),
    },
    "cannot-reclaim": {
        "a job waits": (
            lent_to_blue(cluster_queue("red", preemption=NEVER), waiting("a")),
            {"lab/red": "risk"},
        ),
        "it evicts the borrower": (lent_to_blue(waiting("a")), {}),
        "the borrower is not of lower priority": (
            lent_to_blue(
                cluster_queue("red", preemption={"reclaimWithinCohort": "LowerPriority"}), waiting("a")
            ),
            {"lab/red": "risk"},
        ),
        "nothing waits": (lent_to_blue(cluster_queue("red", preemption=NEVER)), {}),
        "production": (production(), {"lab/prod": "watch"}),
        "production that lends": (
            production("prod", *running("a", ["n1", "n2", "n3"])),
            {"lab/prod": "risk"},
        ),
        "production that reclaims": (production(preemption=q.RECLAIMS), {}),
        "production that lends nothing": (production(lend=0), {}),
        "production alone": (production(cohortName=None), {}),
        "the word is part of another": (production("product-search"), {}),
    },
    "starvation": {
        "overtaken": (behind(2, 1), {"lab/red": "risk"}),
        "not for long": (behind(1.9, 1), {}),
        "behind an earlier job": (behind(23, 30), {}),
        "a later job keeps within another queue's quota": (
            two_teams(
                *running("a", ["n1"], hours=30), *running("b", ["n2"], ns="blue"), waiting("w", hours=3)
            ),
            {},
        ),
        "for a day": (behind(24, 30), {"lab/red": "risk"}),
        "its queue holds nothing": (s.hoarding(2), {"lab/blue": "risk"}),
        "it could never fit": (two_teams(waiting("huge", 3, hours=30)), {}),
    },
    "job-never-starts": {
        "beyond all quota": (two_teams(waiting("huge", 3, hours=0.25)), {"lab/red/Job/huge": "risk"}),
        "not for long": (two_teams(waiting("huge", 3, hours=0.2)), {}),
        "it fits alone": (two_teams(*running("a", ["n1"]), waiting("large", 2)), {}),
        "larger than any node": (no_kueue(pod("huge", None, 9)), {"lab/red/Pod/huge": "risk"}),
        "the pool can grow": (no_kueue(*pooled(32, *gang("a", ["n1", "n2", None]))), {}),
        "no node has its label": (
            no_kueue(pod("typo", nodeSelector={"gpu": "h1000"})),
            {"lab/red/Pod/typo": "risk"},
        ),
        "its queue is missing": (
            two_teams(q.with_spec(waiting("lost"), queueName="gone")),
            {"lab/red/Job/lost": "risk"},
        ),
        "behind a job that can start": (behind(2, 3, waiting("huge", 3)), {"lab/red/Job/huge": "risk"}),
    },
    "gang-deadlock": {
        "each holds half": (halves(), {"lab": "critical"}),
        "Jobs may not be gangs": (halves("Job"), {"lab": "risk"}),
        "Deployments are none": (halves("ReplicaSet"), {}),
        "a free node lets one finish": (halves(nodes=3), {}),
        "one is too large anyway": (no_kueue(*gang("a", ["n1", None]), *gang("b", ["n2", None, None])), {}),
    },
    "gang-partial": {
        "a gang": (taken(0, 8, more=gang("a", ["n1", None])), {"lab/red/PyTorchJob/a": "risk"}),
        "a Job": (taken(0, 8, more=gang("a", ["n1", None], kind="Job")), {"lab/red/Job/a": "watch"}),
        "it holds nothing": (taken(8, 8, more=gang("a", [None, None])), {}),
        "the rest is about to start": (no_kueue(*gang("a", ["n1", None])), {}),
        "in a deadlock": (halves(), {}),
    },
    "job-scattered": {
        "racks": (domains(ZONE_RACK, "aabb", ["n1", "n3"]), {"lab/red/PyTorchJob/a": "watch"}),
        "NVLink": (domains(CLIQUE, "aabb", ["n1", "n3"]), {"lab/red/PyTorchJob/a": "watch"}),
        "one rack": (domains(ZONE_RACK, "aabb", ["n1", "n2"]), {}),
        "too large for one rack": (domains(ZONE_RACK, "aabb", ["n1", "n2", "n3"]), {}),
        "a Deployment": (domains(ZONE_RACK, "aabb", ["n1", "n3"], "ReplicaSet"), {}),
        "Kueue's topology": (q.two_racks(*running("a", ["n2", "n3"])), {"lab/red/Job/a": "watch"}),
    },
    "gpu-far-from-nic": {
        "a zone has none": (numa(2, 0), {"lab": "risk"}),
        "each has one": (numa(1, 1), {}),
        "the node publishes none": (numa(0, 0), {}),
    },
    "fragmentation": {
        "a node's worth": (taken(4, 4), {H100: "watch"}),
        "less": (taken(4, 5), {}),
        "a node is empty": (taken(4, 4, 0), {}),
        "the empty node is cordoned": (
            taken(4, 4, 0, more=[q.node("n3", spec={"unschedulable": True})]),
            {H100: "watch"},
        ),
        "a job waits": (taken(5, 5, more=[pod("w", None, 4)]), {H100: "risk"}),
        "it waits for capacity": (taken(5, 5, more=[pod("w", None, 7)]), {}),
        "small nodes are empty": (taken(8, more=[q.node("s1", 4), q.node("s2", 4)]), {}),
        "it waits for another model": (
            taken(5, 5, more=[*a100s(5, 5), pod("w", None, 4, nodeSelector=ONLY_H100)]),
            {H100: "risk"},
        ),
    },
}


@pytest.mark.parametrize("rule, case", [(rule, case) for rule in CASES for case in CASES[rule]])
def test_rule(gpuplan, rule, case):
    cluster, expected = CASES[rule][case]
    assert fired(quota(gpuplan, cluster), rule) == expected


def test_every_documented_rule_has_cases():
    section = (ROOT / "docs/quota.md").read_text().split("## Findings")[1].split("\n## ")[0]
    assert set(re.findall(r"^\| `([\w-]+)` \|", section, re.MULTILINE)) == {*CASES, "quota-hoarded"}


@pytest.mark.parametrize(
    "util, hours, severity",
    [(9, 1, "risk"), (9, 0.9, "watch"), (9, 0.25, "watch"), (9, 0.2, None), (10, 3, None)],
)
def test_quota_is_hoarded_if_little_used_while_another_waits(gpuplan, util, hours, severity):
    cluster = s.hoarding(hours)
    result = quota(gpuplan, cluster, s.scrape(cluster, red=util))
    assert fired(result, "quota-hoarded") == q.stated({"lab/red": severity})


def test_quota_is_not_hoarded_if_unmeasured_or_only_its_own_jobs_wait(gpuplan):
    assert fired(quota(gpuplan, s.hoarding()), "quota-hoarded") == {}
    assert fired(quota(gpuplan, behind(3, 5), s.scrape(behind(3, 5))), "quota-hoarded") == {}


@pytest.mark.parametrize("idle, expected", [(4, {"lab/ml/limits": "risk"}), (3, {})])
def test_quota_is_hoarded_if_half_its_gpus_are_past_the_idle_rule(gpuplan, idle, expected):
    past = Past(NOW - 4 * HOUR)
    node = past.node("n1", 8)
    past.pod("idle", node, range(idle), busy_until(NOW - 3 * HOUR))
    past.pod("busy", node, range(idle, 8), 90)
    waiter = q.with_metadata(f.pod("next", ns="lab"), creationTimestamp=rfc3339(NOW - HOUR))
    files = past.files(gpuplan, more=[q.node("n1"), f.quota("ml", 8, 8), waiter], cluster="lab")
    assert fired(gpuplan.json("quota", *files), "quota-hoarded") == expected


def test_jobs_whose_gpus_work_are_not_taken_for_gangs(gpuplan):
    result = quota(gpuplan, halves("Job"), s.scrape(halves("Job"), red=90))
    assert fired(result, "gang-deadlock") == fired(result, "gang-partial") == {}


@pytest.mark.parametrize(
    "link, severity", [("SYS", "risk"), ("NODE", "watch"), ("PHB", "watch"), ("PXB", None)]
)
def test_nics_are_found_by_nvidia_smi(gpuplan, link, severity):
    rows = ["\tGPU0\tGPU1\tNIC0\tCPU Affinity", "GPU0\t X \tNV18\tPIX\t0-7", f"GPU1\tNV18\t X \t{link}\t8-15"]
    gpuplan.write("n1.topo.txt", "\n".join([*rows, f"NIC0\tPIX\t{link}\t X \n"]))
    result = quota(gpuplan, [q.node("n1", 2)], flags=["-f", "lab=n1.topo.txt"])
    assert fired(result, "gpu-far-from-nic") == q.stated({"lab": severity})


@pytest.mark.parametrize(
    "case, words",
    [
        ("a borrowing limit", "borrowingLimit of red"),
        ("a lending limit", "lendingLimit of blue"),
        ("another cohort", "red and blue in one cohort"),
    ],
)
def test_the_fix_names_what_keeps_a_team_from_borrowing(gpuplan, case, words):
    (finding,) = quota(gpuplan, CASES["idle-quota-unborrowable"][case][0])["findings"]
    assert "blue leaves 8" in finding["message"] and words in finding["fix"]


def test_the_fix_names_the_cohort_whose_lending_limit_is_in_the_way(gpuplan):
    side = q.kueue("Cohort", "side", parentName="all", resourceGroups=q.groups(0, lend=0))
    (finding,) = quota(gpuplan, wants_more(side, cluster_queue("blue", cohortName="side")))["findings"]
    assert finding["rule"] == "idle-quota-unborrowable" and re.search("side|cohort above", finding["fix"])


def test_a_healthy_cluster_has_no_finding(gpuplan):
    jobs = [*running("a", ["n1", "n2"]), *running("b", ["n3"], ns="blue"), *running("c", ["n4"], hours=0.5)]
    cluster = q.two_racks(*jobs, waiting("next", hours=0.3), s.alert("Idle", "DCGM_FI_DEV_GPU_UTIL < 10"))
    result = quota(gpuplan, cluster, s.scrape(cluster, red=90, blue=70), flags=["--fail-on", "watch"])
    assert result["findings"] == [] and [each["status"] for each in result["checks"]] == ["passed"] * 4
