"""Filtering, sorting and paging of inventory's list, on the command line and in the API."""

import csv
import io

import pytest
from pytest import approx

from support import fleet as f
from support.past import HOUR, MINUTE, NOW, Past, during
from support.served import Served, as_flags, route, shared_gpuplan

ALL = "n2/0 n2/1 n2/2 n10/0 mig/0 t4/0"


def two_clusters(gpuplan):
    """n2/2 has no readings, and the MIG GPU no power."""
    east = [
        f.node("n2", 3),
        f.node("n10", 1),
        f.pod("chat-1", "n2", owner="Job/chat", labels={"team": "nlp"}),
    ]
    east += [f.pod("Draft", "n2", ns="lab")]
    readings = [
        f.readings("n2", 0, "ml/chat-1", util=90, used=500, power=600),
        f.readings("n2", 1, "lab/Draft", util=2, used=70_000, power=80),
        f.readings("n10", 0, util=0, used=0, power=70, xid=79),
    ]
    west = [f.mig_node("mig", 1, {"3g.20gb": 2}), f.time_sliced_node("t4", 1, 4), f.pod("ocr-a", "t4")]
    west += [f.pod("ocr-b", "t4", ns="lab"), f.pod("embed", "mig", resource="nvidia.com/mig-3g.20gb")]
    shared = f.readings("t4", 0, "ml/ocr-a", f.T4, util=40, used=9_000, power=30)
    flags = gpuplan.files(east, f.scrape(*readings), cluster="east")
    return flags + gpuplan.files(west, f.scrape(shared), cluster="west")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    gpuplan = shared_gpuplan(tmp_path_factory)
    flags = two_clusters(gpuplan)
    with Served(gpuplan, *flags) as server:
        yield gpuplan, flags, server


@pytest.fixture(scope="module")
def server(site):
    return site[2]


@pytest.fixture(scope="module")
def ask(site):
    gpuplan, flags, server = site

    def both(**parameters):
        result = server.api("inventory", **parameters)
        assert result == gpuplan.json("inventory", *flags, *as_flags(parameters))
        return result

    return both


def places(rows):
    return " ".join(f"{gpu['node']}/{gpu['index']}" for gpu in rows)


@pytest.mark.parametrize(
    "parameters, expected",
    [
        ({}, ALL),
        ({"cluster": "west"}, "mig/0 t4/0"),
        ({"node": ["n10", "t4"]}, "n10/0 t4/0"),
        ({"state": ["idle", "error"]}, "n2/1 n10/0"),
        ({"state": "idle,error"}, "n2/1 n10/0"),
        ({"type": "TS"}, "t4/0"),
        ({"gpuModel": "H100", "state": "running"}, "n2/0"),
        ({"namespace": "lab"}, "n2/1 t4/0"),
        ({"team": "nlp"}, "n2/0"),
        ({"gpu": ["GPU-n2-1", "west/t4/0", "n10/0"]}, "n2/1 n10/0 t4/0"),
        ({"gpu": ["west/n2/0", "2/0", "n2/10"]}, ""),
        ({"search": "DRAFT"}, "n2/1"),
        ({"search": "job/chat"}, "n2/0"),
        ({"search": "embed"}, "mig/0"),
        ({"search": "lab  east"}, "n2/1"),
        ({"search": "gpu-n10"}, "n10/0"),
        ({"search": "ocr-b", "state": "idle"}, ""),
        ({"search": ".*"}, ""),
    ],
    ids=str,
)
def test_filters_choose_the_list_and_the_summary(ask, server, parameters, expected):
    result = ask(**parameters)
    assert (places(result["gpus"]), result["summary"]["gpus"]) == (expected, len(expected.split()))
    clusters = server.get("/ui/v1/map", **parameters).json()["clusters"]
    tiles = [f"{n['name']}/{gpu['index']}" for each in clusters for n in each["nodes"] for gpu in n["gpus"]]
    assert tiles == expected.split()


@pytest.mark.parametrize(
    "key, expected",
    [
        ("node", "mig/0 n2/0 n2/1 n2/2 n10/0 t4/0"),
        ("-cluster", "mig/0 t4/0 n2/0 n2/1 n2/2 n10/0"),
        ("-model", "t4/0 n2/0 n2/1 n2/2 n10/0 mig/0"),
        ("utilization", "n10/0 n2/1 t4/0 n2/0 n2/2 mig/0"),
        ("-utilization", "n2/0 t4/0 n2/1 n10/0 n2/2 mig/0"),
        ("-memory", "n2/1 t4/0 n2/0 n10/0 n2/2 mig/0"),
        ("power", "t4/0 n10/0 n2/1 n2/0 n2/2 mig/0"),
        ("-temperature", ALL),
    ],
)
def test_sorting_is_natural_and_stable_with_the_unknown_last(ask, server, key, expected):
    assert places(ask(sort=key)["gpus"]) == expected
    table = server.get(route("inventory"), sort=key, output="csv").text
    nodes = dict.fromkeys(row["node"] for row in csv.DictReader(io.StringIO(table)))
    assert list(nodes) == list(dict.fromkeys(place.split("/")[0] for place in expected.split()))


def test_pages_add_up_to_the_sorted_list(ask):
    pages = [ask(sort="power", limit=4, offset=offset) for offset in (0, 4, 8)]
    assert [places(page["gpus"]) for page in pages] == ["t4/0 n10/0 n2/1 n2/0", "n2/2 mig/0", ""]
    assert {(page["page"]["totals"]["gpus"], page["summary"]["gpus"]) for page in pages} == {(6, 6)}
    assert places(ask(offset=5)["gpus"]) == "t4/0"
    empty = ask(limit=0, cluster="east")
    assert (empty["gpus"], empty["page"]["totals"]["gpus"]) == ([], 4)


def test_the_offset_moves_only_the_named_list(ask):
    findings = ask()["findings"]
    page = ask(list="findings", offset=1, limit=2)
    assert findings and page["findings"] == findings[1:3] and places(page["gpus"]) == "n2/0 n2/1"


@pytest.mark.parametrize(
    "parameters, words",
    [
        ({"sort": "memroy"}, "memory"),
        ({"state": "idel"}, "idle"),
        ({"list": "gpu"}, "gpus"),
        ({"limit": "-1"}, "limit"),
        ({"limit": "1.5"}, "limit"),
        ({"offset": "9" * 30}, "offset"),
        ({"cluster": "esat"}, "east"),
        ({"window": "soon"}, "window"),
    ],
    ids=str,
)
def test_a_bad_value_is_refused_in_the_callers_terms(site, parameters, words):
    gpuplan, flags, server = site
    assert words in gpuplan.error("inventory", *flags, "-o", "json", *as_flags(parameters), code=2)
    error = server.get(route("inventory"), **parameters).error(400)
    assert words in error and "--" not in error


def test_the_largest_offset_and_limit_do_not_wrap(server):
    for number in (2**31, 2**63 - 1, 2**64 - 1):
        reply = server.get(route("inventory"), offset=number, limit=number)
        assert reply.status == 400 or reply.json()["gpus"] == []


def test_history_follows_a_gpu_across_its_holders(gpuplan):
    past = Past(NOW - 2 * HOUR)
    node = past.node("a", 2, more={"power": 300}, unscraped=during((NOW - 15 * MINUTE, NOW - 5 * MINUTE)))
    past.pod("first", node, (0,), 80, (0, NOW - 40 * MINUTE), used=1_000)
    past.pod("second", node, (0,), 0, (NOW - 40 * MINUTE, 2**32), used=3_000)
    past.pod("beside", node, (1,), 55)
    flags = ["inventory", *past.files(gpuplan), "--window=1h"]
    (gpu,) = gpuplan.json(*flags, "--history", "--gpu=a/0")["gpus"]
    history = gpu["history"]
    assert history["times"] == list(range(NOW - HOUR + MINUTE, NOW + 1, MINUTE))
    assert history["utilization"] == [approx(0.8)] * 20 + [0] * 25 + [None] * 10 + [0] * 5
    assert history["memoryUsedMiB"] == [1_000] * 20 + [3_000] * 25 + [None] * 10 + [3_000] * 5
    assert history["powerWatts"] == [300] * 45 + [None] * 10 + [300] * 5
    assert set(history["temperatureC"]) == {None}
    assert not any("history" in gpu for gpu in gpuplan.json(*flags)["gpus"])


def test_a_gpu_whose_exporter_has_stopped_keeps_its_history(gpuplan):
    past = Past(NOW - HOUR)
    past.alone("p", 50, node={"unscraped": during((NOW - 10 * MINUTE, NOW))})
    (gpu,) = gpuplan.json("inventory", *past.files(gpuplan), "--window=1h", "--history")["gpus"]
    assert gpu["history"]["utilization"] == [0.5] * 50 + [None] * 10


def test_history_is_for_up_to_64_gpus(gpuplan):
    flags = ["inventory", *gpuplan.files([f.node("a", 64), f.node("b", 1)]), "--history", "-o", "json"]
    gpuplan.run(*flags, "--node=a")
    assert "64" in gpuplan.error(*flags, code=2)
