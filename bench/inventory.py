"""Measures `gpuplan inventory` against `jq '.items|length'` on a generated kubectl dump."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import BUILD, Cost, measure, report

NODES = 5_000
PODS = 150_000
RUNS = 3


def make_dump(folder: Path, pods: int) -> Path:
    dump = folder / f"{pods}.json"
    measure([str(BUILD / "gpuplan_make_fleet"), str(NODES), str(pods)], dump)
    return dump


def inventory(dump: Path) -> Cost:
    """The median of several runs, with every GPU written out as JSON."""
    command = [str(BUILD / "gpuplan"), "inventory", "-f", str(dump), "-o", "json"]
    return sorted(measure(command, dump.with_suffix(".out")) for _ in range(RUNS))[RUNS // 2]


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        dump = make_dump(folder, PODS)
        size = dump.stat().st_size
        full = inventory(dump)
        tenth = inventory(make_dump(folder, PODS // 10))
        jq = measure(["jq", ".items|length", str(dump)], folder / "jq.out")
        # Last, since a child's peak memory starts from its parent's.
        gpus = json.loads(dump.with_suffix(".out").read_text())["summary"]["gpus"]

    version = subprocess.run(["jq", "--version"], capture_output=True, text=True, check=True).stdout.strip()
    print(f"{NODES} nodes, {gpus} GPUs, {PODS} pods: {size / 1e9:.2f} GB, {size / PODS / 1e3:.1f} kB per pod")
    print(f"gpuplan: {full.cpu_seconds:.2f} s of CPU; {tenth.cpu_seconds:.2f} s for a tenth of the pods")
    print(f"{version}: {jq.cpu_seconds:.1f} s of CPU, {jq.megabytes:.0f} MB")
    targets = [
        ("CPU time, as a share of jq's", full.cpu_seconds / jq.cpu_seconds, 0.1),
        ("peak memory, MB", full.megabytes, 500),
        ("time for ten times the pods", full.cpu_seconds / tenth.cpu_seconds, 15),
    ]
    return 0 if report(targets) and gpus == NODES * 8 else 1


if __name__ == "__main__":
    sys.exit(main())
