"""Compares `gpuplan replay --fill` with the FGD paper's table, and times one fill."""

import csv
import gzip
import json
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from measure import DATA, GPUPLAN, measure, sized
from rows import has, progress, report

OPENB = DATA / "traces" / "openb"
POLICIES = {
    "Random": "random",
    "DotProd": "dot-product",
    "GpuClustering": "clustering",
    "GpuPacking": "packing",
    "BestFit": "best-fit",
    "FGD": "fgd",
}


def fill(pods: str, policies: str, seeds: int = sized(10, 1)) -> list[str]:
    words = [str(OPENB / f"{pods}.csv.gz"), "--nodes-file", str(OPENB / "openb_node_list_gpu_node.csv")]
    words += ["--fill", f"{sized(130, 2)}%", "--policy", policies, "--seeds", str(seeds)]
    return [GPUPLAN, "replay", *words, "-o", "json"]


def allocations(command: list[str]) -> dict[str, list[float]]:
    """By policy and seed."""
    result = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return {policy["name"]: policy["allocationBySeed"] for policy in result["policies"]}


def published() -> dict[str, dict[str, list[float]]]:
    table: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    with gzip.open(OPENB / "fgd_expected_allo.csv.gz", "rt") as file:
        for row in csv.DictReader(file):
            table[row["workload"]][POLICIES[row["sc_policy"].split("-")[1]]].append(float(row["130"]))
    return table


def compare_with_paper() -> None:
    worst: dict[str, float] = defaultdict(float)
    progress(f"{'points from the published mean':32}" + "".join(f"{name:>13}" for name in POLICIES.values()))
    lists = list(published().items())
    for pods, theirs in lists[: sized(len(lists), 1)]:
        ours = allocations(fill(pods, ",".join(POLICIES.values())))
        gaps = {name: 100 * fmean(ours[name]) - fmean(theirs[name]) for name in POLICIES.values()}
        progress(f"{pods:32}" + "".join(f"{gap:+13.2f}" for gap in gaps.values()))
        for name, gap in gaps.items():
            worst[name] = max(worst[name], abs(gap))
    fgd = worst.pop("fgd")
    for what, gap, most in (
        ("The worst gap in allocation, for `fgd`", fgd, 0.5),
        ("The same, for the other five", max(worst.values()), 1.2),
    ):
        report(what, f"{gap:.2f} points", f"At most {most}", gap <= most, "The paper's table")


def time_one_fill(folder: Path) -> None:
    pods = "openb_pod_list_default"
    seconds = sorted(measure(fill(pods, "fgd", 1), folder / "fill.json") for _ in range(5))[2].cpu_seconds
    report("CPU time of one `fgd` experiment", f"{seconds:.2f} s", "Under 0.5 s", seconds < 0.5)
    is_same = allocations(["taskset", "-c", "0", *fill(pods, "fgd")]) == allocations(fill(pods, "fgd"))
    report("Seeds on all cores", "The same" if is_same else "They differ", "The same", is_same, "On one core")


if __name__ == "__main__" and has("All", OPENB, "taskset"):
    compare_with_paper()
    with tempfile.TemporaryDirectory() as scratch:
        time_one_fill(Path(scratch))
