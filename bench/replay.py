"""Times `gpuplan replay` on a million jobs and 5,000 nodes."""

import itertools
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean

from measure import GPUPLAN, measure, sized
from rows import progress, report

JOBS, NODES, TEAMS = sized(1_000_000, 500), sized(5_000, 1_600), 50
VOLCANO_JOBS = JOBS // 100  # All would take too long.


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
    for scheduler in ("kueue", "volcano"):
        plan = [
            "shares.csv",
            "--nodes-file",
            "nodes.csv",
            "--scheduler",
            scheduler,
            "--out",
            f"{scheduler}.yaml",
        ]
        subprocess.run([GPUPLAN, "plan", "quotas", *plan], cwd=folder, check=True, capture_output=True)


def first_jobs(folder: Path, count: int) -> Path:
    if count == JOBS:
        return folder / "jobs.csv"
    with (folder / "jobs.csv").open() as file:
        (folder / "first.csv").write_text("".join(itertools.islice(file, count + 1)))
    return folder / "first.csv"


def time_replay(folder: Path, what: str, jobs: int, *flags: str) -> None:
    """The target is a minute for a million, and its share for fewer."""
    words = [str(first_jobs(folder, jobs)), "--nodes-file", str(folder / "nodes.csv"), *flags]
    started = time.monotonic()
    cost = measure([GPUPLAN, "replay", *words, "-o", "json"], folder / "out.json")
    seconds, most = time.monotonic() - started, 60 * jobs / 1_000_000
    (result,) = json.loads((folder / "out.json").read_text())["policies"]
    if (result["jobs"], result["unstartedJobs"]) != (jobs, 0):
        sys.exit(f"{result['name']} did not play every job")
    progress(f"{result['name']}: {result['waitedJobs']} jobs waited, {cost.megabytes:.0f} MB")
    report(f"{jobs:,} jobs, {what}", f"{seconds:.1f} s", f"Under {most:g} s", seconds < most)


def main(folder: Path) -> None:
    write_busy_history(folder)
    time_replay(folder, "plain Kubernetes", JOBS, "--policy", "kubernetes")
    time_replay(folder, "`fgd`", JOBS, "--policy", "fgd")
    time_replay(folder, "static quotas", JOBS, "--policy", "spread", "--quotas", str(folder / "static.csv"))
    time_replay(folder, "Kueue", JOBS, "--policy", "best-fit", "--quotas", str(folder / "kueue.yaml"))
    time_replay(folder, "Volcano", VOLCANO_JOBS, "--quotas", str(folder / "volcano.yaml"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
