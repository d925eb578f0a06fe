import csv
import io
import random
from decimal import Decimal

import pytest
from pytest import approx

from support import fleet as f
from support import planted as p
from support.past import HOUR, MINUTE, NOW, Past, during, labelled, read, within
from support.planted import ago, charges, ledger, since

GROUPINGS = ("teams", "namespaces", "workloads", "models")


@pytest.fixture(scope="module")
def month():
    return p.october(every=HOUR)


@pytest.fixture
def october(gpuplan, month):
    config = gpuplan.write("config", p.CONFIG)
    return ["waste", *month.files(gpuplan, month.series()), "--config", config, *p.OCTOBER]


@pytest.fixture
def past():
    return Past(ago(240))


@pytest.fixture
def showback(gpuplan, past):
    def run(*flags, series=None, config=p.CONFIG, window="4h"):
        files = past.files(gpuplan, series or past.series())
        return gpuplan.json(
            "waste", *files, "--config", gpuplan.write("config", config), "--window", window, *flags
        )

    return run


def costs(rows):
    return {row["name"]: row["cost"] for row in rows}


def cents(rows):
    return sum(Decimal(str(row["cost"])) for row in rows)


def test_a_month_of_deleted_pods_and_nodes(gpuplan, october):
    result = gpuplan.json(*october)
    p.check_october(result)
    assert (result["window"]["start"], result["window"]["end"]) == (
        "2025-09-30T22:00:00Z",
        "2025-10-31T23:00:00Z",
    )
    assert sum(step["gpuHours"] for step in result["timeline"]) == approx(3350)


def test_the_same_month_without_kube_state_metrics(gpuplan, month):
    flags = [*month.files(gpuplan), "--config", gpuplan.write("config", p.CONFIG), "--month", "last"]
    p.check_october_without_kube_state(gpuplan.json("waste", *flags, "--time-zone", "Europe/Berlin"))


def test_a_node_that_lacks_a_recorded_label_is_no_gap(gpuplan, october):
    assert [text for text in gpuplan.json(*october)["warnings"] if "prices" in text] == []


def test_a_month_that_begins_on_the_half_hour(gpuplan):
    """October ends at 18:30 UTC in India, half an hour after this pod starts."""
    past = Past(NOW - 48 * HOUR, every=15 * MINUTE)
    past.alone("a", 90, span=(NOW - 42 * HOUR, 2**32))
    flags = [*past.files(gpuplan, past.series()), "--month", "2025-10", "--time-zone", "Asia/Kolkata"]
    assert charges(gpuplan.json("waste", *flags, "--price", "2")["teams"])["ml"] == (0.5, 0.5, 0, 1)


def test_the_csv_has_a_line_for_each_price_and_adds_up(gpuplan, october):
    rows = list(csv.DictReader(io.StringIO(gpuplan.run(*october, "-o", "csv").stdout)))
    assert cents(rows) == 6298 and sum(float(row["gpuHours"]) for row in rows) == approx(3350)
    spot = {row["team"]: (row["gpuHours"], row["cost"]) for row in rows if row["priceName"] == "spot"}
    assert spot == {"lab": ("120", "120"), "(unheld)": ("80", "80")}


def test_spreading_follows_held_hours_of_the_same_model(gpuplan, october):
    result = gpuplan.json(*october, "--spread")
    rate = (6160 - 1482 - 80 - 120) / (741 + 40 + 120)
    expected = {"assistants": 1482 + 741 * rate, "lab": 120 + 120 * rate, "research": 80 + 40 * rate + 98}
    paying = {name: cost for name, cost in costs(result["teams"]).items() if cost}
    assert paying == approx(expected | {"docs": 10, "scans": 30}, abs=0.011)
    assert cents(result["teams"]) == 6298


def test_spreading_keeps_a_model_that_nobody_held(showback, past):
    past.pod("a", past.node("n", 2))
    past.node("spare", model=f.A100)
    result = showback("--spread")
    assert costs(result["teams"]) == {"ml": 16, "(unheld)": 5.6}


def test_a_filter_does_not_change_what_a_team_pays(showback, past):
    node = past.node("n", 4)
    past.pod("a", node, (0,), team="vision")
    past.pod("b", node, (1, 2), team="speech")
    assert costs(showback("--team", "vision")["teams"]) == {"vision": 8}
    assert costs(showback("--team", "vision", "--spread")["teams"])["vision"] == approx(32 / 3, abs=0.01)


def test_one_busy_sample_makes_its_step_busy(showback, past):
    past.alone("a", during((ago(62), ago(61)), then=10))
    assert charges(showback()["teams"]) == {"ml": (4, 0.083, 3.917, 8)}


def test_holders_that_follow_each_other_divide_the_step(showback, past):
    node = past.node("n")
    past.pod("a", node, util=90, span=(0, ago(63)), ns="first")
    past.pod("b", node, util=90, span=since(63), ns="second")
    assert costs(showback()["teams"]) == {"first": 5.9, "second": 2.1}


def test_a_finished_pod_pays_nothing_for_a_stale_label(showback, past):
    past.alone("a", span=(0, ago(180)), lingers_until=2**32, named=(0, 2**32))
    assert costs(showback()["teams"]) == {"ml": 2, "(unheld)": 6}


def test_a_reused_name_does_not_move_the_bill(showback, past):
    node = past.node("n")
    past.pod("worker-0", node, span=(0, ago(180)), owners=("Job/old",), team="vision")
    past.pod("worker-0", node, span=since(60), owners=("Job/new",), team="speech")
    result = showback()
    assert costs(result["teams"]) == {"vision": 2, "speech": 2, "(unheld)": 4}
    paid = {(row["team"], row["workload"]) for row in result["workloads"] if row["party"] == "holder"}
    assert paid == {("vision", "Job/old"), ("speech", "Job/new")}


def test_a_name_reused_within_the_hour_does_not_move_the_bill(showback, past):
    node = past.node("n")
    past.pod("worker-0", node, span=(0, ago(105)), team="vision")
    past.pod("worker-0", node, span=since(105), team="speech")
    assert costs(showback()["teams"]) == {"vision": 4.5, "speech": 3.5}


def test_without_kube_state_metrics_todays_pod_does_not_pay_for_its_namesake(showback, past):
    node = past.node("n")
    past.pod("worker-0", node, span=(0, ago(180)), team="vision")
    past.pod("worker-0", node, span=since(60), team="speech")
    assert costs(showback(series=past.telemetry())["teams"]) == {"ml": 2, "speech": 2, "(unheld)": 4}


def test_an_exporter_without_pod_labels(showback, past):
    node = past.node("n", 4)
    past.pod("a", node, (0, 1), 90, span=(0, ago(60)), ns="first")
    past.pod("b", node, (3,), 0, span=since(60), ns="second")
    result = showback(series=past.telemetry(names_pods=False) + past.kube_state())
    assert charges(result["teams"]) == {
        "first": (6, 6, 0, 12),
        "second": (1, 0, 1, 2),
        "(unheld)": (0, 0, 0, 18),
    }


def test_unnamed_neighbours_divide_their_hours_and_the_report_says_so(showback, past):
    node = past.node("n", 2)
    past.pod("works", node, (0,), 90, ns="first")
    past.pod("rests", node, (1,), 0, ns="second")
    result = showback(series=past.telemetry(names_pods=False) + past.kube_state())
    assert charges(result["teams"]) == {"first": (4, 2, 2, 8), "second": (4, 2, 2, 8)}
    assert any("divide its busy and idle hours" in text for text in result["assumptions"])


def test_work_that_no_pod_explains_is_unattributed(showback, past):
    past.alone("seen")
    past.alone("outsider", 90)
    hidden = [each for each in past.kube_state() if each[1].get("pod") != "outsider"]
    result = showback(series=past.telemetry(names_pods=False) + hidden)
    assert costs(result["teams"]) == {"ml": 8, "(unattributed)": 8}


def test_kube_state_metrics_scraped_without_honor_labels(showback, past):
    past.alone("a", span=(0, ago(60)), owners=("ReplicaSet/chat-1", "Deployment/chat"), team="vision")
    scraped = []
    for metric, labels, points in past.kube_state():
        renamed = {f"exported_{k}" if k in ("namespace", "pod", "node") else k: v for k, v in labels.items()}
        scraped.append(
            (metric, renamed | {"namespace": "monitoring", "pod": "state-x", "node": "infra"}, points)
        )
    row = showback(series=f.as_scraped(past.telemetry()) + scraped)["workloads"][0]
    assert (row["team"], row["namespace"], row["workload"], row["cost"]) == (
        "vision",
        "ml",
        "Deployment/chat",
        6,
    )


def test_a_deleted_shared_gpu_without_labels_is_still_one_gpu(showback, past):
    node = past.node("t4", model=f.T4, replicas=4, span=(0, ago(60)))
    past.node("today", span=since(60))
    for ns in ("first", "second"):
        past.pod("a", node, util=50, span=node.span, ns=ns)
    result = showback(series=past.telemetry() + past.kube_state(labels=False))
    assert costs(result["teams"]) == {"first": 0.6, "second": 0.6, "(unheld)": 2}


def test_a_node_replaced_under_the_same_name(showback, past):
    past.pod("a", past.node("n", 2, span=(0, ago(120)), labels={p.CAPACITY_TYPE: "spot"}), span=(0, ago(120)))
    past.node("n", 1, span=since(120))
    assert costs(showback()["teams"]) == {"ml": 2, "(unheld)": 2 + 4}


def test_holders_keep_paying_while_kube_state_metrics_is_down(showback, past):
    past.alone("a", 90, span=(0, ago(30)), team="vision")
    down = (ago(180), ago(120))
    recorded = [
        (m, labels, [x for x in points if not within(x[0], down)]) for m, labels, points in past.kube_state()
    ]
    result = showback(series=past.telemetry() + recorded)
    assert costs(result["teams"]) == {"vision": 7, "(unheld)": 1}
    assert result["clusters"][0]["objectCoverage"] == 0.75


def test_an_exporter_that_repeats_old_values_measures_no_idle_time(showback, past):
    past.alone("a", node={"more": {"energy": 5}})
    result = showback()
    assert not result["idle"] and ledger(result)["idle"] == 0


def test_cordoned_comes_before_stranded(showback, past):
    node = past.node("n", 2, cordoned=[(ago(120), ago(60))])
    past.pod("a", node, util=90)
    past.pod("hog", node, (), span=(ago(180), ago(60)), cores=60)  # 61 of 64 cores is 95.3%.
    past.pod("smaller-hog", node, (), span=since(60), cores=59)
    result = showback()
    assert ledger(result) == dict(zip(p.PARTS, (4, 0, 2, 1, 1, 0, 0)))
    assert "stranded-gpus" in [finding["rule"] for finding in result["findings"]]


def test_finished_pods_strand_nothing(showback, past):
    node = past.node("n", 2)
    past.pod("a", node, util=90)
    past.pod("hog", node, (), span=(0, ago(180)), cores=62, lingers_until=2**32)
    assert ledger(showback())["stranded"] == 1


def test_time_before_the_history_is_unknown(showback, past):
    past.alone("a", 90)
    result = showback(window="10h")
    assert (ledger(result)["busy"], ledger(result)["unknown"], result["complete"]) == (4, 6, False)
    assert result["clusters"][0]["coverage"] == approx(0.4)


def test_copies_from_a_pair_count_once(showback, past):
    past.alone("a", during((0, ago(60))), node={"unscraped": during((ago(180), ago(120)))})
    series = labelled(past.series(), replica="a") + labelled(past.series(), lag=7, replica="b")
    assert charges(showback(series=series)["teams"]) == {"ml": (4, 2, 1, 8)}


def test_prices_by_cluster_and_by_flag(gpuplan, past):
    past.alone("a")
    prices = [{"model": "H100", "perHour": 2}, {"model": "H100", "cluster": "east", "perHour": 5}]
    files = past.files(gpuplan, cluster="east") + past.files(gpuplan, cluster="west")[:4]
    flags = ["waste", *files, "--config", gpuplan.write("config", {"prices": prices}), "--window", "4h"]
    result = gpuplan.json(*flags)
    assert {row["cluster"]: row["cost"] for row in result["namespaces"]} == {"east": 20, "west": 8}
    assert not result["pricesAssumed"]
    assert gpuplan.json(*flags, "--price", "H100=1.5")["total"]["cost"] == 12
    assert gpuplan.json(*flags, "--cluster", "west")["total"]["cost"] == 8


def test_assumed_prices_are_called_so(showback, past):
    past.alone("a")
    result = showback(config={})
    assert (result["total"]["cost"], result["currency"], result["pricesAssumed"]) == (12, "USD", True)


def test_dollar_prices_are_never_assumed_in_another_currency(showback, past):
    past.alone("priced", ns="first")
    past.alone("unpriced", ns="second", node={"model": f.A100})
    result = showback(config={"currency": "KRW", "prices": [{"model": "H100", "perHour": 4000}]})
    assert (result["currency"], costs(result["teams"])) == ("KRW", {"first": 16000, "second": None})
    assert [result["total"][key] for key in ("cost", "pricedCost", "unpricedGpuHours")] == [None, 16000, 4]
    assert {row["namespace"]: row["costPerMonth"] for row in result["idle"]} == {
        "first": 2_920_000,
        "second": None,
    }


def test_a_price_does_not_reach_a_model_with_a_longer_name(showback, past):
    past.alone("a", node={"model": f.A100})
    assert (
        showback(config={"currency": "EUR", "prices": [{"model": "A10", "perHour": 1}]})["total"]["cost"]
        is None
    )


def random_fleet(rng):
    def span(longest):
        start = ago(rng.randrange(10, 180))
        return start, start + rng.randint(1, longest) * MINUTE

    past = Past(ago(180), outages=[span(9)] if rng.random() < 0.3 else [])
    kinds = [{"gpus": 2}, {"gpus": 3}, {"model": f.T4, "replicas": 4, "gpus": 2}]
    kinds.append({"model": f.A100, "slices": ("3g.20gb", "2g.10gb", "1g.5gb")})
    for i in range(3):
        node = past.node(f"n{i}", **rng.choice(kinds), unscraped=during(span(9)), cordoned=[span(40)])
        for device in [*range(len(node.slices) or node.gpus)] * min(node.replicas, 2):
            time = ago(190)
            while time < NOW:
                start = time + rng.choice([0, 0, 1, 7, 30]) * MINUTE
                time = start + rng.choice([1, 2, 4, 13, 45, 90]) * MINUTE
                util = rng.choice([0, 9, 10, 90, during(span(30))])
                past.pod(f"p{len(past.pods)}", node, (device,), util, (start, time), rng.choice("abc"))
    return past


def planted_hours(past):
    held = idle = 0
    for node in past.nodes:
        for device in range(len(node.slices) or node.gpus):
            share = (int(node.slices[device][0]) / 7 if node.slices else 1) / 60
            pods = [pod for pod in past.pods if pod.node is node and device in pod.devices]
            for time in range(ago(180) + 30, NOW, MINUTE):
                readings = [read(pod.util, time, device) for pod in pods if within(time, pod.span)]
                held += share * bool(readings)
                idle += share * (max(readings, default=100) < 10)
    return held, idle


@pytest.mark.parametrize("seed", range(12))
def test_any_fleet_adds_up_and_idle_time_is_never_overstated(gpuplan, seed):
    past = random_fleet(random.Random(seed))
    series = past.telemetry(names_pods=seed % 3 != 2) + (past.kube_state() if seed % 3 else [])
    flags = ["--window", "3h", "--price", "1.37", *["--spread"] * (seed % 2)]
    result = gpuplan.json("waste", *past.files(gpuplan, series), *flags)
    gpu_hours = 3 * sum(node.gpus for node in past.nodes)
    parts = [value or 0 for value in ledger(result).values()]
    assert min(parts) >= 0 and sum(parts) == approx(gpu_hours, abs=0.01)
    assert result["total"]["cost"] == approx(1.37 * gpu_hours, abs=0.005)
    for grouping in GROUPINGS:
        assert cents(result[grouping]) == cents([result["total"]])
        assert sum(row["idleGpuHours"] for row in result[grouping]) == approx(
            ledger(result)["idle"], abs=0.01
        )
    held, idle = planted_hours(past)
    assert 0 < ledger(result)["idle"] <= idle + 0.001
    assert result["total"]["heldGpuHours"] == approx(held, rel=0.15)
