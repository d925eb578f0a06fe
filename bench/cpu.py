"""Measures `gpuplan cpu` on one core: on a large pprof against `go tool pprof`, and on `perf script` text."""

import gzip
import json
import os
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

from measure import GPUPLAN, Cost, measure, sized
from rows import has, progress, report

SAMPLES = sized(1_000_000, 1_000)
FUNCTIONS = 5_000
PERIOD = 10_000_000
PERF_STACKS = sized(20_000, 100)
PERF_MIB = sized(100, 1)
MIB = 2**20


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def message(*values: int | bytes) -> bytes:
    return b"".join(field(number, value) for number, value in enumerate(values, 1))


class Program:
    """A call graph in which each function calls four others, so that nearly every stack is distinct."""

    def __init__(self) -> None:
        self.chance = random.Random(1)
        self.callees = [self.chance.sample(range(FUNCTIONS), 4) for _ in range(FUNCTIONS)]

    def stack(self) -> list[int]:
        """From the leaf up, 12 to 36 frames."""
        frames, turns = [0], self.chance.getrandbits(72)
        for depth in range(self.chance.randint(11, 35)):
            frames.append(self.callees[frames[-1]][turns >> 2 * depth & 3])
        return frames[::-1]


def name_of(function: int) -> str:
    return f"example.com/shop/part{function % 50}.(*Service).Step{function}"


def write_pprof(path: Path) -> Counter[int]:
    """Returns the samples of each leaf."""
    program, leaves = Program(), Counter[int]()
    ids = [varint(function + 1) for function in range(FUNCTIONS)]
    values = field(2, varint(1) + varint(PERIOD))
    strings = ["", "samples", "count", "cpu", "nanoseconds", "shop.go", *map(name_of, range(FUNCTIONS))]
    with gzip.open(path, "wb", compresslevel=1) as file:
        file.write(field(1, message(1, 2)) + field(1, message(3, 4)))
        for _ in range(SAMPLES):
            stack = program.stack()
            leaves[stack[0]] += 1
            file.write(field(2, field(1, b"".join([ids[each] for each in stack])) + values))
        for each in range(1, FUNCTIONS + 1):
            file.write(field(4, message(each) + field(4, message(each, each))))
            file.write(field(5, message(each, each + 5, each + 5, 5)))
        file.write(b"".join(field(6, text.encode()) for text in strings))
        file.write(field(10, 3600 * 10**9) + field(11, message(3, 4)) + field(12, PERIOD))
    return leaves


def write_perf(path: Path, size: int) -> int:
    """Draws from the same stacks at any size, with a new address for each leaf. Returns the samples."""
    program = Program()
    lines = [
        f"\t{2**46 + 64 * each:16x} shop::Part{each % 50}::step{each}+0x{each % 251:x} (/srv/bin/shop)\n"
        for each in range(FUNCTIONS)
    ]
    stacks = [program.stack() for _ in range(PERF_STACKS)]
    samples = written = 0
    with path.open("w") as file:
        while written < size:
            leaf, *callers = program.chance.choice(stacks)
            header = (
                f"shop 4242/{4242 + samples % 8} [00{samples % 8}] {samples / 800:.6f}: {PERIOD} cpu-clock:\n"
            )
            own = f"\t{samples:16x} shop::leaf{leaf}+0x{samples % 4093:x} (/srv/bin/shop)\n"
            written += file.write(header + own + "".join([lines[each] for each in callers]) + "\n")
            samples += 1
    return samples


def median_of_three(command: list[str], output: Path) -> Cost:
    return sorted(measure(command, output) for _ in range(3))[1]


def analyse(profile: Path, samples: int) -> Cost:
    """The whole report, with the pattern and the call tree."""
    output = profile.with_suffix(".json")
    cost = median_of_three([GPUPLAN, "cpu", str(profile), "-o", "json"], output)
    if round(json.loads(output.read_text())["cpuSeconds"] * 1e9 / PERIOD) != samples:
        sys.exit(f"{profile.name}: the total is wrong")
    return cost


def against_pprof(folder: Path) -> None:
    if not has("A pprof", "go"):
        return
    profile = folder / "large.pb.gz"
    ((leaf, count),) = write_pprof(profile).most_common(1)
    ours = analyse(profile, SAMPLES)
    top = json.loads(profile.with_suffix(".json").read_text())["functions"][0]
    if (top["name"], round(top["selfShare"] * SAMPLES)) != (name_of(leaf), count):
        sys.exit("the top function is wrong")
    theirs = measure(["go", "tool", "pprof", "-top", str(profile)], folder / "top.txt")
    share = ours.cpu_seconds / theirs.cpu_seconds
    report(
        f"A pprof of {SAMPLES:,} samples",
        f"{ours.cpu_seconds:.1f} s ({share:.2f})",
        "At most 0.2 of it",
        share <= 0.2,
        f"`go tool pprof`: {theirs.cpu_seconds:.0f} s",
    )
    report(
        "Its peak memory",
        f"{ours.megabytes:.0f} MB",
        "Less",
        ours.megabytes < theirs.megabytes,
        f"{theirs.megabytes:,.0f} MB",
    )


def on_perf_script(folder: Path) -> None:
    costs = []
    for size in (PERF_MIB, 10 * PERF_MIB):
        text = folder / "perf.txt"
        progress(f"perf script, {size} MiB")
        costs.append(cost := analyse(text, write_perf(text, size * MIB)))
        rate = size / cost.cpu_seconds
        report(f"`perf script` text of {size:,} MiB", f"{rate:.0f} MiB/s", "At least 200", rate >= 200)
    small, large = (cost.megabytes for cost in costs)
    report(
        "Peak memory for ten times the text",
        f"{large:.0f} MB",
        "At most 1.1 of it",
        large <= 1.1 * small,
        f"{small:.0f} MB",
    )


if __name__ == "__main__":
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as scratch:
        on_perf_script(Path(scratch))
        against_pprof(Path(scratch))
