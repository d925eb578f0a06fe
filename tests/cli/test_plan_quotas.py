"""Quota plans, and what they are said to do. Figures are worked out by hand or by exhaustive search."""

import itertools
import random

import pytest
import yaml

from support import fleet as f
from support import queues as q
from support import traces as t
from support.past import NOW

HOUR = 3600
USAGE = "timestamp,tenant,quota_gpus,running_gpus,pending_gpus"
START = 1_700_000_000
# Research takes both nodes. Production wants one an hour later.
RECLAIMED = t.jobs(("lab", 0, 4 * HOUR, 8), ("lab", 0, 4 * HOUR, 8), ("prod", HOUR, HOUR, 8))


def of_kind(result, kind):
    return {
        each["metadata"]["name"]: each.get("spec") for each in result["manifests"] if each["kind"] == kind
    }


def test_shares_are_rounded_to_the_total(gpuplan):
    result = gpuplan.json("plan", "quotas", "--gpus", 10, "--share", "a=45%,b=35%,c=20%", "--production", "a")
    assert t.by_name(result["teams"], "gpus", "role") == {
        "a": (5, "production"),
        "b": (3, "research"),
        "c": (2, "research"),
    }
    quotas = {
        name: spec["resourceGroups"][0]["flavors"][0]["resources"][0]
        for name, spec in of_kind(result, "ClusterQueue").items()
    }
    assert quotas["a"] == {"name": f.GPU, "nominalQuota": 5, "borrowingLimit": 0}
    assert quotas["b"] == {"name": f.GPU, "nominalQuota": 3}
    assert result["policies"] == [] and result["teams"][0]["effect"] is None


def test_a_table_of_shares_gives_a_flavor_for_each_model_and_a_topology(gpuplan):
    nodes = "gpus,model,rack,count\n8,H100,a,2\n4,A100,b,1\n"
    result = t.plan(gpuplan, "team,share,role\nVision Lab,3,research\nchat,1,production\n", nodes=nodes)
    flavors = {team["name"]: t.by_name(team["flavors"], "gpus") for team in result["teams"]}
    assert flavors == {"Vision Lab": {"a100": 3, "h100": 12}, "chat": {"a100": 1, "h100": 4}}
    assert [spec["topologyName"] for spec in of_kind(result, "ResourceFlavor").values()] == list(
        of_kind(result, "Topology")
    ) * 2
    assert len(of_kind(result, "Cohort")) == 1 and len(of_kind(result, "LocalQueue")) == 2


@pytest.mark.parametrize("scheduler", ["kueue", "volcano"])
def test_research_borrows_and_production_reclaims(gpuplan, scheduler):
    flags = ["--production", "prod", "--scheduler", scheduler]
    result = t.plan(gpuplan, RECLAIMED, *flags, nodes=t.TWO_NODES)
    today, planned = result["policies"]
    assert (t.waits(today), t.waits(planned)) == ({"lab": 0, "prod": 3 * HOUR}, {"lab": 2 * HOUR, "prod": 0})
    assert t.by_name(result["teams"], "gpus", "effect") == {"lab": (8, "loses"), "prod": (8, "gains")}
    assert "Today is replayed without quotas" in t.said(result)

    gpuplan.run(
        "plan", "quotas", *t.arguments(gpuplan, RECLAIMED, *flags, nodes=t.TWO_NODES), "--out", "plan.yaml"
    )
    assert list(yaml.safe_load_all((gpuplan.folder / "plan.yaml").read_text())) == result["manifests"]
    again = t.replay(gpuplan, RECLAIMED, "--quotas", "plan.yaml", "--policy", "spread", nodes=t.TWO_NODES)
    assert again["policies"][0]["tenants"] == planned["tenants"]


@pytest.mark.parametrize("scheduler", ["kueue", "volcano"])
def test_production_is_never_evicted(gpuplan, scheduler):
    dice = random.Random(1)
    rows = [
        (dice.choice("abp"), dice.randrange(9000), dice.randrange(60, 2000), dice.choice([1, 4, 8, 16]))
        for _ in range(80)
    ]
    flags = ["--share", "a=25%,b=25%,p=50%", "--production", "p", "--scheduler", scheduler]
    planned = t.plan(gpuplan, t.jobs(*rows), *flags, nodes=t.TWO_RACKS)["policies"][-1]
    evictions = t.by_name(planned["tenants"], "preemptions")
    assert planned["unstartedJobs"] == 0 and evictions["p"] == 0 < evictions["a"] + evictions["b"]


def test_volcano_cannot_keep_a_reserve_from_borrowers(gpuplan):
    result = t.plan(gpuplan, RECLAIMED, "--scheduler", "volcano", "--reserve", 8, nodes=t.TWO_NODES)
    assert "may together borrow more than the 8 planned" in t.said(result)


def test_the_plan_is_replayed_beside_todays_quotas(gpuplan):
    result = t.plan(gpuplan, RECLAIMED, "--production", "prod", today="tenant,gpus\nlab,8\nprod,8\n")
    lab = result["teams"][0]
    assert (result["gpus"], lab["effect"], lab["today"]["gpus"]) == (16, "gains", 8)
    assert (lab["today"]["meanWaitSeconds"], lab["planned"]["meanWaitSeconds"]) == (2 * HOUR, HOUR)


@pytest.mark.parametrize("seed", range(5))
def test_no_other_quotas_block_less_of_the_history(gpuplan, seed):
    dice = random.Random(seed)
    rows = [
        (team, dice.randrange(40), dice.randrange(1, 30), dice.randrange(1, 5))
        for team in "abc"
        for _ in range(6)
    ]
    demand = [
        [sum(row[3] for row in rows if row[0] == team and 0 <= time - row[1] < row[2]) for time in range(70)]
        for team in "abc"
    ]

    def blocked(quotas):
        return sum(max(level - quota, 0) for levels, quota in zip(demand, quotas) for level in levels)

    ours = [team["gpus"] for team in t.plan(gpuplan, t.jobs(*rows), "--gpus", 12)["teams"]]
    assert sum(ours) == 12
    assert blocked(ours) == min(
        blocked(each) for each in itertools.product(range(13), repeat=3) if sum(each) == 12
    )


def test_a_usage_table(gpuplan):
    """For two hours a has 6 GPUs waiting beyond its quota. In the first, b leaves 4 idle."""
    rows = [(START, "a", 8, 8, 6), (START, "b", 8, 4, 0), (START + HOUR, "b", 8, 7, 1)]
    result = t.plan(gpuplan, t.table(USAGE, *rows))
    usage = result["usage"]
    assert [
        usage[f"{name}GpuHours"] for name in ("quota", "running", "pending", "blocked", "borrowable")
    ] == [32, 27, 13, 12, 4]
    assert usage["judged"]["todayWithBorrowingGpuHours"] == 8 and not usage["judged"]["heldOut"]
    assert "flatters it" in gpuplan.run("plan", "quotas", "trace.csv").stdout


def test_a_clusters_own_history_keeps_its_namespaces_and_names_what_is_left_over(gpuplan):
    old = [q.cluster_queue("legacy"), f.namespace("red", team="vision")]
    cluster = q.without(q.two_teams(*old), "Workload") + [
        t.admitted("a", 8, 8, 5),
        t.admitted("b", 7, 5, 4, ns="blue"),
    ]
    result = gpuplan.json("plan", "quotas", *gpuplan.files(cluster), "--at", NOW)
    assert t.by_name(result["teams"], "namespaces", "gpus") == {"blue": (["blue"], 8), "vision": (["red"], 8)}
    assert not of_kind(result, "Namespace") and "leaves legacy, red in place" in t.said(result)
    assert [policy["unstartedJobs"] for policy in result["policies"]] == [0, 0]


@pytest.mark.parametrize(
    "flags, cause",
    [
        ([], "how many GPUs"),
        (["--gpus", "0"], "whole number"),
        (["--gpus", "8", "--production", "prud"], "prod"),
        (["--gpus", "8", "--scheduler", "slurm"], "volcano"),
        (["--gpus", "8", "--plan-until", "2030-01-01T00:00:00Z"], "outside the history"),
        (["--gpus", "8", "--share", "A=50%,a=50%"], "one queue"),
    ],
)
def test_flags_that_will_not_do(gpuplan, flags, cause):
    assert cause in gpuplan.error("plan", "quotas", *t.arguments(gpuplan, RECLAIMED, *flags), code=2)


def test_a_policy_is_checked_even_with_nothing_to_replay(gpuplan):
    assert "best-fit" in gpuplan.error(
        "plan", "quotas", "--gpus", 8, "--share", "a=100%", "--policy", "x", code=2
    )
