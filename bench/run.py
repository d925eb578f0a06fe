"""Runs the benchmarks, and prints one table of every target. docs/benchmarks.md has the methods."""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from dataclasses import asdict, astuple
from pathlib import Path

from measure import BUILD, DATA, ROOT
from rows import Row, progress

HEADER = ["| Benchmark | Figure | Measured | Baseline | Target | Verdict |", "|---|---|--:|--:|--:|---|"]


def script(name: str, *arguments: str) -> list[str]:
    return [sys.executable, "-B", str(ROOT / "bench" / name), *arguments]


def program(name: str, *arguments: str) -> list[str]:
    return [str(BUILD / f"gpuplan_bench_{name}"), *arguments]


# Each has a process of its own, since a child's peak memory starts from its parent's.
BENCHMARKS = {
    "inventory": script("inventory.py"),
    "twin": program("twin"),
    "volcano": program("volcano"),
    "forecast": program("forecast"),
    "capacity": program("capacity", str(DATA)),
    "trend": script("trend.py"),
    "fill": script("fill.py"),
    "replay": script("replay.py"),
    "quotas": script("quotas.py"),
    "assess": script("assess.py"),
    "cpu": script("cpu.py"),
    "list": script("serve.py", "list"),
    "page": script("serve.py", "page"),
    "refreshes": script("serve.py", "refreshes"),
    "waste": script("waste.py"),
    "build": script("clean_build.py"),
}


def run(command: list[str], is_small: bool) -> list[Row]:
    """One that fails keeps the rows that it gave until then."""
    if not Path(command[0]).exists():
        return [Row("All", f"{Path(command[0]).name} is not built", "", "", "skipped")]
    environment = {**os.environ, "GPUPLAN_BENCH_SMALL": "1" if is_small else ""}
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, env=environment)
    rows = []
    for line in done.stdout.splitlines():
        try:
            rows.append(Row(**json.loads(line)))
        except (ValueError, TypeError):
            progress(line)
    if done.returncode != 0 or not rows:
        rows.append(
            Row("The rest" if rows else "All", f"it ended with status {done.returncode}", "", "", "failed")
        )
    return rows


def save(folder: Path, name: str, rows: list[Row]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.json").write_text(json.dumps([asdict(row) for row in rows], indent=1))


def saved(folder: Path, name: str) -> list[Row]:
    path = folder / f"{name}.json"
    if not path.exists():
        return [Row("All", "not run yet", "", "", "skipped")]
    return [Row(**row) for row in json.loads(path.read_text())]


def line_of(name: str, row: Row) -> str:
    *cells, verdict = astuple(row)
    cells.append(verdict if verdict in ("met", "skipped") else f"**{verdict}**")
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in [f"`{name}`", *cells]) + " |"


def rewrite(page: Path, results: dict[str, list[Row]]) -> None:
    """A benchmark that was not measured in full keeps the rows that the page has."""
    text = page.read_text()
    old = re.search(rf"^{re.escape(HEADER[0])}\n(\|.*\n)+", text, re.MULTILINE)
    if old is None:
        sys.exit(f"{page} has no table that begins {HEADER[0]}")
    lines = list(HEADER)
    for name, rows in results.items():
        if all(row.verdict in ("met", "missed") for row in rows):
            lines += [line_of(name, row) for row in rows]
        else:
            progress(f"{name}: not measured in full, so {page.name} keeps its rows")
            lines += [line for line in old[0].splitlines() if line.startswith(f"| `{name}` |")]
    page.write_text(text[: old.start()] + "\n".join(lines) + "\n" + text[old.end() :])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"run only these: {', '.join(BENCHMARKS)}")
    parser.add_argument("--saved", action="store_true", help="run nothing, and print what earlier runs saved")
    either = parser.add_mutually_exclusive_group()
    either.add_argument(
        "--small", action="store_true", help="try the scripts on tiny inputs; rows are kept apart"
    )
    either.add_argument(
        "--docs",
        nargs="?",
        type=Path,
        const=ROOT / "docs/benchmarks.md",
        metavar="PAGE",
        help="rewrite the table in the docs",
    )
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in BENCHMARKS]:
        parser.error(f"no benchmark is named {', '.join(unknown)}; there are {', '.join(BENCHMARKS)}")
    return options


def main() -> int:
    options = parse_arguments()
    folder = BUILD / "bench" / ("small" if options.small else "")
    chosen = [name for name in BENCHMARKS if name in (options.names or BENCHMARKS)]
    for name in [] if options.saved else chosen:
        progress(f"== {name}")
        began = time.monotonic()
        rows = run(BENCHMARKS[name], options.small)
        save(folder, name, rows)
        progress(f"== {name}: {', '.join(row.verdict for row in rows)}, in {time.monotonic() - began:.0f} s")
    results = {name: saved(folder, name) for name in BENCHMARKS}
    print(*HEADER, *(line_of(name, row) for name, rows in results.items() for row in rows), sep="\n")
    if options.docs:
        rewrite(options.docs, results)
    return int(any(row.verdict in ("missed", "failed") for name in chosen for row in results[name]))


if __name__ == "__main__":
    sys.exit(main())
