"""Pyroscope and Parca, as mocks that follow their API files. No real server of either was run."""

import base64
import json
import re
from collections import Counter
from datetime import datetime
from urllib.parse import parse_qs, urlsplit

import pytest
from pytest import approx

from support import profiles as p
from support.mock_server import Reply
from support.past import HOUR, NOW, rfc3339
from support.profiles import notes, ranking
from support.served import route, start_fixture  # noqa: F401

LABELS = ("service_name", "namespace", "pod", "container", "node")
JSON_STACK, LOCK_STACK = "main.decode;encoding/json.Unmarshal", "main.take;sync.(*Mutex).Lock"
# Labels, cores, the seconds for which it has run, and its one stack.
PROCESSES = [
    (("payments", "shop", "payments-0", "api", "n1"), 2, 9 * HOUR, JSON_STACK),
    (("payments", "shop", "payments-1", "api", "n2"), 2, HOUR // 4, JSON_STACK),
    (("search", "web", "search-0", "index", "n2"), 1, 9 * HOUR, LOCK_STACK),
    (("kube-proxy", "kube-system", "kube-proxy-x2bcd", "proxy", "n1"), 3, 9 * HOUR, "main.sync"),
    (("parca-agent", "parca", "parca-agent-x2bcd", "agent", "n1"), 4, 9 * HOUR, "main.unwind"),
]


class Store:
    def __init__(self, labels=LABELS, ended=NOW):
        self.labels, self.ended = labels, ended

    def matching(self, selector, start, end):
        """Each process's labels, nanoseconds and stack."""
        matchers = re.findall(r'(\w+)(=~?)("(?:[^"\\]|\\.)*")', selector)
        for values, cores, age, stack in PROCESSES:
            labels = {key: value for key, value in zip(LABELS, values) if key in self.labels}
            seconds = min(end, self.ended) - max(start, self.ended - age)
            if seconds > 0 and all(
                re.fullmatch(
                    json.loads(text) if op == "=~" else re.escape(json.loads(text)), labels.get(key, "")
                )
                for key, op, text in matchers
            ):
                yield labels, round(cores * seconds * 1e9), stack

    def series(self, selector, by, ends, step):
        """For each group, its labels and the nanoseconds of the step before each end."""
        groups = {}
        for end in ends:
            for labels, value, _ in self.matching(selector, end - step, end):
                groups.setdefault(tuple((key, labels[key]) for key in by), Counter())[end] += value
        return [([{"name": k, "value": v} for k, v in group], points) for group, points in groups.items()]

    def merged(self, selector, start, end):
        stacks = Counter()
        for _, value, stack in self.matching(selector, start, end):
            stacks[stack] += value // p.PERIOD
        return p.pprof(stacks, seconds=123_456, types=[("cpu", "nanoseconds")])  # A sum of durations.


class Pyroscope(Store):
    TYPE = "process_cpu:cpu:nanoseconds:cpu:nanoseconds"

    def __call__(self, request):
        method = request.path.removeprefix("/querier.v1.QuerierService/")
        if method == "SelectMergeProfile" and request.headers["Content-Type"] == "application/proto":
            asked = p.fields_of(request.body)
            assert asked[1].decode() == self.TYPE
            return self.merged(asked[2].decode(), asked[3] // 1000, asked[4] // 1000)
        assert (request.method, request.headers["Content-Type"]) == ("POST", "application/json")
        asked = json.loads(request.body)
        if method == "LabelNames":
            return {"names": ["__name__", *self.labels]}
        assert (method, asked["profileTypeID"]) == ("SelectSeries", self.TYPE)
        step = int(asked["step"])
        ends = range(int(asked["start"]) // 1000, int(asked["end"]) // 1000 + 1, step)  # One step too early.
        series = [
            {"labels": labels, "points": [{"value": v, "timestamp": f"{t}000"} for t, v in points.items()]}
            for labels, points in self.series(asked["labelSelector"], asked["groupBy"], ends, step)
        ]
        return {"series": series} if series else {}


class Parca(Store):
    TYPE = "parca_agent:samples:count:cpu:nanoseconds:delta"

    def __call__(self, request):
        method, asked = request.path.removeprefix("/api/profiles/"), request.query
        if method == "types":
            keys = ("name", "sampleType", "sampleUnit", "periodType", "periodUnit", "delta")
            kinds = ["memory:alloc_space:bytes:space:bytes", self.TYPE]
            return {"types": [dict(zip(keys, [*kind.split(":")[:5], "delta" in kind])) for kind in kinds]}
        if method == "labels":
            return {"labelNames": self.labels}
        prefix = "merge." if method == "query" else ""
        start, end = (
            int(datetime.fromisoformat(asked[prefix + key]).timestamp()) for key in ("start", "end")
        )
        selector = asked[prefix + "query"]
        assert selector.startswith(self.TYPE + "{")
        if not any(self.matching(selector, start, end)):
            return Reply({"code": 5, "message": "No data found for the query"}, 404)
        if method == "query":
            assert (asked["mode"], asked["reportType"]) == ("MODE_MERGE", "REPORT_TYPE_PPROF")
            return {
                "pprof": base64.b64encode(p.packed(self.merged(selector, start, end))).decode(),
                "total": "0",
            }
        step, by = int(asked["step"].removesuffix("s")), parse_qs(urlsplit(request.target).query)["sumBy"]
        series = [
            {
                "labelset": {"labels": labels},
                "samples": [{"value": str(v), "valuePerSecond": v / step / 1e9} for v in points.values()],
            }
            for labels, points in self.series(selector, by, range(start + step, end + 1, step), step)
        ]
        return {"series": series}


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
