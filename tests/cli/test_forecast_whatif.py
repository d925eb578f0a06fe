"""The what-ifs of `forecast`. Chat has 4 replicas of 10 requests a second, and peaks at 36."""

import json
import math
from dataclasses import replace

import pytest
from pytest import approx

from support import fleet as f
from support import queues as q
from support import serving as s
from support.captures import text_of
from support.past import DAY, HOUR, MINUTE
from support.results import rules
from support.served import FORMATS, Served, route
from support.serving_plans import NODE_COST, ZONE, Cluster, Service, changes, forecast, notebook
from support.serving_plans import recommended, sources
from support.waiting import CLOCK

CHAT = Service("chat", ["n1"] * 4, 36, most=50)
LAB = Cluster(s.nodes(2), [CHAT])
SWEEP = "concurrency,achieved_rps,e2e_ms\n1,1,1000\n4,3.5,1140\n16,7,2290\n32,8,4000\n64,8,8000\n"


def new(gpus=2, replicas=1, model="acme/new"):
    return s.deployment("new", [None] * replicas, gpus, model=model)[:1]


def launch(gpuplan, manifest, rate, *flags, cluster=LAB, growth=0):
    added = ["--add", gpuplan.write("new.yaml", manifest).name, "--rate", rate]
    return forecast(gpuplan, cluster, growth, *added, *flags)


@pytest.mark.parametrize(
    "manifest, flags, method, replicas",
    [
        (new(), ["--capacity=10"], "stated", 3),
        (new(), ["--capacity=5"], "stated", 5),
        (new(), ["--load-test=sweep.csv"], "load-test", 4),  # 25 / 8.
        ([*new(), s.hpa("new", 9, s.metric(s.RATE, "6"))], [], "autoscaler-target", 5),
        ([*new(), s.scaled_object("new", 9, 7)], [], "autoscaler-target", 4),
        (new(1, model="acme/chat"), [], "stated", 3),  # As chat.
        (new(replicas=6), ["--capacity=10"], "stated", 6),
    ],
)
def test_a_launch_gets_the_replicas_that_its_rate_needs(gpuplan, manifest, flags, method, replicas):
    gpuplan.write("sweep.csv", SWEEP)
    result = launch(gpuplan, manifest, 25, *flags)
    entry = s.workload(result, "new")
    assert (entry["capacity"]["method"], entry["placedReplicas"]) == (method, replicas)
    assert (entry["risk"], result["actions"], s.workload(result)["capacity"]["low"]) == ("normal", [], 10)


def test_a_launch_of_unknown_capacity_is_placed_as_written(gpuplan):
    """Chat's replicas have one GPU, so they say nothing of these."""
    result = launch(gpuplan, new(2, 3, "acme/chat"), 500)
    assert s.workload(result, "new")["placedReplicas"] == 3
    assert any("ml/Deployment/new" in warning for warning in result["warnings"])


@pytest.mark.parametrize("rate, placed, nodes", [(60, 6, 0), (61, 6, 1), (100, 6, 1), (101, 6, 2)])
def test_a_launch_that_does_not_fit_gets_nodes(gpuplan, rate, placed, nodes):
    """12 GPUs are free, and a node holds 4 more replicas."""
    result = launch(gpuplan, new(), rate, "--capacity=10")
    assert (s.workload(result, "new")["placedReplicas"], result["plan"]["absorbs"]) == (placed, True)
    assert ("launch-does-not-fit" in rules(result)) == (nodes > 0)
    assert result["plan"]["costPerMonth"] == nodes * NODE_COST


@pytest.mark.parametrize("rate, wanted, nodes", [(10, 1, 1), (25, 3, 5)])
def test_a_launched_group_is_one_replica(gpuplan, rate, wanted, nodes):
    """A group takes two whole nodes, and one is free."""
    result = launch(gpuplan, s.leader_worker_set("new", [[None, None]])[:1], rate, "--capacity=10")
    entry = s.workload(result, "new")
    keys = ("podsPerReplica", "unitsPerReplica", "wantedReplicas", "placedReplicas")
    assert [entry[key] for key in keys] == [2, 16, wanted, 0]
    assert changes(recommended(result)["add-nodes"], "nodes") == [(nodes,)]


def test_a_launch_is_held_by_its_own_maximum(gpuplan):
    result = launch(gpuplan, [*new(), s.hpa("new", 2, s.metric(s.RATE, "10"))], 35)
    assert (s.workload(result, "new")["constraint"], rules(result)[0]) == (
        "max-replicas",
        "launch-does-not-fit",
    )
    assert changes(recommended(result)["max-replicas"], "from", "to") == [(2, 4)]


def test_a_launch_does_not_grow_but_takes_the_room_of_what_does(gpuplan):
    """It takes 10 of the 16 GPUs, and chat needs 7 for 64.8."""
    result = launch(gpuplan, new(), 45, "--capacity=10", growth=80)
    assert (s.workload(result, "new")["placedReplicas"], s.workload(result, "new")["risk"]) == (5, "normal")
    assert (s.limit(s.workload(result)), result["risk"]) == ((approx(60 / 36 - 1), "scheduling"), "risk")


@pytest.mark.parametrize(
    "manifest, flags, words",
    [
        ("", ["--rate=1"], "new.yaml"),
        ("kind: [", ["--rate=1"], "new.yaml"),
        ([q.plain_job("new")], ["--rate=1"], "Deployment"),
        ([*new(), q.deployment("more", 1)], ["--rate=1"], "2 services"),
        (new(0), ["--rate=1"], "no GPU"),
        (new("many"), ["--rate=1"], "many"),
        ([q.with_spec(new()[0], replicas=-1)], ["--rate=1"], "replicas"),
        ([q.with_metadata(new()[0], name="chat")], ["--rate=1"], "chat"),
        (new(), [], "--rate"),
        (new(), ["--rate=0"], "--rate"),
        (new(), ["--rate=nan"], "--rate"),
    ],
)
def test_a_bad_launch_is_refused(gpuplan, manifest, flags, words):
    added = ["--add", gpuplan.write("new.yaml", manifest).name, *flags]
    assert words in gpuplan.error("forecast", *sources(gpuplan, LAB), *added, code=2)


def test_a_launch_among_several_clusters_needs_one_named(gpuplan):
    clusters = [LAB, replace(LAB, name="west")]
    added = ["--add", gpuplan.write("new.yaml", new()).name, "--rate=25", "--capacity=10"]
    assert "--cluster" in gpuplan.error("forecast", *sources(gpuplan, *clusters), *added, code=2)
    result = forecast(gpuplan, clusters, 0, *added, "--cluster=west")
    assert s.workload(result, "new", "west")["placedReplicas"] == 3


def survival(result):
    return result["without"]["survivesPeak"], result["without"]["survivesGrowth"]


def site(name, rate, nodes=1, **chat):
    return Cluster(s.nodes(nodes), [replace(CHAT, rate=rate, **chat)], name)


@pytest.mark.parametrize(
    "rate, growth, survives", [(30, 20, (True, True)), (30, 25, (True, False)), (50, 0, (False, False))]
)
def test_a_lost_clusters_traffic_goes_to_the_other(gpuplan, rate, growth, survives):
    result = forecast(gpuplan, [site("lab", 36), site("west", rate)], growth, "--without=cluster=west")
    assert s.limit(s.workload(result)) == (approx(max(0, 80 / (36 + rate) - 1)), "scheduling")
    assert survival(result) == survives and {pool["cluster"] for pool in result["pools"]} == {"lab"}


def test_it_is_shared_by_the_room_that_each_has(gpuplan):
    """The rooms are 80 - 36 = 44 and 16 × 5 - 14 = 66, so 40% and 60% of 30."""
    clusters = [site("lab", 36), site("north", 14, 2, capacity=5), site("west", 30)]
    result = forecast(gpuplan, clusters, 0, "--without=cluster=west")
    found = [s.workload(result, cluster=name)["breaksAtGrowth"] for name in ("lab", "north")]
    assert found == approx([80 / 48 - 1, 80 / 32 - 1])


def test_a_model_that_only_the_lost_cluster_serves_is_stranded(gpuplan):
    clusters = [site("lab", 36), site("west", 30, model="acme/other")]
    result = forecast(gpuplan, clusters, 0, "--without=cluster=west")
    assert (survival(result), result["plan"]["absorbs"]) == ((False, False), False)
    assert "workload-stranded" in rules(result) and s.workload(result)["breaksAtGrowth"] == approx(
        80 / 36 - 1
    )


def zoned(make=q.node):
    """Chat runs on n1 and n3. The zone a has n1 and n2."""
    nodes = [make(f"n{i + 1}", labels={ZONE: zone}) for i, zone in enumerate("aab")]
    return Cluster(nodes, [replace(CHAT, on=["n1", "n3"] * 2, gpus=2)])


@pytest.mark.parametrize(
    "losses, replicas",
    [
        (["node=n1"], 8),
        (["zone=a"], 4),
        (["zone=b"], 8),
        (["node=n1", "node=n3"], 4),
        (["node=n1", "zone=a"], 4),
    ],
)
def test_lost_nodes_are_drained(gpuplan, losses, replicas):
    result = forecast(gpuplan, zoned(), 30, *(f"--without={each}" for each in losses))
    assert s.limit(result["pools"][0]) == (approx(replicas * 10 / 36 - 1), "scheduling")
    assert survival(result) == (True, replicas > 4)


def test_nodes_are_not_bought_in_the_lost_zone(gpuplan):
    action = recommended(forecast(gpuplan, zoned(), 30, "--without=zone=a"))["add-nodes"]
    assert changes(action, "node", "nodes") == [("n3", 1)]


def test_the_loss_of_every_node_is_not_survived(gpuplan):
    result = forecast(gpuplan, zoned(), 0, "--without=zone=a", "--without=zone=b")
    assert (survival(result), result["risk"]) == ((False, False), "critical")


@pytest.mark.parametrize(
    "loss, zones, nodes", [("node=n1", "ab", 4), ("zone=a", "ab", 4), ("zone=b", "b", 2)]
)
def test_a_pool_replaces_lost_nodes_if_it_has_a_zone_left(gpuplan, loss, zones, nodes):
    pool = q.node_pool(limits={f.GPU: 32}, requirements=[q.requirement(ZONE, *zones)])
    result = forecast(gpuplan, zoned(q.pool_node).plus(pool), 30, f"--without={loss}")
    assert result["pools"][0]["breaksAtGrowth"] == approx(nodes * 40 / 36 - 1)


@pytest.mark.parametrize("loss, words", [("node=n9", "n9"), ("zone=c", '"c"'), ("rack=a", "zone=NAME")])
def test_an_unknown_loss_is_refused(gpuplan, loss, words):
    assert words in gpuplan.error("forecast", *sources(gpuplan, zoned()), f"--without={loss}", code=2)


def ahead(gpuplan, rate, days, horizon, most=4, code=0):
    """`rate` is chat's, by the days from now."""
    objects = [*s.nodes(), *replace(CHAT, most=most).objects()]
    total, points = 0, []
    for time in range(CLOCK - round(days * DAY), CLOCK + 1, 5 * MINUTE):
        total += 5 * MINUTE * rate((time - 150 - CLOCK) / DAY) / 4
        points.append((time, total))
    series = [("vllm:request_success_total", labels, points) for labels in s.targets(objects)]
    return s.forecast(gpuplan, objects, series, "--horizon", horizon, "--capacity=10", code=code)


@pytest.mark.parametrize(
    "horizon, days, seconds", [("24h", 1, None), ("3d", 3, approx(2 * DAY, abs=3 * HOUR))]
)
def test_a_straight_line_reaches_the_limit_when_it_should(gpuplan, horizon, days, seconds):
    """36 today and 2 more each day is 40 in two days."""
    result = ahead(gpuplan, lambda day: 36 + 2 * day, 14, horizon)
    pool = result["pools"][0]
    assert 0 <= s.workload(result)["growth"] - 2 * days / 36 < 0.02  # It grows to the bound.
    likely, earliest = pool["likelySecondsToSaturation"], pool["secondsToSaturation"]
    assert likely == seconds and (
        earliest is None if seconds is None else likely - 6 * HOUR < earliest <= likely
    )
    assert (pool["risk"], result["horizonSeconds"]) == ("risk" if days > 2 else "watch", days * DAY)


def test_a_daily_wave_that_rises_breaks_on_its_next_crest(gpuplan):
    """The last crest, 12 hours ago, was 39.5. The next is 40.5, and passes 40 in 10.85 hours."""
    result = ahead(gpuplan, lambda day: 30 + day - 10 * math.cos(2 * math.pi * day), 14, "24h")
    assert 40.5 / 39.5 - 1 <= s.workload(result)["growth"] < 0.15
    pool = result["pools"][0]
    assert 9 * HOUR <= pool["secondsToSaturation"] <= pool["likelySecondsToSaturation"] <= 10.85 * HOUR


def test_too_little_history_is_not_judged(gpuplan):
    flags = s.arguments(gpuplan, LAB.objects(), LAB.series(), "--horizon=24h")
    done = gpuplan.run(*flags, code=3)
    assert "history" in done.stdout + done.stderr and "ml/Deployment/chat" in done.stdout + done.stderr


@pytest.mark.parametrize("name", ["first", "lab/ml/Deployment/chat"])
def test_the_history_of_a_workload(gpuplan, name):
    objects = LAB.changed("chat", most=5).objects()
    series = s.vllm(objects, s.between(60, 30, 9, 5))
    history = s.forecast(gpuplan, objects, series, "--capacity=10", "--growth=80%", "--history-of", name)[
        "history"
    ]
    keys = ("peak", "grownPeak", "capacityNow", "limit", "limitWithActions")
    assert [history[key] for key in keys] == approx([36, 64.8, 40, 50, 70])
    assert [point["value"] for point in history["past"]] == approx([20] * 12 + [36] * 6 + [20] * 6)


def tenants():
    """Each name of theirs has "walrus" in it. At +200% there is an action of each of the main kinds."""
    theirs = Service("walrus-chat", ["n1"] * 4, 36, most=5, model="walrus/model", ns="walrus-ns")
    ours = Service("ours", ["n1"], 2, most=50)
    quota = q.with_metadata(f.quota("walrus-ns", 7, 6), name="walrus-quota")
    others = [*s.nodes(), quota, *notebook("walrus-lab", "n1", 2, ns="walrus-ns")]
    west = Cluster(s.nodes(), [replace(theirs, on=["n1"] * 2, rate=11, most=50)], "west")
    return [Cluster(others, [theirs, ours], idle=("walrus-lab",)), west]


def tenant_files(gpuplan):
    """Capacities are the HPAs' targets, since the configuration's names would not match aliases."""
    settings = ["--config", gpuplan.write("idle.yaml", {"thresholds": {"idleFor": "1h"}}).name]
    files = [flag for c in tenants() for flag in s.source(gpuplan, c.objects(), c.series(), c.name)]
    return [*files, "--at", q.NOW], settings


def figures(result):
    keys = (
        "breaksAtGrowth",
        "constraint",
        "peakRequestsPerSecond",
        "placedReplicas",
        "capacity",
        "withActions",
    )
    workloads = [json.dumps([each[key] for key in keys]) for each in result["workloads"]]
    keys = ("kind", "recommended", "absorbsGrowth", "trafficRatio", "costPerMonth")
    actions = [json.dumps([each[key] for key in keys]) for each in result["actions"]]
    return sorted(workloads), sorted(actions), result["plan"]


@pytest.mark.parametrize("redact", [[], ["--redact"]])
def test_a_capture_gives_the_same_figures(gpuplan, redact):
    files, settings = tenant_files(gpuplan)
    original = gpuplan.json("forecast", *files, *settings, "--growth=200%")
    kinds = {"max-replicas", "quota", "free-idle", "route", "add-nodes", "throttle"}
    assert {action["kind"] for action in original["actions"]} == kinds
    gpuplan.run("capture", *files, *redact, "--out=fleet.capture")
    again = gpuplan.json("forecast", "-f", "fleet.capture", *settings, "--growth=200%")
    assert figures(again) == figures(original)
    text = text_of(gpuplan.folder / "fleet.capture")
    assert [word in text for word in ("walrus", "acme/")] == [not redact] * 2


def test_a_limited_viewer_gets_the_figures_and_no_name_of_another_tenant(gpuplan):
    files, settings = tenant_files(gpuplan)
    tokens = gpuplan.write("tokens", "full\nlimited ml\n")
    with Served(gpuplan, *files, *settings, "--listen-token-file", tokens, "--refresh=0s") as server:
        full, limited = server.with_token("full"), server.with_token("limited")
        for asked in (
            {},
            {"historyOf": "first"},
            {"without": "cluster=west"},
            {"take": "x"},
            {"historyOf": "x"},
        ):
            for output in FORMATS:
                assert (
                    "walrus" not in limited.get(route("forecast"), growth="200%", output=output, **asked).text
                )
        ours, whole = (client.api("forecast", growth="200%") for client in (limited, full))
        assert figures(ours) == figures(whole) and s.workload(ours, "ours")["model"] == "acme/ours"
        assert "walrus/model" in json.dumps(whole)
        for name, guess in (
            ("growthFor", "model:walrus/model=9%"),
            ("capacity", "walrus-ns/walrus-chat=9"),
            ("historyOf", "lab/walrus-ns/Deployment/walrus-chat"),
        ):
            right, wrong = (
                limited.get(route("forecast"), **{name: each})
                for each in (guess, guess.replace("walrus", "yakyak"))
            )
            assert right.text == wrong.text.replace("yakyak", "walrus")


def test_a_launch_by_post(gpuplan):
    path = gpuplan.write("new.yaml", new())
    with Served(gpuplan, *sources(gpuplan, LAB), "--refresh=0s") as server:
        asked = {"add": path.read_text(), "rate": 61, "capacity": ["10"], "growth": "0%"}
        result = server.post(route("forecast"), asked).json()
        assert (s.workload(result, "new")["wantedReplicas"], result["plan"]["costPerMonth"]) == (7, NODE_COST)
        # It is the text that is sent. A path is not opened.
        assert server.post(route("forecast"), {**asked, "add": str(path)}).error(400)
        assert len(server.api("forecast")["workloads"]) == 1
