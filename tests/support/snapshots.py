"""Builds AICR snapshots, in the collector's encodings."""

import json

import yaml

from support.program import third_party

UNLIMITED = 2**64 - 1
GPU = "nvidia.com/gpu"
DRIVER = "nvidia.com/cuda.driver-version.full"
KERNEL = "feature.node.kubernetes.io/kernel-version.full"
CLIQUE = "nvidia.com/gpu.clique"
BLOCK = "network.topology.nvidia.com/accelerator"
HEALTH = "dgxc.nvidia.com/nvsentinel-state"
CORDON = ("node.kubernetes.io/unschedulable", "", "NoSchedule")
SYSCTL = "OS.sysctl./proc/sys/"
CONTAINERD = "SystemD.containerd.service."

# A cluster on which no rule fires.
SOUND = {
    "K8s.server": {"version": "v1.34.2-eks-b3126f4", "platform": "linux/amd64"},
    "K8s.image": {"aws-efa-k8s-device-plugin": "v0.5.3", "gpu-operator": "v25.3.3", "shop": "1.0"},
    "K8s.policy": {"driver.enabled": "true", "driver.version": "580.82.07", "mig.strategy": "single"},
    "K8s.node": {
        "container-runtime-id": "containerd://1.7.28",
        "kernel-version": "6.8.0-1036-aws",
        "os-image": "Ubuntu 24.04.3 LTS",
        "provider-id": "aws:///us-east-1a/i-0abc",
        "source-node": "a1",
    },
    "GPU.smi": {
        "cuda-version": "13.0",
        "driver": "580.82.07",
        "gpu-count": 4,
        "gpu.model": "NVIDIA GB200",
        "gpu.persistence-mode": "Enabled",
    },
    "OS.grub": {"iommu": "pt", "ro": ""},
    "OS.sysctl": {
        "/proc/sys/fs/file-max": "9223372036854775807",
        "/proc/sys/fs/file-nr": "1024\t0\t9223372036854775807",
        "/proc/sys/kernel/threads-max": "8000000",
        "/proc/sys/vm/min_free_kbytes": "2097152",
        "/proc/sys/vm/nr_hugepages": "5128",
        "/proc/sys/vm/overcommit_memory": "1",
        "/proc/sys/vm/swappiness": "10",
    },
    "OS.kmod": {"efa": True, "ib_core": True, "nvidia": True},
    "OS.release": {"ID": "ubuntu", "PRETTY_NAME": "Ubuntu 24.04.3 LTS", "VERSION_ID": "24.04"},
    "SystemD.containerd.service": {
        "ActiveState": "active",
        "CPUUsageNSec": 1000,
        "Delegate": True,
        "KillMode": "process",
        "LimitMEMLOCK": UNLIMITED,
        "LimitNOFILE": UNLIMITED,
        "LoadState": "loaded",
    },
    "SystemD.kubelet.service": {"ActiveState": "inactive", "LoadState": "not-found"},
}


def gpu_node(clique):
    return {
        f"{GPU}.count": "4",
        f"{GPU}.product": "NVIDIA-GB200",
        DRIVER: "580.82.07",
        KERNEL: "6.8.0-1036-aws",
        CLIQUE: f"{clique}.1",
        BLOCK: f"block-{clique}",
        "example.com/rack": f"rack-{clique}",
        "node-pool": "gpu",
    }


def sound_nodes():
    """Two cliques of three GPU nodes, and a node with no GPU."""
    nodes = {f"{clique}{i}": gpu_node(clique) for clique in "ab" for i in (1, 2, 3)}
    return {**nodes, "head": {"node-pool": "system"}}


def node_list(names, most):
    names = sorted(names)
    return ",".join(names[:most]) + (f" (+{len(names) - most} more)" if most and len(names) > most else "")


def topology(nodes, taints, most):
    by_label, by_taint = {}, {}
    for name, labels in nodes.items():
        for key, value in {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux", **labels}.items():
            if value is not None:
                by_label.setdefault(key, {}).setdefault(value, []).append(name)
        for key, value, effect in taints.get(name, []):
            by_taint.setdefault(key, {}).setdefault((effect, value), []).append(name)
    label = {
        key if len(values) == 1 else f"{key}.{value}": f"{value}|{node_list(names, most)}"
        for key, values in by_label.items()
        for value, names in values.items()
    }
    taint = {}
    for key, settings in by_taint.items():
        for (effect, value), names in settings.items():
            text = f"{value}|{node_list(names, most)}"
            taint |= {key: f"{effect}|{text}"} if len(settings) == 1 else {f"{key}.{effect}": text}
    summary = {"node-count": len(nodes), "label-count": len(label), "taint-count": len(taint)}
    return {"NodeTopology.summary": summary, "NodeTopology.taint": taint, "NodeTopology.label": label}


def snapshot(readings=None, labels=None, taints=None, nodes=None, most=None):
    """The sound cluster, with readings by path and labels by node changed. None takes one away."""
    nodes = sound_nodes() if nodes is None else dict(nodes)
    for name, changes in (labels or {}).items():
        nodes[name] = {**nodes.get(name, {}), **changes}
    sections = {name: dict(entries) for name, entries in SOUND.items()}
    sections |= topology(nodes, taints or {}, most) if nodes else {}
    for path, value in (readings or {}).items():
        *name, key = path.split(".", 3 if path.startswith("SystemD") else 2)
        if len(name) == (2 if path.startswith("SystemD") else 1):
            sections[path] = value
        else:
            sections.setdefault(".".join(name), {})[key] = value
    measurements = {}
    for name, entries in sections.items():
        if entries is not None:
            kind, subtype = name.split(".", 1)
            data = {key: value for key, value in sorted(entries.items()) if value is not None}
            measurements.setdefault(kind, []).append({"subtype": subtype, "data": data})
    return {
        "kind": "Snapshot",
        "apiVersion": "aicr.nvidia.com/v1alpha1",
        "metadata": {"source-node": "a1", "timestamp": "2026-04-01T00:00:00Z", "version": "0.11.1"},
        "measurements": [{"type": kind, "subtypes": subtypes} for kind, subtypes in measurements.items()],
    }


def as_yaml(document):
    return yaml.safe_dump(document, sort_keys=False, width=10**6)


def config_map(document, key="snapshot.yaml", name="snapshot"):
    text = json.dumps(document) if key.endswith("json") else as_yaml(document)
    metadata = {"name": name, "namespace": "gpu-operator"}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {key: text}}


def assess(gpuplan, document, *flags, **options):
    return gpuplan.json("assess", gpuplan.write("snapshot", document).name, *flags, **options)


def diff(gpuplan, *documents, flags=(), **options):
    names = [gpuplan.write(f"s{i}", document).name for i, document in enumerate(documents)]
    return gpuplan.json("diff", *names, *flags, **options)


def statements(result):
    """Each of the report's, by "SECTION/ID"."""
    sections = {insight["id"]: insight["statements"] for insight in result["insights"]}
    sections |= {"summary": result["summary"], "system": result["system"]}
    return {f"{name}/{each['id']}": each for name, section in sections.items() for each in section}


def said(result):
    return {name: each["value"] for name, each in statements(result).items()}


def sample(name):
    return third_party(f"aicr/{name}.yaml")
