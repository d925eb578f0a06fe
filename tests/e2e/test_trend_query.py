"""`trend` against a real Prometheus."""

from itertools import accumulate

import pytest
from pytest import approx

from support.mock_server import Reply, fetch
from support.servers import Prometheus

END = 1746403200
HOUR, DAY = 3600, 86400
TIMES = range(END - 15 * DAY, END + 1, 300)


def rate(time):
    return 30 if 9 * HOUR < time % DAY <= 17 * HOUR else 10


def counted(share):
    return list(zip(TIMES, accumulate(300 * share * rate(time) for time in TIMES)))


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """Two pods with a load of 1 and 2 times `rate`, in both copies of a pair, and no GPU metrics."""
    series = [
        ("requests_total", {"pod": str(share), "prometheus_replica": copy}, counted(share))
        for share in (1, 2)
        for copy in "ab"
    ]
    series.append(("office", {}, [(time, 5) for time in TIMES if rate(time) == 30]))
    with Prometheus(tmp_path_factory.mktemp("trend"), series) as server:
        yield server


def asking(url, query="irate(requests_total[11m])"):
    return ["trend", "--query", query, "--prometheus", url, "--at", END]


def test_the_series_are_added_up_less_their_copies(gpuplan, store):
    result = gpuplan.json(*asking(store.url), "--strict")
    expected = [3 * rate(time) for time in range(END + 300, END + DAY + 1, 300)]
    assert [point["value"] for point in result["forecast"]] == approx(expected)
    assert (result["peak"]["value"], result["historySeconds"]) == (approx(90), 14 * DAY)


def test_credentials_are_sent_and_the_range_is_read_a_day_at_a_time(gpuplan, store, serve):
    def answer(request):
        allowed = request.headers["Authorization"] == "Bearer s3cret"
        return fetch(store.url + request.target) if allowed else Reply("no", 401)

    gateway = serve(answer)
    assert "--prometheus-token-file" in gpuplan.error(*asking(gateway.url), code=3)
    gpuplan.run(*asking(gateway.url), "--prometheus-token-file", gpuplan.write("token", "s3cret"))
    ranges = [each.query for each in gateway.requests if each.path.endswith("query_range")]
    assert [float(each["end"]) - float(each["start"]) for each in ranges] == [DAY - 300] * 14


def test_a_series_that_is_absent_at_the_clock(gpuplan, store):
    result = gpuplan.json(*asking(store.url, "office"))
    assert result["peak"]["value"] == approx(5) and not result["complete"]


@pytest.mark.parametrize(
    "query, flags, code, words",
    [
        ("rate(", [], 2, "--query: "),
        ("requests_total[1h]", [], 2, "--query gives a range"),
        ("no_such_metric", [], 3, "no samples"),
        ("requests_total", ["--window", "1d"], 3, "too little history"),
    ],
)
def test_a_query_that_gives_no_series(gpuplan, store, query, flags, code, words):
    assert words in gpuplan.error(*asking(store.url, query), *flags, code=code)


def test_the_store_is_discovered(gpuplan, on_east):
    result = gpuplan.json("trend", "--query", "vector(4)", "--window", "3d")
    assert result["peak"]["value"] == approx(4)
    assert any("monitoring/prometheus" in note for note in result["assumptions"])
