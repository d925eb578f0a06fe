"""Captures of real systems. The answers are those that their SOURCES.md gives."""

import random

import pytest
from pytest import approx

from support.program import third_party

STATES = ("running", "idle", "free", "error", "unknown", "unavailable")


@pytest.fixture
def inventory(gpuplan):
    return lambda *names: gpuplan.json(
        "inventory", *(flag for name in names for flag in ("-f", third_party(f"telemetry/{name}")))
    )


def pods(device):
    return [f"{pod['namespace']}/{pod['name']}" for pod in device["pods"]]


def profiles(gpu):
    return sorted(piece["profile"] for piece in gpu["slices"])


WORKER = "dynamo-workload/vllm-agg-0-vllmdecodeworker-s65j5"
MIG_4 = ["1g.5gb"] * 3 + ["2g.10gb"]
# For each file: the summary, and the first GPU.
ANSWERS = {
    "dcgm-h100x8-pod.prom": (
        {"gpus": 8, "slices": 0, "idle": 1, "free": 7},
        {"node": "gpu-node-1", "powerWatts": 113.611, "pods": [WORKER]},
    ),
    "promapi-h100x16-gpu-util.json": ({"nodes": 2, "gpus": 16, "idle": 1, "free": 15}, {"pods": [WORKER]}),
    "dcgm-l40s.prom": (
        {"gpus": 1, "free": 1},
        {"model": "L40S", "temperatureC": 32, "memoryTotalMiB": 46067},
    ),
    "dcgm-vgpu-a100-10c.prom": (
        {"gpus": 1},
        {"type": "GRID", "memoryTotalMiB": 10239, "powerWatts": None, "temperatureC": None, "pods": []},
    ),
    "dcgm-t4x2-fraction.prom": (
        {"gpus": 2, "idle": 1, "free": 1},
        {"memoryUsedMiB": 128, "pods": ["runai-reservation/runai-reservation-gpu-qa-mig-worker-gpu-1-kvltw"]},
    ),
    "dcgm-a100-mig-4.prom": (
        {"gpus": 1, "slices": 4, "running": 1},
        {
            "slices": MIG_4,
            "utilization": approx(0.408493 / 7),
            "memoryUsedMiB": 4409,
            "powerWatts": approx(109.5, abs=3.5),
        },
    ),
    "dcgm-a100-mig-empty.prom": ({"gpus": 1, "slices": 0}, {"type": "MIG", "memoryUsedMiB": None}),
    "dcgm-a100-scraped-twice.prom": ({"gpus": 1, "free": 1}, {"powerWatts": 45.999, "memoryTotalMiB": 40384}),
    "dcgm-old-mig-parent.prom": ({"gpus": 1}, {"model": None, "slices": ["1g.5gb"], "powerWatts": 409.692}),
    "dcgm-old-sentinel.prom": ({"gpus": 1}, {"model": None, "node": None, "temperatureC": None}),
    "node-t4x2.yaml": (
        {"gpus": 2, "slices": 0},
        {"node": "qa-mig-worker-gpu-1", "type": "FULL", "memoryTotalMiB": 15360},
    ),
    "node-a100-mig-4.yaml": ({"gpus": 1, "error": 0}, {"model": "A100-SXM4-40GB", "slices": MIG_4}),
    "pod-runai-mig.yaml": ({"gpus": 1}, {"slices": ["1g.5gb"], "pods": ["runai-team-a/job-2-0-0"]}),
    "pods-runai-fraction.yaml": ({"gpus": 1}, {"type": "FRACTION"}),
    "labels-h100-mig-mixed.json": ({"gpus": 1}, {"slices": ["1g.10gb", "1g.10gb", "2g.20gb", "3g.40gb"]}),
    "dra-slices-h100x16.yaml": ({"nodes": 2, "gpus": 16}, {"memoryTotalMiB": 81559}),
    "dra-slices-vgpu.yaml": ({"nodes": 2, "gpus": 2}, {"model": "GRID-A100-10C"}),
    "dra-claim-vgpu.yaml": ({"gpus": 1}, {"pods": ["gpu-test1/dra-gpu-example-798fccd4d-sfl2p"]}),
    "smi-gb200x4.xml": (
        {"gpus": 4, "free": 4},
        {"model": "GB200", "memoryTotalMiB": 189471, "powerWatts": 165.93},
    ),
    "smi-a100-mig.xml": ({"gpus": 1}, {"slices": ["1g.20gb"] * 4, "utilization": None, "powerWatts": 67.03}),
    "smi-t4-v11.xml": (
        {"gpus": 1, "idle": 1},
        {"memoryUsedMiB": 1032, "memoryTotalMiB": 15360, "temperatureC": 40, "powerWatts": 26.78},
    ),
    "smi-h200-mig-list.txt": (
        {"gpus": 1},
        {"model": "H200", "slices": ["1g.18gb", "1g.18gb", "2g.35gb", "3g.71gb"]},
    ),
    "smi-h200-mig.csv": (
        {"gpus": 1, "unknown": 1},
        {"type": "MIG", "memoryUsedMiB": 16959, "powerWatts": 295.01, "utilization": None},
    ),
    "topo-h200x1-ansi.txt": ({"gpus": 1}, {}),
    "topo-pcie-x4.txt": ({"gpus": 4}, {}),
    "smi-exporter-h200.prom": (
        {"gpus": 1, "running": 1},
        {"utilization": 1, "memoryUsedMiB": 32362, "memoryTotalMiB": 143771, "powerWatts": 627.4},
    ),
    "synthetic-dcgm-timesliced.prom": (
        {"gpus": 2, "running": 1, "free": 1},
        {
            "utilization": 0.72,
            "memoryUsedMiB": 9000,
            "powerWatts": 61.5,
            "pods": [f"team-a/ts-{i}" for i in range(3)],
        },
    ),
    "synthetic-shared-cluster.yaml": ({"gpus": 17, "slices": 56}, {}),
}


@pytest.mark.parametrize("name", ANSWERS)
def test_each_file_alone(inventory, name):
    result = inventory(name)
    summary, first = ANSWERS[name]
    gpu = {**result["gpus"][0], "pods": pods(result["gpus"][0]), "slices": profiles(result["gpus"][0])}
    assert {key: result["summary"][key] for key in summary} == summary
    assert {key: gpu[key] for key in first} == first
    for gpu in result["gpus"]:
        busy = (gpu["utilization"] or 0) >= 0.1 or (gpu["memoryUsedMiB"] or 0) >= 100
        assert not (busy and gpu["state"] == "free")


def test_shared_cluster(inventory):
    result = inventory("synthetic-shared-cluster.yaml")
    assert sum(pool["total"] for pool in result["pools"]) == 110
    assert {(gpu["node"], gpu["index"]): pods(gpu) for gpu in result["gpus"] if gpu["pods"]} == {
        ("hami-csv", 1): ["team-a/hami-0"],
        ("ts-node", 0): ["team-a/ts-0", "team-a/ts-1", "team-a/ts-2"],
    }
    assert result["gpus"][1]["pods"][0]["share"] == approx(3000 / 32768)


def test_inputs_about_the_same_gpus_merge(inventory):
    assert (
        inventory("dra-slices-h100x16.yaml", "promapi-h100x16-gpu-util.json", "dcgm-h100x8-pod.prom")[
            "summary"
        ]["gpus"]
        == 16
    )
    free, held = inventory("dra-slices-vgpu.yaml", "dra-claim-vgpu.yaml", "dcgm-vgpu-a100-10c.prom")["gpus"]
    assert (free["state"], held["state"], held["uuid"][:12], held["node"][-5:]) == (
        "free",
        "idle",
        "GPU-44d2411e",
        "wv2gs",
    )
    (gpu,) = inventory("smi-h200-mig-list.txt", "smi-h200-mig.csv", "topo-h200x1-ansi.txt")["gpus"]
    assert (len(gpu["slices"]), gpu["powerWatts"]) == (4, 295.01)
    (gpu,) = inventory("node-a100-mig-4.yaml", "pod-runai-mig.yaml")["gpus"]
    layout = [(piece["profile"], piece["start"], len(piece["pods"])) for piece in gpu["slices"]]
    assert layout == [("2g.10gb", 0, 0), ("1g.5gb", 4, 0), ("1g.5gb", 5, 0), ("1g.5gb", 6, 1)]
    apart = inventory("node-t4x2.yaml", "dcgm-t4x2-fraction.prom")
    assert (apart["summary"]["gpus"], len(apart["unmatched"])) == (2, 2)


def test_a_fraction_is_not_added_to_its_reservation(inventory):
    result = inventory("pods-runai-fraction.yaml")
    assert [pod["share"] for pod in result["gpus"][0]["pods"] if pod["name"] == "frac-1-0-0"] == [0.5]
    assert result["pools"][0]["held"] == 0.5


@pytest.mark.parametrize("seed", range(25))
def test_any_mix_and_order_adds_up_and_repeats_change_nothing(inventory, seed):
    draw = random.Random(seed)
    names = draw.sample(sorted(ANSWERS), draw.randint(2, 7))
    summary = inventory(*names)["summary"]
    assert sum(summary[state] for state in STATES) == summary["gpus"]
    assert inventory(*draw.sample(names * 2, len(names) * 2))["summary"] == summary


def test_topology_limits_and_the_sharers_own_figures(inventory):
    gb200 = inventory("smi-gb200x4.xml")["gpus"]
    assert {(gpu["topology"]["clique"], gpu["powerLimitWatts"]) for gpu in gb200} == {
        ("00000001-0000-0000-0000-000000000001.2", 1200)
    }
    h200 = inventory("topo-h200x1-ansi.txt")["gpus"][0]["topology"]
    assert (h200["cpuAffinity"], h200["numaNode"]) == ("0-23", 0)
    pcie = [gpu["topology"] for gpu in inventory("topo-pcie-x4.txt")["gpus"]]
    assert [each["numaNode"] for each in pcie] == [0, 0, 1, 1]
    assert (pcie[0]["gpuLinks"], len(pcie[0]["nicLinks"])) == (["X", "NODE", "SYS", "SYS"], 4)
    shared = inventory("synthetic-dcgm-timesliced.prom")["gpus"]
    assert [pod["utilization"] for pod in shared[0]["pods"]] == [0.5, 0.22, 0]
    assert sum(gpu["powerWatts"] for gpu in shared) == 75.5
    active = [
        piece["id"]
        for piece in inventory("dcgm-a100-mig-4.prom")["gpus"][0]["slices"]
        if piece["state"] == "running"
    ]
    assert active == [8]
