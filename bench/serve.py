"""Measures `gpuplan serve` and its page at 40,000 GPUs."""

import contextlib
import json
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from measure import BUILD, report

BENCH = Path(__file__).resolve().parent
NODES = 5_000
MODELS = ["NVIDIA H100 80GB HBM3", "NVIDIA A100-SXM4-80GB", "NVIDIA L40S"]
REFRESHES = 500

Target = tuple[str, float, float]


def holder_of(node: int, gpu: int) -> tuple[str, str] | None:
    """Pods of 4 GPUs hold four fifths of the fleet."""
    number = 2 * node + gpu // 4
    return None if number % 5 == 0 else (f"team-{number % 199}", f"service-{number // 10}-{number}")


def objects() -> Iterator[dict[str, Any]]:
    for node in range(NODES):
        labels = {"nvidia.com/gpu.product": MODELS[node % 3].replace(" ", "-"), "nvidia.com/gpu.count": "8"}
        yield {
            "kind": "Node",
            "metadata": {"name": f"node-{node}", "labels": labels},
            "status": {"capacity": {"nvidia.com/gpu": 8}},
        }
        for ns, pod in filter(None, (holder_of(node, gpu) for gpu in (0, 4))):
            owner = {"kind": "StatefulSet", "name": pod.rpartition("-")[0]}
            spec = {
                "nodeName": f"node-{node}",
                "containers": [{"resources": {"limits": {"nvidia.com/gpu": 4}}}],
            }
            yield {
                "kind": "Pod",
                "metadata": {"name": pod, "namespace": ns, "ownerReferences": [owner]},
                "spec": spec,
            }


def scrape() -> Iterator[str]:
    for node in range(NODES):
        for gpu in range(8):
            ns, pod = holder_of(node, gpu) or ("", "")
            uuid = f"GPU-{(node * 8 + gpu) * 2_654_435_761 % 2**32:08x}-0000-4000-8000-{node:012}"
            labels = f'UUID="{uuid}",gpu="{gpu}",modelName="{MODELS[node % 3]}",Hostname="node-{node}"'
            labels += f',namespace="{ns}",pod="{pod}"'
            yield f"DCGM_FI_DEV_GPU_UTIL{{{labels}}} {(node * 7 + gpu) % 95 if pod else 0}\n"
            if node % 250 == 0 and gpu == 0:
                yield f"DCGM_FI_DEV_XID_ERRORS{{{labels}}} 79\n"


@contextlib.contextmanager
def served(folder: Path, refresh: str) -> Iterator[tuple[str, int]]:
    command = [
        str(BUILD / "gpuplan"),
        "serve",
        "-f",
        str(folder),
        "--listen",
        "127.0.0.1:0",
        "--refresh",
        refresh,
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr is not None
            yield server.stderr.readline().split()[-1], server.pid
        finally:
            server.terminate()


def get(url: str) -> str:
    with urllib.request.urlopen(url) as reply:
        return str(reply.read().decode())


def p99_ms(url: str, *arguments: str) -> float:
    command = ["wrk", "-t1", "-c16", "-d20s", "-s", str(BENCH / "pages.lua"), url, "--", *arguments]
    p99, requests, failed = subprocess.check_output(command, text=True).split("RESULT")[1].split()
    print(f"{int(requests) / 20:.0f} requests a second, p99 {float(p99):.1f} ms", flush=True)
    return float(p99) if failed == "0" else float("inf")


def list_targets(url: str) -> list[Target]:
    targets: list[Target] = [("p99 of a page, ms", p99_ms(url), 50)]
    with contextlib.ExitStack() as idle:
        for _ in range(200):
            idle.enter_context(socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2]))))
        targets.append(("the same with 200 idle connections", p99_ms(url), 50))
    return [*targets, ("the same with every filter new", p99_ms(url, "unique"), 50)]


def page_targets(url: str) -> list[Target]:
    page = json.loads(subprocess.check_output(["node", str(BENCH / "ui.mjs"), url]))
    print(json.dumps(page, indent=1))
    views = page["views"].values()
    return [
        ("slowest view until usable, ms", max(view["usableMs"] for view in views), 2000),
        ("worst p95 frame while scrolling, ms", max(view["frameP95Ms"] or 0 for view in views), 34),
        ("the page, gzipped, kB", page["pageGzipBytes"] / 1000, 250),
    ]


def memory_targets(url: str, pid: int) -> list[Target]:
    """A viewer is there throughout. Memory swings within a refresh, so medians are compared."""
    megabytes: dict[int, float] = {}
    done = 0
    while done < REFRESHES:
        done = json.loads(get(f"{url}/ui/v1/meta"))["generation"]
        get(f"{url}/api/v1/inventory?limit=100&search=node-{done}")
        resident = re.findall(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]
        megabytes[done] = max(megabytes.get(done, 0), int(resident) * 1024 / 1e6)
        time.sleep(0.05)
    highest = list(megabytes.values())
    early, late = statistics.median(highest[10:60]), statistics.median(highest[-50:])
    print(f"resident memory: {early:.0f} MB early, {late:.0f} MB after {done} refreshes")
    return [(f"memory after {REFRESHES} refreshes, as a share", late / early, 1.1)]


def main() -> int:
    parts = sys.argv[1:] or ["list", "page", "memory"]
    targets: list[Target] = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "objects.json").write_text(json.dumps({"kind": "List", "items": list(objects())}))
        (folder / "dcgm.prom").write_text("".join(scrape()))
        for part, measure in (("list", list_targets), ("page", page_targets)):
            if part in parts:
                with served(folder, "1m") as (url, _):
                    assert json.loads(get(f"{url}/api/v1/inventory?limit=0"))["summary"]["gpus"] == 8 * NODES
                    targets += measure(url)
        if "memory" in parts:
            with served(folder, "1ms") as (url, pid):
                targets += memory_targets(url, pid)
    return 0 if report(targets) else 1


if __name__ == "__main__":
    sys.exit(main())
