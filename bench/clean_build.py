"""Times a release build of the program from nothing, on two cores and without ccache."""

import os
import subprocess
import sys
import tempfile
import time

from measure import IS_SMALL, ROOT
from rows import has, report

WHAT = "A clean build on 2 cores"


def main() -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    with tempfile.TemporaryDirectory() as folder:
        began = time.monotonic()
        for command in (
            ["cmake", "--preset", "release", "-B", folder, "-DCCACHE=OFF", "--log-level=WARNING"],
            ["ninja", "-C", folder, "gpuplan", *(["-n"] if IS_SMALL else [])],
        ):
            subprocess.run(command, cwd=ROOT, stdout=sys.stderr, check=True)
        minutes = (time.monotonic() - began) / 60
    report(WHAT, f"{minutes:.1f} min", "Under 10 min", minutes < 10)


if __name__ == "__main__" and has(WHAT, "cmake", "ninja"):
    main()
