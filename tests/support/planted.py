"""Two histories whose answers are known: an afternoon of idle holders, and a month of deleted pods."""

from datetime import datetime, timezone

from pytest import approx

from support import fleet as f
from support.past import HOUR, MINUTE, NOW, Past, busy_until, during

CAPACITY_TYPE = "karpenter.sh/capacity-type"
CONFIG = {
    "teams": {"research": {"contact": "#research-gpus"}},
    "prices": [
        {"name": "owned", "model": "H100", "perHour": 2},
        {"name": "spot", "model": "H100", "nodeLabels": {CAPACITY_TYPE: "spot"}, "perHour": 1},
        {"model": "A100", "perHour": 1.4},
        {"model": "T4", "perHour": 0.4},
    ],
}


def ago(minutes):
    return NOW - minutes * MINUTE


def since(minutes):
    return ago(minutes), 2**32


def afternoon(prefix="n", every=MINUTE):
    past = Past(ago(240), every=every)
    past.teams["ml"] = "research"
    gap = (ago(64), ago(60))
    a = past.node(f"{prefix}-a", 8, unscraped=lambda time, gpu: gpu == 7 and gap[0] <= time < gap[1])
    b = past.node(f"{prefix}-b", 8, more={"power": lambda time, gpu: 500 if gpu in (4, 6) else 70})
    mig = past.node(f"{prefix}-mig", model=f.A100, slices=("3g.20gb", "4g.20gb"))
    t4 = past.node(f"{prefix}-t4", model=f.T4, replicas=4)

    past.pod("notebook", a, (0, 1), busy_until(ago(180)), team="vision", annotations={"contact": "@ada"})
    murmur = during((0, ago(130)), otherwise=9)
    past.pod("murmur-1-x", b, (0,), murmur, owners=("ReplicaSet/murmur-1", "Deployment/murmur"))
    past.pod("sliver", mig, (0,), busy_until(ago(150)), ns="lab")
    past.pod("sharer", t4, (0,), busy_until(ago(140)), ns="lab")

    past.pod("hundred-minutes", a, (2,), busy_until(ago(100)))
    past.pod("bursts", a, (3,), during(*[(ago(m + 2), ago(m)) for m in range(20, 240, 50)]))
    past.pod("young", a, (4,), span=since(20))
    past.pod("ten-percent", a, (5,), during((ago(60), ago(60) + every), then=10))
    past.pod("gap", a, (6, 7), lambda time, gpu: 80 * (gpu == 6 and time < ago(30)))
    past.pod("before", b, (1,), span=(0, ago(90)))
    past.pod("after", b, (1,), span=since(90))
    past.pod("finished", b, (2,), span=(0, ago(10)), lingers_until=2**32, named=(0, 2**32))
    past.pod("hot", b, (4,))
    past.pod("half", b, (5, 6), lambda time, gpu: 80 if gpu == 6 or time < ago(200) else 0)
    past.pod("neighbour", mig, (1,), 60, ns="lab")
    return past


# Workload: team, contact, GPUs, minutes idle, and 730 hours at CONFIG's prices.
IDLE = {
    "Pod/notebook": ("vision", "@ada", 2, 180, 2920),
    "Deployment/murmur": ("research", "#research-gpus", 1, 130, 1460),
    "Pod/sliver": ("lab", None, 3 / 7, 150, 438),
    "Pod/sharer": ("lab", None, 1, 140, 292),
}
IDLE_PODS = {"notebook", "murmur-1-x", "sliver", "sharer"}


def workloads(rows):
    return sorted(row["workload"] for row in rows)


def check_afternoon(result):
    assert workloads(result["idle"]) == sorted(IDLE)
    for row in result["idle"]:
        team, contact, gpus, minutes, cost = IDLE[row["workload"]]
        assert (row["team"], row["contact"], row["idleOrLonger"]) == (team, contact, False)
        assert (row["gpus"], row["costPerMonth"]) == (approx(gpus, abs=1e-5), approx(cost))
        assert (minutes - 1) * MINUTE <= row["idleSeconds"] <= minutes * MINUTE
    assert [(r["workload"], r["gpus"], r["heldGpus"]) for r in result["partlyIdle"]] == [("Pod/half", 1, 2)]
    assert workloads(result["unconfirmed"]) == ["Pod/hot"]


# Berlin leaves summer time in this month, so it has 745 hours.
OCTOBER = ["--month", "2025-10", "--time-zone", "Europe/Berlin"]
MONTH_START = int(datetime(2025, 9, 30, 22, tzinfo=timezone.utc).timestamp())


def hours(first, last):
    return MONTH_START + first * HOUR, MONTH_START + last * HOUR


def october(every):
    """Its GPU-hours: 4 x 745 owned at 2.00, 2 x 100 spot at 1.00, 100 of a T4 and 70 of an A100."""
    past = Past(hours(-6, 0)[0], every=every, outages=[hours(320, 324)])
    past.teams |= {"ml": "research", "serving": "platform"}
    xid = during(hours(600, 620), then=79)
    owned = past.node(
        "owned",
        4,
        span=hours(-6, 750),
        cordoned=[hours(700, 710)],
        not_ready=[hours(720, 725)],
        unscraped=during(hours(300, 306)),
        more={"xid": lambda time, gpu: xid(time, gpu) * (gpu == 3)},
    )
    spot = past.node("spot", 2, span=hours(100, 200), labels={CAPACITY_TYPE: "spot"})
    t4 = past.node("t4", model=f.T4, span=hours(0, 100), replicas=4)
    mig = past.node("mig", model=f.A100, span=hours(200, 270), slices=("3g.20gb", "4g.20gb"))
    past.node("today", span=hours(750, 9999))

    for version, span in ((1, hours(-6, 350)), (2, hours(350, 750))):
        owners = (f"ReplicaSet/chat-{version}", "Deployment/chat")
        util = during(hours(500, 550), then=0, otherwise=70)
        past.pod(f"chat-{version}-x", owned, (0,), util, span, "serving", owners, "assistants")
    for run, span, util in ((1, hours(10, 20), 90), (2, hours(640, 650), during(hours(640, 645)))):
        owners = (f"Job/eval-{run}", "CronJob/eval")
        past.pod(f"eval-{run}-x", owned, (1, 2), util, span, owners=owners, lingers_until=span[1] + 40 * HOUR)
    past.pod("waiting", None, range(4), span=hours(30, 90))
    past.pod("hog", owned, (), span=hours(400, 450), ns="batch", cores=62)
    past.pod("train", spot, (0, 1), during(hours(120, 170)), hours(120, 180), "lab")
    past.pod("ocr", t4, (0,), 40, hours(0, 80), "docs")
    past.pod("scan", t4, (0, 0, 0), 40, hours(0, 80), "docs", team="scans")
    past.pod("embed", mig, (0,), during(hours(200, 235)), hours(200, 270))
    return past


# Held, busy and idle GPU-hours, and cost. Chat loses 4 hours to the store's outage and is unmeasured for 6.
WORKLOADS = {
    "Deployment/chat": (741, 685, 50, 1482),
    "CronJob/eval": (40, 30, 10, 80),
    "Pod/train": (120, 100, 20, 120),
    "Pod/ocr": (20, 20, 0, 8),
    "Pod/scan": (60, 60, 0, 24),
    "Pod/embed": (30, 15, 15, 42),
}
NOBODY = {"(unheld)": (0, 0, 0, 4510), "(unattributed)": (0, 0, 0, 32)}
TEAMS = {
    "assistants": (741, 685, 50, 1482),
    "research": (70, 45, 25, 122),
    "lab": (120, 100, 20, 120),
    "docs": (20, 20, 0, 8),
    "scans": (60, 60, 0, 24),
}
MODELS = {"H100-80GB-HBM3": (901, 815, 80, 6160), "T4": (80, 80, 0, 40), "A100-SXM4-40GB": (30, 15, 15, 98)}
PARTS = ("busy", "idle", "free", "stranded", "unavailable", "error", "unknown")


def ledger(result):
    parts = {part: result["ledger"][f"{part}GpuHours"] for part in PARTS}
    return {part: value and round(value, 3) for part, value in parts.items()}


def charges(rows, key="name"):
    columns = ("heldGpuHours", "busyGpuHours", "idleGpuHours", "cost")
    return {row[key]: tuple(row[column] and round(row[column], 3) for column in columns) for row in rows}


def check_october(result):
    assert (result["window"]["hours"], result["ledger"]["gpuHours"]) == (745, approx(3350))
    assert ledger(result) == dict(zip(PARTS, (910, 95, 2108, 3 * 50, 3 * 15, 20, 6 + 4 * 4)))
    assert charges(result["teams"]) == TEAMS | NOBODY
    assert charges([row for row in result["workloads"] if row["party"] == "holder"], "workload") == WORKLOADS
    assert charges(result["models"]) == MODELS
    assert (result["total"]["cost"], result["total"]["idleCost"]) == (6298, 100 + 20 + 20 + 21)
    assert result["clusters"][0]["objectCoverage"] == approx(741 / 745, abs=1e-4)
    assert result["clusters"][0]["coverage"] == approx(735 / 745, abs=1e-4)


def check_october_without_kube_state(result):
    """Both outages are unknown, and the spot node cannot be told from an owned one."""
    assert ledger(result) == dict(zip(PARTS, (910, 95, 2285, None, None, 20, 4 * 10)))
    assert charges(result["teams"]) == {
        "serving": (735, 685, 50, 1470),
        "ml": (70, 45, 25, 122),
        "lab": (120, 100, 20, 240),
        "docs": (80, 80, 0, 32),
        "(unattributed)": (0, 0, 0, 80),
        "(unheld)": (0, 0, 0, 4554),
    }
    assert {row["workload"] for row in result["workloads"] if row["party"] == "holder"} == {None}
    assert result["total"]["cost"] == 6498
    assert any("prices" in warning and "spot" in warning for warning in result["warnings"])
