import pytest

from support import fleet as f
from support import incidents
from support.results import rules, states


@pytest.mark.parametrize(
    "values, state, expected",
    [
        ({"xid": 31}, "running", ["application-xid"]),
        ({"xid": 94}, "running", ["gpu-xid-watch"]),
        ({"xid": 74}, "running", ["nvlink-xid"]),
        ({"xid": 154}, "running", []),
        ({"xid": 119}, "error", ["gpu-xid"]),
        ({"remap_pending": 1}, "running", ["gpu-row-remap-pending"]),
        ({"remap_failure": 1}, "error", ["gpu-row-remap-failure"]),
        ({"clock_events": 0x4 | 0x1}, "running", []),
        ({"clock_events": 0x40 | 0x8}, "running", ["gpu-thermal-throttling"]),
        ({"clock_events": 0x80}, "running", ["gpu-power-throttling"]),
        ({"util": 100, "power": 70}, "running", ["suspected-hang"]),
        ({"util": 100, "power": 300}, "running", []),
        ({"util": 100, "power": 68, "model": f.T4}, "running", []),  # All that a T4 can draw.
        ({"util": 100}, "running", []),
    ],
)
def test_symptoms(inventory, values, state, expected):
    result = inventory(f.scrape(f.readings("n", 0, "ml/a", **{"util": 50, **values})))
    assert (states(result), rules(result)) == ([state], expected)


def test_an_applications_xid_fails_nothing_and_hides_no_fault(gpuplan, inventory):
    gpuplan.run("inventory", *gpuplan.files(f.scrape(f.readings("n", 0, xid=13))), "--fail-on", "watch")
    both = [f.readings("n", 0, labels={"err_code": str(code)}, xid=code) for code in (48, 94)]
    assert states(inventory(f.scrape(*both))) == ["error"]


def test_incidents_say_which_job_since_when_and_which_node(inventory):
    result = inventory(incidents.objects(), f.api_reply(incidents.series()))
    keys = ("workload", "hungGpus", "faultyGpus", "nodes", "firstSeen", "gpuHoursLost", "oddNode")
    assert [tuple(incident[key] for key in keys) for incident in result["incidents"]] == [
        ("Job/train", 4, 0, ["a", "b"], "2026-03-03T12:30:00Z", 6, "c"),
        # The end of the 5-minute step in which it appeared.
        ("Job/solo", 0, 1, ["d"], "2026-03-03T12:05:00Z", pytest.approx(115 / 60), None),
    ]
    assert rules(result) == ["gpu-xid", "suspected-hang", "stale-exporter"]
    assert (result["gpus"][8]["state"], result["gpus"][8]["utilization"]) == ("unknown", None)  # Not idle.


def test_a_short_wait_is_no_hang(inventory):
    assert "suspected-hang" not in rules(
        inventory(incidents.objects(), f.api_reply(incidents.series(hang_minutes=7)))
    )


def test_without_history_the_onset_is_unknown(inventory):
    (incident,) = inventory(f.scrape(f.readings("n", 0, xid=79)))["incidents"]
    assert (incident["firstSeen"], incident["gpuHoursLost"], incident["workload"]) == (None, None, None)


def started(pod, time, **status):
    return {**pod, "status": {**pod["status"], "startTime": f"2026-03-03T{time}:00Z", **status}}


@pytest.mark.parametrize(
    "rejections, admitted_at, expected",
    [(3, "09:00", "unavailable"), (2, "09:00", "free"), (3, "11:00", "free")],
)
def test_a_ready_node_that_keeps_rejecting_pods(inventory, rejections, admitted_at, expected):
    refused = [
        started(f.pod(f"p{i}", "n", phase="Failed"), f"10:0{i}", reason="UnexpectedAdmissionError")
        for i in range(rejections)
    ]
    result = inventory([f.node("n", 2), started(f.pod("ok", "n"), admitted_at), *refused])
    assert states(result)[1] == expected and ("node-rejects-pods" in rules(result)) == (
        expected == "unavailable"
    )


@pytest.mark.parametrize("between, rule", [(45, "gpu-xid-hidden"), (0, "application-xid")])
def test_a_fault_that_a_later_xid_hides(inventory, between, rule):
    codes = [(300 * step, code) for step, code in enumerate([0, 79, between, 45], 1000)]
    assert rules(inventory(f.api_reply(f.readings("n", 0, xid=codes)))) == [rule]
