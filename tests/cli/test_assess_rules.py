"""Each rule of `assess`: a case that fires, and a near miss."""

import re

import pytest

from support.program import ROOT
from support.results import rules
from support.snapshots import (
    BLOCK,
    CLIQUE,
    CONTAINERD,
    CORDON,
    DRIVER,
    GPU,
    HEALTH,
    KERNEL,
    SYSCTL,
    assess,
    gpu_node,
    snapshot,
)

OLD = "570.172.08"
NO_CLIQUE = "00000000-0000-0000-0000-000000000000.0"
MIG = "nvidia.com/mig."
UPGRADE = "nvidia.com/gpu-driver-upgrade-state"
L4 = {f"{GPU}.count": "1", f"{GPU}.product": "NVIDIA-L4", DRIVER: "580.82.07"}
NO_RDMA = {"OS.kmod.efa": None}
NO_PLUGIN = {"K8s.image.aws-efa-k8s-device-plugin": None}
KUBELET = "SystemD.kubelet.service"
SWAP = {"a1": {"feature.node.kubernetes.io/memory-swap": "true"}}


def on(node, labels):
    return {"labels": {node: labels}}


def reads(readings):
    return {"readings": readings}


def tainted(key):
    return {"taints": {"head": [(f"node.kubernetes.io/{key}", "", "NoSchedule")]}}


def hardware(count, loaded=True):
    return reads({"GPU.hardware": {"gpu-present": count > 0, "gpu-count": count, "driver-loaded": loaded}})


def mig(layout, strategy):
    return {**on("l4", {**L4, MIG + "config": layout}), **reads({"K8s.policy.mig.strategy": strategy})}


# rule, severity, what fires it, what nearly does
CASES = [
    (
        "remediation-failed",
        "critical",
        on("l4", {HEALTH: "remediation-failed"}),
        on("l4", {HEALTH: "remediation-succeeded"}),
    ),
    ("node-quarantined", "risk", on("l4", {HEALTH: "draining"}), on("l4", {HEALTH: "healthy"})),
    (
        "driver-upgrade-failed",
        "risk",
        on("a2", {UPGRADE: "upgrade-failed"}),
        on("a2", {UPGRADE: "upgrade-done"}),
    ),
    ("node-not-ready", "risk", tainted("not-ready"), tainted("not-ready-yet")),
    ("node-not-ready", "risk", tainted("unreachable"), tainted("reserved")),
    (
        "node-cordoned",
        "watch",
        tainted("unschedulable"),
        {"taints": {"a1": [(GPU, "present", "NoSchedule")]}},
    ),
    ("driver-skew", "risk", on("b3", {DRIVER: OLD}), on("b3", {DRIVER: None})),
    ("drivers-differ", "watch", on("l4", {**L4, DRIVER: OLD}), on("l4", L4)),
    ("kernel-skew", "watch", on("b3", {KERNEL: "6.8.0-1030-aws"}), on("head", {KERNEL: "6.8.0-1030-aws"})),
    (
        "driver-off-policy",
        "watch",
        reads({"K8s.policy.driver.version": OLD}),
        reads({"K8s.policy.driver.version": "580"}),
    ),
    (
        "driver-off-policy",
        "watch",
        reads({"K8s.policy.driver.version": "580.8"}),
        reads({"K8s.policy.driver.version": OLD, "K8s.policy.driver.enabled": "false"}),
    ),
    ("clique-degraded", "risk", {"taints": {"a2": [CORDON]}}, {"taints": {"head": [CORDON]}}),
    ("clique-short", "watch", on("a4", gpu_node("a")), on("l4", {**L4, CLIQUE: "c.1"})),
    (
        "clique-missing",
        "risk",
        on("c1", {**gpu_node("c"), CLIQUE: NO_CLIQUE}),
        on("l4", {**L4, CLIQUE: NO_CLIQUE}),
    ),
    ("clique-split", "risk", on("b1", {BLOCK: "block-a"}), on("head", {BLOCK: "block-a"})),
    (
        "mig-failed",
        "risk",
        on("a2", {MIG + "config.state": "failed"}),
        on("a2", {MIG + "config.state": "success"}),
    ),
    (
        "mig-pending",
        "watch",
        on("a2", {MIG + "config.state": "pending"}),
        on("a2", {MIG + "config.state": "success"}),
    ),
    (
        "mig-invalid",
        "risk",
        on("m", {f"{GPU}.product": "A100-MIG-INVALID"}),
        on("m", {f"{GPU}.product": "A100-MIG-1g.5gb"}),
    ),
    ("mig-not-offered", "risk", mig("all-1g.10gb", "none"), mig("all-disabled", "none")),
    ("mig-not-offered", "risk", mig("all-balanced", "none"), mig("all-balanced", "mixed")),
    ("rdma-unused", "watch", reads(NO_PLUGIN), reads({**NO_PLUGIN, **NO_RDMA})),
    (
        "rdma-unused",
        "watch",
        reads({**NO_PLUGIN, **NO_RDMA, "OS.kmod.mlx5_ib": True}),
        reads({"K8s.image": None}),
    ),
    (
        "unit-down",
        "critical",
        reads({KUBELET: {"LoadState": "loaded", "ActiveState": "failed"}}),
        reads({KUBELET: {"LoadState": "not-found", "ActiveState": "failed"}}),
    ),
    (
        "unit-down",
        "critical",
        reads({CONTAINERD + "ActiveState": "inactive"}),
        reads({CONTAINERD + "ActiveState": "inactive", "K8s.node.container-runtime-id": "cri-o://1.31"}),
    ),
    (
        "memlock-low",
        "risk",
        reads({CONTAINERD + "LimitMEMLOCK": 8 << 20}),
        reads({CONTAINERD + "LimitMEMLOCK": 8 << 20, **NO_RDMA}),
    ),
    (
        "memlock-low",
        "watch",
        reads({CONTAINERD + "LimitMEMLOCK": 64 << 30}),
        reads({CONTAINERD + "LimitMEMLOCK": 8 << 20, CONTAINERD + "LoadState": "not-found"}),
    ),
    (
        "runtime-unit-unsafe",
        "watch",
        reads({CONTAINERD + "KillMode": "control-group"}),
        reads({KUBELET + ".KillMode": "control-group"}),
    ),
    (
        "runtime-unit-unsafe",
        "watch",
        reads({CONTAINERD + "LimitNOFILE": 65535}),
        reads({CONTAINERD + "LimitNOFILE": 65536}),
    ),
    (
        "runtime-unit-unsafe",
        "watch",
        reads({CONTAINERD + "Delegate": False}),
        reads({CONTAINERD + "Delegate": None}),
    ),
    ("gpus-missing", "critical", reads({"GPU.smi.gpu-count": 3}), reads({"GPU.smi": {"gpu-count": 0}})),
    ("gpus-missing", "critical", hardware(5), hardware(4)),
    ("driver-not-loaded", "risk", hardware(4, loaded=False), hardware(0, loaded=False)),
    (
        "persistence-off",
        "watch",
        reads({"GPU.smi.gpu.persistence-mode": "Disabled"}),
        reads({"GPU.smi.gpu.persistence-mode": "N/A"}),
    ),
    (
        "no-hugepages",
        "watch",
        reads({SYSCTL + "vm/nr_hugepages": "0"}),
        reads({SYSCTL + "vm/nr_hugepages": "0", "OS.grub.hugepages": "5128"}),
    ),
    (
        "no-hugepages",
        "normal",
        reads({SYSCTL + "vm/nr_hugepages": "0", "OS.grub": None}),
        reads({"OS.grub": None}),
    ),
    (
        "sysctl-untuned",
        "watch",
        reads({SYSCTL + "vm/overcommit_memory": "0"}),
        reads({SYSCTL + "vm/overcommit_memory": None}),
    ),
    (
        "sysctl-untuned",
        "watch",
        {**reads({SYSCTL + "vm/swappiness": "60"}), "labels": SWAP},
        reads({SYSCTL + "vm/swappiness": "60"}),
    ),
    (
        "sysctl-untuned",
        "normal",
        reads({SYSCTL + "vm/min_free_kbytes": "1000000"}),
        reads({SYSCTL + "vm/min_free_kbytes": "1000001"}),
    ),
]


def test_no_rule_fires_on_a_sound_cluster(gpuplan):
    assert rules(assess(gpuplan, snapshot(), "--fail-on", "watch")) == []


@pytest.mark.parametrize("rule, severity, fires, misses", CASES, ids=[case[0] for case in CASES])
def test_a_rule(gpuplan, rule, severity, fires, misses):
    found = [each for each in assess(gpuplan, snapshot(**fires))["findings"] if each["rule"] == rule]
    assert [each["severity"] for each in found] == [severity]
    assert found[0]["fix"] and re.search(r"\b(K8s|GPU|OS|SystemD|NodeTopology)\.", found[0]["evidence"])
    assert rule not in rules(assess(gpuplan, snapshot(**misses)))


def test_every_documented_rule_has_a_case():
    flags = (ROOT / "docs/assess.md").read_text().split("## Flags")[1].split("\n## ")[0]
    assert set(re.findall(r"^\| `([a-z-]+)` \|", flags, re.MULTILINE)) == {case[0] for case in CASES}


def test_the_gravest_come_first_and_name_their_nodes(gpuplan):
    labels = {"b2": {HEALTH: "remediation-failed"}, "a3": {DRIVER: OLD}}
    document = snapshot({"GPU.smi.gpu.persistence-mode": "Disabled"}, labels)
    result = assess(gpuplan, document, "--fail-on", "critical", code=1)
    assert [(each["rule"], each["subject"]) for each in result["findings"]] == [
        ("remediation-failed", "b2"),
        ("driver-skew", "a3"),
        ("clique-degraded", "b.1"),
        ("persistence-off", "a1"),
    ]
    assert [node["name"] for node in result["nodes"] if node["skewed"]] == ["a3"]


def test_gpu_tuning_is_not_asked_of_a_node_without_gpus(gpuplan):
    document = snapshot({"GPU.smi": {"gpu-count": 0}, SYSCTL + "vm/nr_hugepages": "0"})
    document["metadata"]["source-node"] = "head"
    result = assess(gpuplan, document)
    assert rules(result) == [] and "without GPUs" in result["warnings"][0]
    assert (result["identity"]["gpusOnNode"], result["identity"]["totalGpus"]) == (0, 24)
