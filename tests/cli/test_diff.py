import pytest

from support import fleet as f
from support import queues as q
from support.snapshots import CONTAINERD, CORDON, DRIVER, SYSCTL, diff, gpu_node, snapshot


def changes(result):
    return {each["path"]: each for each in result["changes"]}


def drift(result):
    return {each["path"]: each["severity"] for each in result["changes"] if each["severity"] != "normal"}


def test_a_snapshot_equals_itself(gpuplan):
    result = diff(gpuplan, snapshot(), snapshot(), flags=["--fail-on", "watch"])
    assert result["changes"] == [] and set(result["summary"].values()) == {0}


def test_counters_are_hidden_until_asked_for_and_are_no_drift(gpuplan):
    moved = {CONTAINERD + "CPUUsageNSec": 2000, SYSCTL + "fs/file-nr": "2048\t0\t1"}
    result = diff(gpuplan, snapshot(), snapshot(moved), flags=["--fail-on", "watch"])
    assert result["changes"] == [] and result["summary"]["counters"] == 2
    assert set(changes(gpuplan.json("diff", "s0", "s1", "--counters", "--fail-on", "watch"))) == set(moved)
    assert "CPUUsageNSec" not in gpuplan.run("diff", "s0", "s1", "--details").stdout
    assert "CPUUsageNSec" in gpuplan.run("diff", "s0", "s1", "--counters").stdout


@pytest.mark.parametrize(
    "path, value, severity, group",
    [
        ("GPU.smi.gpu-count", 3, "critical", "gpu"),
        (CONTAINERD + "ActiveState", "failed", "critical", "services"),
        ("GPU.smi.driver", "590.44.01", "risk", "gpu"),
        (CONTAINERD + "LimitMEMLOCK", 2**64 - 2, "risk", "services"),
        ("K8s.image.gpu-operator", "v25.10.0", "watch", "software"),
        ("K8s.image.gpu-operator", None, "watch", "software"),
        ("OS.kmod.efa", None, "watch", "system"),
        (SYSCTL + "vm/swappiness", "60", "watch", "system"),
        ("K8s.image.shop", None, "normal", "software"),
        ("K8s.image.shop", "1.1", "watch", "software"),
        ("K8s.node.provider-id", "aws:///us-east-1a/i-0def", "normal", "kubernetes"),
    ],
)
def test_the_weight_of_a_change(gpuplan, path, value, severity, group):
    code = 0 if severity == "normal" else 1
    result = diff(gpuplan, snapshot(), snapshot({path: value}), flags=["--fail-on", "watch"], code=code)
    assert (changes(result)[path]["severity"], changes(result)[path]["group"]) == (severity, group)
    assert result["changes"][0]["severity"] == severity


@pytest.mark.parametrize("lost", [{"OS.kmod": None}, {"GPU.smi": {"gpu-count": 0}}, {"K8s.policy": {}}])
def test_a_collector_that_failed_is_no_drift(gpuplan, lost):
    result = diff(gpuplan, snapshot(), snapshot(lost), flags=["--fail-on", "watch"])
    assert {each["harmless"] for each in result["changes"]} == {"unrecorded"}


def test_labels_and_taints_are_compared_node_by_node(gpuplan):
    old = snapshot(labels={"a2": {DRIVER: "570.1"}})
    new = snapshot(labels={"b2": {DRIVER: "570.1"}}, taints={"b1": [CORDON]})
    found = changes(diff(gpuplan, old, new))
    assert found[f"NodeTopology.label.{DRIVER}"]["nodes"] == ["a2", "b2"]
    assert found[f"NodeTopology.taint.{CORDON[0]}"]["nodes"] == ["b1"]


def test_a_new_node_is_told_once_and_not_for_each_label(gpuplan):
    result = diff(gpuplan, snapshot(), snapshot(labels={"a4": gpu_node("a")}))
    assert set(drift(result)) == {"gpus", "nodes", "NodeTopology.summary.node-count", "Node.a4"}
    assert result["summary"]["meaningful"] == 3  # The summary's count of nodes repeats a reading.
    assert changes(result)["gpus"]["values"] == ["24", "28"]


def test_the_odd_one_out(gpuplan):
    swappiness, operator = SYSCTL + "vm/swappiness", "K8s.image.gpu-operator"
    documents = [snapshot({operator: "v1"}), snapshot({operator: "v2", swappiness: "60"}), snapshot()]
    found = changes(diff(gpuplan, *documents))
    assert (found[swappiness]["oddOneOut"], found[operator]["oddOneOut"]) == (1, None)
    row = next(line for line in gpuplan.run("diff", "s0", "s1", "s2").stdout.splitlines() if "swap" in line)
    assert row.split()[-4:] == ["10", "*", "60", "10"]


def test_one_input_is_refused(gpuplan):
    assert "two or more" in gpuplan.error("diff", gpuplan.write("s", snapshot()), code=2)


def test_two_captures(gpuplan):
    def capture(name, nodes, driver, nominal, hard):
        objects = [f.node(node, gpus, labels={DRIVER: driver}) for node, gpus in nodes.items()]
        objects += [q.flavor(), q.cluster_queue("main", nominal), f.quota("ml", hard, 0)]
        objects.append(
            q.manifest("scheduling.volcano.sh/v1beta1", "Queue", "hpc", spec={"capability": {f.GPU: hard}})
        )
        gpuplan.run("capture", *gpuplan.files(objects), "--out", name)

    capture("monday", {"n1": 8, "n2": 8, "n3": 8}, "570.1", 16, 4)
    capture("friday", {"n1": 8, "n2": 7}, "580.2", 8, 6)
    found = changes(gpuplan.json("diff", "monday", "friday", "--fail-on", "risk", code=1))
    expected = {
        "nodes": ["3", "2"],
        "gpus": ["24", "15"],
        "driver": ["570.1", "580.2"],
        "Node.n3": ["n3", None],
        "Quota.Queue.hpc.nvidia.com/gpu.capability": ["4", "6"],
        "Quota.ClusterQueue.main.h100.nvidia.com/gpu.nominalQuota": ["16", "8"],
        "Quota.ResourceQuota.ml/limits.requests.nvidia.com/gpu": ["4", "6"],
    }
    assert {path: found[path]["values"] for path in expected} == expected
    assert found["Node.status.gpus"]["nodes"] == ["n2"]
    gpuplan.run("diff", "monday", "monday", "--fail-on", "watch")


def test_a_snapshot_and_a_cluster_differ_only_in_what_both_record(gpuplan):
    spec = {"driver": {"enabled": True, "version": "590.1"}, "mig": {"strategy": "single"}}
    policy = {"apiVersion": "nvidia.com/v1", "kind": "ClusterPolicy", "metadata": {"name": "p"}, "spec": spec}
    files = gpuplan.files(snapshot({"K8s.policy.driver.repository": "example"}), cluster="then")
    result = gpuplan.json("diff", *files, *gpuplan.files([f.node("n"), policy], cluster="now"))
    assert [path for path in drift(result) if path.startswith(("K8s", "OS"))] == ["K8s.policy.driver.version"]


def test_a_renamed_image_and_another_clusters_cliques_are_no_drift(gpuplan):
    old = snapshot({"K8s.image.dra-driver": "v25.8.0"}, nodes={"x1": gpu_node("x")})
    new = snapshot({"K8s.image.k8s-dra-driver-gpu": "v25.8.0"}, nodes={"y1": gpu_node("y")})
    assert drift(diff(gpuplan, old, new)) == {}
