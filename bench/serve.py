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
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from measure import GPUPLAN, sized
from rows import has, progress, report

BENCH = Path(__file__).resolve().parent
NODES = sized(5_000, 50)
MODELS = ["NVIDIA H100 80GB HBM3", "NVIDIA A100-SXM4-80GB", "NVIDIA L40S"]
REFRESHES = sized(500, 20)
SECONDS = sized(20, 1)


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
        GPUPLAN,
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


def time_pages(what: str, url: str, *arguments: str) -> None:
    command = ["wrk", "-t1", "-c16", f"-d{SECONDS}s", "-s", str(BENCH / "pages.lua"), url, "--", *arguments]
    p99, requests, failed = map(float, subprocess.check_output(command, text=True).split("RESULT")[1].split())
    progress(f"{requests / SECONDS:.0f} requests a second")
    measured = f"{p99:.0f} ms" + (f", and {failed:.0f} failed" if failed else "")
    report(what, measured, "Under 50 ms", p99 < 50 and not failed)


def time_list(url: str, _: int) -> None:
    time_pages("p99 of a filtered page, 16 clients", url)
    with contextlib.ExitStack() as idle:
        for _ in range(200):
            idle.enter_context(socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2]))))
        time_pages("The same, with 200 idle connections", url)
    time_pages("The same, with a new search in every request", url, "unique")


def time_page(url: str, _: int) -> None:
    page = json.loads(subprocess.check_output(["node", str(BENCH / "ui.mjs"), url]))
    progress(json.dumps(page, indent=1))
    seconds = max(view["usableMs"] for view in page["views"].values()) / 1000
    frame = max(view["frameP95Ms"] or 0 for view in page["views"].values())
    size = page["pageGzipBytes"] / 1000
    report("The slowest view until it is usable", f"{seconds:.1f} s", "Under 2 s", seconds < 2)
    report("p95 of a frame while scrolling", f"{frame:.0f} ms", "Under 34 ms", frame < 34)
    report("The page, gzipped", f"{size:.0f} kB", "Under 250 kB", size < 250)


def watch_memory(url: str, pid: int) -> None:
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
    early, late = statistics.median(highest[sized(10, 0) : 60]), statistics.median(highest[-50:])
    report(
        f"Memory after {REFRESHES} refreshes",
        f"{late:.0f} MB",
        "At most 1.1 of it",
        late <= 1.1 * early,
        f"Early on: {early:.0f} MB",
    )


# Each with the time between refreshes, and the programs that it needs.
PARTS: dict[str, tuple[Callable[[str, int], None], str, list[str]]] = {
    "list": (time_list, "1m", ["wrk"]),
    "page": (time_page, "1m", ["node", "chromium"]),
    "refreshes": (watch_memory, "1ms", []),
}


def main(part: str) -> None:
    measure, refresh, programs = PARTS[part]
    if not has("All", *programs):
        return
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "objects.json").write_text(json.dumps({"kind": "List", "items": list(objects())}))
        (folder / "dcgm.prom").write_text("".join(scrape()))
        with served(folder, refresh) as (url, pid):
            if json.loads(get(f"{url}/api/v1/inventory?limit=0"))["summary"]["gpus"] != 8 * NODES:
                sys.exit("the count of GPUs is wrong")
            measure(url, pid)


if __name__ == "__main__":
    for each in sys.argv[1:] or PARTS:
        main(each)
