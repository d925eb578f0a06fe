"""Credentials, rights and paging against a real API server."""

import base64
import json
import subprocess

import pytest

from support import fleet as f
from support.mock_server import kubeconfig
from support.servers import HttpProxy

ALONE = ["inventory", "--prometheus", "none"]
EXEC_V1 = "client.authentication.k8s.io/v1"


def inline(path):
    return base64.b64encode(path.read_bytes()).decode()


def reads_east(gpuplan, *flags, **options):
    return gpuplan.json(*ALONE, *flags, **options)["summary"]["allocatedRatio"] == pytest.approx(14 / 18)


def test_client_certificate_as_files_and_as_data(gpuplan, on_east, certificates):
    on_east({"client-certificate": str(certificates.client), "client-key": str(certificates.client_key)})
    assert reads_east(gpuplan)
    user = {
        "client-certificate-data": inline(certificates.client),
        "client-key-data": inline(certificates.client_key),
    }
    on_east(user, certificate_authority=None, certificate_authority_data=inline(certificates.ca))
    assert reads_east(gpuplan)


def test_exec_plugin_that_gives_a_certificate(gpuplan, on_east, certificates):
    keys = {
        "clientCertificateData": certificates.client.read_text(),
        "clientKeyData": certificates.client_key.read_text(),
    }
    output = gpuplan.write("credential", {"apiVersion": EXEC_V1, "kind": "ExecCredential", "status": keys})
    on_east(
        {"exec": {"apiVersion": EXEC_V1, "command": "cat", "args": [str(output)], "interactiveMode": "Never"}}
    )
    assert reads_east(gpuplan)


def test_flags_alone(gpuplan, east, certificates):
    flags = ["--server", east.url, "--token", "reader-token"]
    assert reads_east(gpuplan, *flags, "--certificate-authority", certificates.ca)
    assert reads_east(gpuplan, *flags, "--insecure-skip-tls-verify")
    assert "not trusted" in gpuplan.error(
        *ALONE, *flags, "--certificate-authority", certificates.other_ca, code=3
    )


def test_tls_server_name(gpuplan, on_east):
    on_east(tls_server_name="api.test")
    assert reads_east(gpuplan)
    on_east(tls_server_name="other.test")
    assert "not trusted" in gpuplan.error(*ALONE, code=3)


def test_proxy_url(gpuplan, on_east, east, tmp_path):
    with HttpProxy(tmp_path) as proxy:
        on_east(proxy_url=proxy.url)
        assert reads_east(gpuplan)
        assert f"CONNECT 127.0.0.1:{east.port}" in proxy.log.read_text()


def test_impersonation(gpuplan, on_east):
    on_east({"token": "admin-token"})
    assert reads_east(gpuplan, "--as", "someone", "--as-group", "readers")
    assert 'User "someone" cannot list' in gpuplan.error(*ALONE, "--as", "someone", code=3)


def test_in_cluster(gpuplan, east, certificates):
    if subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode != 0:
        pytest.skip("a private /var/run needs user namespaces")
    folder = "/var/run/secrets/kubernetes.io/serviceaccount"
    script = f"mount -t tmpfs none /var/run && mkdir -p {folder} && cp {certificates.ca} {folder}/ca.crt"
    script += f' && echo reader-token > {folder}/token && exec "$0" "$@"'
    env = {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": str(east.port)}
    assert reads_east(gpuplan, prefix=["unshare", "-rm", "sh", "-c", script], env=env)


def test_a_token_that_is_no_longer_valid(gpuplan, on_east):
    on_east({"token": "expired-token"})
    error = gpuplan.error("inventory", code=3)
    assert "401" in error and "expired" in error and "Log in" in error and "expired-token" not in error


def test_no_rights(gpuplan, on_east):
    on_east({"token": "nobody-token"})
    error = gpuplan.error("inventory", code=3)
    assert "403 Forbidden" in error and 'needs "list" on "nodes"' in error


def test_pods_without_nodes_are_joined_to_telemetry(gpuplan, on_east, east, prometheus):
    east.allow("viewers", [{"apiGroups": [""], "resources": ["pods", "services"], "verbs": ["list"]}])
    east.wait_until(lambda: east.get("/api/v1/pods?limit=1", "viewer").status == 200)
    on_east({"token": "viewer-token"})
    result = gpuplan.json("forecast", "--method", "linear", "--prometheus", prometheus.url)
    assert result["complete"] is False
    assert result["pools"][0]["score"] == pytest.approx(2.535)
    assert result["clusters"][0]["hpas"] is None
    for resource in ("nodes", "horizontalpodautoscalers", "resourcequotas", "replicasets"):
        assert any(f'needs "list" on "{resource}"' in warning for warning in result["warnings"])


def test_owners_of_custom_and_uninstalled_kinds(gpuplan, west):
    schema = {"openAPIV3Schema": {"type": "object"}}
    spec = {
        "group": "ray.io",
        "scope": "Namespaced",
        "names": {"kind": "RayCluster", "plural": "rayclusters"},
    }
    spec["versions"] = [{"name": "v1", "served": True, "storage": True, "schema": schema}]
    kind = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
    west.create({**kind, "metadata": {"name": "rayclusters.ray.io"}, "spec": spec})
    west.wait_until(
        lambda: b"rayclusters" in west.get("/apis/ray.io/v1").body and b"ray.io" in west.get("/apis").body
    )
    cluster = {**f.workload("RayCluster/c", owner="RayJob/train"), "apiVersion": "ray.io/v1"}

    west.create(cluster, f.pod("head", owner="RayCluster/c", spec={"nodeSelector": {"ray": "yes"}}))
    west.create(f.node("west-ray", 1, f.T4, {"ray": "yes"}))
    try:
        gpuplan.write(".kube/config", kubeconfig(west=(west.cluster, {"token": "admin-token"})))
        result = gpuplan.json(
            "forecast", "--prometheus", "none", "--utilization", "10%", "--gpu-model", "T4", "--strict"
        )
        assert [each["workload"] for each in result["pools"][0]["workloads"]] == ["RayJob/train"]
    finally:
        west.delete("/api/v1/namespaces/ml/pods/head", "/api/v1/nodes/west-ray")


def test_a_list_that_expires_is_read_again(gpuplan, serve, east, etcd):
    statuses = []

    def compact_once_between_pages(request):
        if "continue" in request.query and not statuses:
            etcd.compact()
        reply = east.get(request.target, "reader")
        if "continue" in request.query:
            statuses.append(json.loads(reply.body).get("code", 200))
        return reply

    assert reads_east(gpuplan, "--server", serve(compact_once_between_pages).url)
    assert statuses == [410, 200]
