"""Timed replays, worked out by hand or by a plain simulation written here."""

import heapq
import random

import pytest

from support import fleet as f
from support import queues as q
from support import traces as t
from support import volcano as v
from support.served import as_flags, start_fixture  # noqa: F401

HOUR = 3600
EIGHT_EACH = "tenant,gpus\nred,8\nblue,8\n"
# Blue wants both nodes at first, and red its own an hour later.
BORROWING = t.jobs(("blue", 0, 4 * HOUR, 8), ("blue", 0, 4 * HOUR, 8), ("red", HOUR, HOUR, 8))
# A 1-GPU job for each node, then one that needs a node to itself.
SCATTERED = t.jobs(("red", 0, HOUR, 1), ("red", 1, HOUR, 1), ("blue", 600, HOUR, 8))


def kueue(**spec):
    return [q.flavor(), q.cluster_queue("red", **spec), q.cluster_queue("blue", **spec)]


def volcano(actions):
    return [v.settings(actions, "capacity"), v.queue("red", 8), v.queue("blue", 8)]


def rules(result):
    return [(each["rule"], each["severity"], each["subject"]) for each in result["findings"]]


def test_the_figures_of_one_queue(gpuplan):
    trace = t.jobs(("red", 0, HOUR, 8), ("blue", 0, HOUR, 8), ("blue", 0, 2 * HOUR, 4))
    (policy,) = t.replay(gpuplan, trace, "--policy", "best-fit", nodes="gpus\n8\n")["policies"]
    assert (policy["meanWaitSeconds"], policy["p95WaitSeconds"], policy["worstWaitSeconds"]) == (
        3600,
        7200,
        7200,
    )
    assert (policy["gpuHours"], policy["allocation"], policy["peakGpus"], policy["peakDemandGpus"]) == (
        24,
        0.75,
        8,
        20,
    )
    assert t.by_name(policy["tenants"], "slowdown", "allocation") == {"blue": (2, 0.5), "red": (1, 0.25)}
    assert policy["fairness"] == pytest.approx(3**2 / (2 * (2**2 + 1**2)))
    # For the last two of four hours, 4 of 8 GPUs are free, which two jobs in three cannot use.
    assert policy["fragmentation"] == pytest.approx(1 / 2 * 1 / 2 * 2 / 3, abs=1e-4)
    assert (policy["timeline"][0]["heldGpus"], policy["timeline"][0]["waitingGpus"]) == (8, 12)


def test_spreading_blocks_a_whole_node_job_and_packing_does_not(gpuplan):
    result = t.replay(
        gpuplan, SCATTERED, "--policy", "kubernetes,spread,packing,best-fit,fgd", nodes=t.TWO_NODES
    )
    expected = {"kubernetes": 3000, "spread": 3000, "packing": 0, "best-fit": 0, "fgd": 0}
    assert t.by_name(result["policies"], "totalWaitSeconds") == expected


def test_spread_chooses_the_nodes_that_the_twin_does(gpuplan):
    """The twin is compared with kube-scheduler. The last job waits if the others touch every node."""
    cores = {"n1": 96, "n2": 48, "n3": 30}
    cluster = q.no_kueue(*(q.node(name, cpu=count) for name, count in cores.items()), nodes=3)
    nodes = t.table("name,gpus,cpu,memory_gib", *((name, 8, count, 1000) for name, count in cores.items()))
    outcomes = set()
    for count in range(1, 9):
        small = q.plain_job("small", count, 1, limits={"cpu": 10, "memory": "50Gi"})
        used = q.started(q.simulate(gpuplan, cluster, submit=small))["small"]
        rows = [("red", i, HOUR, 1, 10, 50) for i in range(count)] + [("blue", 60, 60, 8, 1, 1)]
        result = t.replay(gpuplan, t.jobs(*rows, more="cpu,memory_gib"), "--policy", "spread", nodes=nodes)
        outcomes.add(len(used) == 3)
        assert (t.waits(result["policies"][0])["blue"] > 0) == (len(used) == 3)
    assert outcomes == {False, True}


def test_without_gangs_two_jobs_deadlock(gpuplan):
    trace = t.jobs(("red", 0, HOUR, 16), ("blue", 0, HOUR, 16))
    result = t.replay(gpuplan, trace, "--policy", "kubernetes,spread", nodes=t.TWO_NODES)
    assert t.by_name(result["policies"], "deadlocks", "totalWaitSeconds") == {
        "kubernetes": (1, HOUR),
        "spread": (0, HOUR),
    }
    assert rules(result) == [("replay-deadlocks", "watch", "kubernetes")]


def test_without_gangs_a_job_holds_what_it_cannot_use(gpuplan):
    trace = t.jobs(("red", 0, HOUR, 8), ("blue", 0, HOUR, 16), ("green", 900, 900, 8))
    plain, gangs = t.replay(gpuplan, trace, "--policy", "kubernetes,spread", nodes=t.TWO_NODES)["policies"]
    assert (plain["partialGpuHours"], t.waits(plain)["green"]) == (8, 2 * HOUR - 900)
    assert (gangs["partialGpuHours"], t.waits(gangs)["green"]) == (0, 0)


def test_quotas_side_by_side(gpuplan):
    regimes = {"static": EIGHT_EACH, "keeps": kueue(preemption=None), "reclaims": kueue()}
    regimes |= {"stock": volcano(v.STOCK), "volcano": volcano(v.RECLAIMS)}
    result = t.replay(gpuplan, BORROWING, nodes=t.TWO_NODES, **regimes)
    seen = {
        p["quotas"]: (p["admission"], t.waits(p), p["preemptions"], p["lostGpuHours"])
        for p in result["policies"]
    }
    assert seen == {
        "static": ("static", {"blue": 4 * HOUR, "red": 0}, 0, 0),
        "keeps": ("kueue", {"blue": 0, "red": 3 * HOUR}, 0, 0),
        "reclaims": ("kueue", {"blue": 2 * HOUR, "red": 0}, 1, 8),
        "stock": ("volcano", {"blue": 0, "red": 3 * HOUR}, 0, 0),
        "volcano": ("volcano", {"blue": 2 * HOUR, "red": 0}, 1, 8),
    }
    assert rules(result) == [
        ("replay-waits-longer", "watch", name) for name in ("keeps/spread/red", "stock/red")
    ]
    assert "not compared with a running one" in t.said(result)


@pytest.mark.parametrize("manifests", [kueue(), volcano(v.RECLAIMS)], ids=["kueue", "volcano"])
def test_queues_need_no_nodes(gpuplan, manifests):
    (policy,) = t.replay(gpuplan, BORROWING, queues=manifests)["policies"]
    assert t.waits(policy) == {"blue": 2 * HOUR, "red": 0}


def test_a_priority_preempts_within_a_queue(gpuplan):
    trace = t.jobs(("red", 0, HOUR, 8, 0), ("red", 900, 900, 8, 5), more="priority")
    (policy,) = t.replay(gpuplan, trace, queues=kueue(borrow=0))["policies"]
    assert (policy["totalWaitSeconds"], policy["lostGpuHours"]) == (1800, 2)


def test_a_resource_quota_is_a_static_quota(gpuplan):
    (policy,) = t.replay(gpuplan, BORROWING, caps=[f.quota("blue", 8, 0)])["policies"]
    assert (policy["admission"], t.waits(policy)) == ("static", {"blue": 4 * HOUR, "red": 0})


def test_quotas_that_strand_a_job_fail_a_check(gpuplan):
    words = t.arguments(gpuplan, BORROWING, today=EIGHT_EACH, proposed="tenant,gpus\nred,4\nblue,12\n")
    result = gpuplan.json("replay", *words, "--fail-on", "risk", code=1)
    assert rules(result) == [("replay-never-starts", "risk", "proposed/red")]
    assert result["policies"][1]["fairness"] is None


def test_a_job_that_no_node_can_hold_is_counted_and_holds_up_no_one(gpuplan):
    trace = t.jobs(
        ("red", 0, HOUR, 32, ""), ("red", 0, HOUR, 1, "T4"), ("red", 1, HOUR, 8, "T4|H100"), more="model"
    )
    (policy,) = t.replay(gpuplan, trace, "--policy", "fgd", nodes="gpus,model\n8,NVIDIA H100\n")["policies"]
    assert (policy["unstartedJobs"], policy["totalWaitSeconds"], policy["gpuHours"]) == (2, 0, 8)


def test_shares_of_a_gpu_add_up_on_one_gpu_only(gpuplan):
    trace = t.jobs(*[("red", 0, HOUR, 0.6)] * 3, ("blue", 0, HOUR, 0.4))
    (policy,) = t.replay(gpuplan, trace, "--policy", "best-fit", nodes="gpus\n2\n")["policies"]
    assert t.waits(policy) == {"blue": 0, "red": HOUR}


def test_topology_spread(gpuplan):
    cluster = q.two_racks()
    nodes = [item for item in cluster if item["kind"] == "Node"]
    for node, rack in zip(nodes, "aabb"):
        node["metadata"]["labels"]["topology.kubernetes.io/rack"] = rack
    queues = [item for item in cluster if item["kind"] in ("Topology", "ResourceFlavor", "ClusterQueue")]
    trace = t.jobs(("red", 0, HOUR, 16), ("blue", 0, HOUR, 16), ("red", 2 * HOUR, HOUR, 32))
    (policy,) = t.replay(gpuplan, trace, "--policy", "random", nodes=nodes, racks=queues)["policies"]
    assert (policy["racksPerJob"], policy["inOneRackRatio"]) == pytest.approx((4 / 3, 2 / 3), abs=1e-4)


def test_a_reserve_a_window_and_a_team(gpuplan):
    def total(*flags):
        result = t.replay(gpuplan, BORROWING, "--policy", "spread", *flags, nodes=t.TWO_NODES)
        return result["gpus"], result["trace"]["jobs"], result["policies"][0]["gpuHours"]

    assert total("--reserve", 8) == (8, 3, 72)
    assert total("--team", "red") == (16, 1, 8)
    assert total("--window", "1h", "--at", "1970-01-01T04:00:00Z") == (16, 2, 16)


def test_the_purchase_table(gpuplan):
    """Four jobs of an hour arrive at once, and the last waits for as many rounds as there are."""
    config = gpuplan.write("config.yaml", "prices: [{name: owned, model: H100, perHour: 2}]")
    flags = [
        "--node-shape",
        "8xH100",
        "--growth",
        "0%",
        "--target-wait",
        "1h",
        "--reserve",
        8,
        "--config",
        config,
    ]
    rows = t.replay(gpuplan, t.jobs(*[("red", 0, HOUR, 8)] * 4), *flags, nodes=t.TWO_NODES)["purchase"][
        "rows"
    ]
    keys = ("nodes", "gpus", "costPerMonth", "p95WaitSeconds", "meetsTarget")
    month = 8 * 2 * 730
    assert [tuple(row[key] for key in keys) for row in rows] == [
        (0, 8, 0, 3 * HOUR, False),
        (1, 16, month, HOUR, True),
        (2, 24, 2 * month, HOUR, True),
        (3, 32, 3 * month, 0, True),
    ]


def test_growth_is_set_by_team(gpuplan):
    trace = t.jobs(*((team, i * HOUR, HOUR, 1) for team in ("red", "blue") for i in range(100)))
    (policy,) = t.replay(gpuplan, trace, "--growth", "10%", "--growth-for", "red=150%")["policies"]
    assert t.by_name(policy["tenants"], "gpuHours") == {"blue": 110, "red": 250}


def random_jobs(dice):
    rows = [
        (dice.choice("abc"), dice.randrange(300), dice.randrange(1, 90), dice.choice([1, 1, 2, 4, 8]))
        for _ in range(60)
    ]
    return sorted(rows, key=lambda row: row[1])


def fifo_wait(rows, quota):
    running, clock, total = [], 0, 0
    for _, submit, duration, gpus in rows:
        clock = max(clock, submit)
        while running and (running[0][0] <= clock or sum(held for _, held in running) + gpus > quota):
            clock = max(clock, heapq.heappop(running)[0])
        heapq.heappush(running, (clock + duration, gpus))
        total += clock - submit
    return total


@pytest.mark.parametrize("seed", range(8))
def test_static_quotas_and_strict_kueue_queues_equal_a_plain_fifo(gpuplan, seed):
    dice = random.Random(seed)
    rows, quotas = random_jobs(dice), {team: dice.randrange(8, 20) for team in "abc"}
    strict = {"cohortName": None, "queueingStrategy": "StrictFIFO"}
    queues = [q.flavor(), *(q.cluster_queue(team, gpus, **strict) for team, gpus in quotas.items())]
    result = t.replay(gpuplan, t.jobs(*rows), static=t.table("tenant,gpus", *quotas.items()), kueue=queues)
    expected = {
        team: fifo_wait([row for row in rows if row[0] == team], gpus) for team, gpus in quotas.items()
    }
    assert [t.waits(policy) for policy in result["policies"]] == [expected, expected]


@pytest.mark.parametrize("seed", range(4))
def test_under_every_regime_all_work_is_done_within_the_capacity(gpuplan, seed):
    dice = random.Random(seed)
    rows = [(*row[:3], row[3] * dice.choice([1, 1, 3])) for row in random_jobs(dice)]
    result = t.replay(
        gpuplan,
        t.jobs(*rows),
        "--policy=kubernetes,random,spread,dot-product,clustering,packing,best-fit,fgd",
        nodes="gpus,count\n8,3\n",
        none="none",
        kueue=[q.flavor(), *(q.cluster_queue(team) for team in "abc")],
        volcano=[v.settings(v.RECLAIMS, "capacity"), *(v.queue(team, 8) for team in "abc")],
    )
    assert len(result["policies"]) == 17
    for policy in result["policies"]:
        assert policy["unstartedJobs"] == 0 and policy["peakGpus"] <= 24, policy["name"]
        assert policy["gpuHours"] == pytest.approx(sum(row[2] * row[3] for row in rows) / HOUR, abs=1e-3)


def test_a_fill_drops_what_does_not_fit(gpuplan):
    flags = ["--fill", "200%", "--seeds", 3, "--policy", "fgd"]
    (policy,) = t.replay(gpuplan, "gpus\n3\n", *flags, nodes=t.TWO_NODES)["policies"]
    assert (policy["allocationBySeed"], policy["fragmentation"]) == ([0.75] * 3, 0.25)
    assert policy["meanWaitSeconds"] is None and len(policy["curve"]) == 201


@pytest.mark.parametrize(
    "flags, cause",
    [
        (["--policy", "fastest"], "best-fit"),
        (["--policy", "fgd"], "no nodes"),
        (["--fill", "130%"], "no nodes"),
        (["--fill", "130%", "--growth", "5%"], "cannot be mixed"),
        (["--seeds", "3"], "--fill"),
        (["--reserve", "3"], "no nodes"),
        (["--target-wait", "1h"], "--node-shape"),
        (["--node-shape", "H100"], "8xH100"),
        (["--growth-for", "rad=5%"], "red"),
        (["--growth", "1e9%"], "grow"),
        (["--team", "bleu"], "blue"),
    ],
)
def test_flags_that_will_not_do(gpuplan, flags, cause):
    assert cause in gpuplan.error("replay", *t.arguments(gpuplan, BORROWING, *flags), code=2)


def test_the_report_says_what_is_best_and_has_charts(gpuplan):
    words = ["replay", *t.arguments(gpuplan, SCATTERED, nodes=t.TWO_NODES)]
    assert "Jobs wait least under best-fit" in gpuplan.run(*words).stdout
    assert "<svg" in gpuplan.run(*words, "-o", "html").stdout


def test_the_api_and_mcp_take_contents_and_never_paths(gpuplan, start):
    server = start("--demo")
    for command, given, key in (
        ("replay", {"policy": ["fgd"]}, "trace"),
        ("plan quotas", {"gpus": 8}, "manifests"),
    ):
        printed = gpuplan.json(*command.split(), "--demo", *as_flags(given))
        assert server.api(command, **given) == printed
        assert server.tool(command, **given)["structuredContent"][key] == printed[key]
    given = {"trace": BORROWING, "nodesFile": t.TWO_NODES, "quotas": [EIGHT_EACH], "policy": ["spread"]}
    assert t.waits(server.post("/api/v1/replay", given).json()["policies"][0]) == {"blue": 4 * HOUR, "red": 0}
    path = str(gpuplan.write("trace.csv", BORROWING))
    assert "not a table" in server.post("/api/v1/replay", {"trace": path}).error(400)
