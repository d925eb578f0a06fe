"""Measures `gpuplan inventory` against `jq '.items|length'` on a generated kubectl dump."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import BUILD, GPUPLAN, Cost, measure, sized
from rows import has, progress, report

NODES = sized(5_000, 10)
PODS = sized(150_000, 1_000)
RUNS = 3


def make_dump(folder: Path, pods: int) -> Path:
    dump = folder / f"{pods}.json"
    measure([str(BUILD / "gpuplan_make_fleet"), str(NODES), str(pods)], dump)
    return dump


def inventory(dump: Path) -> Cost:
    """The median of several runs, with every GPU written out as JSON."""
    command = [GPUPLAN, "inventory", "-f", str(dump), "-o", "json"]
    return sorted(measure(command, dump.with_suffix(".out")) for _ in range(RUNS))[RUNS // 2]


def main() -> None:
    if not has("All", BUILD / "gpuplan_make_fleet", "jq"):
        return
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        dump = make_dump(folder, PODS)
        progress(f"{NODES} nodes, {PODS} pods: {dump.stat().st_size / 1e9:.2f} GB")
        full = inventory(dump)
        tenth = inventory(make_dump(folder, PODS // 10))
        jq = measure(["jq", ".items|length", str(dump)], folder / "jq.out")
        # Last, since a child's peak memory starts from its parent's.
        if json.loads(dump.with_suffix(".out").read_text())["summary"]["gpus"] != NODES * 8:
            sys.exit("the count of GPUs is wrong")

    version = subprocess.check_output(["jq", "--version"], text=True).strip()
    share, growth = full.cpu_seconds / jq.cpu_seconds, full.cpu_seconds / tenth.cpu_seconds
    report(
        f"CPU time for {PODS:,} pods",
        f"{full.cpu_seconds:.1f} s ({share:.3f})",
        "At most 0.1 of it",
        share <= 0.1,
        f"{version}: {jq.cpu_seconds:.1f} s",
    )
    report(
        "Peak memory",
        f"{full.megabytes:.0f} MB",
        "Under 500 MB",
        full.megabytes < 500,
        f"{jq.megabytes:,.0f} MB",
    )
    report("Time for ten times the pods", f"{growth:.1f} times", "At most 15", growth <= 15)


if __name__ == "__main__":
    main()
