"""Published snapshots. The answers were read from them with a YAML parser, and are model-labelled."""

import copy
import random

import pytest
import yaml

from support.results import rules
from support.snapshots import assess, said, sample, statements

H100, GB200 = "NVIDIA H100 80GB HBM3", "NVIDIA GB200"
METAL = "synthetic-metal3-gb300-configmap"
KIND = "kind-kwok-h100-abridged"
FIELDS = "provider kubernetesVersion nodeCount gpuNodeCount gpuModel gpusOnNode totalGpus"
FIELDS += " driverVersion cudaVersion"
EKS_H100 = ("EKS", "v1.30.14-eks-3025e55", None, None, H100, 8, None, "570.133.20", "12.8")
EKS_GB200 = ("EKS", "v1.33.5-eks-3025e55", None, None, GB200, 4, None, "580.82.07", "13.1")

# The identity, part of the OS's name, and the criteria.
ANSWERS = {
    "eks-h100": (EKS_H100, "22.04.5", "eks h100 ubuntu"),
    "eks-h100-cns": (EKS_H100, "22.04.5", "eks h100 ubuntu"),
    "eks-gb200": (("EKS", "v1.34.2-eks-b3126f4", *EKS_GB200[2:]), "24.04.3", "eks gb200 ubuntu"),
    "eks-gb200-eidos": (EKS_GB200, "22.04.5", "eks gb200 ubuntu"),
    "eks-gb200-dgxc": (EKS_GB200, "24.04", "eks gb200 ubuntu"),
    "eks-gb200-dgxc-flat": ((*EKS_GB200[:5], None, *EKS_GB200[6:]), None, "eks gb200 -"),
    "openshift-l4": (
        ("OpenShift on AWS", "v1.31.14", 3, 1, "NVIDIA-L4", 1, 1, "580.105.08", "13.0"),
        "CoreOS 418",
        "ocp - -",
    ),
    KIND: (
        ("kind", "v1.36.1", 7, 4, "NVIDIA-H100-80GB-HBM3", 0, 32, "570.86", None),
        "Debian GNU/Linux 13",
        "kind h100 -",
    ),
    METAL: (
        ("Metal3", "v1.34.2", 13, 12, "NVIDIA GB300", 4, 48, "580.126.16", "13.0"),
        "24.04.3",
        "metal3 gb300 ubuntu",
    ),
}
HUGEPAGES = {"eks-h100": 21121, "eks-h100-cns": 21121, "eks-gb200": 0}


def report(gpuplan, name, *flags):
    return gpuplan.json("assess", sample(name), *flags)


@pytest.mark.parametrize("name", ANSWERS)
def test_the_identity_and_the_criteria(gpuplan, name):
    identity, os, criteria = ANSWERS[name]
    result = report(gpuplan, name)
    assert tuple(result["identity"][field] for field in FIELDS.split()) == identity
    assert os in result["identity"]["os"] if os else result["identity"]["os"] is None
    assert " ".join(result["criteria"][key] or "-" for key in ("service", "accelerator", "os")) == criteria
    assert any("OS.release says 24.04" in each for each in result["warnings"]) == (os == "22.04.5")
    assert result["complete"]


@pytest.mark.parametrize("name", [name for name in ANSWERS if name.startswith("eks")])
def test_the_eks_clusters(gpuplan, name):
    result = report(gpuplan, name)
    told = said(result)
    signals = ("persistence", "swappiness", "min-free", "hugepages", "memlock", "nofile")
    assert [told[f"signals/{each}"] for each in signals] == [
        *("Disabled", "60", "65536", str(HUGEPAGES.get(name, 15841))),
        *("unlimited", "unlimited"),
    ]
    assert "efa" in told["networking/rdma-modules"] and "gdrdrv" in told["system/gpu-modules"]
    assert "NVSentinel" in told["management/health-monitor"]
    assert told["system/containerd-unit"] == "active"
    assert told["system/kubelet-unit"] == told["system/docker-unit"] == "no unit of this name"
    assert [each["rule"] for each in result["findings"] if each["severity"] != "normal"] == [
        "persistence-off"
    ]
    operator = next(each["tag"] for each in result["images"] if each["image"] == "gpu-operator")
    if "h100" in name:
        assert operator == "v25.3.0" and "Run:ai" in told["scheduling/schedulers"]
    else:
        assert operator == "v25.3.3" and "DRA driver" in told["security/dra"]
    if name == "eks-gb200":
        assert told["signals/boot-hugepages"] == "hugepages=5128, hugepagesz=2M"


def test_openshift(gpuplan):
    result = report(gpuplan, "openshift-l4")
    told = said(result)
    assert told["provider/instance-types"] == "m5.xlarge (2 nodes), g6.xlarge (1 node)"
    assert told["gpu/gpu-memory"] == "23034 (1 node)" and told["system/runtime"].startswith("cri-o")
    assert (told["signals/swappiness"], told["signals/threads-max"]) == ("30", "122149")
    assert "unit-down" not in rules(result) and "gpus-missing" not in rules(result)
    assert "K8s.policy" in [each["path"] for each in result["lacking"]]
    assert "v26.3.0" in [each["tag"] for each in result["images"] if each["component"] == "GPU Operator"]
    for section, count in (("label", 135), ("taint", 1)):
        assert len(report(gpuplan, "openshift-l4", "--path", f"NodeTopology.{section}")["readings"]) == count


def test_kind(gpuplan):
    told = said(report(gpuplan, KIND))
    assert told["cpu/architecture"] == "amd64 (6 nodes), arm64 (1 node)"
    assert told["topology/zones"].count("(") == 2 and told["scheduling/slurm"] == "none seen"


def test_bare_metal(gpuplan):
    result = report(gpuplan, METAL)
    for by in ("clique", "block"):
        assert [group["nodes"] for group in result["groups"] if group["by"] == by] == [6, 6]
    subjects = {each["rule"]: each["subject"] for each in result["findings"]}
    assert subjects["node-cordoned"] == subjects["remediation-failed"] == "rack2-gpu03"
    assert subjects["driver-skew"] == "rack2-gpu06" and result["nodes"][-1]["driver"] == "580.105.08"
    assert said(result)["cpu/architecture"] == "arm64 (12 nodes), amd64 (1 node)"
    assert said(result)["system/containerd-unit"] is None
    dedicated = report(gpuplan, METAL, "--path", "NodeTopology.taint.dedicated")["readings"]
    assert [each["value"].count("rack1") for each in dedicated] == [6, 6]


@pytest.mark.parametrize("name, nodes, gpus", [("openshift-l4", 1, 1), (KIND, 4, 32), (METAL, 12, 48)])
def test_inventory(gpuplan, name, nodes, gpus):
    summary = gpuplan.json("inventory", "-f", sample(name))["summary"]
    assert (summary["nodes"], summary["gpus"]) == (nodes, gpus)


@pytest.mark.parametrize(
    "old, new, counts",
    [
        ("eks-h100-cns", "eks-h100", {"added": 1, "removed": 1, "changed": 0, "meaningful": 0}),
        ("eks-gb200-dgxc", "eks-gb200-eidos", {"added": 10, "removed": 4, "changed": 11, "counters": 9}),
        ("eks-gb200-eidos", "eks-gb200", {"added": 181, "removed": 11, "changed": 80}),
    ],
)
def test_the_counts_of_a_diff(gpuplan, old, new, counts):
    summary = gpuplan.json("diff", sample(old), sample(new))["summary"]
    assert {key: summary[key] for key in counts} == counts


def test_what_changed_in_a_week_and_on_another_node(gpuplan):
    week = gpuplan.json("diff", sample("eks-gb200-dgxc"), sample("eks-gb200-eidos"), "--fail-on", "watch")
    changed = {each["path"] for each in week["changes"] if each["change"] == "changed"}
    assert changed == {"K8s.server.platform", "OS.sysctl./proc/sys/kernel/version"}
    other = gpuplan.json("diff", sample("eks-gb200-eidos"), sample("eks-gb200"), "--fail-on", "risk", code=1)
    values = {
        each["path"]: " ".join(each["values"]) for each in other["changes"] if each["group"] == "summary"
    }
    assert values["kubernetes"] == "v1.33.5-eks-3025e55 v1.34.2-eks-b3126f4"
    assert values["runtime"] == "containerd://1.7.27 containerd://1.7.28"
    assert values["kernel"].startswith("6.8") and " 6.14" in values["kernel"]


def parsed(name):
    document = yaml.load(sample(name).read_text(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    return yaml.safe_load(document["data"]["snapshot.json"]) if name == METAL else document


def removals(document):
    for i, measurement in enumerate(document["measurements"]):
        for j in [None, *range(len(measurement["subtypes"]))]:
            measurements = [
                {**each, "subtypes": copy.copy(each["subtypes"])} for each in document["measurements"]
            ]
            if j is None:
                del measurements[i]
            else:
                del measurements[i]["subtypes"][j]
            yield {**document, "measurements": measurements}


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", ANSWERS)
def test_less_data_gives_unknown_and_nothing_false(gpuplan, name):
    document = parsed(name)
    whole = assess(gpuplan, document)
    for less in removals(document):
        result = assess(gpuplan, less)
        assert {each["rule"] for each in result["findings"] if each["severity"] != "normal"} <= set(
            rules(whole)
        )
        for key in ("nodeCount", "gpuNodeCount", "gpusOnNode", "totalGpus"):
            assert result["identity"][key] in (None, whole["identity"][key])
        for key, value in result["criteria"].items():
            assert value in (None, whole["criteria"][key])
        for key, now in statements(result).items():
            before = statements(whole)[key]
            # Another reading may stand in, in its own words. But what was there is never said to be absent.
            if now["path"] == before["path"] or now["value"] == "none seen":
                assert now["value"] in (None, before["value"], str(before["value"]).split(" on ")[0]), key


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", ANSWERS)
def test_a_sample_that_is_cut_inside_a_line_is_refused(gpuplan, name):
    text = sample(name).read_bytes()
    for end in random.Random(name).sample(range(len(text) // 10, len(text) * 9 // 10), 8):
        assert "input" in gpuplan.error("assess", gpuplan.write("input", text[:end].rstrip()), code=2)


@pytest.mark.parametrize(
    "line", ["gpu-operator: v", "mouse_button_emulation", "cec: true", "AmbientCapabilities"]
)
def test_a_sample_that_is_cut_after_a_line_is_refused(gpuplan, line):
    text = sample("eks-h100").read_text()
    cut = text[: text.index("\n", text.rindex(line)) + 1]
    assert "cut short" in gpuplan.error("assess", gpuplan.write("input", cut), code=2)


def test_a_sample_that_is_cut_between_sections_is_not_complete(gpuplan):
    result = assess(gpuplan, sample("eks-h100").read_text().split("      - subtype: release")[0])
    assert not result["complete"] and "OS.kmod" in result["warnings"][0]
