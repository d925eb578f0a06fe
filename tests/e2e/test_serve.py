"""`serve` on real API servers and a real Prometheus. The figures are those of support/two_clusters.py."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from support import fleet as f
from support import two_clusters
from support.mock_server import Reply, fetch, kubeconfig
from support.served import COMMANDS, check_same_json, route, until
from support.served import start_fixture  # noqa: F401
from support.servers import ApiServer, Prometheus

AT = ["--at", two_clusters.NOW]
SHORT = {"waste": {"window": "2h"}}
READER = {"token": "reader-token"}


def is_ready(server):
    if isinstance(server, ApiServer):
        return server.get("/readyz").status == 200
    return fetch(f"{server.url}/-/ready").status == 200


@contextmanager
def stopped(server):
    """It comes back on the same port, with the same data."""
    server.stop()
    try:
        yield
    finally:
        with server.log.open("wb") as log:
            server.process = subprocess.Popen(
                server.process.args, stdout=log, stderr=log, cwd=server.log.parent
            )
        server.wait_until(lambda: is_ready(server))


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """West's readings for every minute, in a store that no other test needs."""
    times = range(two_clusters.NOW - 7 * 3600, two_clusters.NOW + 3600, 60)
    history = [(m, labels, [(t, value) for t in times]) for m, labels, value in two_clusters.west_readings()]
    with Prometheus(tmp_path_factory.mktemp("store"), history) as server:
        yield server


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, etcd, certificates):
    with ApiServer(tmp_path_factory.mktemp("restarted"), etcd, certificates) as server:
        server.create(*two_clusters.west_objects())
        yield server


@pytest.fixture
def west_flags(gpuplan, cluster, store, east):
    contexts = {"west": (cluster.cluster, {"token": "admin-token"}), "east": (east.cluster, READER)}
    gpuplan.write(".kube/config", kubeconfig(**contexts))
    return ["--prometheus", f"west={store.url}", "--refresh=1s"]


def inventory_when(server, condition, **parameters):
    def met():
        reply = server.get(route("inventory"), **parameters)
        return reply.status == 200 and condition(reply.json()) and reply.json()

    return until(met)


def figures(result):
    return [result["summary"][key] for key in ("gpus", "running", "free")]


def wait_for_refreshes(server, count):
    goal = server.metric("refreshes_total") + count
    until(lambda: server.metric("refreshes_total") >= goal)


def test_the_command_line_the_api_and_mcp_give_the_same_json(gpuplan, on_east, start):
    server = start(*AT)
    results = {c: check_same_json(gpuplan, AT, server, c, SHORT.get(c, {})) for c in COMMANDS}
    assert figures(results["inventory"]) == [18, 12, 4]
    check_same_json(gpuplan, AT, server, "inventory", {"gpu": ["east-1/0"], "history": True, "window": "1h"})


def test_a_limited_token_sees_no_other_name(gpuplan, on_east, start):
    server = start(*AT, "--listen-token-file", gpuplan.write("tokens", "full\nlimited ml\n"))

    def names_seen(token):
        client = server.with_token(token)
        texts = [json.dumps(client.tool(command)) for command in COMMANDS]
        texts += [client.get(route(c), output=o).text for c in COMMANDS for o in ("json", "html")]
        names = ['"namespace": "serving"', "serving/", "chat", "assistants", "monitoring/", "CronJob/eval"]
        return [name for name in names if name in "".join(texts)]

    assert len(names_seen("full")) == 6 and names_seen("limited") == ["CronJob/eval"]
    ours, whole = (server.with_token(token).api("waste") for token in ("limited", "full"))
    assert ours["total"] == whole["total"]


def test_viewers_add_no_requests(gpuplan, on_east, east, prometheus, serve, start):
    def relay(request):
        headers = {"Content-Type": request.headers.get("Content-Type", "")}
        reply = fetch(prometheus.url + request.target, request.body or None, headers)
        return Reply(reply.body, reply.status)

    counted = serve(relay)
    tokens = gpuplan.write("tokens", "full\n" + "".join(f"t{i} ml,ns{i}\n" for i in range(12)))

    def requests_for(viewers):
        before = len(east.requests_by_gpuplan()), len(counted.requests)
        server = start(*AT, "--prometheus", counted.url, "--refresh=0s", "--listen-token-file", tokens)

        def look(token):
            client = server.with_token(token)
            for command in COMMANDS:
                assert client.api(command) and not client.tool(command)["isError"]
            client.api("inventory", gpu="east-1/0", history=True)

        with ThreadPoolExecutor(len(viewers)) as pool:
            list(pool.map(look, viewers))
        server.stop()
        return len(east.requests_by_gpuplan()) - before[0], len(counted.requests) - before[1]

    few = requests_for(["full", "t0"])
    assert min(few) > 0 and requests_for(["full"] * 4 + [f"t{i}" for i in range(12)]) == few


def test_prometheus_stops_and_starts(west_flags, store, start):
    server = start(*west_flags, *AT)
    early = {command: server.api(command) for command in ("inventory", "forecast", "waste")}
    assert figures(early["inventory"]) == [8, 2, 6] and early["inventory"]["complete"]
    wait_for_refreshes(server, 1)
    with stopped(store):
        stale = inventory_when(server, lambda result: result["stale"])
        assert (stale["complete"], stale["gpus"]) == (False, early["inventory"]["gpus"]) and stale["warnings"]
        assert server.metric("cluster_up", "cluster") == {("west",): 0}
        assert server.get("/readyz").status == 200 and server.get("/ui/v1/meta").json()["staleReasons"]
        assert server.tool("inventory")["structuredContent"]["stale"]
        read_at = server.get(route("inventory")).headers["X-Gpuplan-Read-At"]
        wait_for_refreshes(server, 2)
        assert server.get(route("inventory")).headers["X-Gpuplan-Read-At"] == read_at
        late = start(*west_flags, *AT)
        assert (figures(late.api("inventory")), late.api("inventory")["complete"]) == ([8, 0, 6], False)
    for each in (server, late):
        assert inventory_when(each, lambda result: result["complete"]) == early["inventory"]
        assert {command: each.api(command) for command in early} == early
    assert server.get(route("inventory")).headers["X-Gpuplan-Read-At"] > read_at


def test_every_page_keeps_its_last_good_figures_while_prometheus_is_down(west_flags, store, start):
    server = start(*west_flags)

    def page_figures():
        (pool,) = server.api("forecast")["pools"]
        waste = server.get(route("waste"), window="6h")
        return pool["peakUtilization"], waste.status == 200 and waste.json()["total"]["busyGpuHours"]

    expected = (pytest.approx(2 * 0.8 / 8), pytest.approx(2 * 6, abs=0.2))
    assert page_figures() == expected, "before it stops"
    wait_for_refreshes(server, 1)
    with stopped(store):
        inventory_when(server, lambda result: result["stale"])
        assert page_figures() == expected


def test_one_of_two_api_servers_stops_and_starts(west_flags, cluster, start):
    both, alone = start(*west_flags, "--all-contexts"), start(*west_flags)
    assert figures(both.api("inventory")) == [26, 14, 10]
    with stopped(cluster):
        stale = inventory_when(both, lambda result: result["stale"])
        assert (figures(stale), stale["complete"]) == ([26, 14, 10], False)
        assert any('"west"' in warning for warning in stale["warnings"])
        assert both.metric("cluster_up", "cluster") == {("east",): 1, ("west",): 0}
        assert [both.api("inventory", cluster="east")[key] for key in ("stale", "complete")] == [False, True]
        assert figures(inventory_when(alone, lambda result: result["stale"])) == [8, 2, 6]

        late_both, late_alone = start(*west_flags, "--all-contexts"), start(*west_flags, ready=False)
        partial = late_both.api("inventory")
        assert (figures(partial), partial["complete"], partial["stale"]) == ([18, 12, 4], False, False)
        until(lambda: late_alone.metric("refresh_failures_total"))
        assert late_alone.get(route("inventory")).error(503) and late_alone.get("/readyz").status == 503
        never_read = late_alone.metric("cluster_up", "cluster")
    cluster.create(f.node("west-2", 4))
    for server, gpus in ((both, 30), (late_both, 30), (alone, 12), (late_alone, 12)):
        inventory_when(server, lambda result: result["summary"]["gpus"] == gpus and not result["stale"])
    cluster.delete("/api/v1/nodes/west-2")
    assert never_read == {("west",): 0}
