"""The protocol's edges and --allow-dir. The official SDK is in tests/web/api."""

import json
import os
import subprocess

import pytest

from support import fleet as f
from support.mock_server import api_server, kubeconfig, status
from support.past import NOW
from support.program import BINARY
from support.served import COMMANDS, JSON, Served, converse, request, shared_gpuplan, tool_call, until

NOTIFICATION = {"jsonrpc": "2.0", "method": "notifications/initialized"}
OUTSIDE = "node-outside"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    gpuplan = shared_gpuplan(tmp_path_factory)
    flags = gpuplan.files([f.node(f"n{i}", 8) for i in range(30)])
    with Served(gpuplan, *flags) as server:
        yield gpuplan, flags, server


@pytest.fixture(params=["stdio", "http"])
def say(request, site):
    """The replies to some messages."""
    gpuplan, flags, server = site

    def over_http(*messages):
        bodies = [each if isinstance(each, bytes) else json.dumps(each) for each in messages]
        replies = [server.send("POST", "/mcp", body, JSON) for body in bodies]
        assert all((reply.status == 202) == (reply.body == b"") for reply in replies)
        return [json.loads(reply.body) for reply in replies if reply.body]

    return over_http if request.param == "http" else lambda *messages: converse(gpuplan, flags, *messages)


def text_of(result):
    return result["content"][0]["text"]


def test_the_version_is_the_clients_or_else_the_newest(say):
    asked = ["2024-11-05", "2025-06-18", "1999-01-01"]
    replies = say(*(request("initialize", {"protocolVersion": version}) for version in asked))
    assert [reply["result"]["protocolVersion"] for reply in replies] == [*asked[:2], "2025-11-25"]


def test_ids_come_back_as_they_were_sent(say):
    ids = [0, -1, 2**53, "7", "", "한\n"]
    assert [reply["id"] for reply in say(*(request("ping", id=id) for id in ids))] == ids


def test_notifications_and_replies_are_not_answered(say):
    call = {key: value for key, value in tool_call("doctor", {}).items() if key != "id"}
    silent = [NOTIFICATION, {**NOTIFICATION, "method": "unknown"}, call]
    silent.append({"jsonrpc": "2.0", "id": 5, "result": {}})
    assert say(*silent, request("ping")) == [{"jsonrpc": "2.0", "id": 1, "result": {}}]


def test_a_malformed_message_gets_its_error_and_the_next_is_answered(say):
    cases = [
        (b"{", -32700),
        (b'{"jsonrpc": "2.0", "id": 1, "method": "\xff"', -32700),
        (b"[" * 50_000, -32700),
        ([request("ping")], -32600),
        ({}, -32600),
        ({"id": 1, "method": "ping"}, -32600),
        (request("ping", id={}), -32600),
        (request("ping", id=None), -32600),
        (request(7), -32600),
        (request("resources/list"), -32601),
        (request("tools/call"), -32602),
        (request("tools/call", ["inventory"]), -32602),
        (tool_call("capture", {}), -32602),
    ]
    *replies, last = say(*(message for message, _ in cases), request("ping", id="last"))
    assert [reply.get("error", {}).get("code") for reply in replies] == [code for _, code in cases]
    assert last["id"] == "last"


def test_bad_arguments_are_errors_that_a_model_can_correct(say):
    cases = [
        ("inventory", {"gpumodel": "H100"}, "gpuModel"),
        ("inventory", {"state": ["busy"]}, "running"),
        ("inventory", {"limit": 201}, "200"),
        ("inventory", {"node": {"name": "a"}}, "node"),
        ("inventory", ["a"], "object"),
        ("inventory", {"file": ["input-1"]}, "unknown parameter"),
        ("forecast", {"growth": 0.3}, "30%"),
        ("inventory", {"offset": -1}, "offset"),
    ]
    *replies, unknown = say(*(tool_call(tool, given) for tool, given, _ in cases), tool_call("wast", {}))
    for reply, (_, _, words) in zip(replies, cases, strict=True):
        result = reply["result"]
        assert result["isError"] and words in text_of(result) and "--" not in text_of(result)
    assert "waste" in unknown["error"]["message"]


def test_results_are_small_and_page_through_the_rest(say):
    pages = [{}, {"limit": 200}, {"limit": 200, "offset": 200}]
    first, *rest = [reply["result"] for reply in say(*(tool_call("inventory", page) for page in pages))]
    result = first["structuredContent"]
    assert (len(result["gpus"]), result["page"]["totals"]["gpus"], result["summary"]["gpus"]) == (
        10,
        240,
        240,
    )
    assert "240" in text_of(first) and len(json.dumps(first)) < 20_000
    listed = [(gpu["node"], gpu["index"]) for page in rest for gpu in page["structuredContent"]["gpus"]]
    assert listed == [(f"n{node}", index) for node in range(30) for index in range(8)]


def test_results_stay_small_when_lists_are_nested(gpuplan):
    """1,000 workloads share 250 GPUs of one pool."""
    objects = [f.time_sliced_node(f"n{i}", 10, 4) for i in range(25)]
    objects += [f.pod(f"p{i}", f"n{i % 25}", labels={"team": f"t{i}"}, ns=f"ns{i}") for i in range(1000)]
    objects += [f.quota(f"ns{i}", 4, 1) for i in range(1000)]
    points = [(NOW - 60, 50), (NOW, 50)]
    readings = [f.readings(f"n{i // 10}", i % 10, model=f.T4, util=points) for i in range(250)]
    flags = gpuplan.files(objects, f.api_reply(sum(readings, [])))
    tools = [command for command in COMMANDS if command != "plan alerts"]  # A rule cannot be cut short.
    replies = converse(gpuplan, flags, *(tool_call(tool, {}) for tool in tools))
    sizes = {tool: len(json.dumps(r["result"]["structuredContent"])) for tool, r in zip(tools, replies)}
    assert {tool: size for tool, size in sizes.items() if size > 30_000} == {}


def test_http_statuses(site):
    server = site[2]
    assert (
        server.send("POST", "/mcp", "{", JSON).status == server.post("/mcp", [request("ping")]).status == 400
    )
    assert server.sending({"MCP-Protocol-Version": "1999-01-01"}).post("/mcp", request("ping")).error(400)
    assert server.get("/mcp").error(405) and server.send("DELETE", "/mcp").error(405)


def test_line_ends_and_a_line_that_is_too_long(site):
    gpuplan, flags, _ = site
    ping = json.dumps(request("ping")).encode()
    replies = converse(gpuplan, flags, b"", ping + b"\r", request("ping", {"pad": "x" * 2**21}), ping)
    assert ["error" in reply for reply in replies] == [False, True, False]


def test_standard_input_cannot_also_be_a_source(gpuplan):
    assert "standard input" in gpuplan.error("mcp", "-f", "-", code=2)


def test_clusters_are_read_at_the_first_call_and_then_when_due(gpuplan, serve):
    cluster = serve(lambda request: status(403, "not yet"))
    gpuplan.write(".kube/config", kubeconfig(east=({"server": cluster.url}, {})))
    command = [BINARY, "mcp", "--prometheus=none", "--refresh=1s"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=gpuplan.env) as mcp:

        def ask(message):
            os.write(mcp.stdin.fileno(), json.dumps(message).encode() + b"\n")
            return json.loads(mcp.stdout.readline())["result"]

        def gpus():
            return ask(tool_call("inventory", {}))["structuredContent"]["summary"]["gpus"]

        assert ask(request("tools/list"))["tools"] and cluster.requests == []
        assert ask(tool_call("inventory", {}))["isError"]
        cluster.answer = api_server([f.node("a", 2)])
        assert gpus() == 2
        cluster.answer = api_server([f.node("a", 4)])
        until(lambda: gpus() == 4)
    assert mcp.returncode == 0


@pytest.fixture
def read(gpuplan):
    """Calls inventory on files, with the folders `allowed` and `second` allowed."""
    gpuplan.write("allowed/dumps/a.json", [f.node("a", 1)])
    gpuplan.write("second/b.json", [f.node("b", 2)])
    for name in ("outside/c.json", "allowed-not/c.json"):
        gpuplan.write(name, [f.node(OUTSIDE, 4)])
    gpuplan.write("allowed/mixed/a.json", [f.node("a", 1)])
    gpuplan.write("allowed/nested/a.json", [f.node("a", 1)])
    links = {"in": "dumps/a.json", "out": "../outside/c.json", "door": "../outside", "loop": "loop"}
    links |= {"mixed/c.json": "../../outside/c.json", "nested/door": "../../outside"}
    for name, target in links.items():
        (gpuplan.folder / "allowed" / name).symlink_to(target)
    os.mkfifo(gpuplan.folder / "allowed/pipe")
    flags = [*gpuplan.files([f.node("usual", 8)]), "--allow-dir=allowed", "--allow-dir=second"]

    def call(*files):
        (reply,) = converse(gpuplan, flags, tool_call("inventory", {"file": files}), timeout=30)
        assert OUTSIDE not in json.dumps(reply)
        return reply["result"]

    return call


def test_files_and_folders_inside_are_read_in_place_of_the_clusters(gpuplan, read):
    def nodes(*files):
        return {f"{gpu['cluster']}/{gpu['node']}" for gpu in read(*files)["structuredContent"]["gpus"]}

    for path in ("dumps/a.json", "dumps", "in", "dumps/../in", str(gpuplan.folder / "allowed/dumps")):
        assert nodes(path) == {"default/a"}
    assert nodes("east=dumps", "west=b.json") == {"east/a", "west/b"}
    assert nodes() == {"default/usual"}


@pytest.mark.parametrize(
    "path",
    ["../outside/c.json", "..", "../allowed-not", "{}/outside/c.json", "east={}/outside", "input-1"]
    + ["out", "door", "door/c.json", "mixed", "loop", "pipe", "-"],
)
def test_what_leads_outside_is_refused(gpuplan, read, path):
    result = read("dumps", path.format(gpuplan.folder))
    assert result["isError"] and "may be read" in text_of(result)


def test_a_link_to_a_folder_is_not_followed_out_of_a_folder(read):
    result = read("nested")
    assert result["isError"] or result["structuredContent"]["summary"]["gpus"] == 1


def test_a_refusal_does_not_tell_whether_a_file_outside_exists(read):
    there, absent = (text_of(read(f"../outside/{name}")) for name in ("c.json", "d.json"))
    assert there == absent.replace("d.json", "c.json")


def test_the_allowed_folder_must_exist_and_serve_has_none(gpuplan):
    flags = gpuplan.files([f.node("a")])
    for path in ("absent", flags[1]):
        assert "--allow-dir" in gpuplan.error("mcp", *flags, "--allow-dir", path, code=2)
    gpuplan.error("serve", *flags, "--listen=127.0.0.1:0", "--allow-dir=.", code=2, timeout=20)
