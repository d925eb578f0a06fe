import pytest

from support import fleet as f
from support import queues as q
from support.snapshots import CONTAINERD, CORDON, DRIVER, SYSCTL, as_yaml, diff, gpu_node, snapshot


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


def test_an_os_known_only_from_os_release_makes_no_one_odd(gpuplan):
    image = "K8s.node.os-image"
    early = snapshot({image: None, "OS.release.PRETTY_NAME": "Ubuntu 24.04"})
    found = changes(
        diff(gpuplan, early, snapshot({image: "Ubuntu 22.04"}), snapshot({image: "Ubuntu 24.04"}))
    )
    assert (found["os"]["values"], found["os"]["oddOneOut"]) == ([None, "Ubuntu 22.04", "Ubuntu 24.04"], None)


def test_a_runtime_with_no_version_is_no_other_runtime(gpuplan):
    bare = {"K8s.node.container-runtime-id": None, "K8s.node.container-runtime-name": "containerd"}
    assert drift(diff(gpuplan, snapshot(bare), snapshot())) == {}


def test_a_counter_is_hidden_even_if_the_first_of_three_lacks_it(gpuplan):
    counter = CONTAINERD + "CPUUsageNSec"
    result = diff(gpuplan, *(snapshot({counter: value}) for value in (None, 1, 2)))
    assert (result["changes"], result["summary"]["counters"]) == ([], 1)


def test_harmless_differences_are_listed_when_there_are_no_others(gpuplan):
    diff(gpuplan, snapshot(), snapshot({"K8s.image.shop": None}))
    assert "K8s.image.shop" in gpuplan.run("diff", "s0", "s1").stdout
    diff(gpuplan, snapshot(), snapshot({"K8s.image.shop": None, "GPU.smi.driver": "590.1"}))
    assert "K8s.image.shop" not in gpuplan.run("diff", "s0", "s1").stdout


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


@pytest.mark.parametrize(
    "old, new, severity",
    [("a1 a2", "a1", "risk"), ("a1", "a1 a2", "watch"), ("x1 x2", "y1", "watch")],
    ids=["a cluster shrinks", "it grows", "another cluster"],
)
def test_the_total_of_gpus_is_a_risk_only_when_a_cluster_loses_some(gpuplan, old, new, severity):
    sides = [snapshot(nodes={name: gpu_node("a") for name in names.split()}) for names in (old, new)]
    assert drift(diff(gpuplan, *sides))["gpus"] == severity


@pytest.mark.parametrize(
    "labels, values",
    [(["Tesla T4 SHARED"], None), (["Tesla T4", f.H100], None), ([f.H100], ["T4", "H100-80GB-HBM3"])],
)
def test_nvidia_smis_name_for_a_model_is_compared_with_its_label(gpuplan, labels, values):
    then = gpuplan.files(snapshot({"GPU.smi.gpu.model": f.T4}, nodes={}), cluster="1-then")
    now = gpuplan.files([f.node(f"n{i}", product=each) for i, each in enumerate(labels)], cluster="2-now")
    assert changes(gpuplan.json("diff", *then, *now)).get("gpu-model", {}).get("values") == values


def test_many_inputs_in_a_narrow_terminal_are_listed_with_whole_values(gpuplan):
    kernels = ["6.8.0-1036-aws"] * 9 + ["5.14.0-427.111.1.el9_4.x86_64"]
    diff(gpuplan, *(snapshot({"K8s.node.kernel-version": kernel}) for kernel in kernels))
    names = [f"s{i}" for i in range(10)]
    lines = gpuplan.run("diff", *names, env={"COLUMNS": "80"}).stdout.splitlines()
    at = lines.index("- risk: Kernel")
    assert lines[at + 1 : at + 3] == [f"  {', '.join(names[:9])}: {kernels[0]}", f"  s9: * {kernels[9]}"]
    assert max(map(len, lines)) <= 80


@pytest.mark.parametrize("spelling", ["TRUE", "True"])
def test_yamls_other_spellings_of_true_are_no_drift(gpuplan, spelling):
    text = as_yaml(snapshot())
    assert ": true\n" in text
    assert diff(gpuplan, text, text.replace(": true\n", f": {spelling}\n"))["changes"] == []
