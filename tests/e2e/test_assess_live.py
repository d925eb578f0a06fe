"""`assess` and `diff` against a real API server, under the rights that we ship."""

import json

import pytest

from support import fleet as f
from support.results import rules
from support.servers import ApiServer, shipped_rules
from support.snapshots import DRIVER, config_map, said, snapshot

POLICIES = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": "clusterpolicies.nvidia.com"},
    "spec": {
        "group": "nvidia.com",
        "scope": "Cluster",
        "names": {"kind": "ClusterPolicy", "plural": "clusterpolicies"},
        "versions": [
            {
                "name": "v1",
                "served": True,
                "storage": True,
                "schema": {
                    "openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
                },
            }
        ],
    },
}


@pytest.fixture(scope="module")
def api(tmp_path_factory, etcd, certificates):
    operator = f.pod("operator", "n0", gpus=0, ns="gpu-operator")
    operator["spec"]["containers"][0]["image"] = "registry.example/nvidia/gpu-operator:v25.3.3"
    policy = {"apiVersion": "nvidia.com/v1", "kind": "ClusterPolicy", "metadata": {"name": "cluster-policy"}}
    with ApiServer(tmp_path_factory.mktemp("assess"), etcd, certificates) as server:
        server.allow("readers", shipped_rules())
        server.install(POLICIES)
        server.create(
            f.namespace("gpu-operator"),
            *(f.node(f"n{i}", labels={DRIVER: "570.1" if i == 2 else "580.2"}) for i in range(3)),
            operator,
            {**policy, "spec": {"psa": {"enabled": True}}},
            config_map(snapshot(), name="old"),
            config_map(snapshot({"GPU.smi.driver": "590.1"}), "snapshot.json", name="new"),
        )
        yield server


def test_a_live_cluster(gpuplan, api):
    gpuplan.write(".kube/config", api.kubeconfig("reader"))
    result = gpuplan.json("assess", "--strict")
    assert result["identity"]["kubernetesVersion"] == json.loads(api.get("/version").body)["gitVersion"]
    assert (result["identity"]["totalGpus"], rules(result)) == (24, ["driver-skew"])
    assert said(result)["security/psa"] == "true" and result["images"][0]["tag"] == "v25.3.3"


def test_snapshots_in_config_maps(gpuplan, api):
    old, new = "cm://gpu-operator/old", "cm://gpu-operator/new"
    gpuplan.write(".kube/config", api.kubeconfig("admin"))
    assert gpuplan.json("assess", old)["recipeCommand"].endswith(f"--os ubuntu --snapshot {old}")
    assert "590.1" in gpuplan.run("diff", old, new, "--fail-on", "risk", code=1).stdout
    assert "no such ConfigMap" in gpuplan.error("assess", "cm://gpu-operator/absent", code=3)
    assert "cm://NAMESPACE/NAME" in gpuplan.error("assess", "cm://old", code=2)
    gpuplan.write(".kube/config", api.kubeconfig("reader"))
    assert "configmaps" in gpuplan.error("assess", old, code=3)
