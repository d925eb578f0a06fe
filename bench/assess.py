"""Measures `gpuplan assess` against Python's yaml.safe_load, and as a cluster grows."""

import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

import yaml  # type: ignore[import]
from measure import DATA, GPUPLAN, measure, sized
from rows import has, progress, report

SAMPLES = DATA / "aicr"
WHOLE_SAMPLE_BYTES = 50_000  # Smaller ones were abridged, or are one string in a ConfigMap.
NODES = sized(5_000, 100)
NODES_PER_RACK = 18
COMMON_LABELS = 120


def make_snapshot(folder: Path, count: int) -> Path:
    """With about as many labels as Node Feature Discovery gives a node, and no list cut short."""
    nodes = [f"ip-10-{i // 250}-{i % 250}-17.ec2.internal" for i in range(count)]
    racks = [nodes[i : i + NODES_PER_RACK] for i in range(0, count, NODES_PER_RACK)]
    common = {f"feature.node.kubernetes.io/cpu-cpuid.F{i}": "true" for i in range(COMMON_LABELS)}
    common |= {"nvidia.com/gpu.count": "4", "nvidia.com/gpu.product": "NVIDIA-GB200"}
    labels = {key: f"{value}|{','.join(nodes)}" for key, value in common.items()}
    labels |= {f"kubernetes.io/hostname.{node}": f"{node}|{node}" for node in nodes}
    for key in ("nvidia.com/gpu.clique", "network.topology.nvidia.com/accelerator", "example.com/rack"):
        labels |= {f"{key}.r{i}": f"r{i}|{','.join(rack)}" for i, rack in enumerate(racks)}
    for version, members in (("570.1", nodes[::100]), ("580.2", [n for i, n in enumerate(nodes) if i % 100])):
        labels[f"nvidia.com/cuda.driver-version.full.{version}"] = f"{version}|{','.join(members)}"
    cordons = {"node.kubernetes.io/unschedulable": f"NoSchedule||{','.join(nodes[::50])}"}
    lines = ["kind: Snapshot", "apiVersion: aicr.nvidia.com/v1alpha1", "measurements:"]
    lines += ["  - type: NodeTopology", "    subtypes:"]
    for name, data in (("summary", {"node-count": str(count)}), ("taint", cordons), ("label", labels)):
        lines += [f"      - subtype: {name}", "        data:"]
        lines += [f"          {key}: {value}" for key, value in sorted(data.items())]
    path = folder / f"{count}.yaml"
    path.write_text("\n".join(lines) + "\n")
    return path


def assess(snapshot: Path, output: Path, runs: int) -> float:
    """CPU seconds of the whole process, from its start to the report."""
    command = [GPUPLAN, "assess", str(snapshot), "-o", "json"]
    return statistics.median(measure(command, output).cpu_seconds for _ in range(runs))


def safe_load(snapshot: Path) -> float:
    """CPU seconds of the call alone."""
    text = snapshot.read_text()
    times = []
    for _ in range(5):
        began = time.process_time()
        yaml.safe_load(text)
        times.append(time.process_time() - began)
    return statistics.median(times)


def as_the_cluster_grows(folder: Path) -> None:
    output = folder / "out.json"
    full = assess(make_snapshot(folder, NODES), output, 3)
    if json.loads(output.read_text())["identity"]["totalGpus"] != NODES * 4:
        sys.exit("the count of GPUs is wrong")
    growth = full / assess(make_snapshot(folder, NODES // 10), output, 5)
    report(
        f"Time for {NODES:,} nodes, against {NODES // 10:,}",
        f"{growth:.1f} times",
        "At most 15",
        growth <= 15,
    )


def on_the_samples(folder: Path) -> None:
    what = "The worst whole sample"
    if not has(what, SAMPLES):
        return
    whole = [path for path in sorted(SAMPLES.glob("*.yaml")) if path.stat().st_size >= WHOLE_SAMPLE_BYTES]
    times = []
    for sample in whole[: sized(len(whole), 1)]:
        ours, theirs = assess(sample, folder / "out.json", sized(15, 1)), safe_load(sample)
        progress(f"{sample.name:44}{ours * 1000:6.1f} ms, safe_load {theirs * 1000:.0f} ms")
        times.append((ours / theirs, ours * 1000, theirs * 1000))
    share, ours, theirs = max(times)
    report(
        what, f"{ours:.1f} ms ({share:.3f})", "Under 0.1 of it", share < 0.1, f"`safe_load`: {theirs:.0f} ms"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        on_the_samples(Path(scratch))
        as_the_cluster_grows(Path(scratch))
