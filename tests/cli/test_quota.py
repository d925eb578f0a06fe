"""The figures of `quota`, its four checks, and how they are shown and served."""

import csv
import json

import pytest
from pytest import approx

from support import fleet as f
from support import queues as q
from support import sharing as s
from support.captures import numbers
from support.fleet import GPU
from support.past import HOUR, NOW, Past, busy_until
from support.queues import cluster_queue, no_kueue, running, two_teams, waiting
from support.results import rules
from support.served import Served
from support.sharing import MIG, figures, gang, pod, quota

FLOW = ("nominal", "used", "borrowed", "lent")
NEVER = {"reclaimWithinCohort": "Never"}


def nested(*more):
    """all (4 of its own) holds green (12) and lab, which holds red (8) and blue (8). Red uses 24."""
    cohorts = [
        q.kueue("Cohort", "all", resourceGroups=q.groups(4)),
        q.kueue("Cohort", "lab", parentName="all"),
    ]
    queues = [cluster_queue(team, cohortName="lab") for team in ("red", "blue")] + s.team("green", 12)
    return two_teams(q.node("n3"), q.node("n4"), *cohorts, *queues, *running("a", ["n1", "n2", "n3"]), *more)


def test_the_tree_of_nested_cohorts(gpuplan):
    result = quota(gpuplan, nested())
    assert list(figures(result, "kind", "parent", "depth", "ownNominal").items()) == [
        ("all", ("Cohort", None, 0, 4)),
        ("green", ("ClusterQueue", "all", 1, 12)),
        ("lab", ("Cohort", "all", 1, 0)),
        ("blue", ("ClusterQueue", "lab", 2, 8)),
        ("red", ("ClusterQueue", "lab", 2, 8)),
    ]
    # Red borrows blue's 8, then the root's own 4, then 4 of green's.
    assert figures(result, *FLOW) == {
        "all": (32, 24, 0, 0),
        "green": (12, 0, 0, 4),
        "lab": (16, 24, 8, 0),
        "blue": (8, 0, 0, 8),
        "red": (8, 24, 16, 0),
    }
    shares = {"all": None, "green": 0, "lab": 8 / 32, "blue": 0, "red": 16 / 32}
    assert {row["name"]: row["fairShare"] for row in result["queues"]} == shares


def test_lending_is_spread_by_what_each_may_lend(gpuplan):
    queues = [cluster_queue("red", 4, borrow=6), cluster_queue("blue", lend=2), *s.team("green", 6)]
    result = quota(gpuplan, two_teams(*queues, *running("a", ["n1"])))
    assert figures(result, *FLOW, "guarantee", "ceiling") == {
        "all": (18, 8, 0, 0, None, None),
        "blue": (8, 0, 0, 1, 8, 18),
        "green": (6, 0, 0, 3, 6, 12),
        "red": (4, 8, 4, 0, 4, 10),
    }
    assert figures(result, "fairShare")["red"] == approx((4 / 12,), abs=1e-3)


@pytest.mark.parametrize("weight, share", [("2", 0.25), ("500m", 1), ("0", None)])
def test_the_share_is_divided_by_the_weight(gpuplan, weight, share):
    cluster = two_teams(cluster_queue("red", fairSharing={"weight": weight}), *running("a", ["n1", "n2"]))
    assert figures(quota(gpuplan, cluster), "fairShare")["red"] == (share,)


def test_the_share_is_that_of_the_dominant_resource(gpuplan):
    job = running("a", ["n1"], 1, limits={"cpu": 30})
    (given,) = job[0]["status"]["admission"]["podSetAssignments"]
    given["flavors"]["cpu"], given["resourceUsage"]["cpu"] = "h100", "30"
    queues = [cluster_queue(team, {GPU: 8, "cpu": 20}) for team in ("red", "blue")]
    result = quota(gpuplan, two_teams(*queues, *job))
    assert figures(result, "borrowed", "fairShare")["red"] == (0, 10 / 40)
    assert {row["resource"] for row in result["queues"]} == {GPU}


def test_borrowing_in_one_flavor_is_not_offset_by_another(gpuplan):
    queues = [cluster_queue(team, 4, flavors=("h100", "a100")) for team in ("red", "blue")]
    jobs = [*running("a", ["n1"], 6), *s.in_flavor(running("b", ["n2"], 1), "a100")]
    result = quota(gpuplan, two_teams(q.flavor("a100"), *queues, *jobs))
    assert figures(result, *FLOW) == {"all": (16, 7, 0, 0), "blue": (8, 0, 0, 2), "red": (8, 7, 2, 0)}
    (flavors,) = figures(result, "flavors")["red"]
    assert {each["name"]: tuple(each[key] for key in FLOW) for each in flavors} == {
        "h100": (4, 6, 2, 0),
        "a100": (4, 1, 0, 0),
    }


def test_slices_have_rows_of_their_own(gpuplan):
    sliced = s.in_flavor(running("b", ["m"], 0, limits={MIG: 3}), "h100", MIG)
    jobs = [*running("a", ["n1"], 2), *sliced, waiting("c", 1, 0, limits={MIG: 5})]
    result = quota(gpuplan, two_teams(s.mig_node("m"), cluster_queue("red", {GPU: 8, MIG: 7}), *jobs))
    assert figures(result, "nominal", "used", "pending")["red"] == (8, 2, 0)
    assert figures(result, "nominal", "used", "pending", resource=MIG) == {"all": (7, 3, 5), "red": (7, 3, 5)}


def test_waiting_jobs_are_added_up_and_placed_by_priority_then_age(gpuplan):
    jobs = [
        waiting("old", 2, hours=3),
        waiting("urgent", 1, 4, hours=1, priority=5),
        waiting("b", 3, ns="blue"),
    ]
    held = [*running("a", ["n1"], priority=9), *running("c", ["n2"], ns="blue")]
    result = quota(gpuplan, two_teams(*held, *jobs))
    assert figures(result, "pending", "pendingJobs", "longestWaitSeconds") == {
        "all": (44, 3, 3 * HOUR),
        "blue": (24, 1, HOUR),
        "red": (20, 2, 3 * HOUR),
    }
    assert {q.name_of(each): each["position"] for each in result["waiting"]} == {
        "old": 2,
        "urgent": 1,
        "b": 1,
    }


def test_use_is_unknown_where_workloads_were_not_read(gpuplan):
    result = quota(gpuplan, q.without(nested(), "Workload"))
    unknown = figures(result, "used", "borrowed", "lent", "pending", "fairShare", "utilization")
    assert set(unknown.values()) == {(None,) * 6} and figures(result, "nominal")["all"] == (32,)
    assert "Workload" in " ".join(result["warnings"])


def test_a_resource_quota_counts_pending_pods_and_not_finished_ones(gpuplan):
    done = {**pod("done", "n2", 4), "status": {"phase": "Succeeded"}}
    pods = [pod("a", "n1", 6), pod("b", "n2", ns="blue"), pod("c", None, 4, hours=2), done]
    cluster = no_kueue(*pods, s.resource_quota("red", {f"requests.{GPU}": 12, "cpu": 9}))
    result = quota(gpuplan, cluster, s.scrape(cluster, red=40, blue=90))
    assert figures(result, "kind", "nominal", "used", "pending", "longestWaitSeconds", "utilization") == {
        "red/limits": ("ResourceQuota", 12, 10, 4, 2 * HOUR, approx(0.4))
    }


def test_a_resource_quota_alone_has_the_use_that_it_states(gpuplan):
    unstated = s.resource_quota("blue", {f"requests.{GPU}": 4})
    result = quota(gpuplan, [q.node("n1"), f.quota("red", 8, 5), unstated])
    assert figures(result, "nominal", "used") == {"red/limits": (8, 5), "blue/limits": (4, None)}


def test_a_scoped_resource_quota_counts_only_its_pods(gpuplan):
    scope = {"matchExpressions": [{"scopeName": "PriorityClass", "operator": "In", "values": ["high"]}]}
    scoped = s.resource_quota("red", {f"requests.{GPU}": 4}, scopeSelector=scope)
    cluster = no_kueue(scoped, pod("a", "n1", 2, priorityClassName="high"), pod("b", "n2"))
    assert figures(quota(gpuplan, cluster), "used") == {"red/limits": (2,)}


def test_utilization_is_the_mean_over_the_gpus_held(gpuplan):
    cluster = two_teams(*running("a", ["n1"], 6), *running("b", ["n2"], 2, "blue"))
    result = quota(gpuplan, cluster, s.scrape(cluster, red=80, blue=20))
    assert {row["name"]: row["utilization"] for row in result["queues"]} == approx(
        {"all": 0.65, "blue": 0.2, "red": 0.8}
    )


@pytest.mark.parametrize("measured, expected", [(4, 0.5), (3, None)])
def test_utilization_needs_half_of_the_gpus_measured(gpuplan, measured, expected):
    scrape = f.scrape(*(f.readings("n1", i, "red/a-0", util=50) for i in range(measured)))
    result = quota(gpuplan, two_teams(*running("a", ["n1"])), scrape)
    assert figures(result, "utilization")["red"] == (expected,)


@pytest.mark.parametrize("window, old", [("4h", 0.6), ("2h", 0.4), ("1h", 0)])
def test_history_counts_over_the_window_and_since_each_pod_started(gpuplan, window, old):
    past = Past(NOW - 4 * HOUR)
    node = past.node("n1", 2)
    past.pod("old", node, (0,), busy_until(NOW - HOUR), ns="red")
    past.pod("gone", node, (1,), 100, span=(0, NOW - HOUR), ns="red")
    past.pod("new", node, (1,), 20, span=(NOW - HOUR, 2**32), ns="blue")
    files = past.files(gpuplan, more=[f.quota("red", 1, 1), f.quota("blue", 1, 1)])
    rows = gpuplan.json("quota", *files, "--window", window)["queues"]
    assert {row["name"]: row["utilization"] for row in rows} == approx(
        {"red/limits": old, "blue/limits": 0.2}, abs=0.02
    )


def hoarded(gpuplan):
    return s.arguments(gpuplan, s.hoarding(), s.scrape(s.hoarding(), red=8))


def test_one_line_says_who_holds_and_who_waits(gpuplan):
    lines = gpuplan.run(*hoarded(gpuplan)).stdout.splitlines()
    assert any("red holds 64 GPUs at 8% while blue has waited 3h" in line for line in lines)
    gpuplan.run(*hoarded(gpuplan), "--fail-on", "risk", code=1)
    gpuplan.run(*hoarded(gpuplan), "--fail-on", "critical")


def test_idle_gpus_are_unknown_without_history(gpuplan):
    assert figures(gpuplan.json(*hoarded(gpuplan)), "idleGpus")["red"] == (None,)


@pytest.mark.parametrize("language", ["zh", "ko"])
def test_every_message_is_filled_in_other_languages(gpuplan, language):
    assert "64" in gpuplan.run(*hoarded(gpuplan), "--details", "--lang", language).stdout


def test_the_room_is_the_largest_pod_that_fits(gpuplan):
    cluster = no_kueue(pod("a", "n1", 3), pod("b", "n2", 3), pod("c", "n3", 7), nodes=3)
    (room,) = quota(gpuplan, cluster)["room"]
    assert [room[key] for key in ("gpus", "free", "largestPod", "largestPodCount")] == [24, 11, 5, 2]


def measured(cluster):
    return cluster, s.scrape(cluster)


def in_pod_group(pods):
    return [q.with_metadata(each, labels={"scheduling.x-k8s.io/pod-group": "a"}) for each in pods]


ACTIVITY = "avg_over_time(DCGM_FI_DEV_GPU_UTIL[2h])"
CHECKS = {
    "telemetry": {
        "all report": ("passed", *measured(two_teams())),
        "a node is silent": ("failed", two_teams(), s.scrape([q.node("n1")])),
        "a node offers none": ("failed", [f.node("n1", capacity={})], s.scrape([q.node("n1")])),
        "a silent node is down": ("passed", two_teams(q.node("n2", ready=False)), s.scrape([q.node("n1")])),
        "no metrics": ("unknown", two_teams()),
    },
    "cohorts": {
        "borrow and reclaim": ("passed", two_teams()),
        "no cohort": ("failed", two_teams(*(cluster_queue(t, cohortName=None) for t in ("red", "blue")))),
        "no borrowing": ("failed", two_teams(*(cluster_queue(t, borrow=0) for t in ("red", "blue")))),
        "no reclaiming": (
            "failed",
            two_teams(*(cluster_queue(t, preemption=NEVER) for t in ("red", "blue"))),
        ),
        "production cannot reclaim": ("failed", two_teams(*s.team("prod", preemption=NEVER))),
        "no queues read": ("unknown", no_kueue()),
    },
    "gang-scheduling": {
        "Kueue": ("passed", two_teams(*running("a", ["n1", "n2"]))),
        "a PodGroup": ("passed", no_kueue(*in_pod_group(gang("a", ["n1", "n2"])))),
        "a gang with neither": ("failed", no_kueue(*gang("a", ["n1", "n2"]))),
        "in part": ("failed", no_kueue(*in_pod_group(gang("a", ["n1", "n2", None])))),
        "too much quota": ("failed", two_teams(cluster_queue("red", 9))),
        "no queue and no gang": ("unknown", no_kueue(pod("a", "n1"))),
        "no pods read": ("unknown", q.without(two_teams(), "Pod")),
    },
    "idle-alerts": {
        "a low bound": ("passed", no_kueue(s.alert("Waste", f"{ACTIVITY} < 10"))),
        "by its name": ("passed", no_kueue(s.alert("GpuIdle", "team:quiet:ratio > 0.5"))),
        "a high bound": ("failed", no_kueue(s.alert("Busy", f"{ACTIVITY} > 95"))),
        "a low bound on another metric": (
            "failed",
            no_kueue(s.alert("Throttled", f"{ACTIVITY} > 95 and DCGM_FI_DEV_SM_CLOCK < 900")),
        ),
        "idle CPUs": ("failed", no_kueue(s.alert("CpuIdle", "node:cpu:ratio < 0.1"))),
        "no rules": ("unknown", no_kueue()),
    },
}


@pytest.mark.parametrize("check, case", [(check, case) for check in CHECKS for case in CHECKS[check]])
def test_check(gpuplan, check, case):
    status, *inputs = CHECKS[check][case]
    (found,) = [each for each in quota(gpuplan, *inputs)["checks"] if each["name"] == check]
    assert found["status"] == status, found["detail"]


def test_a_namespace_shows_its_branch_with_the_whole_figures(gpuplan):
    cluster = nested(waiting("r", 2), waiting("g", 5, ns="green"), pod("stray", "n4", 1, ns="green"))
    whole, own = quota(gpuplan, cluster), quota(gpuplan, cluster, flags=["-n", "red"])
    assert own["queues"] == [row for row in whole["queues"] if row["name"] in ("all", "lab", "red")]
    assert [q.name_of(each) for each in own["waiting"]] == ["r"]
    assert "queue-bypassed" in rules(whole) and "green" not in json.dumps(own["findings"])


def test_a_namespace_is_told_that_its_queue_is_inactive(gpuplan):
    cluster = two_teams(cluster_queue("red", flavors=["gone"]))
    assert s.fired(quota(gpuplan, cluster, flags=["-n", "red"]), "queue-inactive") == {"lab/red": "critical"}
    assert s.fired(quota(gpuplan, cluster, flags=["-n", "blue"]), "queue-inactive") == {}


def test_a_namespace_without_a_queue_is_not_told_that_there_are_none(gpuplan):
    done = gpuplan.run(*s.arguments(gpuplan, two_teams()), "-n", "rde")
    assert "rde" in done.stdout + done.stderr


@pytest.mark.parametrize("columns, is_shown", [(120, True), (60, False)])
def test_a_column_is_explained_only_while_it_is_shown(gpuplan, columns, is_shown):
    text = gpuplan.run("quota", "--demo", env={"COLUMNS": str(columns)}).stdout
    assert (" Share " in text, "Share:" in text, "Util:" in text) == (is_shown, is_shown, True)


def test_csv_has_a_row_for_each_queue(gpuplan):
    rows = csv.DictReader(gpuplan.run(*hoarded(gpuplan), "-o", "csv").stdout.splitlines())
    keys = ("name", "parent", "nominal", "used", "borrowed", "pending", "longestWaitSeconds", "utilization")
    assert [[row[key] for key in keys] for row in rows] == [
        ["all", "", "64", "64", "0", "8", "10800", "0.08"],
        ["blue", "all", "0", "0", "0", "8", "10800", ""],
        ["red", "all", "56", "64", "8", "0", "", "0.08"],
    ]


@pytest.mark.parametrize("flags", [[], ["--redact"]], ids=["plain", "redacted"])
def test_a_capture_gives_the_same_answer(gpuplan, flags):
    cluster = [*s.hoarding(), f.quota("red", 64, 64), s.alert("Waste", f"{ACTIVITY} < 10")]
    command, *inputs = s.arguments(gpuplan, cluster, s.scrape(cluster, red=8))
    gpuplan.run("capture", *inputs, "--out", "saved", *flags)
    direct, captured = gpuplan.json(command, *inputs), gpuplan.json(command, "-f", "saved")
    assert sorted(rules(captured)) == sorted(rules(direct)) != []
    assert [each["status"] for each in captured["checks"]] == [each["status"] for each in direct["checks"]]
    for part in ("queues", "waiting", "flavors", "room"):
        assert sorted(map(str, numbers(captured[part]))) == sorted(map(str, numbers(direct[part]))), part
        assert flags or captured[part] == direct[part]


def test_metrics_have_each_queue(gpuplan):
    with Served(gpuplan, *hoarded(gpuplan)[1:]) as server:

        def gauge(name):
            return {queue: value for (queue,), value in server.metric(f"queue_{name}", "queue").items()}

        assert gauge("nominal") == {"all": 64, "red": 56, "blue": 0}
        assert gauge("used") == {"all": 64, "red": 64, "blue": 0}
        assert gauge("borrowed") == {"all": 0, "red": 8, "blue": 0}
        assert gauge("pending") == {"all": 8, "red": 0, "blue": 8}
        assert gauge("longest_wait_seconds") == {"all": 3 * HOUR, "blue": 3 * HOUR}
        assert gauge("utilization_ratio") == approx({"all": 0.08, "red": 0.08})
        assert server.api("quota") == gpuplan.json(*hoarded(gpuplan))


def test_metrics_leave_out_use_that_is_unknown(gpuplan):
    with Served(gpuplan, *s.arguments(gpuplan, q.without(two_teams(), "Workload"))[1:]) as server:
        assert (
            len(server.metric("queue_nominal", "queue")) == 3 and server.metric("queue_used", "queue") == {}
        )


def test_a_limited_viewer_sees_other_tenants_as_counts(gpuplan):
    theirs = [*s.team("walrus", 16), *running("walrus-a", ["n1", "n2"], ns="walrus", hours=9)]
    theirs += [waiting("walrus-b", ns="walrus"), f.quota("walrus", 99, 16)]
    cluster = two_teams(*theirs, *(cluster_queue(t, 0) for t in ("red", "blue")), waiting("mine", hours=3))
    inputs = s.arguments(gpuplan, cluster, s.scrape(cluster, walrus=5))[1:]
    with Served(gpuplan, *inputs, "--listen-token-file", gpuplan.write("tokens", "own red\n")) as server:
        viewer = server.with_token("own")
        result = viewer.api("quota")
        assert viewer.get("/metrics").status == 403
        assert viewer.api("quota", namespace="walrus")["queues"] == []
    assert "walrus" not in json.dumps(result) and "blue" not in json.dumps(result)
    assert ([q.name_of(each) for each in result["waiting"]], result["othersWaiting"]) == (["mine"], 1)
    assert figures(result, "nominal", "used", "pending")["all"] == (16, 16, 16)
    assert {"quota-hoarded", "starvation"} <= set(rules(result))


@pytest.mark.parametrize("address", ["red", "red:h100", f"red:{GPU}", f"red:h100:{GPU}"])
def test_set_quota_admits_the_job_that_waits(gpuplan, address):
    queue = cluster_queue("red", {GPU: 8, "cpu": 9}, cohortName=None)
    cluster = two_teams(queue, *running("a", ["n1"]), waiting("b"))
    result = q.simulate(gpuplan, cluster, "--set-quota", f"{address}=16")
    assert q.started(result) == {"b": {"n2": 1}}
    assert q.bounds(result, "red") == ((8, 8, 8, 8), (16, 16, 16, 16))
    assert q.started(q.simulate(gpuplan, cluster, "--set-quota", f"{address}=15")) == {}


def test_set_quota_changes_cohorts_and_resource_quotas(gpuplan):
    result = q.simulate(gpuplan, nested(), "--set-quota", "all=10", "--set-quota", "green=2")
    assert q.bounds(result, "red") == ((8, 8, 32, 24), (8, 8, 28, 24))
    # The key that enforces nothing is not a quota to choose from.
    limits = s.resource_quota("red", {f"requests.{GPU}": 4, f"limits.{GPU}": 4})
    result = q.simulate(gpuplan, no_kueue(limits), "--set-quota", "red/limits=8", submit=q.plain_job("a"))
    assert list(q.started(result)) == ["a"]


@pytest.mark.parametrize(
    "setting, words",
    [
        ("bleu=4", "blue"),
        ("blue:t4=4", "blue:h100"),
        ("red=4", "red:a100"),
        ("blue", "="),
        ("blue=", "amount|AMOUNT"),
        ("blue=many", "many"),
        ("blue=-1", "-1"),
        ("blue=1.5", "1.5"),
        ("blue=1e30", "1e30"),
    ],
)
def test_set_quota_refuses_what_is_unclear(gpuplan, setting, words):
    cluster = two_teams(q.flavor("a100"), cluster_queue("red", flavors=("h100", "a100")))
    error = gpuplan.error(*q.arguments(gpuplan, cluster, "--set-quota", setting), code=2)
    assert "--set-quota" in error and any(each in error for each in words.split("|"))
