"""Measures `gpuplan waste` against a Prometheus with its default limits and a month of history."""

import contextlib
import json
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import history
from measure import BUILD, free_port, measure, report

FOLDER = BUILD / "bench-history"
QUERY_LOG = FOLDER / "queries.log"


@contextlib.contextmanager
def prometheus() -> Iterator[str]:
    address = f"127.0.0.1:{free_port()}"
    QUERY_LOG.unlink(missing_ok=True)
    (FOLDER / "config.json").write_text(json.dumps({"global": {"query_log_file": str(QUERY_LOG)}}))
    flags = [
        "--config.file=config.json",
        "--storage.tsdb.retention.time=10y",
        "--web.enable-remote-write-receiver",
    ]
    log = FOLDER / "prometheus.log"
    with log.open("wb") as output:
        command = [
            str(BUILD / "deps/usr/bin/prometheus"),
            f"--web.listen-address={address}",
            "--storage.tsdb.path=data",
            *flags,
        ]
        server = subprocess.Popen(command, cwd=FOLDER, stdout=output, stderr=output)
    try:
        while "Server is ready" not in log.read_text():
            if server.poll() is not None:
                sys.exit(log.read_text())
            time.sleep(0.2)
        yield f"http://{address}"
    finally:
        server.terminate()
        server.wait()


def objects_now() -> Iterator[dict[str, Any]]:
    for gpu in range(history.GPUS):
        node = history.node_of(gpu)
        if gpu % history.GPUS_PER_NODE == 0:
            labels = {"nvidia.com/gpu.product": "NVIDIA-H100-80GB-HBM3", "nvidia.com/gpu.count": "8"}
            yield {
                "kind": "Node",
                "metadata": {"name": node, "labels": labels},
                "status": {"capacity": {"nvidia.com/gpu": 8}},
            }
        ns, pod, _ = history.pod_at(gpu, history.HOURS - 1)
        started = datetime.fromtimestamp(history.END - hours_running(gpu) * 3600, timezone.utc)
        yield {
            "kind": "Pod",
            "metadata": {"name": pod, "namespace": ns, "ownerReferences": [{"kind": "Job", "name": pod}]},
            "spec": {"nodeName": node, "containers": [{"resources": {"limits": {"nvidia.com/gpu": 1}}}]},
            "status": {"phase": "Running", "startTime": started.isoformat()},
        }


def hours_running(gpu: int) -> int:
    return (history.HOURS - 1 + gpu) % history.POD_HOURS + 1


def longest_query_hours() -> float:
    longest = 0.0
    for line in QUERY_LOG.read_text().splitlines():
        asked = json.loads(line)["params"]
        span = datetime.fromisoformat(asked["end"]) - datetime.fromisoformat(asked["start"])
        back = max(map(int, re.findall(r"\[(\d+)ms\]", asked["query"])), default=0) / 1000
        longest = max(longest, (span.total_seconds() + back) / 3600)
    return longest


def is_as_planted(output: Path, days: int) -> bool:
    result = json.loads(output.read_text())
    planted = [
        history.pod_at(gpu, hour)
        for gpu in range(history.GPUS)
        for hour in range(history.HOURS - 24 * days, history.HOURS)
    ]
    idle_now = sum(
        history.pod_at(gpu, history.HOURS - 1)[2] and hours_running(gpu) > 2 for gpu in range(history.GPUS)
    )
    found = (
        result["ledger"]["gpuHours"],
        result["ledger"]["idleGpuHours"],
        len(result["workloads"]),
        len(result["idle"]),
    )
    expected = (len(planted), sum(idle for _, _, idle in planted), len(set(planted)), idle_now)
    print(f"{days} days: GPU-hours, idle ones, pods and idle holders are {found}; planted {expected}")
    return bool(found == expected and result["complete"])


def main() -> int:
    if not (FOLDER / "done").exists():
        print(
            "Sending the history to Prometheus. It takes some minutes, and is kept for the next run.",
            flush=True,
        )
        shutil.rmtree(FOLDER, ignore_errors=True)
        FOLDER.mkdir()
        with prometheus() as url:
            history.send(url)
        (FOLDER / "done").touch()
    dump = FOLDER / "objects.json"
    dump.write_text(json.dumps({"kind": "List", "items": list(objects_now())}))
    targets: list[tuple[str, float, float]] = []
    with prometheus() as url:
        for days, most in ((7, 200), (31, 400)):
            flags = [
                "-f",
                str(dump),
                "--prometheus",
                url,
                "--at",
                str(history.END),
                "--window",
                f"{days}d",
                "-o",
                "json",
            ]
            began = time.monotonic()
            cost = measure([str(BUILD / "gpuplan"), "waste", *flags], FOLDER / f"{days}.json")
            print(f"{days} days: {time.monotonic() - began:.0f} s, {cost.cpu_seconds:.1f} s of gpuplan's CPU")
            targets.append((f"peak memory for {days} days, MB", cost.megabytes, most))
    targets.append(("longest query, hours", longest_query_hours(), 24))
    # Last, since a child's peak memory starts from its parent's.
    right = [is_as_planted(FOLDER / f"{days}.json", days) for days in (7, 31)]
    return 0 if report(targets) and all(right) else 1


if __name__ == "__main__":
    sys.exit(main())
