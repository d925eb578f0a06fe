import subprocess
import sys

import pytest

from support.program import ROOT


@pytest.mark.parametrize(
    "path, line, code",
    [
        ("fleet/a.cc", '#include "model/fleet.h"', 0),
        ("fleet/a.cc", '#include "formats/dump.h"', 1),
        ("analysis/a.cc", "auto now = std::chrono::system_clock::now();", 1),
        ("misc/a.cc", "", 1),
    ],
)
def test_the_layer_check(gpuplan, path, line, code):
    gpuplan.write(path, line)
    assert (
        subprocess.run([sys.executable, ROOT / "scripts/check_layers.py", gpuplan.folder]).returncode == code
    )


@pytest.mark.parametrize("namespace, code", [("gpuplan", 1), ("gpuplan::kueue", 0)])
def test_two_types_of_one_name_are_found(gpuplan, namespace, code):
    gpuplan.write("model/a.h", "namespace gpuplan {\nstruct Plan {};\n}")
    gpuplan.write("sched/b.h", f"namespace {namespace} {{\nclass Plan {{\n}};\n}}")
    assert (
        subprocess.run([sys.executable, ROOT / "scripts/check_layers.py", gpuplan.folder]).returncode == code
    )
