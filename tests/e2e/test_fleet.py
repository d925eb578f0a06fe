"""A real API server and Prometheus. The expected figures are worked out from support/two_clusters.py."""

import subprocess

import pytest
from pytest import approx

from support import fleet as f
from support import two_clusters
from support.mock_server import ClosedPort, kubeconfig
from support.servers import program

LINEAR = ["forecast", "--method", "linear"]


def test_inventory(gpuplan, on_east):
    result = gpuplan.json("inventory", "--strict")
    states = {"running": 12, "idle": 2, "free": 4, "error": 0, "unknown": 0, "unavailable": 0}
    assert result["summary"] == {
        "nodes": 4,
        "gpus": 18,
        "slices": 2,
        **states,
        "allocatedRatio": approx(14 / 18),
    }
    assert result["unmatched"] == [] and result["warnings"] == []
    gpus = {(gpu["node"], gpu["index"]): gpu for gpu in result["gpus"]}

    def holders(node, index):
        return [(pod["name"], pod["workload"], pod["team"]) for pod in gpus[node, index]["pods"]]

    assert holders("east-2", 1) == [("chat-9", "Deployment/chat", "assistants")]
    assert holders("east-2", 3) == [("eval-1-a", "CronJob/eval", "ml")]
    assert holders("east-2", 4) == []  # Its label names a pod that has finished.
    assert holders("east-2", 7) == []  # Its label is on a series that has ended.
    assert sorted(name for name, _, _ in holders("east-t4", 0)) == ["ocr-0", "ocr-1"]
    assert [piece["state"] for piece in gpus["east-mig", 0]["slices"]] == ["free", "running"]


def test_forecast(gpuplan, on_east):
    result = gpuplan.json(*LINEAR, "--strict")
    figures = [
        (p["name"], p["total"], p["allocated"], p["score"], p["breaksAtGrowth"], p["risk"])
        for p in result["pools"]
    ]
    assert figures == [
        ("H100-80GB-HBM3/GPU", 16, 12, approx(2.535), approx(1 / 3), "watch"),
        ("T4/VGPU", 4, 2, approx(1.3 * (0.3 + 0.5 + 0.8 * 0.5)), approx(1), "normal"),
        ("A100-SXM4-40GB/MIG/3g.20gb", 2, 1, approx(1.3 * (0.25 + 0.5 + 0.8 * 0.5)), approx(1), "normal"),
    ]
    assert result["firstBottleneck"] == {
        "cluster": "east",
        "pool": "H100-80GB-HBM3/GPU",
        "mode": "GPU",
        "constraint": "scheduling",
    }
    assert result["pools"][0]["confidence"] == "high"
    assert result["pools"][0]["peakUtilization"] == approx(10 / 16)
    east = result["clusters"][0]
    assert east["qps"] == approx(two_clusters.EAST_QPS)  # Neither the second replica nor west is added.
    assert (east["workloads"], east["replicas"], east["hpas"], east["resourceQuotas"]) == (5, 14, 1, 1)


def test_the_choice_of_store_and_label_is_printed(gpuplan, on_east):
    stderr = gpuplan.run("inventory").stderr
    assert "monitoring/prometheus:9090" in stderr and 'cluster="use1"' in stderr


def test_the_same_fleet_as_files_gives_the_same_figures(gpuplan, on_east):
    kinds = "nodes,pods,namespaces,deployments,replicasets,jobs,cronjobs,hpa,resourcequotas"
    live = [gpuplan.json("inventory"), gpuplan.json(*LINEAR)]
    for output in ("json", "yaml"):
        command = [program("kubectl"), "get", kinds, "-A", "-o", output]
        dump = subprocess.run(command, env=gpuplan.env, capture_output=True, check=True).stdout
        files = gpuplan.files(dump, f.scrape(two_clusters.east_readings()), cluster="east")
        inventory, forecast = gpuplan.json("inventory", *files), gpuplan.json(*LINEAR, *files)
        assert inventory["summary"] == live[0]["summary"] and inventory["gpus"] == live[0]["gpus"]
        # A scrape has no past and no request rate.
        differs = {"peakUtilization": None, "confidence": "medium"}
        assert forecast["pools"] == [{**pool, **differs} for pool in live[1]["pools"]]


def test_the_audit_log_shows_only_paged_reads(gpuplan, on_east, east):
    before = len(east.requests_by_gpuplan())
    gpuplan.json(*LINEAR)
    events = east.requests_by_gpuplan()[before:]
    assert {event["verb"] for event in events} == {"get", "list"}
    lists = [event for event in events if event["verb"] == "list"]
    assert all("limit=500" in event["requestURI"] for event in lists)
    resources = [event["objectRef"]["resource"] for event in lists]
    assert resources.count("pods") == 2 and "secrets" not in resources


@pytest.mark.parametrize("strict, code", [([], 0), (["--strict"], 3)])
def test_one_dead_cluster_of_three(gpuplan, east, west, prometheus, strict, code):
    dead, reader = ClosedPort(), {"token": "reader-token"}
    config = kubeconfig(
        east=(east.cluster, reader), dead=({"server": dead.url}, reader), west=(west.cluster, reader)
    )
    gpuplan.write(".kube/config", config)
    result = gpuplan.json(
        *LINEAR, "--all-contexts", "--prometheus", prometheus.url, "--growth", "40%", *strict, code=code
    )
    assert result["complete"] is False
    assert ["dead" in text and "refused" in text for text in result["warnings"]] == [True]
    assert {cluster["name"]: cluster["qps"] for cluster in result["clusters"]} == {
        "east": approx(200),
        "west": approx(30),
    }
    # Without 5% of its 12 GPUs' work east holds 16 / 11.4 = +40.4%, and west has room for those 0.6.
    route = result["actions"][0]
    assert (route["type"], route["target"]["cluster"], route["trafficRatio"]) == ("route", "west", 0.05)
    assert route["absorbsGrowth"] == approx(16 / 11.4 - 1)
