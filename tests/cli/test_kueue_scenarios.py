"""Synthetic scenarios, with the decisions that Kueue v0.19.2 made in them: see docs/testing.md."""

import json
import tarfile

import pytest

from support.program import ROOT

with tarfile.open(ROOT / "tests/data/kueue-scenarios.tar.xz") as archive:
    FILES = {each.name: archive.extractfile(each).read() for each in archive if each.isfile()}
SCENARIOS = sorted({name.split("/")[0] for name in FILES})


def decisions(step):
    """Kueue's messages date from its last attempt, so they are left out."""
    workloads = {
        name: {key: value for key, value in workload.items() if key not in ("message", "otherMessage")}
        for name, workload in step["workloads"].items()
    }
    return {**step, "workloads": workloads}


def test_the_archive_is_whole():
    assert len(SCENARIOS) == 174 and len(FILES) == 3 * 174


@pytest.mark.parametrize("name", SCENARIOS)
def test_every_step_is_decided_as_kueue_did(gpuplan, name):
    cluster, steps = (gpuplan.write(file, FILES[f"{name}/{file}"]) for file in ("cluster.yaml", "steps.yaml"))
    result = gpuplan.json("simulate", "-f", cluster, "--steps", steps)
    expected = json.loads(FILES[f"{name}/expected.json"])["steps"]
    assert len(result["steps"]) == len(expected)
    for ours, kueues in zip(result["steps"], expected):
        assert decisions(ours) == decisions(kueues)
        assert all(each["message"] for each in ours["workloads"].values() if each["state"] == "pending")
    assert result["confidence"] == "high" and not result["findings"]
