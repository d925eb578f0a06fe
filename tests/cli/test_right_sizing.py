import pytest
from pytest import approx

from support import fleet as f
from support import planted as p
from support.past import DAY, HOUR, NOW, Past, during
from support.results import rules

DEPLOYMENT = ("ReplicaSet/chat-1", "Deployment/chat")
H100_MONTH = 2 * 730


@pytest.fixture
def past():
    return Past(NOW - 8 * DAY, every=HOUR)


@pytest.fixture
def waste(gpuplan, past):
    def run(*flags, series=None, past=past):
        files = past.files(gpuplan, series or past.series())
        return gpuplan.json("waste", *files, "--config", gpuplan.write("config", p.CONFIG), *flags)

    return run


@pytest.fixture
def oversized(waste):
    return lambda **options: {x["workload"]: x for x in waste("--window", "7d", **options)["oversized"]}


def fits(row):
    return [
        (x["type"], x["devicesPerPod"], x["profile"] or x["model"], x["savingPerMonth"]) for x in row["fits"]
    ]


def once(days_ago, then, otherwise):
    return during((NOW - days_ago * DAY, NOW - days_ago * DAY + HOUR), then=then, otherwise=otherwise)


def test_fewer_gpus(waste, past):
    """120,000 MiB and a fifth more need two GPUs, and so does 4 x 40% of activity."""
    past.alone("train", 40, gpus=4, used=30_000, team="vision")
    result = waste("--window", "7d")
    (row,) = result["oversized"]
    assert fits(row) == [("fewer-gpus", 2, "H100-80GB-HBM3", 2 * H100_MONTH)]
    assert (row["peakMemoryMiB"], row["peakBusyDevices"], row["team"]) == (120_000, approx(1.6), "vision")
    assert "oversized-holder" in rules(result)


def test_the_smallest_mig_profile_with_headroom(oversized, past):
    past.alone("small", 11, used=7_000)
    past.alone("more-memory", 11, used=17_500)
    past.alone("more-compute", 25, used=7_000)
    found = {name: fits(row) for name, row in oversized().items()}
    assert found == {
        "Pod/small": [("mig-profile", 1, "1g.10gb", approx(H100_MONTH * 6 / 7, abs=0.01))],
        "Pod/more-memory": [("mig-profile", 1, "3g.40gb", H100_MONTH / 2)],
        "Pod/more-compute": [("mig-profile", 1, "3g.40gb", H100_MONTH / 2)],
    }


def test_a_smaller_model_of_the_cluster(oversized, past):
    """An A100 has 312 of an H100's 989 teraflops, and a T4 has 65."""
    past.node("a100", model=f.A100)
    past.node("t4", model=f.T4)
    for util in (5, 20, 30):
        past.alone(f"at-{util}", util, used=10_000)
    found = {name: [x[2:] for x in fits(row) if x[0] == "smaller-model"] for name, row in oversized().items()}
    assert found == {"Pod/at-5": [("T4", 1168)], "Pod/at-20": [("A100-SXM4-40GB", 438)], "Pod/at-30": []}


def test_one_peak_in_the_week_counts(oversized, past):
    past.alone("steady", 11)
    past.alone("memory", 11, used=once(6, 70_000, 2_000))
    past.alone("activity", once(6, 95, 11))
    assert list(oversized()) == ["Pod/steady"]


def test_the_peak_of_a_deleted_replica_counts(oversized, past):
    past.alone("chat-1-a", 11, owners=DEPLOYMENT)
    assert list(oversized()) == ["Deployment/chat"]
    past.alone("chat-1-b", 95, used=50_000, span=(0, NOW - 5 * DAY), owners=DEPLOYMENT)
    assert oversized() == {}
    assert oversized(series=past.telemetry()) == {}


def test_the_saving_is_that_of_all_replicas(oversized, past):
    for name in "abc":
        past.alone(f"chat-1-{name}", 45, gpus=2, used=25_000, owners=DEPLOYMENT)
    assert oversized()["Deployment/chat"]["savingPerMonth"] == 3 * H100_MONTH


def test_never_on_under_seven_days(waste, oversized, past):
    past.alone("old", 11)
    past.alone("young", 11, span=(NOW - 7 * DAY + 2 * HOUR, 2**32))
    past.alone("unmeasured", 11, node={"unscraped": during((NOW - 3 * DAY, NOW - 2 * DAY))})
    assert list(oversized()) == ["Pod/old"]
    assert waste("--window", "6d")["oversized"] is None


def test_never_on_memory_that_was_seldom_measured(oversized, past):
    past.alone("a", 11)
    series = [
        (metric, labels, points[::12] if metric == f.METRICS["used"] else points)
        for metric, labels, points in past.series()
    ]
    assert oversized(series=series) == {}


def test_last_month_gives_no_advice_that_this_month_disproves(waste):
    past = Past(NOW - 11 * DAY, every=HOUR)
    past.alone("grown", during((NOW - DAY, NOW), then=95, otherwise=11))
    assert not waste("--month", "last", past=past)["oversized"]


def test_memory_that_a_server_reserves_is_no_measure(waste, past):
    past.alone("vllm", 11, image="vllm/vllm-openai:v0.11.0")
    past.alone("chat-1-a", 11, gpus=8, used=66_000, owners=DEPLOYMENT)
    past.alone("batch", 11, gpus=8, used=lambda time, gpu: 66_000 * (gpu > 0))
    result = waste("--window", "7d")
    assert p.workloads(result["oversized"]) == ["Pod/batch"]
    assert any("vllm" in text and "Deployment/chat" in text for text in result["assumptions"])


def test_kept_and_shared_holders_are_not_sized(oversized, past):
    past.alone("kept", 11, annotations={"keep_until": "2026-01-01"})
    past.alone("expired", 11, annotations={"keep_until": "2025-10-01"})
    past.pod("sharer", past.node("t4", 2, f.T4, replicas=4), (0, 1), 11)
    assert list(oversized()) == ["Pod/expired"]


def test_a_capture_remembers_a_model_server(gpuplan, past):
    past.alone("vllm", 11, image="vllm/vllm-openai:v0.11.0")
    past.alone("plain", 25)
    gpuplan.run("capture", *past.files(gpuplan, past.series()), "--window", "7d", "--out", "week")
    (row,) = gpuplan.json("waste", "-f", "week", "--window", "7d", "--price", "2")["oversized"]
    assert (row["workload"], row["savingPerMonth"]) == ("Pod/plain", H100_MONTH / 2)
