"""`status`. Chat has 4 replicas of 10 requests a second and peaks at 36, so with N it breaks at `holds(N)`.

An H100 costs 2 an hour, which is 1,460 a month.
"""

import csv
import io
import shlex
from dataclasses import replace

import pytest
from pytest import approx

from support import fleet as f
from support import queues as q
from support import serving as s
from support import waiting as w
from support.serving_plans import Cluster, Service, notebook, sources, training

GPU_MONTH = 2 * 730
POOL = "H100-80GB-HBM3/GPU"


def holds(replicas):
    return approx(replicas * 10 / 36 - 1)


def lab(*more, nodes=1, idle=(), serves=True):
    chat = Service("chat", ["n1"] * 4, 36, most=50)
    return Cluster(s.nodes(nodes), [chat] if serves else [], idle=idle).plus(*more)


def waiting(name, gpus, hours=1, **options):
    return w.pending(f"{name}-0", gpus, hours=hours, owner=f"Job/{name}", **options)


def status(gpuplan, cluster, *flags, config=None, **options):
    return gpuplan.json("status", *sources(gpuplan, cluster, config=config), *flags, **options)


def names(jobs):
    return [q.name_of(job) for job in jobs]


def ties(item):
    return [(each["tie"], each["rule"]) for each in item["related"]]


def areas(result):
    return {area["name"]: area["severity"] for area in result["areas"]}


def test_freeing_a_notebook_starts_a_job_and_lifts_the_pool(gpuplan):
    """Of its 4 GPUs the job takes 1, which leaves 3 more replicas for chat."""
    result = status(gpuplan, lab(*notebook("nb", "n1", 4), waiting("tune", 1), idle=("nb",)))
    (item,) = result["items"]
    assert (item["rule"], item["workload"], item["severity"]) == ("idle-holder", "Notebook/nb", "risk")
    assert item["costPerMonth"] == 4 * GPU_MONTH
    (effect,) = item["effects"]
    assert (names(effect["frees"]), names(effect["starts"]), effect["evicts"]) == (["nb"], ["tune"], [])
    assert effect["pools"] == [{"name": POOL, "breaksAtGrowth": holds(4), "breaksAtGrowthAfter": holds(7)}]
    assert sorted(ties(item)) == [("relieved", "long-wait"), ("relieved", "workload-breaks")]
    said = f"Freeing it starts red/Job/tune, and lifts the headroom of {POOL} from 11.1% to 94.4%."
    assert item["message"].endswith(said) and result["findings"][0]["message"] == item["message"]


def test_the_effect_is_what_the_other_commands_say_once_the_notebook_is_gone(gpuplan):
    job = waiting("tune", 2)
    (effect,) = status(gpuplan, lab(*notebook("nb", "n1", 4), job, idle=("nb",)))["items"][0]["effects"]
    after = sources(gpuplan, lab(job))
    assert gpuplan.json("explain", "job/tune", "-n", "red", *after)["starts"] is True
    (pool,) = gpuplan.json("forecast", *after)["pools"]
    assert effect["pools"][0]["breaksAtGrowthAfter"] == approx(pool["breaksAtGrowth"]) == holds(6)


def test_a_job_that_takes_all_the_room_lifts_nothing(gpuplan):
    result = status(gpuplan, lab(*notebook("nb", "n1", 4), waiting("tune", 4), idle=("nb",)))
    idle, breaks = result["items"]
    assert idle["message"].endswith("Freeing it starts red/Job/tune.") and idle["effects"][0]["pools"] == []
    assert (breaks["rule"], breaks["related"]) == ("workload-breaks", [])
    assert "Add 1 node" in breaks["actions"][0]


def test_a_job_that_takes_room_which_was_free_is_said_to_lower_the_headroom(gpuplan):
    result = status(gpuplan, lab(*notebook("nb", "n1", 2), waiting("tune", 4), idle=("nb",)))
    assert result["items"][0]["message"].endswith(f"The headroom of {POOL} then falls from 66.7% to 11.1%.")


def test_a_pool_that_is_past_its_limit_has_no_headroom(gpuplan):
    cluster = Cluster(s.nodes(1), [Service("chat", ["n1"] * 8, 90, most=50)])
    assert status(gpuplan, cluster)["summary"]["breaksAtGrowth"] == 0
    assert gpuplan.run("status", *sources(gpuplan, cluster)).stdout.splitlines()[3].endswith(" +0%")


def test_counts_group_thousands_as_amounts_do(gpuplan):
    cluster = lab(*(waiting(f"tune{i}", 8) for i in range(1002)), nodes=1, serves=False)
    cluster = cluster.plus(*training("long", "n1", 8))
    text = gpuplan.run("status", *sources(gpuplan, cluster)).stdout
    assert " 1,002 " in text.splitlines()[3] and "1,001 more like it" in " ".join(text.split())


def test_what_would_not_help_is_not_joined(gpuplan):
    cluster = lab(*notebook("nb", "n1", 2), *training("long", "n1", 6), waiting("tune", 4), serves=False)
    result = status(gpuplan, replace(cluster, idle=("nb",)))
    assert [(x["rule"], x["effects"], x["related"]) for x in result["items"]] == [
        ("idle-holder", [], []),
        ("long-wait", [], []),
    ]


def test_the_fewest_holders_that_start_a_job_together(gpuplan):
    holders = [*notebook("a", "n1", 5), *notebook("b", "n1", 3), *notebook("c", "n2", 1)]
    cluster = lab(*holders, *training("long", "n2", 7), waiting("tune", 8), nodes=2, serves=False)
    joint, alone = status(gpuplan, replace(cluster, idle=("a", "b", "c")))["items"]
    assert [(names(x["frees"]), names(x["starts"])) for x in joint["effects"]] == [(["a", "b"], ["tune"])]
    assert (joint["costPerMonth"], alone["workload"], alone["effects"]) == (8 * GPU_MONTH, "Notebook/c", [])


def test_a_workload_with_a_busy_pod_is_never_tried_as_gone(gpuplan):
    pair = s.owned_pods("PyTorchJob/pair", ["n1", "n1"], 4)
    result = status(gpuplan, lab(*pair, waiting("tune", 8), idle=("pair-0",), serves=False))
    assert "idle-holder" in [x["rule"] for x in result["items"]]
    assert [x["effects"] for x in result["items"] if x["effects"]] == []


def test_a_kept_or_muted_holder_is_not_offered(gpuplan):
    kept = notebook("nb", "n1", 4, annotations={"gpuplan/keep-until": "2099-01-01"})
    muted = {"mute": [{"rule": "idle-holder"}]}
    for holder, config in (kept, None), (notebook("nb", "n1", 4), muted):
        result = status(gpuplan, lab(*holder, waiting("tune", 1), idle=("nb",)), config=config)
        assert [(x["rule"], x["effects"]) for x in result["items"]] == [
            ("workload-breaks", []),
            ("long-wait", []),
        ]


def test_the_faults_of_a_node_are_one_thing_and_its_repair_is_tried(gpuplan):
    sick = q.node("n2", allocatable={f.GPU: 6})
    result = status(gpuplan, lab(sick, waiting("tune", 8), nodes=2))
    item = result["items"][0]
    assert (item["rule"], item["node"], item["costPerMonth"]) == ("gpu-unhealthy", "n2", 2 * GPU_MONTH)
    assert {("same-subject", "gpu-unhealthy"), ("relieved", "long-wait")} <= set(ties(item))
    (effect,) = item["effects"]
    assert (effect["repairs"], names(effect["starts"])) == ("n2", ["tune"])
    # The job then has the node, and chat loses the 6 GPUs that worked.
    assert effect["pools"] == [{"name": POOL, "breaksAtGrowth": holds(14), "breaksAtGrowthAfter": holds(8)}]


def test_a_node_that_is_out_costs_each_of_its_gpus_once(gpuplan):
    taints = [
        {"key": f"node.kubernetes.io/{key}", "effect": "NoSchedule"} for key in ("not-ready", "unschedulable")
    ]
    down = q.node("n2", ready=False, allocatable={f.GPU: 7}, spec={"unschedulable": True, "taints": taints})
    item = status(gpuplan, lab(down, nodes=2))["items"][0]
    assert {"node-cordoned", "node-not-ready"} <= {x["rule"] for x in [item, *item["related"]]}
    assert (item["node"], item["costPerMonth"]) == ("n2", 8 * GPU_MONTH)


def test_the_linear_method_is_lifted_by_the_freed_gpus(gpuplan):
    """Bare pods have no known role. 8 of 8 are allocated, and 5 once it is freed."""
    cluster = lab(s.pod("quiet", "n1", 3), s.pod("busy", "n1", 5), idle=("quiet",), serves=False)
    before = gpuplan.json("forecast", *sources(gpuplan, cluster))
    (pool,) = status(gpuplan, cluster)["items"][0]["effects"][0]["pools"]
    assert (before["method"], pool["breaksAtGrowth"]) == ("linear", 0)
    assert pool["breaksAtGrowthAfter"] == approx(8 / 5 - 1)


def test_severity_ranks_before_money_and_alike_findings_fold(gpuplan):
    holders = [*notebook("small", "n1", 1), *notebook("large", "n1", 6)]
    cluster = lab(*holders, q.node("n2", allocatable={f.GPU: 7}), nodes=2, serves=False)
    fault, idle = status(gpuplan, replace(cluster, idle=("small", "large")))["items"]
    assert (fault["severity"], fault["costPerMonth"]) == ("risk", GPU_MONTH)
    assert (idle["severity"], idle["workload"], idle["costPerMonth"]) == (
        "watch",
        "Notebook/large",
        7 * GPU_MONTH,
    )
    assert ties(idle) == [("alike", "idle-holder")]


def test_namesakes_in_two_clusters_stay_apart(gpuplan):
    east = lab(*notebook("nb", "n1", 8), idle=("nb",), serves=False)
    west = lab(*training("long", "n1", 8), waiting("tune", 8), serves=False)
    flags = sources(gpuplan, east, replace(west, name="west"))
    items = gpuplan.json("status", *flags)["items"]
    assert [(x["cluster"], x["rule"], x["effects"]) for x in items] == [
        ("lab", "idle-holder", []),
        ("west", "long-wait", []),
    ]
    assert [x["cluster"] for x in gpuplan.json("status", *flags, "--cluster", "west")["items"]] == ["west"]


def test_a_gpu_without_a_price_has_no_cost(gpuplan):
    cluster = lab(*notebook("nb", "n1", 4), idle=("nb",), serves=False)
    result = status(gpuplan, cluster, config={"currency": "EUR", "prices": []})
    assert (result["items"][0]["costPerMonth"], result["summary"]["idleCostPerMonth"]) == (None, None)


def test_what_was_not_measured_is_not_called_well(gpuplan):
    flags = gpuplan.files([q.node("n1"), q.pod("a", "n1")])
    result = gpuplan.json("status", *flags)
    assert (result["items"], result["complete"]) == ([], False)
    assert "in what could be checked" in result["conclusion"]
    assert [name for name, severity in areas(result).items() if severity is None] == [
        "forecast",
        "waste",
        "cpu",
    ]
    assert [result["summary"][key] for key in ("busyRatio", "idleCostPerMonth", "breaksAtGrowth")] == [
        None
    ] * 3
    gpuplan.run("status", *flags, "--strict", code=3)


def test_fail_on_goes_by_the_joined_severity(gpuplan):
    """The job waits at Kueue's quota, so no pod is pending and each finding alone is only a watch."""
    cluster = q.two_teams(
        *q.running("nb", ["n1"], hours=5), *q.running("long", ["n2"], ns="blue"), w.unadmitted()
    )
    flags = w.source(gpuplan, cluster, idle=["nb"])
    gpuplan.run("waste", *flags, "--fail-on", "risk")
    item = gpuplan.json("status", *flags, "--fail-on", "risk", code=1)["items"][0]
    assert (item["rule"], names(item["effects"][0]["starts"])) == ("idle-holder", ["train"])


@pytest.mark.exhaustive
def test_the_demo_has_every_finding_of_every_command_once(gpuplan):
    result = gpuplan.json("status", "--demo", "--top", "100")
    shown = [(x["rule"], x["subject"]) for item in result["items"] for x in [item, *item["related"]]]
    lines = [["inventory"], ["forecast"], ["quota"], ["waste"], ["cpu"]]
    lines += [["assess", "--cluster", name] for name in ("prod-us-east", "prod-eu-west", "research")]
    found = [x for line in lines for x in gpuplan.json(*line, "--demo")["findings"]]
    own = [(x["rule"], x["subject"]) for x in found if x["severity"] != "normal"]
    assert sorted(x for x in shown if x[0] != "long-wait") == sorted(own)
    order = [
        (["watch", "risk", "critical"].index(x["severity"]), x["costPerMonth"] or 0) for x in result["items"]
    ]
    assert order == sorted(order, reverse=True)

    five = gpuplan.json("status", "--demo")
    assert (five["items"], five["moreItems"]) == (result["items"][:5], len(result["items"]) - 5)
    rows = list(csv.DictReader(io.StringIO(gpuplan.run("status", "--demo", "-o", "csv").stdout)))
    assert [row["command"] for row in rows] == [x["command"] for x in five["items"]]


@pytest.mark.exhaustive
def test_each_command_shows_the_finding(gpuplan):
    for item in gpuplan.json("status", "--demo", "--top", "100", "--growth", "40%", "--idle-for", "3h")[
        "items"
    ]:
        found = gpuplan.json(*shlex.split(item["command"])[1:])["findings"]
        rule = "job-blocked" if item["rule"] == "long-wait" else item["rule"]
        assert rule in [x["rule"] for x in found], item["command"]


def test_the_report_for_a_manager_stands_alone(gpuplan):
    cluster = lab(*notebook("nb", "n1", 4), waiting("tune", 1), idle=("nb",))
    page = gpuplan.run("status", *sources(gpuplan, cluster), "-o", "html").stdout
    for part in (
        "<dd>8</dd>",
        "$5,840",
        "Freeing it starts",
        "Where the money went",
        "<svg",
        "could not be checked",
    ):
        assert part in page
    assert "<script" not in page and "http://" not in page
