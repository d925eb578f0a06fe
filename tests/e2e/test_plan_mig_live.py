"""A MIG plan's own manifests and commands, carried out with kubectl on a real API server and scheduler.

The test does the part of the GPU Operator: it reads the applied ConfigMap and sets what the node offers.
"""

import json
import os
import shlex
import subprocess
from collections import Counter

import pytest
import yaml

from support import fleet as f
from support.mig_fleet import Fleet
from support.past import NOW, json_text
from support.servers import ApiServer, Scheduler, path_of, program, shipped_rules

PODS = "/api/v1/namespaces/ml/pods"


@pytest.fixture
def api(tmp_path_factory, etcd, certificates):
    with ApiServer(tmp_path_factory.mktemp("mig"), etcd, certificates) as server:
        server.allow("readers", shipped_rules())
        yield server


def deployment(workload):
    labels = {"app": workload.name}
    template = {"metadata": {"labels": labels}, "spec": workload.pod_spec()}
    spec = {"replicas": len(workload.on), "selector": {"matchLabels": labels}, "template": template}
    return f.workload(f"Deployment/{workload.name}") | {"spec": spec}


def act_as_operator(admin, node, files):
    labels = admin.call("GET", path_of(node.object()))["metadata"]["labels"]
    offers, found = Counter({f.GPU: 0}), {"nvidia.com/mig.config.state": "success"}
    if "nvidia.com/mig.config" in labels:
        for entry in files["config.yaml"]["mig-configs"][labels["nvidia.com/mig.config"]]:
            gpus = node.gpus if entry["devices"] == "all" else len(entry["devices"])
            for profile, count in entry.get("mig-devices", {None: 1}).items():
                offers[node.resource(profile)] += gpus * count
    else:
        (shared,) = files[labels["nvidia.com/device-plugin.config"]]["sharing"]["timeSlicing"]["resources"]
        offers[f"{shared['name']}.shared"] = node.gpus * shared["replicas"]
        found = {"nvidia.com/gpu.replicas": str(shared["replicas"])}
    status = {"capacity": f.text_values(offers), "allocatable": f.text_values(offers)}
    admin.call("PATCH", f"{path_of(node.object())}/status", {"status": status})
    admin.call("PATCH", path_of(node.object()), {"metadata": {"labels": found}})


def test_the_plan_is_accepted_and_every_pod_gets_a_device(gpuplan, api, tmp_path):
    fleet = Fleet()
    a, b, t4 = fleet.node("a", 4, labels={"pool": "ml"}), fleet.node("b", 2), fleet.node("t4", 1, f.T4)
    fleet.workload("small", [a, b, b])
    fleet.workload("large", [a], 0.3, 12_000, spec={"nodeSelector": {"pool": "ml"}})
    fleet.workload("light", [t4, fleet.node("t4-too", 1, f.T4)])
    api.create(
        f.namespace("ml"), f.namespace("gpu-operator"), *fleet.objects(), *map(deployment, fleet.workloads)
    )
    reader = gpuplan.write("reader", api.kubeconfig("reader"))
    environment = {
        **os.environ,
        "KUBECONFIG": str(gpuplan.write("admin", api.kubeconfig("admin"))),
        "HOME": str(tmp_path),
    }

    def kubectl(command):
        words = [program("kubectl"), *shlex.split(command)[1:]]
        done = subprocess.run(
            words, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=60
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def plan(*flags):
        dump = kubectl("kubectl get nodes,pods,deployments -A -o json")
        files = gpuplan.files(dump, json_text(f.api_reply(fleet.series())))
        return gpuplan.run("plan", "mig", *files, "--at", NOW, *flags).stdout

    result = json.loads(plan("-o", "json"))
    assert result["summary"]["freedGpus"] == 4
    plan("--out", "plan.yaml")
    kubectl("kubectl apply --server-side --validate=strict -f plan.yaml")
    admin = api.connect()
    stored = [admin.call("GET", path_of(manifest))["data"] for manifest in result["manifests"]]
    files = {name: yaml.safe_load(text) for data in stored for name, text in data.items()}

    # With no kubelet to end them, evicted pods would stay for ever.
    kubectl("kubectl delete pods --all -n ml --force --grace-period=0")
    for row in result["nodes"]:
        drain, label, wait, uncordon = row["commands"]
        kubectl(drain), kubectl(label)
        act_as_operator(admin, next(node for node in fleet.nodes if node.name == row["node"]), files)
        kubectl(wait), kubectl(uncordon)
    for row in result["workloads"]:
        kubectl(row["command"])

    with Scheduler(tmp_path, api) as scheduler:
        for workload in fleet.workloads:
            template = admin.call("GET", path_of(deployment(workload)))["spec"]["template"]
            api.create(*({**f.pod(name), "spec": template["spec"]} for name, _ in workload.pods()))
        scheduler.wait_until(
            lambda: all("nodeName" in pod["spec"] for pod in admin.call("GET", PODS)["items"])
        )
    placed = {pod["metadata"]["name"]: pod["spec"]["nodeName"] for pod in admin.call("GET", PODS)["items"]}
    assert placed == {row["pod"]: row["node"] for row in result["pods"]}
    gpus = gpuplan.json("inventory", "--kubeconfig", reader)["gpus"]
    assert sum(gpu["type"] == "FULL" and gpu["state"] == "free" for gpu in gpus) == 2 + 4
