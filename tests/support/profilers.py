"""Pyroscope and Parca, as mocks that follow their API files. No real server of either was run."""

import base64
import json
import re
from collections import Counter
from datetime import datetime
from urllib.parse import parse_qs, urlsplit


from support import profiles as p
from support.mock_server import Reply
from support.past import HOUR, NOW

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
