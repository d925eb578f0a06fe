import yaml

from support import fleet as f
from support import incidents, two_clusters
from support import stacks as s
from support.captures import numbers, text_of
from support.mock_server import kubeconfig
from support.servers import Prometheus


def test_doctor_names_each_missing_right_and_its_rule_fixes_them(gpuplan, on_east, east):
    on_east({"token": "newcomer-token"})
    missing = {
        (right["verb"], right["resource"]) for right in gpuplan.json("doctor", code=3)["missingRights"]
    }
    listed = (
        "nodes pods namespaces resourcequotas services horizontalpodautoscalers resourceslices resourceclaims"
    )
    owners = "deployments replicasets statefulsets daemonsets jobs cronjobs"
    scheduling = "limitranges priorityclasses runtimeclasses events"
    assert missing == {("list", resource) for resource in f"{listed} {owners} {scheduling}".split()} | {
        ("get", "services/proxy")
    }

    printed = gpuplan.run("doctor", code=3).stdout
    east.allow("newcomers", yaml.safe_load(printed[printed.index("apiVersion:") :])["rules"])
    east.wait_until(lambda: east.get("/api/v1/nodes", "newcomer").status == 200)
    gpuplan.run("forecast", "--strict")
    assert gpuplan.json("doctor")["missingRights"] == []
    assert {event["verb"] for event in east.requests_by_gpuplan()} == {"get", "list"}


def test_live_captured_and_redacted_runs_give_the_same_numbers(gpuplan, on_east, prometheus):
    source = [
        "--prometheus",
        prometheus.url,
        "--prometheus-token",
        "store-token",
        "--at",
        two_clusters.NOW + 30,
    ]
    gpuplan.run("capture", *source, "--window", "3d", "--out", "plain", "--strict")
    gpuplan.run("capture", *source, "--window", "3d", "--out", "redacted", "--redact")
    for command in ("inventory", "forecast"):
        live = numbers(gpuplan.json(command, *source))
        assert (
            numbers(gpuplan.json(command, "-f", "plain"))
            == live
            == numbers(gpuplan.json(command, "-f", "redacted"))
        )
    plain = text_of(gpuplan.folder / "plain")
    assert "-token" not in plain and '"history","signal":"requestsPerSecond"' in plain
    assert not [
        name
        for name in ("east", "chat", "assistants", "127.0.0.1")
        if name in text_of(gpuplan.folder / "redacted")
    ]


def test_incidents_from_prometheus_are_those_from_files(gpuplan, tmp_path):
    objects = gpuplan.files(incidents.objects())
    expected = gpuplan.json("inventory", *objects, *gpuplan.files(f.api_reply(incidents.series())))
    with Prometheus(tmp_path, incidents.series()) as store:
        result = gpuplan.json("inventory", *objects, "--prometheus", store.url, "--at", incidents.NOW)
    assert len(result["incidents"]) == 2
    assert (result["incidents"], result["findings"]) == (expected["incidents"], expected["findings"])


def test_resource_slices_from_the_api_server(gpuplan, west):
    devices = [s.dra_device(f"gpu-{i}", uuid=f"GPU-dra-{i}") for i in range(2)]
    west.create(
        f.node("dra", product=None, capacity={"cpu": 1}), s.resource_slice("dra", devices, node="dra")
    )
    try:
        gpuplan.write(".kube/config", kubeconfig(west=(west.cluster, {"token": "reader-token"})))
        summary = gpuplan.json("inventory", "--prometheus", "none", "--node", "dra")["summary"]
        assert (summary["gpus"], summary["free"]) == (2, 2)
    finally:
        west.delete("/apis/resource.k8s.io/v1/resourceslices/dra", "/api/v1/nodes/dra")
