import gzip
import json
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from pytest import approx

from support import fleet as f
from support import planted
from support import queues as q
from support.mock_server import HANG, api_server, kubeconfig
from support.past import HOUR, MINUTE, NOW, Past
from support.served import COMMANDS, FORMATS, JSON, Served, check_same_json, route, shared_gpuplan, until
from support.served import start_fixture  # noqa: F401
from support.servers import program

INVENTORY = route("inventory")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    gpuplan = shared_gpuplan(tmp_path_factory)
    flags = [
        *planted.afternoon().files(gpuplan),
        "--config",
        gpuplan.write("prices.yaml", planted.CONFIG).name,
    ]
    with Served(gpuplan, *flags, "--refresh=0s") as server:
        yield gpuplan, flags, server


@pytest.fixture
def server(site):
    return site[2]


@pytest.mark.parametrize(
    "command, parameters",
    [
        *((command, {}) for command in COMMANDS),
        ("inventory", {"gpu": ["n-a/0", "n-mig/0"], "history": True, "window": "2h"}),
        ("waste", {"window": "3h", "spread": True, "price": ["H100=5"], "idleFor": "1h", "team": ["lab"]}),
        ("waste", {"month": "2025-11", "timeZone": "Asia/Seoul", "list": "teams", "offset": 1, "limit": 2}),
        ("forecast", {"growth": "75%", "temporary": True, "qps": ["100"], "gpuModel": ["H100"]}),
        ("plan alerts", {"kind": "PrometheusRule", "ruleLabel": ["a=b", "c=d"], "ruleNamespace": "ops"}),
    ],
    ids=str,
)
def test_the_command_line_the_api_and_mcp_give_the_same_json(site, command, parameters):
    check_same_json(*site, command, parameters)


@pytest.mark.parametrize(
    "command, parameters, has",
    [
        ("quota", {}, "queues"),
        ("explain", {"workload": "Job/next", "namespace": "red"}, "remedies"),
        ("simulate", {"setQuota": ["red=24"]}, "queues"),
    ],
)
def test_they_give_the_same_json_of_queues_too(gpuplan, command, parameters, has):
    cluster = q.two_teams(*q.running("first", ["n1"]), q.waiting("next", 2))
    flags = ["-f", gpuplan.write("cluster.json", cluster).name]
    with Served(gpuplan, *flags, "--refresh=0s") as server:
        assert check_same_json(gpuplan, flags, server, command, parameters)[has]


def test_the_result_is_what_was_planted(server):
    planted.check_afternoon(server.api("waste"))


@pytest.mark.parametrize("command", COMMANDS)
def test_a_report_is_the_one_that_the_command_line_writes(site, command):
    gpuplan, flags, server = site
    for output, kind in (("csv", "text/csv"), ("markdown", "text/markdown"), ("yaml", "application/yaml")):
        reply = server.get(route(command), output=output, lang="ko")
        assert reply.headers.get_content_type() == kind
        assert reply.text == gpuplan.run(*command.split(), *flags, "-o", output, "--lang=ko").stdout
    assert server.get(route(command), output="html").headers["Content-Disposition"].startswith("attachment")


@pytest.mark.parametrize("command", ["forecast", "waste"])
@pytest.mark.parametrize("has_clock", [True, False])
def test_a_result_that_cannot_be_judged_is_a_200(gpuplan, start, command, has_clock):
    flags = gpuplan.files([f.node("a"), f.pod("p", "a")])
    flags += ["--at", NOW] * has_clock
    result = start(*flags).api(command)
    assert result["unjudged"]["remedy"] and result == gpuplan.json(command, *flags, code=3)


def test_the_history_cache_keeps_to_its_size(gpuplan, start):
    flags = planted.afternoon().files(gpuplan)
    usual, small = start(*flags), start(*flags, "--history-cache=20Ki")
    assert small.api("waste") == usual.api("waste")
    assert small.metric("history_cache_bytes") <= 20 * 1024 < usual.metric("history_cache_bytes")


@pytest.mark.parametrize(
    "target, words",
    [
        ("inventory?gpumodel=H100", "gpuModel"),
        ("inventory?gpu-model=H100", "gpuModel"),
        ("inventory?growth=30%25", "growth"),
        ("inventory?limit=1&limit=2", "one value"),
        ("inventory?history=yes", "true or false"),
        ("inventory?output=xml", "yaml"),
        ("inventory?node=", "empty"),
        ("inventory?" + "node=a&" * 201, "200"),
        ("inventory?%ff%00=1", "unknown parameter"),
        ("forecast?growth=30", "30%"),
        ("waste?month=2025-10&window=1h", "month"),
        ("waste?month=2025-10&timeZone=Nowhere/City", "timeZone"),
        ("waste?month=2025-10&timeZone=../zoneinfo/UTC", "timeZone"),
        ("waste?idleBelow=200%25", "idleBelow"),
        ("plan/alerts?ruleLabel=a", "ruleLabel"),
    ],
    ids=lambda value: value[:45],
)
def test_a_bad_parameter_is_a_400_that_names_no_flag(server, target, words):
    error = server.get(f"/api/v1/{target}").error(400)
    assert words in error and "--" not in error


@pytest.mark.parametrize(
    "body", ["{", "[]", '"a"', '{"node": {}}', '{"node": [["a"]]}', '{"file": []}', "{} {}"]
)
def test_a_bad_body_is_a_400(server, body):
    assert server.send("POST", INVENTORY, body, JSON).error(400)


def test_a_query_is_decoded_as_a_form_is(server):
    for query in ("search=n-a+notebook", "search=n-a%20note%62ook&", "search=notebook&history=false"):
        assert server.get(f"{INVENTORY}?{query}").json()["summary"]["gpus"] == 2
    assert server.send("POST", INVENTORY).json() == server.api("inventory")


def test_an_unknown_path_suggests_the_nearest(server):
    assert "/api/v1/plan/alerts" in server.get("/api/v1/plan_alerts").error(404)


@pytest.mark.parametrize("path", [INVENTORY, "/", "/api/openapi.json", "/nowhere"])
def test_head_has_the_headers_and_no_body(server, path):
    with server.connect() as connection:
        connection.sendall(f"HEAD {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n".encode())
        head, body = connection.makefile("rb").read().split(b"\r\n\r\n", 1)
    whole = server.get(path)
    assert body == b"" and head.startswith(b"HTTP/1.1 %d" % whole.status)
    assert b"Content-Length: %d" % len(whole.body) in head.split(b"\r\n")


def test_requests_on_one_connection_are_answered_in_order(server):
    ask = "GET /api/v1/{} HTTP/1.1\r\nHost: localhost\r\nConnection: {}\r\n\r\n".format
    with server.connect() as connection:
        connection.sendall((ask("waste", "keep-alive") + ask("doctor", "close")).encode())
        replies = connection.makefile("rb").read().split(b"HTTP/1.1 ")[1:]
    assert [json.loads(reply.split(b"\r\n\r\n")[1])["kind"] for reply in replies] == ["Waste", "Doctor"]


@pytest.mark.parametrize("path", [INVENTORY, "/app.js", "/api/openapi.json"])
def test_gzip_is_used_only_if_it_is_accepted(server, path):
    plain = server.get(path).body
    for accepted in ("gzip", "br, GZIP;q=0.5"):
        reply = server.sending({"Accept-Encoding": accepted}).get(path)
        assert reply.headers["Content-Encoding"] == "gzip" and "Accept-Encoding" in reply.headers["Vary"]
        assert gzip.decompress(reply.body) == plain
    for accepted in ("gzip;q=0", "br"):
        assert server.sending({"Accept-Encoding": accepted}).get(path).body == plain


def test_an_etag_stands_for_one_reply(server):
    tags = [server.get(INVENTORY, output=output).headers["ETag"] for output in FORMATS]
    assert len(set(tags)) == len(FORMATS)
    cached = server.sending({"If-None-Match": f'"older", {tags[0]}'})
    reply = cached.get(INVENTORY)
    assert (reply.status, reply.body, reply.headers["ETag"]) == (304, b"", tags[0])
    assert cached.get(INVENTORY, state="idle").status == 200


def replace(gpuplan, name, content):
    gpuplan.write("next", content).rename(gpuplan.folder / name)


def test_files_are_read_again_and_a_broken_one_leaves_the_last_good_fleet(gpuplan, start):
    server = start("-f", gpuplan.write("dump", [f.node("a", 2)]), "--refresh=1s")
    cached = server.sending({"If-None-Match": server.get(INVENTORY).headers["ETag"]})
    replace(gpuplan, "dump", '{"kind": "List", "items": [')
    until(lambda: cached.get(INVENTORY).status == 200)
    result = server.api("inventory")
    assert (result["stale"], result["complete"], result["summary"]["gpus"]) == (True, False, 2)
    assert server.metric("cluster_up", "cluster") == {("default",): 0}
    replace(gpuplan, "dump", [f.node("a", 4)])
    until(lambda: not server.api("inventory")["stale"])
    assert server.api("inventory")["summary"]["gpus"] == 4


def test_viewers_at_once_each_get_their_own_answer(server):
    def ask(i):
        forecast = server.api("forecast", growth=f"{i}%")
        return forecast["growth"], server.api("inventory", gpu=f"n-a/{i % 8}")["gpus"][0]["index"]

    with ThreadPoolExecutor(16) as viewers:
        assert list(viewers.map(ask, range(1, 33))) == [(approx(i / 100), i % 8) for i in range(1, 33)]


def test_every_command_answers_alike_while_others_ask_and_the_fleet_is_read_again(gpuplan, start):
    """Mostly for TSan, which sees only what runs side by side."""
    cluster = q.two_teams(*q.running("first", ["n1"]), q.waiting("next", 2))
    tokens = gpuplan.write("tokens", "full\nlimited red\n")
    server = start("-f", gpuplan.write("dump", cluster), "--refresh=1s", "--listen-token-file", tokens)
    paths = [route(command) + "?" for command in [*COMMANDS, "quota", "plan mig"]]
    paths += [route("explain") + "?workload=Job/next&namespace=red&", route("simulate") + "?setQuota=red=24&"]
    forms = ["output=json", "output=html&lang=ko", "output=table&lang=zh"]
    asked = [(token, path + form) for path in paths for form in forms for token in ("full", "limited")]
    asked += [("full", "/ui/v1/meta"), ("limited", "/ui/v1/meta"), ("full", "/ui/v1/map")]

    def ask(question):
        reply = server.with_token(question[0]).send("GET", question[1], headers={"Accept-Encoding": "gzip"})
        return reply.status, reply.body if "output=json" in question[1] else None

    def refreshes():
        return server.with_token("full").metric("refreshes_total")

    with ThreadPoolExecutor(16) as viewers:
        first, before = list(viewers.map(ask, asked)), refreshes()
        assert {status for status, _ in first} == {200}
        until(lambda: refreshes() > before)
        assert list(viewers.map(ask, asked)) == first


def check_with_promtool(server):
    text = server.get("/metrics").body
    done = subprocess.run([program("promtool"), "check", "metrics"], input=text, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_metrics_have_the_planted_idle_holders(server):
    check_with_promtool(server)
    assert server.metric("idle_holders", "cluster") == {("default",): len(planted.IDLE)}
    gpus = {(workload, row[0]): approx(row[2], abs=1e-5) for workload, row in planted.IDLE.items()}
    assert server.metric("idle_holder_gpus", "workload", "team") == gpus
    seconds = {(workload,): approx(row[3] * MINUTE, abs=MINUTE) for workload, row in planted.IDLE.items()}
    assert server.metric("idle_holder_seconds", "workload") == seconds


def test_metrics_have_states_and_headroom_and_keep_a_name_as_text(gpuplan, start):
    past = Past(NOW - 3 * HOUR)
    node = past.node("a", 5)
    past.pod("busy", node, range(3), 50)
    past.pod("quiet", node, (3,), team='a"} 1\n\\')
    server = start(*past.files(gpuplan, cluster="east"))
    check_with_promtool(server)
    states = {state: count for (state,), count in server.metric("gpus", "state").items() if count}
    assert states == {"running": 3, "idle": 1, "free": 1}
    assert server.metric("pool_headroom_ratio", "pool") == {("H100-80GB-HBM3/GPU",): approx(5 / 4 - 1)}
    assert server.metric("pool_risk", "cluster") == {("east",): 2}
    assert server.metric("idle_holder_gpus", "team") == {(r"a\"} 1\n\\",): 1}
    for _ in range(3):
        server.get("/nowhere")
    assert server.metric("http_replies_total", "code")["404",] == 3


def test_metrics_name_a_workload_once_though_it_idles_on_two_models(gpuplan, start):
    past = Past(NOW - 3 * HOUR)
    for name, model in (("a", f.H100), ("b", f.A100)):
        past.alone(name, node={"model": model}, owners=("Job/both",))
    server = start(*past.files(gpuplan))
    assert server.metric("idle_holder_gpus", "workload") == {("Job/both",): 2}
    assert server.metric("idle_holders", "cluster") == {("default",): 1}


@pytest.fixture
def cluster(gpuplan, serve):
    mock = serve(api_server([f.node("a")]))
    gpuplan.write(".kube/config", kubeconfig(east=({"server": mock.url}, {})))
    return mock


def test_it_is_ready_once_a_cluster_has_been_read(cluster, start):
    release, answer = threading.Event(), cluster.answer
    cluster.answer = lambda request: release.wait(60) and answer(request)
    server = start("--prometheus=none", ready=False)
    assert [server.get(path).status for path in ("/healthz", "/", "/readyz")] == [200, 200, 503]
    reply = server.get(INVENTORY)
    assert reply.error(503) and reply.headers["Retry-After"] and server.tool("inventory")["isError"]
    check_with_promtool(server)
    release.set()
    until(lambda: server.get("/readyz").status == 200)
    assert server.api("inventory")["summary"]["gpus"] == 8


@pytest.mark.parametrize("by", [signal.SIGTERM, signal.SIGINT])
def test_it_exits_while_a_source_hangs_and_a_client_is_connected(cluster, start, by):
    server = start("--prometheus=none", "--refresh=1s", "--request-timeout=0")
    hanging = threading.Event()
    cluster.answer = lambda request: hanging.set() or HANG
    assert hanging.wait(60)
    assert server.api("inventory")["summary"]["gpus"] == 8
    with server.connect():
        server.process.send_signal(by)
        assert server.process.wait(40) == 0


@pytest.mark.parametrize("store_answers", [True, False])
def test_a_request_under_way_may_finish_but_cannot_keep_it_from_exiting(gpuplan, serve, start, store_answers):
    empty = {"status": "success", "data": {"resultType": "matrix", "result": []}}
    store = serve(lambda request: empty)
    server = start(*gpuplan.files([f.node("a")]), "--prometheus", store.url, "--request-timeout=0")
    asked, release = threading.Event(), threading.Event()
    store.answer = lambda request: asked.set() or (release.wait(60) and empty if store_answers else HANG)
    with ThreadPoolExecutor(1) as viewer, server.connect() as silent:
        reply = viewer.submit(server.get, INVENTORY, history=True)
        assert asked.wait(30)
        server.process.terminate()
        assert silent.recv(1) == b""
        release.set()
        assert server.process.wait(40) == 0
        assert reply.result().status == 200 if store_answers else reply.exception()


def test_bad_input_or_a_port_in_use_stops_it_at_the_start(gpuplan, server):
    good = gpuplan.files([f.node("a")])
    assert "--listen" in gpuplan.error("serve", *good, f"--listen=127.0.0.1:{server.port}", code=2)
    for flags, words in ((["-f", "absent"], "absent"), ([*good, "--history-cache=big"], "256Mi")):
        assert words in gpuplan.error("serve", "--listen=127.0.0.1:0", *flags, code=2, timeout=20)
