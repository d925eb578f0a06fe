"""How a kubeconfig is found, merged and used. A mock server shows what was sent."""

import json
import threading

import pytest

from support import fleet as f
from support.mock_server import api_server, kubeconfig, status

INVENTORY = ["inventory", "--prometheus", "none"]
HEALTHY = api_server([f.node("n", 4)])
EXEC = {"apiVersion": "client.authentication.k8s.io/v1", "interactiveMode": "Never"}


@pytest.fixture
def server(serve, certificates):
    """It accepts any token that starts with "good"."""
    server = serve(
        lambda r: HEALTHY(r)
        if r.headers.get("Authorization", "").startswith("Bearer good")
        else status(401, ""),
        tls=certificates,
    )
    server.cluster = {"server": server.url, "certificate-authority": str(certificates.ca)}
    return server


def tokens(server):
    return list(dict.fromkeys(request.headers["Authorization"].split()[1] for request in server.requests))


def test_the_first_file_wins_each_entry_and_paths_are_its_own(gpuplan, server):
    first = {"users": [{"name": "a", "user": {"tokenFile": "token"}}], "current-context": "a"}
    second = kubeconfig(
        "b", a=({**server.cluster, "server": server.url + "/prefix/"}, {"token": "second"}), b=({}, {})
    )
    gpuplan.write("one/token", "good-first\n")
    paths = ["absent", gpuplan.write("one/config", first), gpuplan.write("two/config", second)]
    result = gpuplan.json(*INVENTORY, env={"KUBECONFIG": ":".join(map(str, paths))})
    assert result["clusters"][0]["name"] == "a" and tokens(server) == ["good-first"]
    assert server.requests[0].path == "/prefix/api/v1/nodes"


def test_flags_override_and_are_not_repeated_in_the_report(gpuplan, server):
    config = gpuplan.write("config", kubeconfig(a=(server.cluster, {"token": "bad"})))
    done = gpuplan.run(
        "forecast",
        "--kubeconfig",
        config,
        "--token",
        "good-flag",
        "--utilization",
        "5%",
        "--details",
        env={"KUBECONFIG": "absent"},
    )
    assert tokens(server) == ["good-flag"] and "good-flag" not in done.stdout + done.stderr


def test_no_credentials_are_sent_over_http(gpuplan, serve):
    plain = serve(HEALTHY)
    gpuplan.write(".kube/config", kubeconfig(a=({"server": plain.url}, {"token": "good"})))
    gpuplan.json(*INVENTORY)
    assert {request.headers["Authorization"] for request in plain.requests} == {None}


def test_all_contexts_reads_each_cluster_once_and_side_by_side(gpuplan, serve):
    both_asked = threading.Barrier(2, timeout=20)

    def answer(request):
        if request.path.endswith("nodes"):
            both_asked.wait()
        return HEALTHY(request)

    config = kubeconfig(a=({"server": serve(answer).url}, {}), b=({"server": serve(answer).url}, {}))
    config["contexts"].append({"name": "a-as-admin", "context": {"cluster": "a"}})
    gpuplan.write(".kube/config", config)
    assert [each["name"] for each in gpuplan.json(*INVENTORY, "--all-contexts")["clusters"]] == ["a", "b"]


def plugin(gpuplan, script, **settings):
    gpuplan.write(".kube/bin/plugin", f"#!/bin/sh\n{script}\n").chmod(0o755)
    return {"exec": {**EXEC, "command": "./bin/plugin", **settings}}


def prints(**status_fields):
    return f"cat <<END\n{json.dumps({'apiVersion': EXEC['apiVersion'], 'status': status_fields})}\nEND"


def test_an_exec_plugin_gets_its_arguments_environment_and_cluster(gpuplan, server):
    script = 'echo "$KUBERNETES_EXEC_INFO" >> info\n' + prints(token="good-$1-$COLOUR")
    user = plugin(
        gpuplan, script, args=["$(arg)"], env=[{"name": "COLOUR", "value": "red"}], provideClusterInfo=True
    )
    gpuplan.write(".kube/config", kubeconfig(a=(server.cluster, user)))
    gpuplan.json(*INVENTORY, env={"COLOUR": "blue"})
    assert tokens(server) == ["good-$(arg)-red"]
    spec = json.loads((gpuplan.folder / "info").read_text())["spec"]  # One line: it ran once.
    assert spec["interactive"] is False and spec["cluster"]["server"] == server.url


def test_an_exec_plugin_runs_again_after_a_401_or_expiry(gpuplan, server):
    script = "echo >> runs; n=$(wc -l < runs); word=good; [ $n = 1 ] && word=revoked\n"
    user = plugin(gpuplan, script + prints(token="$word$n", expirationTimestamp="2001-01-01T00:00:00Z"))
    gpuplan.write(".kube/config", kubeconfig(a=(server.cluster, user)))
    gpuplan.json(*INVENTORY)
    assert tokens(server)[0] == "revoked1" and len(tokens(server)) == len(server.requests)


@pytest.mark.parametrize(
    "script, settings, words",
    [
        ("", {"command": "no-such-plugin", "installHint": "Install our plugin."}, "Install our plugin."),
        ("exit 4", {}, "exit code 4"),
        ("exec sleep 30", {}, "did not finish"),
        ("echo hunter2", {}, "no ExecCredential"),
        (
            prints(token="hunter2"),
            {"apiVersion": "client.authentication.k8s.io/v1beta1"},
            "another apiVersion",
        ),
        ("", {"interactiveMode": "Always"}, "terminal"),
    ],
)
def test_an_exec_plugin_that_fails(gpuplan, server, script, settings, words):
    gpuplan.write(".kube/config", kubeconfig(a=(server.cluster, plugin(gpuplan, script, **settings))))
    error = gpuplan.error(*INVENTORY, "--request-timeout", "2s", code=3)
    assert words in error and "hunter2" not in error and server.requests == []


@pytest.mark.parametrize(
    "cluster, user, words",
    [
        ({"insecure-skip-tls-verify": True}, {}, "both"),
        ({"certificate-authority-data": "AAAA"}, {}, "both"),
        ({}, {"token": "a", "username": "b"}, "both"),
        ({}, {"as-groups": ["g"]}, "--as"),
        ({}, {"auth-provider": {"name": "oidc"}}, "exec plugin"),
        ({}, {"tokenFile": "absent"}, "No such file"),
        ({}, {"token": "a\r\nX-Injected: b"}, "line break"),
    ],
)
def test_a_contradictory_entry(gpuplan, server, cluster, user, words):
    gpuplan.write(".kube/config", kubeconfig(a=({**server.cluster, **cluster}, user)))
    assert words in gpuplan.error(*INVENTORY, code=2) and server.requests == []


def test_an_unknown_context_suggests_the_nearest(gpuplan, server):
    gpuplan.write(".kube/config", kubeconfig(production=(server.cluster, {})))
    assert '"production"' in gpuplan.error(*INVENTORY, "--context", "prodution", code=2)
