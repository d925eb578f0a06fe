import csv
import io

import pytest
from pytest import approx

from support import fleet as f
from support import planted as p
from support.past import HOUR, MINUTE, NOW, Past, annotated, busy_until, during, rfc3339
from support.planted import ago, since, workloads
from support.program import ROOT
from support.results import rules

DEPLOYMENT = ("ReplicaSet/chat-1", "Deployment/chat")


@pytest.fixture
def past():
    return Past(ago(180))


@pytest.fixture
def waste(gpuplan, past):
    def run(*flags, series=None, more=(), config=p.CONFIG):
        settings = ["--config", gpuplan.write("config", config), "--window", "3h"]
        return gpuplan.json("waste", *past.files(gpuplan, series, more), *settings, *flags)

    return run


def idle_pods(result):
    return sorted(pod for row in result["idle"] for pod in row["pods"])


@pytest.mark.parametrize("recorded", [Past.series, Past.telemetry], ids=["kube-state", "exporter-alone"])
def test_planted_holders_are_found_and_near_misses_are_not(gpuplan, recorded):
    past = p.afternoon()
    config = gpuplan.write("config", p.CONFIG)
    result = gpuplan.json("waste", *past.files(gpuplan, recorded(past)), "--config", config, "--window", "4h")
    p.check_afternoon(result)
    told = {(x["team"], x.get("contact")) for x in result["findings"] if x["rule"] == "idle-holder"}
    assert told == {("vision", "@ada"), ("research", "#research-gpus"), ("lab", None)}
    assert {"unused-gpus", "idle-unconfirmed"} <= set(rules(result))


def test_the_rule_needs_more_than_two_hours(waste, past):
    for minutes in (119, 120, 122):
        past.alone(f"quiet-{minutes}", busy_until(ago(minutes)))
    assert idle_pods(waste()) == ["quiet-122"]


def test_thresholds_come_from_flags_before_the_configuration(waste, past):
    past.alone("low", 15)
    past.alone("lately", busy_until(ago(45)))
    config = {"thresholds": {"idleBelow": "20%", "idleFor": "30m"}}
    assert idle_pods(waste()) == []
    assert idle_pods(waste(config=config)) == ["lately", "low"]
    assert idle_pods(waste("--idle-below", "15%", config=config)) == ["lately"]
    assert idle_pods(waste("--idle-for", "1h", config=config)) == ["low"]


def test_only_a_gap_of_over_two_minutes_ends_a_spell(waste, past):
    for lost in (1, 2):
        past.alone(f"lost-{lost}", node={"unscraped": during((ago(60), ago(60 - lost)))})
    past.alone("silent-now", node={"unscraped": during(since(4))})
    assert idle_pods(waste()) == ["lost-1"]
    assert idle_pods(waste(config={"thresholds": {"longestGap": "3m"}})) == ["lost-1", "lost-2"]


def test_slow_scrapes_judge_nobody_and_say_so(gpuplan):
    past = Past(ago(180), every=5 * MINUTE)
    past.alone("quiet")
    result = gpuplan.json("waste", *past.files(gpuplan), "--window", "3h")
    assert not result["idle"] and not result["complete"]
    assert any("5m" in warning for warning in result["warnings"])


@pytest.mark.parametrize("slow", ["DCGM_FI_DEV_GPU_UTIL", "DCGM_FI_PROF_GR_ENGINE_ACTIVE"])
def test_one_slow_metric_beside_a_quick_one_is_no_cause_for_a_warning(waste, past, slow):
    past.alone("quiet", node={"more": {"active": 0}})
    series = [
        (name, labels, points[::5] if name == slow else points) for name, labels, points in past.telemetry()
    ]
    result = waste(series=series)
    assert idle_pods(result) == ["quiet"]
    assert not any("apart" in warning for warning in result["warnings"])


def test_a_new_pod_does_not_inherit_the_spell_of_its_name(waste, past):
    node = past.node("n")
    past.pod("db-0", node, span=(0, ago(20)))
    past.pod("db-0", node, span=since(20))
    assert waste()["idle"] == []
    assert waste("--idle-for", "10m")["idle"][0]["idleSeconds"] == approx(20 * MINUTE, abs=MINUTE)


def test_a_spell_that_reaches_the_start_of_history_may_be_longer(waste, past):
    past.alone("old")
    (row,) = waste()["idle"]
    assert row["idleOrLonger"] and row["idleSeconds"] == approx(3 * HOUR, abs=MINUTE)


def test_either_activity_metric_ends_a_spell(waste, past):
    past.alone("engine", node={"more": {"active": during((ago(50), ago(49)), then=0.1)}})
    past.alone("both", node={"more": {"active": 0.09}})
    assert idle_pods(waste()) == ["both"]


@pytest.mark.parametrize("blank", ["NaN", 2147483634])
def test_blank_readings_are_not_quiet(waste, past, blank):
    past.alone("blank", during((ago(100), ago(10)), then=blank))
    assert not waste()["idle"]


def test_power_confirms_or_contradicts(waste, past):
    past.alone("cool", node={"more": {"power": 340}})
    past.alone("hot", node={"more": {"power": 360}})  # An H100 is rated at 700 W.
    result = waste()
    assert (idle_pods(result), workloads(result["unconfirmed"])) == (["cool"], ["Pod/hot"])
    assert f.METRICS["power"] in result["idle"][0]["metrics"]


def test_the_time_that_an_exporter_was_frozen_is_no_part_of_a_spell(waste, past):
    past.alone("thawed", node={"more": {"energy": lambda time, gpu: max(time, ago(20))}})
    past.alone("measured", node={"more": {"energy": lambda time, gpu: time}})
    assert idle_pods(waste()) == ["measured"]


def test_a_faulty_holder_is_left_to_inventory(waste, past):
    past.alone("broken", node={"more": {"xid": 79}})
    past.alone("buggy", node={"more": {"xid": 31}})
    assert idle_pods(waste()) == ["buggy"]


def test_a_workload_is_one_row_of_its_idle_pods(waste, past):
    for i, util in enumerate([0, busy_until(ago(150)), 60]):
        past.alone(f"chat-{i}", util, gpus=2, owners=DEPLOYMENT)
    (row,) = waste()["idle"]
    assert (row["workload"], row["pods"], row["podsInWorkload"]) == (
        "Deployment/chat",
        ["chat-0", "chat-1"],
        3,
    )
    assert (row["gpus"], row["costPerMonth"]) == (4, 4 * 2 * 730)
    assert row["idleSeconds"] == approx(150 * MINUTE, abs=MINUTE)


def test_sharers_split_a_gpu_and_one_at_work_clears_them_all(waste, past):
    quiet, used = (past.node(name, model=f.T4, replicas=4) for name in ("quiet", "used"))
    past.pod("a", quiet)
    past.pod("b", quiet)
    past.pod("c", used, util=during((ago(30), ago(29))))
    past.pod("d", used)
    costs = {row["workload"]: (row["gpus"], row["costPerMonth"]) for row in waste()["idle"]}
    assert costs == {"Pod/a": (0.5, 146), "Pod/b": (0.5, 146)}


def test_without_pod_labels_every_possible_gpu_must_be_idle(waste, past):
    past.alone("certain", gpus=2)
    past.alone("young", span=since(20))
    mixed = past.node("mixed", 2)
    past.pod("a-works", mixed, (1,), 80)
    past.pod("b-rests", mixed, (0,))
    result = waste(series=past.telemetry(names_pods=False))
    assert (idle_pods(result), result["idle"][0]["gpus"]) == (["certain"], 2)


def test_without_pod_labels_an_unmeasured_gpu_may_be_the_holders(waste, past):
    node = past.node("n", 2, unscraped=lambda time, gpu: gpu == 1)
    past.pod("works", node, (1,), 80)
    assert not waste(series=past.telemetry(names_pods=False))["idle"]


@pytest.mark.parametrize("replicas, verdict", [(2, "standby"), (1, "idle")])
def test_replicas_at_their_minimum_are_standby(waste, past, replicas, verdict):
    for i in range(2):
        past.alone(f"chat-{i}", owners=DEPLOYMENT)
    hpa = f.hpa("chat", 8)
    hpa["spec"]["minReplicas"] = replicas
    result = waste(more=[hpa])
    assert [key for key in ("idle", "standby") if result[key]] == [verdict]
    assert ("idle-holder" in rules(result)) == (verdict == "idle")


def test_a_knative_replica_is_standby(waste, past):
    past.alone("chat-1-a", owners=(*DEPLOYMENT, "Revision/chat-00001"))
    result = waste()
    assert (result["idle"], [row["pods"] for row in result["standby"]]) == ([], [["chat-1-a"]])


@pytest.mark.parametrize(
    "until, verdict",
    [("2025-11-02", "kept"), ("2025-11-01", "idle"), (rfc3339(NOW + 1), "kept"), (rfc3339(NOW - 1), "idle")],
)
def test_a_keep_annotation_expires_and_never_waives_the_cost(waste, past, until, verdict):
    past.alone("a", annotations={"keep_until": until})
    result = waste()
    assert [key for key in ("idle", "kept") if result[key]] == [verdict]
    assert p.charges(result["teams"]) == {"ml": (3, 0, 3, 6)}


def test_a_keep_annotation_on_a_namespace_silences_all_advice(waste, past):
    past.alone("idle")
    past.alone("half", lambda time, gpu: 80 * gpu, gpus=2)
    result = waste(more=[annotated(f.namespace("ml"), keep_until="2026-01-01")])
    assert (result["idle"], result["partlyIdle"], result["findings"]) == ([], [], [])


def test_a_keep_annotation_that_is_no_date_is_reported(waste, past):
    past.alone("a", annotations={"keep_until": "forever"})
    assert sorted(rules(waste())) == ["idle-holder", "keep-invalid"]


def test_waiting_pods_raise_the_severity(gpuplan, past):
    past.alone("a")
    gpuplan.run("waste", *past.files(gpuplan), "--fail-on", "watch", code=1)
    gpuplan.run("waste", *past.files(gpuplan), "--fail-on", "risk")
    past.pod("next", None)
    gpuplan.run("waste", *past.files(gpuplan), "--fail-on", "risk", code=1)


def test_filters(waste, past):
    past.alone("a", team="vision")
    past.alone("b", ns="lab", node={"model": f.A100})
    for flags in (["--team", "lab"], ["-n", "lab"], ["--node", "b-node"], ["--gpu-model", "A100"]):
        result = waste(*flags)
        assert (idle_pods(result), result["total"]["cost"]) == (["b"], 4.2), flags


def test_the_table_and_the_csv(gpuplan, past):
    past.alone("a", busy_until(ago(150)), gpus=2, team="=vision")
    flags = ["waste", *past.files(gpuplan), "--window", "3h"]
    table = gpuplan.run(*flags).stdout
    assert "ml/Pod/a" in table and "$4,380" in table and "assumed" in table
    (row,) = csv.DictReader(io.StringIO(gpuplan.run(*flags, "-o", "csv").stdout))
    assert (row["team"], row["gpus"], row["costPerMonth"]) == ("'=vision", "2", "4380")


def test_one_scrape_is_no_history(gpuplan):
    files = gpuplan.files([f.node("n", 1), f.pod("a", "n")], f.scrape(f.readings("n", 0, "ml/a", util=0)))
    assert "history" in gpuplan.error("waste", *files, code=3)


def test_a_capture_from_before_kube_state_metrics_was_read(gpuplan):
    result = gpuplan.json("waste", "-f", ROOT / "tests/data/incidents-v1.capture")
    assert (result["ledger"]["strandedGpuHours"], result["clusters"][0]["objectCoverage"]) == (None, 0)
    assert not result["idle"] and result["ledger"]["errorGpuHours"] > 0


@pytest.mark.parametrize(
    "flag, value",
    [
        ("--idle-below", "10"),
        ("--idle-below", "0%"),
        ("--idle-below", "150%"),
        ("--idle-for", "0"),
        ("--idle-for", "soon"),
        ("--month", "2025-13"),
        ("--month", "2031-01"),
        ("--time-zone", "Mars/Olympus"),
        ("--time-zone", "../zoneinfo/UTC"),
        ("--by", "colour"),
        ("--price", "H100=-1"),
        ("--price", "nan"),
    ],
)
def test_bad_flags(gpuplan, past, flag, value):
    past.alone("a")
    error = gpuplan.error("waste", *past.files(gpuplan), flag, value, code=2)
    assert flag in error or value in error


def test_a_month_and_a_window_contradict_each_other(gpuplan):
    assert "--window" in gpuplan.error("waste", "--demo", "--month", "last", "--window", "7d", code=2)


@pytest.mark.parametrize(
    "config, word",
    [
        ({"prices": [{"model": "H100", "perhour": 2}]}, "perHour"),
        ({"prices": [{"model": "H100"}]}, "perHour"),
        ({"prices": [{"model": "H100", "perHour": -2}]}, "perHour"),
        ({"prices": {"H100": 2}}, "prices"),
        ({"currency": "dollars"}, "currency"),
        ({"timeZone": "Berlin"}, "Berlin"),
        ({"teams": {"ml": {"contacts": "x"}}}, "contact"),
    ],
)
def test_bad_configuration(gpuplan, config, word):
    assert word in gpuplan.error("waste", "--demo", "--config", gpuplan.write("config", config), code=2)


def test_doctor_says_what_the_past_lacks(gpuplan, past):
    past.alone("a", team="vision", node={"labels": {p.CAPACITY_TYPE: "spot"}})

    def gaps(series):
        config = gpuplan.write("config", p.CONFIG)
        findings = gpuplan.json("doctor", *past.files(gpuplan, series), "--config", config)["findings"]
        return [x for x in findings if x["rule"] in ("no-object-history", "labels-not-recorded")]

    assert gaps(past.series()) == []
    assert [gap["rule"] for gap in gaps(past.telemetry())] == ["no-object-history"]
    unlabelled = gaps(past.telemetry() + past.kube_state(labels=False))
    assert {gap["rule"] for gap in unlabelled} == {"labels-not-recorded"}
    fixes = " ".join(gap["fix"] for gap in unlabelled)
    assert "pods=[team]" in fixes and p.CAPACITY_TYPE in fixes
