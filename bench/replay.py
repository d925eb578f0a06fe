"""Compares `gpuplan replay --fill` with the FGD paper's table, and times a fill and a million jobs."""

import csv
import gzip
import json
import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from measure import BUILD, measure, report

OPENB = BUILD.parent.parent / "shared" / "data" / "traces" / "openb"
REPLAY = [str(BUILD / "gpuplan"), "replay", "-o", "json"]
POLICIES = {
    "Random": "random",
    "DotProd": "dot-product",
    "GpuClustering": "clustering",
    "GpuPacking": "packing",
    "BestFit": "best-fit",
    "FGD": "fgd",
}
JOBS, NODES, TEAMS = 1_000_000, 5_000, 50

Target = tuple[str, float, float]


def fill(pods: str, *flags: str) -> list[str]:
    nodes = OPENB / "openb_node_list_gpu_node.csv"
    return [*REPLAY, str(OPENB / f"{pods}.csv.gz"), "--nodes-file", str(nodes), "--fill", "130%", *flags]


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


def compare_with_paper() -> list[Target]:
    worst: dict[str, float] = defaultdict(float)
    print(f"{'points from the published mean':32}", *(f"{name:>12}" for name in POLICIES.values()))
    for pods, theirs in published().items():
        ours = allocations(fill(pods, "--policy", ",".join(POLICIES.values())))
        gaps = {name: 100 * fmean(ours[name]) - fmean(theirs[name]) for name in POLICIES.values()}
        print(f"{pods:32}", *(f"{gap:+12.2f}" for gap in gaps.values()))
        for name, gap in gaps.items():
            worst[name] = max(worst[name], abs(gap))
    return [(f"worst gap of {name}", gap, 0.5 if name == "fgd" else 1.2) for name, gap in worst.items()]


def time_one_fill(folder: Path) -> list[Target]:
    fgd = fill("openb_pod_list_default", "--policy", "fgd")
    costs = sorted(measure([*fgd, "--seeds", "1"], folder / "fill.json") for _ in range(5))
    on_one_core = allocations(["taskset", "-c", "0", *fgd])
    return [
        ("one FGD experiment, CPU-seconds", costs[2].cpu_seconds, 0.5),
        ("differs between one core and all", float(on_one_core != allocations(fgd)), 0),
    ]


def write_busy_history(folder: Path) -> None:
    """Demand averages 95% of the GPUs, and by day is a third above that, so queues build up and drain."""
    dice = random.Random(1)
    sizes = dice.choices([1, 2, 4, 8, 16, 64, 256], [600, 120, 120, 120, 30, 9, 1], k=JOBS)
    durations = [60 + int(dice.lognormvariate(8, 1.2)) for _ in sizes]
    gap = fmean(gpus * seconds for gpus, seconds in zip(sizes, durations)) / (0.95 * NODES * 8)
    clock = 0.0
    with (folder / "jobs.csv").open("w") as file:
        file.write("job,tenant,submit,duration,gpus,cpu,memory_gib\n")
        for job, (gpus, seconds) in enumerate(zip(sizes, durations)):
            clock += dice.expovariate((4 / 3 if clock % 86400 < 43200 else 2 / 3) / gap)
            cores = gpus * dice.choice([4, 8, 12])
            file.write(f"j{job},t{dice.randrange(TEAMS)},{clock:.0f},{seconds},{gpus},{cores},{gpus * 64}\n")
    (folder / "nodes.csv").write_text(f"gpus,cpu,memory_gib,count\n8,96,1024,{NODES}\n")
    shares = "".join(f"t{team},{NODES * 8 // TEAMS}\n" for team in range(TEAMS))
    (folder / "static.csv").write_text("tenant,gpus\n" + shares)
    (folder / "shares.csv").write_text("team,share\n" + shares)
    plan = ["plan", "quotas", "shares.csv", "--nodes-file", "nodes.csv", "--out", "kueue.yaml"]
    subprocess.run([REPLAY[0], *plan], cwd=folder, check=True, capture_output=True)


def time_replay(folder: Path, jobs: int, policy: str, quotas: str) -> Target:
    """Of the history's first jobs. The target is a minute for a million."""
    lines = (folder / "jobs.csv").read_text().splitlines(keepends=True)
    (folder / "first.csv").write_text("".join(lines[: jobs + 1]))
    words = [str(folder / "first.csv"), "--nodes-file", str(folder / "nodes.csv"), "--policy", policy]
    words += ["--quotas", str(folder / quotas) if quotas else "none"]
    started = time.monotonic()
    cost = measure([*REPLAY, *words], folder / "out.json")
    seconds = time.monotonic() - started
    (result,) = json.loads((folder / "out.json").read_text())["policies"]
    if (result["jobs"], result["unstartedJobs"]) != (jobs, 0):
        sys.exit(f"{result['name']} did not play every job")
    print(f"{result['name']}: {result['waitedJobs']} jobs waited, {cost.megabytes:.0f} MB")
    return f"{jobs:,} jobs, {result['name']}, seconds", seconds, 60 * jobs / JOBS


def time_long_replays(folder: Path) -> list[Target]:
    write_busy_history(folder)
    return [
        time_replay(folder, JOBS, "kubernetes", ""),
        time_replay(folder, JOBS, "fgd", ""),
        time_replay(folder, JOBS, "spread", "static.csv"),
        time_replay(folder, JOBS // 10, "best-fit", "kueue.yaml"),
    ]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        targets = compare_with_paper() + time_one_fill(Path(name)) + time_long_replays(Path(name))
    sys.exit(0 if report(targets) else 1)


if __name__ == "__main__":
    main()
