"""Public traces, against figures that their authors published or that separate scripts computed."""

import csv
import gzip
from statistics import fmean

import pytest

from support import traces as t
from support.program import third_party

# For each tenant: its jobs, GPU-seconds and peak GPUs; then under FIFO its total wait and the jobs that wait.
PHILLY = {
    "0e4a51": (1181, 526804574, 372, 18509966, 165),
    "103959": (986, 181952564, 94, 2130956, 82),
    "11cb48": (2000, 267977625, 300, 15142592, 421),
    "2869ce": (533, 381320930, 376, 3636005, 78),
    "6214e9": (2000, 631271809, 620, 506044, 480),
    "6c71a0": (2000, 303714014, 338, 7156712, 285),
    "7f04ca": (972, 1233044131, 341, 49961028, 334),
    "b436b2": (2000, 961871645, 519, 9315, 8),
    "e13805": (607, 413152147, 132, 15736, 1),
    "ed69ec": (951, 86019626, 56, 0, 0),
    "ee9e8c": (2000, 1276484991, 551, 65372, 16),
}
PUBLISHED_NAMES = {"Random": "random", "DotProd": "dot-product", "GpuClustering": "clustering"}
PUBLISHED_NAMES |= {"GpuPacking": "packing", "BestFit": "best-fit", "FGD": "fgd"}


def openb(pods):
    folder = third_party("traces/openb")
    return [folder / f"openb_pod_list_{pods}.csv.gz", "--nodes-file", folder / "openb_node_list_gpu_node.csv"]


def helios(gpuplan, *flags):
    table = third_party("traces/helios_earth_vc_usage.csv.gz")
    return gpuplan.json("plan", "quotas", table, "--at", 1590969600, *flags)


def test_philly_under_static_quotas(gpuplan):
    folder = third_party("traces")
    result = gpuplan.json("replay", folder / "philly_jobs.csv.gz", "--quotas", folder / "philly_vc_nodes.csv")
    keys = ("jobs", "gpuHours", "peakDemandGpus", "totalWaitSeconds", "waitedJobs")
    seen = t.by_name(result["policies"][0]["tenants"], *keys)
    assert {name: (row[0], round(row[1] * 3600), *row[2:]) for name, row in seen.items()} == PHILLY


@pytest.mark.exhaustive
def test_philly_waits_far_less_on_far_fewer_nodes_with_planned_queues(gpuplan):
    nodes = gpuplan.write("nodes.csv", "gpus,count\n8,192\n")
    trace = third_party("traces/philly_jobs.csv.gz")
    planned = gpuplan.json("plan", "quotas", trace, "--nodes-file", nodes, "--policy", "best-fit")[
        "policies"
    ][-1]
    assert (planned["admission"], planned["jobs"], planned["unstartedJobs"]) == ("kueue", 15230, 0)
    assert planned["preemptions"] > 0 and planned["totalWaitSeconds"] <= 97_133_726 / 4


def test_helios_waiting_beside_idle_quota(gpuplan):
    usage = helios(gpuplan)["usage"]
    figures = [usage[f"{name}GpuHours"] for name in ("quota", "running", "pending", "blocked", "borrowable")]
    assert figures == pytest.approx([636864, 424772.62, 45671.62, 37610.95, 37412.05], abs=0.006)


def test_helios_quotas_hold_up_on_weeks_that_the_plan_has_not_seen(gpuplan):
    cut, end = 1589630400, 1590969600
    result = helios(gpuplan, "--plan-until", cut)
    quotas, judged = t.by_name(result["teams"], "gpus"), result["usage"]["judged"]
    with gzip.open(third_party("traces/helios_earth_vc_usage.csv.gz"), "rt") as file:
        rows = list(csv.DictReader(file))
    blocked, until = 0, dict.fromkeys(quotas, end)
    for row in sorted(rows, key=lambda row: -int(row["timestamp"])):
        since = max(cut, int(row["timestamp"]))
        excess = float(row["running_gpus"]) + float(row["pending_gpus"]) - quotas[row["vc"]]
        blocked += max(excess, 0) * (until[row["vc"]] - since) / 3600
        until[row["vc"]] = since
    assert sum(quotas.values()) == 856 and blocked <= 0.8 * 21732.2
    figures = [judged[f"{name}GpuHours"] for name in ("today", "planned", "plannedWithBorrowing")]
    assert figures == pytest.approx([21732.2, blocked, 47.2], abs=0.05)
    effects = judged["removedByQuotasGpuHours"], judged["removedByBorrowingGpuHours"]
    assert effects == pytest.approx((21732.2 - blocked, blocked - 47.2), abs=0.1)

    early = [row.values() for row in rows if int(row["timestamp"]) < cut]
    blind = t.plan(gpuplan, t.table(",".join(rows[0]), *early), "--at", cut)
    assert t.by_name(blind["teams"], "gpus") == quotas


def test_openb_as_it_was_recorded(gpuplan):
    result = gpuplan.json("replay", openb("default")[0])
    (policy,) = result["policies"]
    assert policy["jobs"] == 8152 - 897
    assert policy["gpuHours"] == pytest.approx(51470.67, abs=0.005)


@pytest.mark.parametrize(
    "pods, milli", [("default", 866232.55), ("gpuspec33", 2204453.28), ("multigpu50", 915078.28)]
)
def test_the_fragmentation_of_openbs_empty_cluster(gpuplan, pods, milli):
    """Its pods arrive only after a long time, in which the cluster stays empty."""
    trace, *nodes = openb(pods)
    with gzip.open(trace, "rt") as file:
        rows = list(csv.DictReader(file))
    keys = ("cpu_milli", "num_gpu", "gpu_milli", "gpu_spec")
    late = ([*(row.get(key, "") for key in keys), 10**6 * min(i, 1), 0] for i, row in enumerate(rows))
    text = t.table(",".join([*keys, "submit", "duration"]), *late)
    (policy,) = t.replay(gpuplan, text, *nodes, "--policy", "packing")["policies"]
    assert policy["timeline"][1]["fragmentedGpus"] == pytest.approx(milli / 1000, abs=1e-3)


@pytest.mark.exhaustive
def test_the_fgd_papers_table_for_the_default_list(gpuplan):
    """bench/replay.py has all 17 lists."""
    with gzip.open(third_party("traces/openb/fgd_expected_allo.csv.gz"), "rt") as file:
        rows = [row for row in csv.DictReader(file) if row["workload"].endswith("default")]
    result = gpuplan.json("replay", *openb("default"), "--fill", "130%")
    ours = t.by_name(result["policies"], "allocation")
    for theirs, name in PUBLISHED_NAMES.items():
        published = fmean(float(row["130"]) for row in rows if row["sc_policy"].endswith(theirs))
        assert 100 * ours[name] == pytest.approx(published, abs=0.5 if name == "fgd" else 1.2), name

    alone = gpuplan.json("replay", *openb("default"), "--fill", "130%", "--policy", "fgd", "--seeds", 1)
    assert (
        alone["policies"][0]["allocationBySeed"]
        == t.by_name(result["policies"], "allocationBySeed")["fgd"][:1]
    )
