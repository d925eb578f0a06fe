"""Servers that misbehave. They are mocks, since real ones do not fail on demand."""

import pytest

from support import fleet as f
from support.mock_server import HANG, ClosedPort, Reply, api_server, status

OBJECTS, SCRAPE = f.pool("n", 4, 2, 50)
HEALTHY = api_server(OBJECTS)
PAGE = "<html><head><title>Sign in</title></head><body>...</body></html>"
FAILURES = {
    "expired token": (status(401, "Unauthorized"), ["401", "expired"]),
    "forbidden": (status(403, "it is forbidden"), ["403 Forbidden"]),
    "cut short": (Reply({"items": OBJECTS}, cut_at=100), ["cut short", "Try again"]),
    "cut short, well framed": (Reply('{"items": [{"metadata":'), ["cut short", "Try again"]),
    "html error page": (Reply(PAGE, 502), ["502 Bad Gateway", "HTML", "proxy"]),
    "html login page": (Reply(PAGE), ["HTML", "Sign in", "login page"]),
    "redirect": (Reply(b"", 302, {"Location": "/login"}), ["302", "login page"]),
    "other json": (Reply({"hello": "world"}), ["Check that the URL"]),
    "hang": (HANG, ["timed out", "--request-timeout"]),
    "overloaded for long": (status(429, "slow down", **{"Retry-After": "3600"}), ["429", "later"]),
}


@pytest.fixture
def inventory(gpuplan):
    return ["inventory", "--kubeconfig", gpuplan.write("empty", ""), "--prometheus", "none", "--server"]


@pytest.mark.parametrize("case", FAILURES)
def test_an_api_server_that_fails(gpuplan, inventory, serve, case):
    reply, words = FAILURES[case]
    error = gpuplan.error(*inventory, serve(lambda request: reply).url, "--request-timeout", "1s", code=3)
    assert all(word in error for word in ["listing nodes", *words]), error


@pytest.mark.parametrize("case", FAILURES)
def test_a_store_that_fails_leaves_the_objects(gpuplan, serve, case):
    reply, words = FAILURES[case]
    flags = [
        *gpuplan.files(OBJECTS),
        "--prometheus",
        serve(lambda request: reply).url,
        "--request-timeout",
        "1",
    ]
    result = gpuplan.json("inventory", *flags)
    assert result["summary"]["free"] == 2 and result["complete"] is False
    assert all(word in result["warnings"][0] for word in words), result["warnings"]
    assert words[0] in gpuplan.error("forecast", *flags, code=3)


def test_a_refused_connection(gpuplan, inventory):
    port = ClosedPort()
    assert "connection refused" in gpuplan.error(*inventory, port.url, code=3)


def test_pods_that_fail_halfway_do_not_make_gpus_look_free(gpuplan, inventory, serve):
    def answer(request):
        if not request.path.endswith("pods"):
            return HEALTHY(request)
        return (
            status(500, "etcd is down")
            if "continue" in request.query
            else {"metadata": {"continue": "x"}, "items": []}
        )

    assert "listing pods: 500" in gpuplan.error(*inventory, serve(answer).url, code=3)


@pytest.mark.parametrize(
    "first",
    [status(429, "slow down", **{"Retry-After": "1"}), status(429, "slow down"), Reply(PAGE, cut_at=5)],
)
def test_a_passing_failure_is_retried(gpuplan, inventory, serve, first):
    server = serve(lambda request: first if len(server.requests) == 1 else HEALTHY(request))
    assert gpuplan.json(*inventory, server.url)["summary"]["gpus"] == 4


def test_paging_goes_on_after_an_empty_page_and_restarts_after_410(gpuplan, inventory, serve):
    pages = iter(
        [
            {"items": [f.node("gone")], "metadata": {"continue": "a/b+="}},
            status(410, "too old"),
            {"items": [], "metadata": {"continue": "c"}},
            {"items": [f.node("n", 4)], "metadata": {"continue": ""}},
        ]
    )
    server = serve(lambda request: next(pages) if request.path.endswith("nodes") else HEALTHY(request))
    assert gpuplan.json(*inventory, server.url)["summary"]["gpus"] == 4
    assert [request.query.get("continue") for request in server.requests[:4]] == [None, "a/b+=", None, "c"]


@pytest.mark.parametrize(
    "reply, words",
    [(status(410, "too old"), "410"), ({"items": [], "metadata": {"continue": "x"}}, "never end")],
)
def test_paging_is_bounded(gpuplan, inventory, serve, reply, words):
    assert words in gpuplan.error(*inventory, serve(lambda request: reply).url, code=3)


def test_an_absent_kind_is_no_gap(gpuplan, inventory, serve):
    server = serve(
        lambda request: Reply("404 page not found", 404) if "quota" in request.path else HEALTHY(request)
    )
    result = gpuplan.json("forecast", *inventory[1:], server.url, "--utilization", "5%", "--strict")
    assert result["clusters"][0]["hpas"] == 0


def test_with_files_a_configured_store_is_not_contacted(gpuplan, serve):
    store = serve(lambda request: Reply(b"", 500))
    config = gpuplan.write("c.json", {"clusters": {"default": {"prometheus": {"url": store.url}}}})
    assert gpuplan.json("inventory", *gpuplan.files(OBJECTS, SCRAPE), "--config", config)["complete"]
    assert store.requests == []
