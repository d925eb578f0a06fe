"""Runs a command and says what it cost."""

import json
import os
import socket
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / os.environ.get("GPUPLAN_BUILD", "build")
GPUPLAN = str(BUILD / "gpuplan")
DATA = ROOT.parent / "shared" / "data"
IS_SMALL = bool(os.environ.get("GPUPLAN_BENCH_SMALL"))  # Only to see that a script works.


@dataclass(frozen=True, order=True)
class Cost:
    cpu_seconds: float
    megabytes: float


def measure(command: list[str], output: Path) -> Cost:
    with output.open("wb") as stdout:
        child = subprocess.Popen(command, stdout=stdout, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed with status {status}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def sized(full: int, small: int) -> int:
    return small if IS_SMALL else full


def result_of(*words: object) -> Any:
    command = [GPUPLAN, *map(str, words), "-o", "json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
