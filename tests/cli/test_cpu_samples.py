"""Third-party profiles and recordings of planted faults, against the answers that come with them."""

import json
import re
from collections import Counter

import pytest
from pytest import approx

from support.profiles import cpu, notes
from support.program import ROOT, third_party

FOLDER = ROOT.parent / "shared" / "data" / "profiles"
PATTERNS = {"alloc": "allocation", "hotloop": "hot-loop"}
NOT_CPU = ("fgprof", "heap-delta", "mutex", "node-wall", "page-faults", "two-events")


def answers(subfolder=""):
    path = FOLDER / subfolder / "expected.json"
    found = json.loads(path.read_text()) if path.exists() else {"absent": {}}
    return [pytest.param(f"{subfolder}/{name}", answer, id=name) for name, answer in found.items()]


def analysed(gpuplan, name, *flags):
    """Under a name that gives nothing away."""
    return cpu(gpuplan, third_party(f"profiles/{name}").read_bytes(), *flags)


def expected_top(answer):
    top = answer.get("top5_self_merged") or answer.get("top5_self_raw_symbols") or answer["top5_self"] or []
    # Of an inlined chain in one symbol, the innermost is the leaf.
    return [{**each, "name": re.sub(r"^L.*->", "", each["name"])} for each in top]


@pytest.mark.parametrize("name, answer", answers() + answers("planted"))
def test_totals_and_top_functions(gpuplan, name, answer):
    if answer.get("format") == "legacy":
        assert "gperftools" in gpuplan.error("cpu", third_party(f"profiles/{name}"), code=2)
        return
    # The answers are for a file's first event, where we prefer cycles.
    result = analysed(gpuplan, name, *(["--sample-type=instructions"] if "two-events" in name else []))
    assert result["analyzed"]["inputs"][0]["format"] == answer["format"]
    if "cpu_seconds" in answer:
        assert result["cpuSeconds"] == approx(answer["cpu_seconds"])
    if answer["format"] in ("pprof", "otlp"):
        assert result["cores"] == (approx(answer["cores"], abs=1e-4) if "cores" in answer else None)
    if any(word in name for word in NOT_CPU):
        assert {result["cpuSeconds"], *(each["costPerYear"] for each in result["consumers"])} == {None}

    # The answer for the old V8 layout counts hits, of which it has one fewer than samples.
    total = answer.get("samples_array_length", answer["total"])
    selves, totals = Counter(), Counter()
    for each in result["functions"]:
        # V8's answers tell functions of one name apart.
        before = selves[each["name"]]
        value = each["selfShare"] * total
        selves[each["name"]] = max(before, value) if answer["format"] == "cpuprofile" else before + value
        totals[each["name"]] += each["totalShare"] * total
    top = expected_top(answer)
    assert [value for _, value in selves.most_common(len(top))] == approx([each["self"] for each in top])
    for each in top:
        assert selves[each["name"]] == approx(each["self"]), each["name"]
        assert totals[each["name"]] == approx(each.get("total", totals[each["name"]])), each["name"]
    assert sum(selves.values()) <= (total - answer.get("empty_stack_value", 0)) * (1 + 1e-6)


@pytest.mark.parametrize("name, answer", answers("planted"))
def test_the_planted_pattern_is_found(gpuplan, name, answer):
    result = analysed(gpuplan, name)
    is_hidden = "hidden" in name
    assert result["pattern"] == (
        "hot-loop" if is_hidden else PATTERNS.get(answer["pattern"], answer["pattern"])
    )
    assert result["issues"][0]["pattern"] == result["pattern"] and result["issues"][0]["top"]
    assert not is_hidden or "JSON.parse" in notes(result)


def test_the_idle_task_is_in_the_raw_total_and_in_no_consumer(gpuplan):
    result = analysed(gpuplan, "system-wide.perf.txt")
    assert "swapper" not in [each["name"] for each in result["consumers"]]
    assert sum(each["cores"] for each in result["consumers"]) <= result["cores"] * (556 - 418) / 556 + 1e-6


def test_a_profilers_own_frames_are_not_blamed(gpuplan):
    rust = analysed(gpuplan, "rust-signal-leaf.pprof")
    assert "::trace" not in json.dumps(rust["callTree"])
    assert rust["analyzed"]["unsymbolizedShare"] == approx(9.99 / 11.96)  # Stacks of nothing else.
    assert "asyncPreempt" not in json.dumps(analysed(gpuplan, "planted/go-hotloop.pb.gz")["callTree"])


def test_blocked_threads_are_not_cpu(gpuplan):
    result = analysed(gpuplan, "python-threads.speedscope.json", "--duration=32s")
    assert result["consumers"][0]["cores"] == approx((101.81 - 31.86 - 31.86 - 31.82) / 32, rel=0.05)


def test_what_cannot_be_judged_says_so(gpuplan):
    stripped = analysed(gpuplan, "go-unsymbolized.pprof")
    assert (stripped["pattern"], stripped["issues"]) == (None, []) and "Too few symbols" in notes(stripped)
    assert "Too few samples" in notes(analysed(gpuplan, "node-regexp.perf.txt"))


def test_kafka_spends_it_on_regular_expressions(gpuplan):
    issue = analysed(gpuplan, "jvm-kafka-cpu.pb.gz")["issues"][0]
    assert (issue["cause"], issue["function"]) == (
        "regex",
        "io/prometheus/jmx/JmxCollector$Receiver.recordBean",
    )
