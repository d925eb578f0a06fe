"""The reader of snapshots and the report, on snapshots that we wrote."""

import base64
import gzip
import json
import random
import re
import shlex

import pytest
import yaml

from support import fleet as f
from support.results import rules
from support.served import Served
from support.snapshots import (
    CLIQUE,
    CONTAINERD,
    CORDON,
    DRIVER,
    GPU,
    SYSCTL,
    as_yaml,
    assess,
    config_map,
    gpu_node,
    said,
    snapshot,
    statements,
)

NO_IDS = {"K8s.node.provider-id": None, "K8s.server.version": "v1.34.2"}


def without_source(result):
    return {key: value for key, value in result.items() if key not in ("source", "recipeCommand")}


def test_the_identity_and_the_recipe(gpuplan):
    result = gpuplan.json(
        "assess", gpuplan.write("my cluster.yaml", as_yaml(snapshot())).name, "--intent", "training"
    )
    names = "provider kubernetesVersion nodeCount gpuModel gpusOnNode totalGpus".split()
    assert [result["identity"][name] for name in names] == [
        "EKS",
        "v1.34.2-eks-b3126f4",
        7,
        "NVIDIA GB200",
        4,
        24,
    ]
    words = "aicr recipe --service eks --accelerator gb200 --os ubuntu --intent training --snapshot".split()
    assert shlex.split(result["recipeCommand"]) == [*words, "my cluster.yaml"]
    assert "training, inference" in gpuplan.error("assess", "--demo", "--intent", "mining", code=2)


def test_unknown_criteria_are_left_out(gpuplan):
    document = snapshot({**NO_IDS, "GPU.smi.gpu.model": "NVIDIA L4", "OS.release.ID": "debian"}, nodes={})
    result = assess(gpuplan, document)
    assert result["criteria"] == dict.fromkeys(["service", "accelerator", "os", "intent"])
    assert result["recipeCommand"] == "aicr recipe --snapshot snapshot"
    assert (result["identity"]["nodeCount"], result["identity"]["totalGpus"]) == (None, None)


def test_the_report_is_in_order(gpuplan):
    text = gpuplan.run("assess", gpuplan.write("s", snapshot()), "-o", "markdown").stdout
    assert re.findall(r"^##+ (.+)", text.replace("\\", ""), re.MULTILINE)[:17] == (
        "Cluster Identity|Provider-Differentiating Insights|1. Provider Type|2. CPU Architecture|"
        "3. GPU Hardware|4. Network Topology|5. Management Layer|"
        "6. Job Scheduling|7. Networking Stack|8. Security|"
        "9. Operational Signals|Software Stack|Key Container Images|OS and Kernel|Node Inventory|"
        "Operational Flags|AICR Recipe"
    ).split("|")


def test_a_statement_has_its_path_and_its_scope(gpuplan):
    told = statements(assess(gpuplan, snapshot()))
    assert all(each["path"] for each in told.values())
    for name, value, scope, path in [
        ("gpu/persistence", "Enabled", "node", "GPU.smi.gpu.persistence-mode"),
        ("gpu/driver", "580.82.07 (6 nodes)", "cluster", f"NodeTopology.label.{DRIVER}"),
        ("signals/memlock", "unlimited", "node", CONTAINERD + "LimitMEMLOCK"),
        ("security/psa", None, "cluster", "K8s.policy.psa.enabled"),
    ]:
        assert [told[name][key] for key in ("value", "scope", "path")] == [value, scope, path]


@pytest.mark.parametrize(
    "readings, service",
    [
        ({"K8s.node.provider-id": "gce://p/z/n"}, "gke"),
        ({"K8s.node.provider-id": "azure:///subscriptions/1"}, "aks"),
        ({"K8s.node.provider-id": "ocid1.instance.oc1.a"}, "oke"),
        ({"K8s.node.provider-id": "linode://1"}, "lke"),
        ({"K8s.node.provider-id": "metal3://a/b/c"}, "metal3"),
        ({"K8s.node.provider-id": "vsphere://42"}, None),
        ({"K8s.server.version": "v1.33.5-gke.1080000"}, "gke"),
        ({"K8s.server.version": "v1.33.5+lke7"}, "lke"),
        ({"K8s.node.provider-id": "aws:///a/b", "OS.release.ID": "rhcos"}, "ocp"),
    ],
)
def test_the_service(gpuplan, readings, service):
    assert assess(gpuplan, snapshot({**NO_IDS, **readings}))["criteria"]["service"] == service


@pytest.mark.parametrize(
    "products, accelerator",
    [
        ("NVIDIA-GB300", "gb300"),
        ("NVIDIA-H200-NVL", "h200"),
        ("NVIDIA-GH200-480GB", None),
        ("NVIDIA-RTX-A1000", None),
        ("NVIDIA-L40S", "l40s"),
        ("NVIDIA-RTX-PRO-6000-Blackwell-Server-Edition", "rtx-pro-6000"),
        ("NVIDIA-A100-SXM4-80GB-MIG-1g.10gb", "a100"),
        ("NVIDIA-H100-PCIe NVIDIA-B200", None),
    ],
)
def test_the_accelerator(gpuplan, products, accelerator):
    nodes = {f"n{i}": {f"{GPU}.product": product} for i, product in enumerate(products.split())}
    assert assess(gpuplan, snapshot(nodes=nodes))["criteria"]["accelerator"] == accelerator


FORMS = {
    "yaml": as_yaml,
    "sorted": yaml.safe_dump,
    "no last newline": lambda document: as_yaml(document).rstrip(),
    "indented": lambda document: "# A header\n---\n" + yaml.safe_dump(document, indent=4),
    "windows": lambda document: as_yaml(document).replace("\n", "\r\n").encode("utf-16"),
    "gzip": lambda document: gzip.compress(as_yaml(document).encode()),
    "ConfigMap": lambda document: yaml.safe_dump(config_map(document)),
    "ConfigMap of JSON": lambda document: config_map(document, "snapshot.json"),
    "List": lambda document: [config_map(document)],
    "name for subtype": lambda document: json.dumps(document).replace('"subtype"', '"name"'),
    "later version": lambda document: {**document, "apiVersion": "aicr.run/v1", "more": 1},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_report_and_inventory(gpuplan, inventory, form):
    document = snapshot(taints={"a2": [CORDON]})
    assert without_source(assess(gpuplan, FORMS[form](document))) == without_source(assess(gpuplan, document))
    summary = inventory(FORMS[form](document))["summary"]
    assert (summary["nodes"], summary["gpus"]) == (6, 24)


def test_the_earliest_formats(gpuplan):
    readings = {
        "SMI": {"gpu-product-name": "NVIDIA H100", "driver-version": "570.1", "persistence-mode": "Disabled"}
    }
    readings |= {"K8s": {"version": "v1.30.1-eks-1"}, "Sysctl": {"/proc/sys/vm/swappiness": "60"}}
    for wrap in (lambda data: {"data": data}, lambda data: {"subtypes": [{"data": data}]}):
        measurements = [{"type": kind, **wrap(data)} for kind, data in readings.items()]
        result = assess(
            gpuplan, {"kind": "Snapshot", "apiVersion": "snapshot.dgxc.io/v1", "measurements": measurements}
        )
        assert result["recipeCommand"].startswith("aicr recipe --service eks --accelerator h100 --snapshot")
        assert (said(result)["gpu/driver"], said(result)["signals/swappiness"]) == ("570.1", "60")
        assert rules(result) == ["persistence-off"]


def test_items_are_preferred_to_folded_keys(gpuplan):
    def item(key, value, count, **data):
        return {"context": {"key": key, "value": value}, "data": {"node-count": count, **data}}

    items = [
        item(f"{GPU}.count", "8", 5, truncated=True, **{"node-list": "a,b (+3 more)"}),
        item(f"{GPU}.product", "NVIDIA-B200", 5, truncated=True, **{"node-list-ref": "ref"}),
        item(CLIQUE, "x.1", 3, **{"node-list": "a,b"}),
    ]
    document = snapshot(nodes={})
    label = {"subtype": "label", "data": {"ref": "NVIDIA-B200|a,b (+3 more)"}, "items": items}
    document["measurements"].append({"type": "NodeTopology", "subtypes": [label]})
    result = assess(gpuplan, document)
    assert (result["identity"]["totalGpus"], result["criteria"]["accelerator"]) == (40, "b200")
    assert result["groups"] == [] and "disagree" in " ".join(result["warnings"])


def test_both_encodings_of_a_taint(gpuplan):
    key = CORDON[0]
    for taints in ({"b1": [CORDON]}, {"b1": [CORDON, (key, "", "NoExecute")]}):
        result = assess(gpuplan, snapshot(taints=taints))
        assert [node["name"] for node in result["nodes"] if node["cordoned"]] == ["b1"]
        assert said(result)["management/cordoned"] == "1"


@pytest.mark.parametrize("seed", range(12))
def test_folded_and_cut_labels_give_the_true_counts_and_no_false_node(gpuplan, seed):
    chance = random.Random(seed)
    nodes = {f"cpu-{i}.example": {} for i in range(chance.randint(0, 3))}
    for i in range(chance.randint(2, 30)):
        varied = {
            f"{GPU}.count": chance.choice("48"),
            DRIVER: chance.choice(["580.82.07", "580.82", "570.1"]),
        }
        nodes[f"{chance.choice('adz')}-{i}.example"] = {
            **gpu_node(chance.choice(["x", "x.1", "y"])),
            **varied,
        }
    result = assess(gpuplan, snapshot(nodes=nodes, most=chance.choice([None, 2, 5])))
    assert result["identity"]["nodeCount"] == len(nodes)
    assert result["identity"]["totalGpus"] == sum(int(each.get(f"{GPU}.count", 0)) for each in nodes.values())
    cliques = [each[CLIQUE] for each in nodes.values() if each]
    sizes = {group["name"]: group["nodes"] for group in result["groups"] if group["by"] == "clique"}
    assert sizes == {clique: cliques.count(clique) for clique in cliques}
    for node in result["nodes"]:
        truth = nodes[node["name"]]
        assert node["driver"] in (None, truth.get(DRIVER)) and node["clique"] in (None, truth.get(CLIQUE))
        assert node["gpus"] in (None, int(truth.get(f"{GPU}.count", 0)))
    assert gpuplan.json("inventory", "-f", "snapshot")["summary"]["gpus"] == result["identity"]["totalGpus"]


@pytest.mark.parametrize("most", [None, 2])
def test_a_gpu_node_with_no_count_makes_the_total_unknown(gpuplan, most):
    identity = assess(gpuplan, snapshot(labels={"a3": {f"{GPU}.count": None}}, most=most))["identity"]
    assert (identity["gpuNodeCount"], identity["totalGpus"]) == (6, None)


def test_a_failed_collectors_zeros_are_unknown(gpuplan):
    zeros = {"NodeTopology.summary": {"node-count": 0, "taint-count": 0}, "GPU.smi": {"gpu-count": 0}}
    told = said(assess(gpuplan, snapshot(zeros, nodes={})))
    assert {told[name] for name in ("summary/nodes", "summary/gpus-on-node", "management/cordoned")} == {None}


def test_path_prints_a_reading_or_a_section_as_it_was_written(gpuplan):
    text = as_yaml(snapshot({"OS.grub.level": "08"})).replace("'24.04'", "24.04").replace("'13.0'", "13.0")
    gpuplan.write("s", text)

    def at(path):
        return gpuplan.run("assess", "s", "--path", path).stdout

    assert at(CONTAINERD + "LimitMEMLOCK") == "18446744073709551615\n"
    assert [at(path) for path in ("OS.release.VERSION_ID", "GPU.smi.cuda-version")] == ["24.04\n", "13.0\n"]
    assert yaml.safe_load(at("OS.grub")) == {"OS.grub.iommu": "pt", "OS.grub.level": "08", "OS.grub.ro": ""}
    assert len(yaml.safe_load(at(SYSCTL + "vm"))) == 4 and len(yaml.safe_load(at("GPU"))) == 5
    assert "GPU.smi.driver" in gpuplan.error("assess", "s", "--path", "GPU.smi.drivr", code=2)


def alias_bomb():
    levels = "".join(f"  a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 9)}]\n" for i in range(1, 12))
    return f"kind: Snapshot\napiVersion: aicr.run/v1\nmetadata:\n  a0: &a0 x\n{levels}measurements: []\n"


@pytest.mark.parametrize(
    "content, words",
    [
        ("name: build\non: push\n", "not an AICR snapshot"),
        ("- 1\n- 2\n", "not an AICR snapshot"),
        ("", "not an AICR snapshot"),
        (f.node("n"), 'its kind is "Node"'),
        ("kind: Snapshot\napiVersion: longhorn.io/v1beta2\nspec: {}\n", "not an AICR snapshot"),
        (config_map(snapshot(), "snapshot.txt"), "as a table"),
        (json.dumps(snapshot())[:900], "cut"),
        (as_yaml(snapshot())[:70], "cut short"),
        (as_yaml(snapshot())[:-40], "cut short"),
        (as_yaml(snapshot()).split("KillMode")[0] + "Kill", "cut short"),
        (yaml.safe_dump(snapshot()).split("  type: OS")[0], "cut short"),
        pytest.param(alias_bomb(), "alias", marks=pytest.mark.exhaustive),
    ],
    ids=range(12),
)
def test_what_is_no_whole_snapshot_is_refused(gpuplan, content, words):
    error = gpuplan.error("assess", gpuplan.write("input.yaml", content), code=2)
    assert "input.yaml" in error and words in error


def test_fewer_labels_than_the_summary_counts_is_a_gap(gpuplan):
    result = assess(gpuplan, snapshot({f"NodeTopology.label.{GPU}.count": None}))
    assert not result["complete"] and "lacks 1 of the labels" in result["warnings"][0]


def test_inventory_counts_only_the_source_node_where_there_are_no_labels(inventory):
    result = inventory(snapshot(nodes={}))
    assert [(gpu["node"], gpu["state"]) for gpu in result["gpus"]] == [("a1", "unknown")] * 4
    assert not result["complete"]


def test_given_nodes_decide_what_exists_and_else_the_newest_snapshot(inventory):
    older = snapshot(labels={"a1": {f"{GPU}.count": "2"}})
    older["metadata"]["timestamp"] = "2026-01-01T00:00:00Z"
    for snapshots in ([older, snapshot()], [snapshot(), older]):
        assert inventory(*snapshots)["summary"]["gpus"] == 24
    assert inventory([f.node("n"), config_map(snapshot())])["summary"]["gpus"] == 8


def test_a_narrow_terminal_wraps_values_and_paths_and_loses_none(gpuplan):
    image = "Red Hat Enterprise Linux CoreOS 418.94.202602172219-0"
    path = gpuplan.write("s", snapshot({"K8s.node.os-image": image}))
    text = gpuplan.run("assess", path.name, env={"COLUMNS": "80"}).stdout
    report = text[: text.index("Node Inventory")]
    assert "…" not in report and max(map(len, report.splitlines())) <= 80
    assert all(word in report for word in [*image.split(), "LimitMEMLOCK"])


def cluster_objects():
    nodes = [f.node(f"n{i}", labels={DRIVER: "570.1" if i == 2 else "580.2"}) for i in range(3)]
    for node in nodes:
        node["spec"]["providerID"] = "gce://project/zone/machine"
        node["status"]["nodeInfo"] = {
            "kubeletVersion": "v1.33.5-gke.1",
            "osImage": "Container-Optimized OS from Google",
        }
    operator = f.pod("operator", "n0", gpus=0)
    operator["spec"]["containers"][0]["image"] = "registry.example:5000/nvidia/gpu-operator:v25.3.3@sha256:ab"
    spec = {"psa": {"enabled": True}, "driver": {"env": [{"name": "TOKEN", "value": "hunter2"}]}}
    policy = {"apiVersion": "nvidia.com/v1", "kind": "ClusterPolicy", "metadata": {"name": "p"}, "spec": spec}
    return [*nodes, operator, policy]


def test_a_cluster_without_a_snapshot_and_its_capture(gpuplan):
    files = gpuplan.files(cluster_objects())
    gpuplan.run("capture", *files, "--out", "capture")
    for source in (files, ["-f", "capture"], ["capture"]):
        result = gpuplan.json("assess", *source)
        assert result["recipeCommand"] == "aicr recipe --service gke --accelerator h100 --os cos"
        assert (result["identity"]["totalGpus"], rules(result)) == (24, ["driver-skew"])
        assert [(each["image"], each["tag"]) for each in result["images"]] == [("gpu-operator", "v25.3.3")]
        assert (said(result)["security/psa"], said(result)["signals/memlock"]) == ("true", None)
        assert {"OS.sysctl", "SystemD", "GPU.smi"} <= {each["path"] for each in result["lacking"]}
    assert "What a Snapshot Would Add" in gpuplan.run("assess", *files).stdout
    assert "hunter2" not in gpuplan.run("assess", *files, "--path", "K8s").stdout


def packed(text):
    return base64.b64encode(gzip.compress(text.encode())).decode()


def test_the_api_takes_text_or_gzip_but_no_path_and_no_bomb(gpuplan):
    text = as_yaml(snapshot())
    with Served(gpuplan, *gpuplan.files(cluster_objects())) as server:
        for content in (text, packed(text)):
            assert server.post("/api/v1/assess", {"snapshot": content}).json()["identity"]["totalGpus"] == 24
        for content in (str(gpuplan.write("s", text)), "cm://gpu-operator/snapshot"):
            assert "not an AICR snapshot" in server.post("/api/v1/assess", {"snapshot": content}).text
        padded = packed(text + "#" * (9 << 20) + "\n")
        assert "larger than" in server.post("/api/v1/diff", {"snapshot": [padded, padded]}).text
