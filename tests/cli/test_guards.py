"""Who may ask, and what they are told. Every name that a limited viewer must not see has HIDDEN in it."""

import http.client
import itertools
import json
import re
import select
from contextlib import ExitStack

import pytest
from pytest import approx

from support import fleet as f
from support import stacks
from support.mock_server import ClosedPort, api_server, kubeconfig, status
from support.past import HOUR, NOW, Past, annotated, busy_until, json_text
from support.served import COMMANDS, FORMATS, JSON, Served, request, route, shared_gpuplan, until
from support.served import start_fixture  # noqa: F401

HIDDEN = "walrus"
THEIRS = "walrus-ns"
TOKENS = "# Comments and blank lines are skipped.\n\nfull\nlimited ml\nboth ml,walrus-ns\nstar *\n"
PROXY = ["--listen-trusted-proxy", "127.0.0.1"]
GROUPS = ["--listen-group", "vision=ml", "--listen-group", f"others={THEIRS}", "--listen-group", "ops=*"]
DATA_PATHS = [*map(route, COMMANDS), "/ui/v1/meta", "/ui/v1/map", "/ui/v1/waste", "/metrics"]
OPEN_PATHS = ["/", "/waste", "/app.js", "/app.css", "/healthz", "/readyz"]
PRICE = 2


def tenants(gpuplan):
    """Four hours of 8 GPUs. Ours holds one of them and theirs five, and a deleted job held one for 1h."""
    past = Past(NOW - 4 * HOUR)
    past.teams |= {THEIRS: "walrus-team", "walrus-gone": "walrus-old-team"}
    node = past.node("a", 8, more={"xid": lambda time, gpu: 79 * (gpu == 5 and time > NOW - HOUR)})
    idle = busy_until(NOW - 3 * HOUR)
    past.pod("notebook", node, (0,), idle, team="vision", annotations={"contact": "@ada"})
    theirs = {"ns": THEIRS, "image": "registry.example/walrus:1"}
    contact = {"contact": "@walrus-owner"}
    past.pod("walrus-lab", node, (1,), idle, team="walrus-squad", annotations=contact, **theirs)
    owners = ("ReplicaSet/walrus-chat-abcde", "Deployment/walrus-chat")
    for gpu in (2, 3):
        past.pod(f"walrus-chat-abcde-0000{gpu}", node, (gpu,), 95, owners=owners, **theirs)
    past.pod("walrus-kept", node, (4,), idle, annotations={"keep_until": "2030-01-01"}, **theirs)
    past.pod("walrus-sick", node, (5,), busy_until(NOW - HOUR), owners=("Job/walrus-train",), **theirs)
    owners = ("Job/walrus-eval-1", "CronJob/walrus-eval")
    past.pod("walrus-eval-1-x", node, (6,), 50, (NOW - 3 * HOUR, NOW - 2 * HOUR), "walrus-gone", owners)
    past.pod("walrus-waiting", None, range(2), **theirs)
    more = [f.hpa("walrus-chat", 2, THEIRS), f.quota(THEIRS, 5, 5)]
    more[1]["metadata"]["name"] = "walrus-quota"
    broken = f.pod("walrus-broken", "a", "many", ns=THEIRS)
    gpuplan.write("walrus-dumps/objects.json", [*past.objects(), *more])
    gpuplan.write("walrus-dumps/broken.json", [broken])
    gpuplan.write("walrus-dumps/history.json", json_text(f.api_reply(past.series())))
    config = {
        "teams": {name: {"contact": "#walrus-chat-room"} for name in ("walrus-team", THEIRS)},
        "mute": [{"rule": "idle-holder", "subject": f"east/{THEIRS}/Pod/walrus-muted"}],
        "prices": [{"model": "H100", "perHour": PRICE}],
    }
    return ["-f", "east=walrus-dumps", "--config", gpuplan.write("walrus.yaml", config), "--at", NOW]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    gpuplan = shared_gpuplan(tmp_path_factory)
    access = ["--listen-token-file", gpuplan.write("tokens", TOKENS), *PROXY, *GROUPS]
    with Served(gpuplan, *tenants(gpuplan), *access, "--listen-host", "Gpus.Example", "--refresh=0s") as it:
        yield it


@pytest.fixture
def full(server):
    return server.with_token("full")


@pytest.fixture
def limited(server):
    return server.with_token("limited")


@pytest.fixture
def start_limited(gpuplan, start):
    """A limited and a full viewer of a new server."""

    def viewers(*flags, **options):
        server = start(*flags, "--listen-token-file", gpuplan.write("tokens", TOKENS), **options)
        return server.with_token("limited"), server.with_token("full")

    return viewers


def signed_in(server, groups):
    return server.sending({"X-Forwarded-User": "ada", "X-Forwarded-Groups": groups})


def everything(client, languages=("en",), formats=FORMATS):
    """The text of each route's reply, errors included."""
    texts = {}
    for command, lang in itertools.product(COMMANDS, languages):
        for output in formats:
            texts[command, lang, output] = client.get(route(command), output=output, lang=lang).text
        texts[command, lang, "ui"] = client.get(route(command).replace("api", "ui"), lang=lang).text
    for command in COMMANDS:
        texts[command, "mcp"] = json.dumps(client.tool(command))
    for by in ("namespace", "workload", "model", "line"):
        texts["waste", by] = client.get(route("waste"), by=by, spread=True, output="csv").text
    texts["week"] = client.get(route("waste"), window="7d").text
    texts["month"] = client.get(route("waste"), month="2025-11").text
    texts["history"] = client.get(route("inventory"), history=True).text
    texts["tools"] = client.post("/mcp", request("tools/list")).text
    return texts | {path: client.get(path).text for path in ("/ui/v1/meta", "/ui/v1/map", "/metrics")}


def leaks(texts):
    found = {key: re.findall(f".{{0,60}}{HIDDEN}.{{0,30}}", t) for key, t in texts.items() if HIDDEN in t}
    return {key: excerpts[0] for key, excerpts in found.items()}


def test_a_full_viewer_sees_what_is_planted_to_be_hidden(full):
    text = "".join(everything(full, formats=["json"]).values())
    names = "ns lab squad team owner chat chat-room kept train gone eval old-team quota broken dumps"
    assert [name for name in names.split() if f"walrus-{name}" not in text] == []


def test_a_limited_token_sees_no_other_name_in_any_route_format_or_language(limited):
    texts = everything(limited, ("en", "zh", "ko"))
    assert leaks(texts) == {}
    for command, lang, output in itertools.product(["inventory", "waste"], ("en", "zh", "ko"), FORMATS):
        assert "vision" in texts[command, lang, output]


def test_a_proxy_group_sees_what_its_token_would(server, limited):
    member = signed_in(server, "staff, vision")
    assert leaks(everything(member)) == {}
    assert [member.api(command) for command in COMMANDS] == [limited.api(command) for command in COMMANDS]


def test_a_limited_viewer_sees_their_own_and_aliases(limited):
    pods = [pod for gpu in limited.api("inventory")["gpus"] for pod in gpu["pods"]]
    assert [pods[0][key] for key in ("namespace", "name", "team")] == ["ml", "notebook", "vision"]
    (alias,) = {pod["namespace"] for pod in pods[1:]}
    assert len(pods) == 6 and re.fullmatch("other-[0-9a-f]{8}", alias)
    assert pods[2]["workload"] == pods[3]["workload"] and pods[2]["workload"].startswith("Deployment/")
    contacts = {row["namespace"]: row["contact"] for row in limited.api("waste")["idle"]}
    assert contacts == {"ml": "@ada", alias: None}
    meta = limited.get("/ui/v1/meta").json()
    assert (meta["namespaces"], meta["choices"]["namespaces"]) == (["ml"], ["ml"])
    assert meta["choices"]["teams"] == ["vision"]


def test_the_totals_are_those_of_the_whole_fleet(limited, full):
    summary = limited.api("inventory")["summary"]
    assert [summary[key] for key in ("gpus", "running", "idle", "error", "free")] == [8, 2, 3, 1, 2]
    ours, whole = (client.api("waste", window="4h") for client in (limited, full))
    assert (ours["total"]["cost"], ours["total"]["busyGpuHours"]) == approx((8 * 4 * PRICE, 3 + 8 + 3 + 1))
    assert (len(ours["idle"]), len(ours["kept"])) == (2, 1)
    assert (ours["total"], ours["ledger"]) == (whole["total"], whole["ledger"])
    ours, whole = (client.api("forecast")["pools"][0] for client in (limited, full))
    named = {"workloads": None, "limitedBy": None}
    assert ours["pending"] == 2 and {**ours, **named} == {**whole, **named}


@pytest.mark.parametrize(
    "path, parameter, name",
    [
        *((path, "namespace", THEIRS) for path in ("/api/v1/inventory", "/api/v1/waste", "/ui/v1/map")),
        *((path, "team", "walrus-team") for path in ("/api/v1/inventory", "/api/v1/waste", "/ui/v1/map")),
        ("/api/v1/waste", "team", "walrus-squad"),
        ("/api/v1/waste", "namespace", "walrus-gone"),
        ("/api/v1/inventory", "search", "walrus"),
        ("/api/v1/inventory", "search", "Deployment/walrus-chat"),
        ("/ui/v1/map", "search", "walrus-lab"),
    ],
)
def test_a_right_guess_is_answered_as_a_wrong_one_is(limited, full, path, parameter, name):
    def answers(client):
        replies = [client.get(path, **{parameter: guess}) for guess in (name, name.replace(HIDDEN, "yakyak"))]
        return {(reply.status, reply.text.replace("yakyak", HIDDEN)) for reply in replies}

    assert (len(answers(full)), len(answers(limited))) == (2, 1)


@pytest.mark.parametrize("parameter", ["cluster", "node", "namespace", "team", "gpuModel", "gpu", "list"])
def test_a_near_miss_is_not_corrected_to_a_hidden_name(limited, parameter):
    guesses = itertools.product(["inventory", "waste"], ["walrvs-ns", "walrvs-team"])
    assert leaks({(c, g): limited.get(route(c), **{parameter: g}).text for c, g in guesses}) == {}


@pytest.mark.parametrize("full_first", [True, False])
def test_viewers_do_not_get_each_others_results(gpuplan, start_limited, full_first):
    limited, full = start_limited(*tenants(gpuplan))
    for client in [full, limited, full] if full_first else [limited, full, limited]:
        found = leaks(everything(client, formats=["json"]))
        if client is limited:
            assert found == {}
        else:
            assert {("waste", "en", "json"), ("inventory", "mcp"), "/ui/v1/meta"} <= set(found)
    tag = full.get(route("waste")).headers["ETag"]
    assert limited.sending({"If-None-Match": tag}).get(route("waste")).status == 200


def test_aliases_change_when_the_server_restarts(gpuplan, start_limited):
    flags = gpuplan.files([f.node("a", 1), f.pod("walrus", "a", ns=THEIRS)])
    first, second = (start_limited(*flags)[0].api("inventory")["gpus"][0]["pods"][0] for _ in range(2))
    assert first["namespace"] != second["namespace"] and first["name"] != second["name"]


def in_theirs(item):
    item["metadata"]["namespace"] = THEIRS
    return item


def without_host(series):
    return [(metric, {k: v for k, v in labels.items() if k != "Hostname"}, v) for metric, labels, v in series]


HELD = f.readings("a", 0, f"{THEIRS}/walrus", util=50)
ODD_FLEETS = {
    "only telemetry": [f.scrape(HELD)],
    "telemetry with no host": [f.scrape(without_host(HELD))],
    "telemetry with no host that matches no node": [[f.node("b"), f.node("c")], f.scrape(without_host(HELD))],
    "a host that is the exporter's pod": [
        [f.node("a", 1), f.pod("walrus-exporter", "a", 0, ns=THEIRS)],
        f.scrape(f.readings("a", 0, util=50, labels={"Hostname": "walrus-exporter"})),
    ],
    "a host that is the exporter's pod, on a node that is not listed": [
        [f.node("b"), f.node("c"), f.pod("walrus-exporter", "a", 0, ns=THEIRS)],
        f.scrape(f.readings("a", 0, util=50, labels={"Hostname": "walrus-exporter"})),
    ],
    "a pod label with no namespace": [f.scrape(f.readings("a", 0, util=50, labels={"pod": "walrus"}))],
    "nvidia-smi with no nodes": [stacks.SMI_CSV],
    "nvidia-smi that matches no node": [[f.node("b"), f.node("c")], stacks.SMI_CSV],
    "a bad line in a scrape": [f.scrape(HELD) + 'DCGM_FI_DEV_GPU_UTIL{pod="walrus-cut\n'],
    "pods with no nodes": [[f.pod("walrus", "a", ns=THEIRS, owner="Job/walrus")]],
    "telemetry that matches no node": [[f.node("b"), f.node("c")], f.scrape(HELD)],
    "a shared GPU": [[f.time_sliced_node("a", 1, 2), f.pod("p", "a"), f.pod("walrus", "a", ns=THEIRS)]],
    "too many holders": [[f.node("a", 1), *(f.pod(f"walrus-{i}", "a", ns=THEIRS) for i in range(3))]],
    "a pod that fits nowhere": [
        [f.node("a"), f.pod("walrus", ns=THEIRS, spec={"nodeSelector": {"owner": "walrus"}})]
    ],
    "a claim": [
        [
            stacks.plain_node({}),
            stacks.resource_slice("s", [stacks.dra_device("gpu-0", uuid="GPU-0", type="gpu")]),
            in_theirs(stacks.claim("walrus-claim", "gpu-0", "walrus-pod")),
            in_theirs(stacks.claiming_pod("walrus-pod")),
        ]
    ],
}


@pytest.mark.parametrize("name", ODD_FLEETS)
def test_odd_inputs_leak_no_name_or_path(gpuplan, start_limited, name):
    paths = [gpuplan.write(f"walrus-dumps/{i}", content) for i, content in enumerate(ODD_FLEETS[name])]
    limited, full = start_limited(*(f"--file={path}" for path in paths))
    assert leaks(everything(limited, formats=["json", "html"])) == {}
    assert leaks(everything(full, formats=["json"]))
    assert limited.api("inventory")["summary"] == full.api("inventory")["summary"]


def test_a_hidden_namespace_that_is_kept_stays_out_of_the_idle_list(gpuplan, start_limited):
    past = Past(NOW - 3 * HOUR)
    past.alone("walrus", ns=THEIRS)
    kept = annotated(f.namespace(THEIRS), keep_until="2030-01-01")
    for client in reversed(start_limited(*past.files(gpuplan, more=[kept]))):
        result = client.api("waste")
        assert (len(result["idle"]), len(result["kept"])) == (0, 1)


def test_a_hidden_standby_replica_stays_out_of_the_idle_list(gpuplan, start_limited):
    past = Past(NOW - 3 * HOUR)
    replica = past.alone("walrus", ns=THEIRS).object(NOW)
    replica["metadata"]["labels"]["serving.kserve.io/inferenceservice"] = "walrus"
    for client in reversed(start_limited(*past.files(gpuplan, more=[replica]))):
        result = client.api("waste")
        assert (len(result["idle"]), len(result["standby"])) == (0, 1)


def test_an_inferred_holder_is_on_the_same_gpu_for_every_viewer(gpuplan, start_limited):
    """Their namespace sorts before ours, and its alias after."""
    objects = [f.node("a", 2), f.pod("walrus", "a", ns="a-walrus"), f.pod("ours", "a")]
    readings = f.scrape(f.readings("a", 0, util=90), f.readings("a", 1, util=0))
    for client in reversed(start_limited(*gpuplan.files(objects, readings))):
        assert [gpu["state"] for gpu in client.api("inventory", namespace="ml")["gpus"]] == ["idle"]


def test_the_errors_of_sources_are_hidden(gpuplan, serve, start_limited):
    working = api_server([f.node("a"), f.pod("notebook", "a")])
    refusal = status(403, "walrus-user cannot list anything")
    east, west = serve(working), serve(lambda request: refusal)
    store = serve(lambda request: status(400, "walrus-tenant is unknown"))
    contexts = {"east": ({"server": east.url}, {}), "west": ({"server": west.url}, {})}
    gpuplan.write("walrus-config", kubeconfig(**contexts))
    flags = ["--kubeconfig=walrus-config", "--all-contexts", f"--prometheus={store.url}/walrus"]
    limited, full = start_limited(*flags, "--refresh=1s")
    for is_stale in (False, True):
        until(lambda: full.api("inventory")["stale"] == is_stale)
        assert leaks(everything(full, formats=["json"]))
        assert leaks(everything(limited, formats=["json", "markdown"])) == {}
        result = limited.api("inventory")
        assert (result["complete"], result["summary"]["gpus"]) == (False, 8) and result["warnings"]
        east.answer = lambda request: refusal


def test_the_error_is_hidden_when_nothing_can_be_read(gpuplan, start_limited):
    closed = ClosedPort()
    gpuplan.write(".kube/config", kubeconfig(east=({"server": f"{closed.url}/walrus"}, {})))
    limited, full = start_limited("--prometheus=none", ready=False)
    until(lambda: full.metric("refreshes_total"))
    assert closed.url[8:] in full.get(route("inventory")).error(503)
    assert limited.get(route("inventory")).error(503)
    texts = everything(limited, formats=["json"])
    assert leaks(texts) == {} and closed.url[8:] not in "".join(texts.values())


def test_metrics_are_refused_to_a_limited_viewer(server):
    for client in (server.with_token("limited"), server.with_token("both"), signed_in(server, "vision")):
        assert client.get("/metrics").error(403)
    for client in (server.with_token("star"), signed_in(server, "vision,ops")):
        assert client.metric("idle_holders", "cluster") == {("east",): 2}


def test_groups_and_namespaces_add_up(server):
    for client in (server.with_token("both"), signed_in(server, "vision,others")):
        names = {row["name"] for row in client.api("waste")["namespaces"]}
        assert {"ml", THEIRS} <= names and "walrus-gone" not in names


@pytest.mark.parametrize(
    "credential", [None, "Bearer", "Bearer ful", "Bearer FULL", "Basic full", "Bearer #"]
)
def test_data_needs_a_valid_token(server, credential):
    client = server.sending({"Authorization": credential} if credential else {})
    for reply in [*map(client.get, DATA_PATHS), client.post("/mcp", request("tools/list"))]:
        assert reply.error(401) and reply.headers["WWW-Authenticate"].startswith("Bearer")


def test_probes_and_the_page_need_no_token(server):
    texts = {path: server.get(path) for path in OPEN_PATHS}
    assert {reply.status for reply in texts.values()} == {200}
    assert server.get(route("inventory"), token="full").status == 401


def test_a_limited_token_is_not_widened_by_a_proxy_header(limited):
    assert signed_in(limited, "ops").get("/metrics").status == 403


@pytest.mark.parametrize("groups", ["", "staff", "OPS", "ops2", "*"])
def test_a_user_in_no_listed_group_is_refused(server, groups):
    assert "--listen-group" in signed_in(server, groups).get(route("inventory")).error(403)


def test_only_the_proxy_is_believed(gpuplan, start):
    flags = gpuplan.files([f.node("a")])
    elsewhere = start(*flags, "--listen-trusted-proxy", "127.0.0.2/31")
    assert signed_in(elsewhere, "ops").sending({"X-Forwarded-For": "127.0.0.2"}).get("/metrics").error(403)
    here = start(*flags, "--listen-trusted-proxy", "127.0.0.0/31", "--listen-user-header", "Remote-User")
    assert signed_in(here, "ops").get("/metrics").error(403)
    assert here.sending({"remote-user": "ada"}).get("/metrics").status == 200


@pytest.mark.parametrize("address", ["0.0.0.0:0", "[::]:0"])
def test_another_address_needs_a_token_or_a_proxy(gpuplan, address):
    flags = [*gpuplan.files([f.node("a")]), "--listen", address]
    assert "--listen-token-file" in gpuplan.error("serve", *flags, code=2, timeout=20)


@pytest.mark.parametrize(
    "tokens, flags, words",
    [
        ("# none\n", [], "no token"),
        ("s3cret\ns3cret ml\n", [], "line 2"),
        ("half S3cret_\n", [], "line 1"),
        ("s3cret ,\n", [], "no namespace"),
        ("s3cret\n", ["--listen-group", "a=ml"], "--listen-trusted-proxy"),
        ("s3cret\n", [*PROXY, "--listen-group", "a="], "no namespace"),
        ("s3cret\n", ["--listen-trusted-proxy", "127.0.0.1/33"], "not an address"),
    ],
)
def test_bad_access_settings_stop_it_without_showing_a_token(gpuplan, tokens, flags, words):
    flags = [*gpuplan.files([f.node("a")]), "--listen-token-file", gpuplan.write("t", tokens), *flags]
    error = gpuplan.error("serve", "--listen=127.0.0.1:0", *flags, code=2, timeout=20)
    assert words in error and "s3cret" not in error.lower()


def test_a_token_file_saved_on_windows(gpuplan, start):
    tokens = gpuplan.write("tokens", "\ufefffull\r\nlimited\tml\r\n")
    server = start(*gpuplan.files([f.node("a")]), "--listen-token-file", tokens)
    assert [server.with_token(token).get("/metrics").status for token in ("full", "limited")] == [200, 403]


def test_the_host_must_be_ours(full):
    for host in ("localhost", "LOCALHOST:1", "[::1]:8477", "gpus.example", "GPUS.example:443"):
        assert full.sending({"Host": host}).get(route("doctor")).status == 200, host
    for host in ("other.example", "localhost.other.example", "127.0.0.1.other.example", "a.gpus.example", ""):
        for path in ("/", route("doctor"), "/metrics", "/mcp"):
            assert "--listen-host" in full.sending({"Host": host}).get(path).error(403), host


def test_the_origin_must_be_ours(full):
    def statuses(**headers):
        client = full.sending({name.replace("_", "-"): value for name, value in headers.items()})
        replies = [client.get(route("doctor")), client.post("/mcp", request("ping"))]
        assert not any("Access-Control-Allow-Origin" in reply.headers for reply in replies)
        return {reply.status for reply in replies}

    assert (
        statuses(Origin=f"http://127.0.0.1:{full.port}") == statuses(Origin="https://gpus.example") == {200}
    )
    others = ["null", "http://other.example", "http://127.0.0.1:1", "https://gpus.example.other.example"]
    for origin in [*others, f"ftp://127.0.0.1:{full.port}"]:
        assert statuses(Origin=origin) == {403}, origin
    assert statuses(Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="script") == {403}
    assert full.sending({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}).get("/").status == 200


def test_another_port_of_our_name_is_another_origin(full):
    client = full.sending({"Host": "gpus.example", "Origin": "https://gpus.example:8443"})
    assert client.get(route("doctor")).status == 403


def test_every_reply_has_a_strict_policy(server, full):
    for reply in (server.get("/"), server.get("/metrics"), full.get("/none"), full.get(route("doctor"))):
        rules = dict(rule.split(None, 1) for rule in reply.headers["Content-Security-Policy"].split(";"))
        assert (rules["default-src"], rules["frame-ancestors"], rules["base-uri"]) == ("'none'",) * 3
        assert set(" ".join(rules.values()).split()) <= {"'none'", "'self'", "data:"}
        assert rules["script-src"] == "'self'" and reply.headers["X-Content-Type-Options"] == "nosniff"
    assert "private" in full.get(route("waste")).headers["Cache-Control"]


def test_other_methods_and_content_types_are_refused(full):
    for method, path in itertools.product(["PUT", "DELETE", "OPTIONS"], ["/", route("waste"), "/metrics"]):
        reply = full.send(method, path)
        assert reply.error(405) and "GET" in reply.headers["Allow"]
    assert full.get("/mcp").headers["Allow"] == "POST" and full.post("/metrics", {}).error(405)
    for path in (route("doctor"), "/mcp"):
        for headers in ({}, {"Content-Type": "text/plain"}, {"Content-Type": "multipart/form-data"}):
            assert full.send("POST", path, "{}", headers).error(415)
    with_charset = {"Content-Type": "Application/JSON; charset=utf-8"}
    assert full.send("POST", route("doctor"), "{}", with_charset).status == 200


@pytest.mark.parametrize("command", [*COMMANDS, "simulate"])
def test_no_source_flag_can_be_sent(gpuplan, full, serve, command):
    listener = serve(lambda request: {})
    sources = gpuplan.run(*command.split(), "--help").stdout.split("\nInput:\n")[1]
    flags = re.findall(r"^  (?:-\w, )?--([\w-]+)", sources, re.MULTILINE)
    assert {"file", "kubeconfig", "prometheus-token-command", "qps-query", "dce"} <= set(flags)
    for flag in [*flags, "out"]:
        for name in {flag, re.sub("-(.)", lambda letter: letter[1].upper(), flag)}:
            assert f'"{name}"' in full.get(route(command), **{name: listener.url}).error(400)
            assert f'"{name}"' in full.post(route(command), {name: listener.url}).error(400)
            assert full.tool(command, **{name: listener.url})["isError"]
    assert listener.requests == []


def test_no_path_leads_to_a_file(full):
    for path in ("/tokens", "/../tokens", "/%2e%2e/tokens", "/app.js/../tokens", "/api/v1/capture"):
        assert full.get(path).error(404)


def test_the_limits_on_headers_and_body(full):
    assert full.sending({"X-Padding": "x" * 15_000}).get("/healthz").status == 200
    assert full.sending({"X-Padding": "x" * 17_000}).get("/healthz").error(431)
    assert full.get(route("inventory"), search="x" * 17_000).error(431)
    assert full.send("POST", route("doctor"), "{}".ljust(1_000_000), JSON).status == 200
    assert full.send("POST", route("doctor"), "{}".ljust(2**20 + 1), JSON).error(413)
    assert full.send("POST", "/mcp", iter([b" " * 2**16] * 17), JSON).error(413)
    assert full.send("POST", "/mcp", None, {**JSON, "Content-Length": 2**40}).error(413)
    assert full.send("POST", route("doctor"), "[" * 100_000, JSON).error(400)


@pytest.mark.parametrize(
    "sent", [b"hello\r\n\r\n", b"\x16\x03\x01\x02\x00\x01\r\n\r\n", b"GET / HTTP/9.9\r\n\r\n"]
)
def test_what_is_not_http_is_refused(server, sent):
    with server.connect() as connection:
        connection.sendall(sent)
        assert connection.makefile("rb").read().startswith(b"HTTP/1.1 400")


def test_slow_clients_are_dropped_and_hold_nobody_up(full):
    head = b"POST /mcp HTTP/1.1\r\nHost: localhost\r\n"
    with ExitStack() as stack:
        slow = [stack.enter_context(full.connect()) for _ in range(40)]
        for i, connection in enumerate(slow):
            connection.sendall(head + (b"Content-Length: 9999\r\n\r\n" if i % 2 else b"X-Slow: "))
        assert full.api("doctor")["kind"] == "Doctor"

        def all_are_closed():
            closed = select.select(slow, [], [], 0.5)[0]
            slow[:] = [connection for connection in slow if connection not in closed]
            for connection in slow:
                connection.send(b"x")
            return not slow

        until(all_are_closed, seconds=40)


def test_the_longest_silent_connection_makes_room(gpuplan, start):
    """With 64 files, far fewer than 100 connections fit."""
    server = start(*gpuplan.files([f.node("a")]), prefix=["prlimit", "--nofile=64:64"])
    with ExitStack() as stack:
        silent = [stack.enter_context(server.connect()) for _ in range(100)]
        assert server.api("inventory")["summary"]["gpus"] == 8
        assert silent[0].recv(1) == b""
        silent[-1].sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
        reply = http.client.HTTPResponse(silent[-1])
        reply.begin()
        assert reply.status == 200
