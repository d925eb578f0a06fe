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
from measure import BUILD, GPUPLAN, ROOT, free_port, measure
from rows import has, progress, report

PROMETHEUS = ROOT / "build/deps/usr/bin/prometheus"
FOLDER = BUILD / "bench" / f"history-{history.GPUS}"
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
            str(PROMETHEUS),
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
    progress(f"{days} days: GPU-hours, idle ones, pods and idle holders are {found}; planted {expected}")
    return bool(found == expected and result["complete"])


def main() -> None:
    if not (FOLDER / "done").exists():
        progress("Sending the history to Prometheus. It takes some minutes, and is kept for the next run.")
        shutil.rmtree(FOLDER, ignore_errors=True)
        FOLDER.mkdir(parents=True)
        with prometheus() as url:
            history.send(url)
        (FOLDER / "done").touch()
    dump = FOLDER / "objects.json"
    dump.write_text(json.dumps({"kind": "List", "items": list(objects_now())}))
    with prometheus() as url:
        for days, most in ((7, 200), (31, 400)):
            flags = ["-f", str(dump), "--prometheus", url, "--at", str(history.END), "--window", f"{days}d"]
            began = time.monotonic()
            peak = measure([GPUPLAN, "waste", *flags, "-o", "json"], FOLDER / f"{days}.json").megabytes
            measured = f"{peak:.0f} MB, in {time.monotonic() - began:.0f} s"
            report(f"Peak memory for {days} days", measured, f"Under {most} MB", peak < most)
    longest = longest_query_hours()
    report("The longest query", f"{longest:g} h", "At most 24 h", longest <= 24)
    # Last, since a child's peak memory starts from its parent's.
    if not all(is_as_planted(FOLDER / f"{days}.json", days) for days in (7, 31)):
        sys.exit("the result is not what was planted")


if __name__ == "__main__" and has("All", PROMETHEUS):
    main()
