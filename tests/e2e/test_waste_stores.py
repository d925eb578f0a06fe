"""`waste` against real Prometheus and VictoriaMetrics. A gateway of ours stands in for Thanos."""

import re

import pytest
import yaml
from pytest import approx

from support import fleet as f
from support import planted as p
from support.captures import numbers, text_of
from support.mock_server import fetch, kubeconfig
from support.past import DAY, HOUR, MINUTE, NOW, Past, annotated, busy_until, labelled
from support.program import ROOT
from support.servers import ApiServer, Prometheus, VictoriaMetrics
from support.two_clusters import controller

KEEP_ALL = ["--storage.tsdb.retention.time=100y"]
EAST, WEST, MONTH = p.afternoon("east", every=30), p.afternoon("west"), p.october(every=15 * MINUTE)


def start(kind, folder, series):
    if kind == "prometheus":
        return Prometheus(folder, series, flags=KEEP_ALL)
    return VictoriaMetrics(folder, series, flags=["-retentionPeriod=100y"])


def busy_twin():
    """The same pod names in another cluster, all at work."""
    past = p.afternoon("twin")
    for pod in past.pods:
        pod.util = 90
    return past


@pytest.fixture(scope="module", params=["prometheus", "victoria-metrics"])
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def afternoon(kind, tmp_path_factory):
    """East is scraped by a highly available pair that renames pod labels, west with honorLabels."""
    east = f.as_scraped(EAST.telemetry()) + EAST.kube_state()
    series = labelled(east, cluster="use1", prometheus_replica="a")
    series += labelled(east, lag=7, cluster="use1", prometheus_replica="b")
    series += labelled(WEST.series(), cluster="usw2") + labelled(busy_twin().series(), cluster="euw1")
    with start(kind, tmp_path_factory.mktemp("afternoon"), series) as store:
        yield store


@pytest.fixture(scope="module")
def month(kind, tmp_path_factory):
    series = labelled(f.as_scraped(MONTH.telemetry()) + MONTH.kube_state(), cluster="full")
    series += labelled(MONTH.telemetry(), cluster="bare")
    with start(kind, tmp_path_factory.mktemp("month"), series) as store:
        yield store


def source(gpuplan, past, url):
    return [*gpuplan.files(past.objects()), "--prometheus", url, "--at", NOW]


def waste(gpuplan, *flags):
    return gpuplan.json("waste", "--config", gpuplan.write("config", p.CONFIG), *flags)


def october(gpuplan, url, cluster="full"):
    selector = ["--prometheus-selector", f"cluster={cluster}"]
    return waste(gpuplan, *source(gpuplan, MONTH, url), *selector, *p.OCTOBER)


def relay(store):
    return lambda request: fetch(store.url + request.target, request.body or None)


@pytest.mark.parametrize("past", [EAST, WEST], ids=["renamed-labels-from-a-pair", "honor-labels"])
def test_planted_holders_are_found_and_near_misses_are_not(gpuplan, afternoon, past):
    result = waste(gpuplan, *source(gpuplan, past, afternoon.url), "--window", "4h")
    p.check_afternoon(result)
    assert result["ledger"]["gpuHours"] == approx(18 * 4)
    assert p.charges(result["teams"])["vision"] == (8, 2, 6, 16)


def test_clusters_of_one_store_stay_apart(gpuplan, afternoon):
    files = gpuplan.files(WEST.objects(), cluster="west") + gpuplan.files(
        busy_twin().objects(), cluster="twin"
    )
    result = waste(gpuplan, *files, "--prometheus", afternoon.url, "--at", NOW, "--window", "4h")
    p.check_afternoon(result)
    assert {row["cluster"] for row in result["idle"]} == {"west"}
    assert [cluster["ledger"]["gpuHours"] for cluster in result["clusters"]] == approx([72, 72])
    assert p.charges(result["teams"])["vision"] == (16, 10, 6, 32)


def test_a_capture_gives_the_same_answer(gpuplan, afternoon):
    live = source(gpuplan, EAST, afternoon.url)
    gpuplan.run("capture", *live, "--window", "4h", "--out", "plain")
    gpuplan.run("capture", *live, "--window", "4h", "--out", "redacted", "--redact")
    expected, plain, redacted = (
        waste(gpuplan, *flags, "--window", "4h") for flags in (live, ["-f", "plain"], ["-f", "redacted"])
    )
    p.check_afternoon(plain)
    for key in ("idle", "partlyIdle", "teams", "workloads", "ledger", "total"):
        assert plain[key] == expected[key]
    for key in ("ledger", "total"):
        assert redacted[key] == expected[key]
    assert sorted(p.charges(redacted["teams"]).values()) == sorted(p.charges(expected["teams"]).values())
    for row in expected["idle"] + redacted["idle"]:
        del row["contact"]
    assert numbers(redacted["idle"]) == numbers(expected["idle"])
    text = text_of(gpuplan.folder / "redacted")
    assert not [name for name in ("notebook", "murmur", "vision", "research", "@ada", "east") if name in text]


def test_a_month_of_deleted_pods_and_nodes(gpuplan, month):
    result = october(gpuplan, month.url)
    p.check_october(result)
    assert result["clusters"][0]["resolutionSeconds"] == 15 * MINUTE


def test_the_same_month_without_kube_state_metrics(gpuplan, month):
    p.check_october_without_kube_state(october(gpuplan, month.url, "bare"))


def test_a_capture_of_the_month(gpuplan, month):
    live = [*source(gpuplan, MONTH, month.url), "--prometheus-selector", "cluster=full"]
    gpuplan.run("capture", *live, "--window", "33d", "--out", "month")
    p.check_october(waste(gpuplan, "-f", "month", *p.OCTOBER))


def test_no_query_covers_more_than_a_day(gpuplan, month, serve):
    spy = serve(relay(month))
    p.check_october(october(gpuplan, spy.url))
    units = {"ms": 0.001, "s": 1, "m": MINUTE, "h": HOUR, "d": DAY}
    spans = []
    for query in (request.query for request in spy.requests if "query" in request.query):
        back = [int(n) * units[unit] for n, unit in re.findall(r"\[(\d+)(ms|[smhd])[]:]", query["query"])]
        spans.append(float(query.get("end", 0)) - float(query.get("start", 0)) + max(back, default=0))
    assert HOUR < max(spans) <= DAY


def test_a_low_sample_limit_gives_the_same_answer(gpuplan, serve, tmp_path):
    refused = []

    def answer(request):
        reply = relay(store)(request)
        refused.append(b"too many samples" in reply.body)
        return reply

    with Prometheus(tmp_path, WEST.series(), flags=[*KEEP_ALL, "--query.max-samples=600"]) as store:
        result = waste(gpuplan, *source(gpuplan, WEST, serve(answer).url), "--window", "4h")
    assert any(refused)
    p.check_afternoon(result)
    expected = waste(gpuplan, *WEST.files(gpuplan, WEST.series()), "--window", "4h")
    assert (result["ledger"], result["teams"]) == (expected["ledger"], expected["teams"])


def test_thanos_is_asked_for_downsampled_data_past_raw_retention(gpuplan, serve, tmp_path):
    past = Past(NOW - 4 * DAY, every=5 * MINUTE)
    past.alone("train", busy_until(NOW - 3 * DAY))

    def thanos(request):
        """Raw samples last a day, and older ones are in hourly blocks."""
        asked = request.query.get("max_source_resolution", "0s")
        number, unit = re.fullmatch(r"([\d.]+)(ms|[smh])?", asked).groups()
        is_coarse = float(number) * {"ms": 0.001, "m": MINUTE, "h": HOUR}.get(unit, 1) >= HOUR
        return relay(everything if is_coarse else raw)(request)

    recent = [(m, labels, [x for x in points if x[0] > NOW - DAY]) for m, labels, points in past.series()]
    for name in ("all", "raw"):
        (tmp_path / name).mkdir()
    with start("prometheus", tmp_path / "all", past.series()) as everything:
        with start("prometheus", tmp_path / "raw", recent) as raw:
            result = waste(gpuplan, *source(gpuplan, past, serve(thanos).url), "--window", "4d")
    assert p.charges(result["teams"]) == {"ml": (96, 24, 72, 192)}
    assert (result["clusters"][0]["resolutionSeconds"], result["clusters"][0]["coverage"]) == (HOUR, 1)


def test_annotations_and_autoscalers_from_the_api_server(gpuplan, etcd, certificates, tmp_path):
    past = Past(NOW - 3 * HOUR)
    objects = [annotated(f.namespace("ml", team="research"), contact="#research")]
    annotations = {
        "plain": {},
        "owned": {"contact": "@grace"},
        "kept": {"keep_until": "2025-11-02"},
        "warm": {},
    }
    for name, own in annotations.items():
        past.alone(f"{name}-1-x", owners=(f"ReplicaSet/{name}-1",))
        objects.append(annotated(controller(f"Deployment/{name}", "ml"), **own))
        objects.append(controller(f"ReplicaSet/{name}-1", "ml", f"Deployment/{name}"))
    objects += [item for item in past.objects() if item["kind"] in ("Node", "Pod")]
    rules = yaml.safe_load((ROOT / "deploy/rbac.yaml").read_text())["rules"]
    with ApiServer(tmp_path, etcd, certificates) as api, start(
        "prometheus", tmp_path, past.series()
    ) as store:
        api.allow("readers", rules)
        api.create(*objects, f.hpa("warm", 4))
        api.wait_until(lambda: api.get("/api/v1/nodes", "reader").status == 200)
        gpuplan.write(".kube/config", kubeconfig(lab=(api.cluster, {"token": "reader-token"})))
        result = gpuplan.json("waste", "--prometheus", store.url, "--at", NOW, "--window", "3h")
    assert {row["workload"]: (row["team"], row["contact"]) for row in result["idle"]} == {
        "Deployment/plain": ("research", "#research"),
        "Deployment/owned": ("research", "@grace"),
    }
    assert p.workloads(result["kept"]) == ["Deployment/kept"]
    assert [(row["workload"], row["minReplicas"]) for row in result["standby"]] == [("Deployment/warm", 1)]
