"""`cpu` against mocks of Pyroscope and Parca."""

import json
import re

import pytest
from pytest import approx

from support import profiles as p
from support.mock_server import Reply
from support.past import HOUR, NOW, rfc3339
from support.profilers import JSON_STACK, Parca, Pyroscope
from support.profiles import notes, ranking
from support.served import route, start_fixture  # noqa: F401


@pytest.fixture(params=[Pyroscope, Parca])
def profiler(request, serve):
    """Starts one, and gives the flags that read it."""

    def flags(**options):
        flags.server = serve(request.param(**options))
        return [f"--{request.param.__name__.lower()}={flags.server.url}", "--at", rfc3339(NOW)]

    return flags


def test_the_last_hour_of_the_whole_cluster_is_ranked_and_the_top_owned_workload_opened(gpuplan, profiler):
    result = gpuplan.json("cpu", *profiler())
    assert ranking(result) == approx({"kube-proxy": 3, "payments": 2.5, "search": 1})
    assert result["window"] == {"start": rfc3339(NOW - HOUR), "end": rfc3339(NOW)}
    assert (result["cores"], result["pattern"]) == (approx(2.5), "serialization")
    assert (result["issues"][0]["function"], result["issues"][0]["costPerYear"]) == (
        "main.decode",
        approx(876),
    )
    assert result["consumers"][1]["pods"] == ["payments-0", "payments-1"] and "parca-agent" in notes(result)


@pytest.mark.parametrize(
    "flags, expected",
    [
        (["--workload=search"], {"search": 1}),
        (["-n", "shop", "--window=2h"], {"payments": 2.25}),
        (["--pod=payments-1"], {"payments": 0.5}),
        (["--container=index"], {"search": 1}),
        (["--node=n2"], {"search": 1, "payments": 0.5}),
    ],
    ids=str,
)
def test_the_scope_holds_for_the_ranking_and_the_profile(gpuplan, profiler, flags, expected):
    result = gpuplan.json("cpu", *profiler(), *flags)
    assert ranking(result) == approx(expected)
    assert result["cores"] == approx(max(expected.values()))


def test_a_filter_whose_label_the_server_lacks_is_not_ignored(gpuplan, profiler):
    flags = profiler(labels=["service_name"])
    assert ranking(gpuplan.json("cpu", *flags))["payments"] == approx(2.5)
    assert "no label for --pod" in gpuplan.error("cpu", *flags, "--pod=payments-1", code=3)


def test_an_empty_hour_is_widened_once(gpuplan, profiler):
    flags = profiler(ended=NOW - 2 * HOUR)
    result = gpuplan.json("cpu", *flags)
    assert ranking(result)["search"] == approx(9 / 24) and "Nothing was profiled in the last" in notes(result)
    assert "nothing was profiled" in gpuplan.error("cpu", *flags, "--window=1h", code=3)
    assert "nothing was profiled" in gpuplan.error("cpu", *profiler(ended=NOW - 30 * HOUR), code=3)


def test_a_file_can_be_the_baseline_of_a_server(gpuplan, profiler):
    gpuplan.write("before", p.pprof({JSON_STACK: 4000}))
    assert gpuplan.json("cpu", *profiler(), "--base=before")["base"]["savedCores"] == approx(1.5)


def test_credentials_go_in_headers_and_not_in_the_result(gpuplan, profiler):
    token = gpuplan.write("token", "s3cret\n")
    flags = [f"--profiler-token-file={token}", "--profiler-tenant=gpu", "--profiler-header=X-Team: ml"]
    assert "s3cret" not in json.dumps(gpuplan.json("cpu", *profiler(), *flags))
    names = ("Authorization", "X-Scope-OrgID", "X-Team")
    sent = {tuple(request.headers[name] for name in names) for request in profiler.server.requests}
    assert sent == {("Bearer s3cret", "gpu", "ml")}


@pytest.mark.parametrize("flag", ["--pyroscope", "--parca"])
@pytest.mark.parametrize(
    "reply, words",
    [(Reply({"message": "no org id"}, 401), "--profiler-tenant"), (Reply("<html>Sign in</html>"), "URL")],
)
def test_a_server_that_refuses_or_is_another_says_what_to_do(gpuplan, serve, flag, reply, words):
    assert words in gpuplan.error("cpu", flag, serve(lambda request: reply).url, code=3)


def test_a_viewer_of_the_server_sees_only_the_profiles_of_its_namespaces(gpuplan, profiler, start):
    flags = gpuplan.files([{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "a"}}])
    tokens = gpuplan.write("tokens", f"{'a' * 20}\n{'b' * 20} web\n")
    server = start(*flags, *profiler(), "--listen-token-file", tokens)
    assert len(server.with_token("a" * 20).api("cpu")["consumers"]) == 3
    viewer = server.with_token("b" * 20)
    assert ranking(viewer.api("cpu")) == approx({"search": 1})
    for asked in ({}, {"namespace": "shop"}, {"pod": "payments-0"}, {"workload": "payments"}):
        assert not re.search("payments|main.decode", viewer.get(route("cpu"), **asked).text)


def test_the_duration_of_a_recording_is_not_that_of_its_baseline(gpuplan, serve):
    program = serve(lambda request: p.pprof({JSON_STACK: 200}, seconds=2))
    gpuplan.write("before", p.pprof({JSON_STACK: 3000}, seconds=10))
    base = gpuplan.json("cpu", program.url, "--duration=2s", "--base=before")["base"]
    assert (base["before"], base["after"]) == approx((3, 1))
    assert [request.target for request in program.requests] == ["/debug/pprof/profile?seconds=2"]


def test_a_program_that_is_being_profiled_says_so(gpuplan, serve):
    busy = serve(lambda request: Reply("Could not enable CPU profiling: cpu profiling already in use", 500))
    assert "already being profiled" in gpuplan.error("cpu", f"{busy.url}/debug/pprof/", code=3)
