"""Runs a command and says what it cost."""

import os
import socket
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(__file__).resolve().parent.parent / "build"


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


def report(targets: list[tuple[str, float, float]]) -> bool:
    """Prints each (label, figure, most that it may be), and returns whether all were met."""
    for label, value, most in targets:
        print(f"{label:44}{value:9.3f}  at most {most:<5} {'met' if value <= most else 'MISSED'}")
    return all(value <= most for _, value, most in targets)
