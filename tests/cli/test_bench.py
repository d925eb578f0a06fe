"""The runner of the benchmarks, with stand-ins for the programs that it runs."""

import json
import subprocess
import sys

from support.program import ROOT

HEADER = "| Benchmark | Figure | Measured | Baseline | Target | Verdict |\n|---|---|--:|--:|--:|---|\n"


def stand_in(gpuplan, name, verdict, status=0):
    row = json.dumps({"what": "Rate", "measured": "3", "baseline": "a|b", "target": "2", "verdict": verdict})
    gpuplan.write(f"gpuplan_bench_{name}", f"#!/bin/sh\necho chatter\necho '{row}'\nexit {status}\n").chmod(
        0o755
    )


def bench(gpuplan, *words, code=0):
    command = [sys.executable, "-B", ROOT / "bench/run.py", *words]
    env = {**gpuplan.env, "GPUPLAN_BUILD": str(gpuplan.folder)}
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == code, done.stderr
    return done.stdout


def test_one_table_gathers_several_runs_and_outlives_a_failure(gpuplan):
    stand_in(gpuplan, "twin", "met", status=3)
    stand_in(gpuplan, "volcano", "met")
    stand_in(gpuplan, "capacity", "missed")
    bench(gpuplan, "twin", "volcano", code=1)
    bench(gpuplan, "capacity", code=1)
    table = bench(gpuplan, "forecast")
    assert table.startswith(HEADER) and all(line.startswith("|") for line in table.splitlines())
    for line in (
        r"| `twin` | Rate | 3 | a\|b | 2 | met |",
        "| `twin` | The rest | it ended with status 3 |  |  | **failed** |",
        r"| `volcano` | Rate | 3 | a\|b | 2 | met |",
        r"| `capacity` | Rate | 3 | a\|b | 2 | **missed** |",
        "| `forecast` | All | gpuplan_bench_forecast is not built |  |  | skipped |",
        "| `build` | All | not run yet |  |  | skipped |",
    ):
        assert line in table.splitlines()
    bench(gpuplan, "twins", code=2)


def test_the_docs_keep_the_rows_that_were_not_measured(gpuplan):
    stand_in(gpuplan, "twin", "met", status=3)
    stand_in(gpuplan, "volcano", "met")
    kept, old = "| `twin` | Old | 1 |  | 2 | met |\n", "| `volcano` | Old | 1 |  | 2 | met |\n"
    page = gpuplan.write("page.md", f"Before\n\n{HEADER}{kept}{old}\nAfter\n")
    bench(gpuplan, "twin", "volcano", "--docs", page, code=1)
    assert (
        page.read_text() == f"Before\n\n{HEADER}{kept}| `volcano` | Rate | 3 | a\\|b | 2 | met |\n\nAfter\n"
    )


def test_the_docs_have_rows_for_every_benchmark(gpuplan):
    def names(text):
        return {line.split("`")[1] for line in text.splitlines() if line.startswith("| `")}

    assert names((ROOT / "docs/benchmarks.md").read_text()) == names(bench(gpuplan, "--saved"))
