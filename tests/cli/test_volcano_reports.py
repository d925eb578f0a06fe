"""`quota`, `explain`, `simulate`, `doctor` and `capture` on a cluster with Volcano."""

import json
import shlex

import pytest

from support import queues as q
from support import volcano as v
from support import waiting as w
from support.captures import numbers
from support.fleet import GPU
from support.results import rules
from support.served import Served


def quota(gpuplan, cluster, *flags):
    return gpuplan.json("quota", *w.source(gpuplan, cluster), *flags)


def rows(result, *figures):
    return {row["name"]: tuple(row[each] for each in figures) for row in result["queues"]}


def finding(result, rule):
    (found,) = [each for each in result["findings"] if each["rule"] == rule]
    return found


def checks(result):
    return {each["name"]: each["status"] for each in result["checks"]}


def lent_away(*more, actions=v.STOCK):
    """Blue holds all 16 GPUs, and red's train has waited 3 hours for the 8 that red deserves."""
    return v.by_capacity(*v.blue_holds_all(), *v.not_enqueued("train", hours=3), *more, actions=actions)


# quota


def test_the_table_says_who_borrows_lends_and_waits(gpuplan):
    result = quota(gpuplan, lent_away())
    figures = ("kind", "nominal", "used", "borrowed", "lent", "pending", "longestWaitSeconds", "namespaces")
    assert rows(result, *figures) == {
        "blue": ("Queue", 8, 16, 8, 0, 0, None, ["blue"]),
        "red": ("Queue", 8, 0, 0, 8, 8, 3 * 3600, ["red"]),
    }
    (job,) = result["waiting"]
    assert (job["workload"], job["queue"], job["blocker"], job["position"]) == (
        "Job/train",
        "red",
        "capacity",
        1,
    )
    assert "Without Volcano's action reclaim" in finding(result, "cannot-reclaim")["evidence"]
    assert set(rules(result)) == {"cannot-reclaim", "starvation"} and checks(result)["cohorts"] == "failed"


def test_a_sound_set_up_has_no_findings(gpuplan):
    result = quota(gpuplan, v.by_capacity(*v.live("gang", ["n1", "n2"])))
    assert (
        result["findings"] == []
        and checks(result)["cohorts"] == checks(result)["gang-scheduling"] == "passed"
    )


def test_by_weight_the_nominal_quota_is_the_share_under_full_demand(gpuplan):
    result = quota(gpuplan, v.cluster(v.queue("red", weight=3), *v.live("b", ["n1"], queue="blue")))
    assert rows(result, "nominal", "borrowed", "weight") == {"blue": (4, 4, 1), "red": (12, 0, 3)}
    assert [row["volcano"]["deservedNow"] for row in result["queues"]] == [8, 0]


def test_a_parent_adds_up_its_children(gpuplan):
    queues = [v.queue("lab", 12, 14), v.queue("red", 8, parent="lab"), v.queue("blue", 4, parent="lab")]
    cluster = v.cluster(v.settings(v.RECLAIMS, v.HIERARCHY), *queues, *v.live("b", ["n1"], 6, "blue"))
    assert list(rows(quota(gpuplan, cluster), "parent", "depth", "used", "lent", "ceiling").items()) == [
        ("lab", (None, 0, 6, 0, 14)),
        ("blue", ("lab", 1, 6, 0, 14)),
        ("red", ("lab", 1, 0, 2, 14)),
    ]
    assert list(rows(quota(gpuplan, cluster, "-n", "blue"))) == ["lab", "blue"]


def test_without_nodes_a_share_by_weight_is_unknown(gpuplan):
    cluster = q.without(v.cluster(v.queue("red", capability=4)), "Node", "Pod")
    assert rows(quota(gpuplan, cluster), "nominal", "used", "ceiling") == {
        "blue": (None,) * 3,
        "red": (None, None, 4),
    }
    assert q.bounds(q.simulate(gpuplan, cluster), "blue")[0][:3] == (None, 0, None)


OVERCOMMITS = v.settings(v.RECLAIMS, "capacity", "overcommit")
FINDINGS = {
    "cannot-reclaim": [
        (lent_away(v.queue("blue", 8, reclaimable=False), actions=v.RECLAIMS), "reclaimable: false"),
        (
            lent_away(v.settings(v.RECLAIMS, first=[*v.FIRST_TIER, v.plugin("capacity")])),
            "no pod that a gang needs",
        ),
        (lent_away(OVERCOMMITS), "it is sure of 3 of its 8"),  # 1.2 × 16 − 16.
    ],
    "queue-setting-ignored": [
        (v.cluster(v.queue("red", 8)), "only with the capacity plugin"),
        (v.by_capacity(v.queue("red", 8, weight=2)), "only with the proportion plugin"),
        (v.cluster(v.queue("red", parent="blue")), "enableHierarchy"),
    ],
    "quota-above-supply": [(v.by_capacity(v.queue("red", 12)), "add up to 20; the nodes have 16")],
    "queue-inactive": [(v.cluster(v.queue("red", state="Closed")), "is Closed")],
    "queue-bypassed": [(v.cluster(q.pod("notebook", "n1")), "Pod/notebook")],
    "idle-quota-unborrowable": [
        (
            v.by_capacity(v.queue("red", 8, 8), *v.live("a", ["n1"]), *v.not_enqueued("b")),
            "without capabilities",
        ),
        (
            v.by_capacity(v.queue("blue", guarantee=8), *v.live("a", ["n1"]), *v.not_enqueued("b")),
            "without guarantees",
        ),
    ],
    "job-never-starts": [(v.by_capacity(v.queue("red", 4, 4), *v.not_enqueued("a")), "may hold 4")],
}


@pytest.mark.parametrize(
    "rule, case", [(rule, i) for rule, cases in FINDINGS.items() for i in range(len(cases))]
)
def test_findings(gpuplan, rule, case):
    cluster, words = FINDINGS[rule][case]
    assert words in finding(quota(gpuplan, cluster), rule)["evidence"]


def test_a_job_that_has_its_minimum_is_no_broken_gang(gpuplan):
    result = quota(gpuplan, v.by_capacity(*v.live("elastic", ["n1", "n2", None], least=2)))
    assert [each["placedPods"] for each in result["waiting"]] == [2] and "gang-partial" not in rules(result)


@pytest.mark.parametrize("language", ["en", "zh", "ko"])
def test_every_report_is_worded(gpuplan, language):
    for command in (["quota"], ["explain", "job/train"], ["simulate", "--set-quota", "red=4"]):
        text = gpuplan.run(*command, *w.source(gpuplan, lent_away()), "--details", "--lang", language).stdout
        assert "red" in text and "blue" in text


# explain


@pytest.mark.parametrize("name", ["job/train", "vcjob/train", "jobs.batch.volcano.sh/train", "pg/train-1a2b"])
def test_a_job_without_pods_is_explained(gpuplan, name):
    ahead = [*v.not_enqueued("urgent", gpus=4, priority="high"), *v.not_enqueued("later", gpus=4)]
    cluster = v.by_capacity(
        v.queue("red", 8, 8), *v.live("a", ["n1"]), *v.not_enqueued("train", hours=3), *ahead
    )
    result = w.explain(gpuplan, cluster, name)
    assert (w.verdict(result), result["queue"], result["waitSeconds"]) == ((False, "quota"), "red", 3 * 3600)
    assert (result["position"], result["queueLength"], w.names(result["ahead"])) == (2, 3, ["urgent"])
    assert (w.names(result["inTheWay"]), result["canEverFit"]) == (["a"], True)


def raised(remedy):
    return {(each["name"], each["flavor"]): each["amount"] for each in remedy["quotas"]}


def test_the_remedies_under_a_capability(gpuplan):
    cluster = v.by_capacity(v.queue("red", 8, 12), *v.live("a", ["n1"]), *v.not_enqueued("train", 2, 4))
    found = w.remedies(w.explain(gpuplan, cluster))
    assert set(found) == {"fewer-gpus", "fewer-pods", "more-quota"}
    assert (found["fewer-gpus"]["count"], found["fewer-pods"]["count"]) == (2, 1)
    assert raised(found["more-quota"]) == {("red", "capability"): 16}
    tried = gpuplan.json(*shlex.split(found["more-quota"]["command"])[1:])
    assert list(q.started(tried)) == ["train"]


def test_more_is_deserved_all_the_way_up_so_that_it_reclaims(gpuplan):
    queues = [v.queue("lab", 4), v.queue("red", 4, parent="lab"), v.queue("blue", 8)]
    found = w.remedies(w.explain(gpuplan, lent_away(v.settings(v.RECLAIMS, v.HIERARCHY), *queues)))
    assert raised(found["more-quota"]) == {("red", "deserved"): 8, ("lab", "deserved"): 8}
    assert w.names(found["more-quota"]["evicts"]) == ["old"]


def test_a_higher_weight_is_a_remedy(gpuplan):
    # Blue has weight 3 and asks for 16, so red's share reaches 8 at a weight of 3.
    objects = [v.settings(v.RECLAIMS, "proportion"), v.queue("blue", weight=3), *v.live("train", [None])]
    result = w.explain(gpuplan, v.cluster(*v.blue_holds_all(), *objects))
    assert (result["blocker"], raised(w.remedies(result)["more-quota"])) == ("quota", {("red", "weight"): 3})


def test_a_higher_priority_and_more_nodes_are_remedies(gpuplan):
    objects = [v.settings(v.PREEMPTS, "proportion"), *v.live("a", ["n1", "n2"]), *v.live("train", [None])]
    found = w.remedies(w.explain(gpuplan, v.cluster(*objects)))
    assert (found["higher-priority"]["name"], found["add-nodes"]["count"]) == ("high", 1)


def test_volcanos_word_on_a_gang_gives_way_to_the_twins_figures(gpuplan):
    said = "pod group is not ready, 1 Pending, 1 minAvailable; Pending: 1 Unschedulable"
    group, pod = v.live("train", [None])
    pod = w.with_status(pod, conditions=[w.condition("PodScheduled", False, "Unschedulable", said)])
    result = w.explain(gpuplan, v.by_capacity(*v.blue_holds_all(), group, pod, actions=v.STOCK))
    assert (w.verdict(result), result["disagreement"], w.said(result)) == ((False, "capacity"), False, said)
    assert [each["borrows"] for each in result["inTheWay"]] == [True, True]


def test_a_manifest_would_start_by_reclaiming(gpuplan):
    result = w.explain(gpuplan, v.by_capacity(*v.blue_holds_all()), v.vcjob("a"))
    assert (result["starts"], w.names(result["simulation"]["evicts"])) == (True, ["old"])


@pytest.mark.parametrize("capability, expected", [(4, (False, "quota")), (8, (None, "unknown"))])
def test_a_pod_group_of_an_unread_controller_is_judged_as_far_as_enqueue(gpuplan, capability, expected):
    result = w.explain(gpuplan, v.cluster(v.queue("red", capability=capability), v.pod_group("train", 2, 8)))
    assert (w.verdict(result), result["gpus"], result["pods"]) == (expected, 8, 2)


# simulate


@pytest.mark.parametrize(
    "cluster, setting, after",
    [
        (v.by_capacity(), "red=4", (4, 4, 16)),
        (v.by_capacity(), f"red:capability:{GPU}=12", (8, 8, 12)),
        (v.by_capacity(actions=v.STOCK), "red:guarantee=6", (8, 6, 16)),
        (v.cluster(), "red=4", (4, 0, 4)),
        (v.cluster(), "red:weight=3", (12, 0, 16)),
    ],
)
def test_setting_a_figure(gpuplan, cluster, setting, after):
    assert q.bounds(q.simulate(gpuplan, cluster, "--set-quota", setting), "red")[1][:3] == after


@pytest.mark.parametrize(
    "setting, words",
    [
        ("red:capability=4", "above its capability"),
        ("red:weight=0", "not a weight"),
        ("red:desrved=1", "no quota"),
    ],
)
def test_a_figure_that_cannot_be_set(gpuplan, setting, words):
    assert words in gpuplan.error(*q.arguments(gpuplan, v.by_capacity(), "--set-quota", setting), code=2)


def test_a_guarantee_does_not_hold_against_two_others(gpuplan):
    # It lowers each one's ceiling to 12, and together they can still take all 16.
    cluster = v.by_capacity(v.queue("red", guarantee=4), v.queue("green", 4), actions=v.STOCK)
    jobs = [v.vcjob("b", queue="blue"), v.vcjob("g", queue="green"), v.vcjob("r", gpus=4)]
    result = q.simulate(gpuplan, cluster, submit=jobs)
    assert (q.bounds(result, "red")[0][1], list(q.waits(result))) == (0, ["r"])


def test_a_capability_that_shuts_out_a_running_job_fails_the_check(gpuplan):
    cluster = v.by_capacity(*v.live("gang", ["n1", "n2"]))
    result = q.simulate(gpuplan, cluster, "--fail-on", "risk", apply=[v.queue("red", 8, 12)], code=1)
    assert (
        set(rules(result)) == {"job-shut-out", "limit-lowered", "above-new-limit"}
        and result["preempted"] == []
    )


def test_pruning_spares_volcanos_own_queues(gpuplan):
    result = q.simulate(gpuplan, v.by_capacity(), "--prune", apply=[v.queue("red", 8)])
    assert q.bounds(result, "blue")[1] is None and "Queue/blue" in result["changes"][1]
    assert "root" not in result["changes"][1] and ("queue-broken", "watch", "blue") in q.findings(result)


def test_a_drain_stops_a_whole_gang(gpuplan):
    result = q.simulate(gpuplan, v.by_capacity(*v.live("gang", ["n1", "n2"])), "--drain", "n1")
    assert (result["total"]["gpus"], q.waits(result)) == (16, {"gang": ("pending", "capacity")})


def test_a_scenario(gpuplan):
    steps = v.play(gpuplan, v.by_capacity(), v.vcjob("b", 2, queue="blue"), v.vcjob("r"), "r")
    assert [v.running(step) for step in steps] == [{"b": 2}, {"r": 1}, {"b": 2}]
    assert steps[1]["preempted"] == [{"name": "b", "reason": "Reclaim", "by": "r"}]


# doctor, capture and viewers


def test_doctor_counts_what_it_read(gpuplan):
    def line(cluster):
        return json.dumps(gpuplan.json("doctor", *w.source(gpuplan, cluster)))

    assert "4 queues, 3 PodGroups, and its settings" in line(lent_away())
    assert "3 PodGroups, but not its settings" in line(q.without(lent_away(), "ConfigMap"))


def secretive():
    """All that is not red's is named after the walrus."""
    queues = [v.queue("walrus-lab", 8), v.queue("walrus", 8, parent="walrus-lab"), v.queue("red", 8)]
    racks = [v.hypernode("rack", 1, {"regexMatch": {"pattern": r"^n\d$"}})]
    jobs = [
        *v.live("walrus-job", ["n1", "n2"], queue="walrus"),
        *v.not_enqueued("walrus-next", queue="walrus"),
    ]
    objects = [v.settings(v.STOCK, v.HIERARCHY), *queues, *racks, *jobs, *v.not_enqueued("train", hours=3)]
    return [each for each in v.cluster(*objects) if each["metadata"]["name"] != "blue"]


@pytest.mark.parametrize("flags", [[], ["--redact"]])
def test_a_capture_gives_the_same_answer(gpuplan, flags):
    inputs = w.source(gpuplan, secretive())
    gpuplan.run("capture", *inputs, "--out", "saved", *flags)
    direct, captured = gpuplan.json("quota", *inputs), gpuplan.json("quota", "-f", "saved")
    assert sorted(rules(captured)) == sorted(rules(direct)) != []
    for part in ("queues", "waiting"):
        assert sorted(map(str, numbers(captured[part]))) == sorted(map(str, numbers(direct[part])))
        assert flags or captured[part] == direct[part]
    assert ("walrus" in json.dumps(captured)) != bool(flags)


def test_a_limited_viewer_gets_the_same_figures_and_no_names(gpuplan):
    tokens = gpuplan.write("tokens", "full\nlimited red\n")
    with Served(gpuplan, *w.source(gpuplan, secretive()), "--listen-token-file", tokens) as server:
        questions = {
            "quota": {},
            "explain": {"workload": "job/train", "namespace": "red"},
            "simulate": {"setQuota": "red=4"},
        }
        full, limited = (
            {command: server.with_token(token).api(command, **asked) for command, asked in questions.items()}
            for token in ("full", "limited")
        )
    assert "walrus" in json.dumps(full) and "walrus" not in json.dumps(limited)
    figures = ("nominal", "used", "lent", "pending")
    assert sorted(rows(limited["quota"], *figures).values()) == sorted(rows(full["quota"], *figures).values())
    assert (w.verdict(limited["explain"]), limited["explain"]["othersInTheWay"]) == ((False, "capacity"), 1)
    assert limited["quota"]["othersWaiting"] == 1
