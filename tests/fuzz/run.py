"""Runs each fuzzer of the `fuzz` preset for so many seconds of CPU time, and prints what each reached."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import seeds

BUILD = seeds.ROOT / "build/fuzz"
KEPT = seeds.ROOT / "tests/fuzz/inputs"
LONGEST = {"documents": 512, "local": 256, "requests": 1024, "scalars": 128, "snapshots": 8192, "tables": 768}
# Leaks are still looked for at exit. A small quarantine keeps the heap in the processor's caches.
ENVIRONMENT = {
    "UBSAN_OPTIONS": "print_stacktrace=1",
    "ASAN_OPTIONS": "quarantine_size_mb=16:malloc_context_size=2",
    "PATH": os.environ["PATH"],
}
if symbolizer := shutil.which("llvm-symbolizer-19") or shutil.which("llvm-symbolizer"):
    ENVIRONMENT["ASAN_SYMBOLIZER_PATH"] = symbolizer


def run_fuzzer(target, *arguments):
    """Its exit code, CPU seconds and output."""
    log = BUILD / f"logs/{target}.log"
    limits = [f"-max_len={LONGEST.get(target, 4096)}", "-timeout=120", "-rss_limit_mb=2048"]
    command = [BUILD / f"fuzz_{target}", *limits, f"-artifact_prefix={BUILD}/found/{target}-", *arguments]
    with log.open("wb") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, env=ENVIRONMENT)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return process.returncode, usage.ru_utime + usage.ru_stime, log.read_text(errors="replace")


def fuzz(target, seconds, resume):
    corpus, words = BUILD / "corpus" / target, BUILD / f"logs/{target}.dict"
    record = BUILD / f"logs/{target}.json"
    words.write_text(seeds.dictionary(target))
    if not corpus.exists():
        corpus.mkdir()
        run_fuzzer(target, "-merge=1", corpus, BUILD / "seeds" / target)
    done = {"seconds": 0, "inputs": 0, "edges": 0}
    if resume and record.exists():
        done = json.loads(record.read_text())
    code = 0
    # libFuzzer counts wall time, which on a busy machine is less work.
    while code == 0 and done["seconds"] < seconds:
        wall = int(seconds - done["seconds"]) + 10
        options = [f"-max_total_time={wall}", f"-dict={words}", "-print_final_stats=1", "-detect_leaks=0"]
        options += ["-entropic_scale_per_exec_time=1", "-print_funcs=0"]
        code, used, output = run_fuzzer(target, *options, corpus, KEPT / target)
        done["seconds"] += used
        done["inputs"] += sum(map(int, re.findall(r"number_of_executed_units: (\d+)", output)))
        done["edges"] = max([done["edges"], *map(int, re.findall(r" cov: (\d+)", output))])
        record.write_text(json.dumps(done))
    verdict = "ok" if code == 0 else f"FAILED: see {BUILD}/logs/{target}.log"
    figures = "{seconds:5.0f} s {inputs:11,} inputs {edges:7,} edges".format(**done)
    print(f"{target:10} {figures}  {verdict}", flush=True)
    return code == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=list(seeds.TARGETS))
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument(
        "--resume", action="store_true", help="count the time of the last run, as after a fix"
    )
    given = parser.parse_args()
    for folder in ("corpus", "found", "logs"):
        Path(BUILD, folder).mkdir(exist_ok=True)
    if not (BUILD / "seeds").exists():
        seeds.write_seeds(BUILD / "seeds")
    with ThreadPoolExecutor(given.jobs) as pool:
        passed = list(pool.map(lambda target: fuzz(target, given.seconds, given.resume), given.targets))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
