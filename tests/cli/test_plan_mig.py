"""`plan mig` on cases worked out by hand. An A100 costs 1.4 an hour, and a T4 0.4."""

import json
import re
import shlex

import pytest
import yaml

from support import fleet as f
from support import planted
from support.mig_fleet import PRODUCT, Fleet, product
from support.past import NOW
from support.results import rules
from support.served import Served

A100_MONTH, T4_MONTH = 1022, 292
# Activity and MiB that need each profile of an A100 with 40 GB.
NEEDS = {"1g": (0.1, 3_000), "2g": (0.2, 6_000), "3g": (0.3, 12_000), "4g": (0.45, 12_000)}
BALANCED = ["3g.20gb", "2g.10gb", "1g.5gb", "1g.5gb"]


@pytest.fixture
def fleet():
    return Fleet()


@pytest.fixture
def plan(gpuplan, fleet):
    def run(*flags, **options):
        config = gpuplan.write("config", planted.CONFIG)
        return gpuplan.json("plan", "mig", *fleet.flags(gpuplan), "--config", config, *flags, **options)

    return run


def outcome(result):
    return result["summary"]["freedGpus"], [row["node"] for row in result["nodes"]]


def sizes(result):
    return {row["workload"].split("/")[1]: row["size"] for row in result["workloads"]}


def unchanged(result):
    return {row["workload"].split("/")[1]: row["reason"] for row in result["unchanged"]}


def spared(result):
    return {row["node"]: row["reason"] for row in result["sparedNodes"]}


def mig_configs(result):
    return yaml.safe_load(result["manifests"][0]["data"]["config.yaml"])["mig-configs"]


def test_four_holders_come_to_share_one_gpu(plan, fleet):
    node = fleet.node("a", 4)
    fleet.workload("large", [node], *NEEDS["3g"])
    fleet.workload("medium", [node], *NEEDS["2g"])
    fleet.workload("small", [node, node], *NEEDS["1g"])
    result = plan()
    assert result["summary"] == {
        "freedGpus": 3,
        "mostFreedGpus": 3,
        "optimal": True,
        "savingPerMonth": 3 * A100_MONTH,
        "drainedNodes": 1,
        "resizedWorkloads": 3,
        "restartedPods": 4,
    }
    (row,) = result["nodes"]
    assert mig_configs(result)[row["labels"]["nvidia.com/mig.config"]] == [
        {"devices": [0], "mig-enabled": True, "mig-devices": {"1g.5gb": 2, "2g.10gb": 1, "3g.20gb": 1}},
        {"devices": [1, 2, 3], "mig-enabled": False},
    ]
    assert [command.split()[1] for command in row["commands"]] == ["drain", "label", "wait", "uncordon"]
    assert result["workloads"][0]["resource"] == "nvidia.com/mig-3g.20gb"
    assert result["manifests"][0]["metadata"]["name"] in result["clusters"][0]["command"]


def test_it_sizes_as_waste_does(gpuplan, plan, fleet):
    node = fleet.node("a", 8)
    for name, peaks in {**NEEDS, "edge": (0.119, 3_750), "past-edge": (0.119, 3_760)}.items():
        fleet.workload(name, [node], *peaks)
    oversized = gpuplan.json("waste", *fleet.flags(gpuplan), "--window", "7d")["oversized"]
    assert sizes(plan()) == {x["workload"].split("/")[1]: x["fits"][0]["profile"] for x in oversized}
    assert (sizes(plan())["edge"], sizes(plan())["past-edge"]) == ("1g.5gb", "1g.10gb")


# The smallest profile's name, and how many a GPU has, in NVIDIA's own mig-parted configuration.
@pytest.mark.parametrize(
    "model, profile, count",
    [
        ("NVIDIA A30", "1g.6gb", 4),
        ("NVIDIA A100 80GB PCIe", "1g.10gb", 7),
        ("NVIDIA H100 NVL", "1g.12gb", 7),
        ("NVIDIA H200", "1g.18gb", 7),
        ("NVIDIA B200", "1g.23gb", 7),
        ("NVIDIA GB300", "1g.35gb", 7),
        ("NVIDIA RTX PRO 6000 Blackwell Server Edition", "1g.24gb", 4),
    ],
)
def test_each_model_has_its_own_profiles(plan, fleet, model, profile, count):
    fleet.workload("small", [fleet.node("a", 2, model)] * 2)
    assert plan()["nodes"][0]["offers"] == {f.GPU: 1, f"nvidia.com/mig-{profile}": count}


def test_the_ranks_of_one_program_keep_whole_gpus(plan, fleet):
    a, b = fleet.node("a", 3), fleet.node("b", 2)
    fleet.workload("ranks", [a, a], kind="PyTorchJob")
    fleet.workload("alone", [a], kind="PyTorchJob")
    fleet.workload("small", [b, b])
    result = plan()
    assert (unchanged(result), set(sizes(result))) == ({"ranks": "distributed"}, {"alone", "small"})


def test_a_workload_is_changed_as_soon_as_it_has_slices(gpuplan, plan, fleet):
    for name, model in [("a", f.A100), ("b", f.H100)]:
        fleet.workload(f"on-{name}", [fleet.node(name, 2, model)] * 2)
    assert [row["afterNode"] for row in plan()["workloads"]] == ["a", "b"]
    report = gpuplan.run("plan", "mig", *fleet.flags(gpuplan), "-o", "markdown").stdout
    scripts = re.findall(r"^ *```sh\n(.*?)\n *```$", report, re.M | re.S)
    assert [script.split()[2] for script in scripts] == [
        "clusterpolicy/cluster-policy",
        "node/a",
        "deployment/on-a",
        "node/b",
        "deployment/on-b",
    ]
    # A node whose drain failed must not get its label.
    assert [line.endswith("&&") for line in scripts[1].splitlines()] == [True, True, True, False]


def test_sums_of_slices_do_not_make_a_layout(plan, fleet):
    """Three 4g have 12 compute and 12 memory slices, which two GPUs have, but each must start at 0."""
    node = fleet.node("a", 4)
    fleet.workload("wide", [node] * 3, *NEEDS["4g"])
    result = plan()
    assert (outcome(result), unchanged(result), result["manifests"]) == ((0, []), {"wide": "no-gain"}, [])


def test_what_is_not_known_to_be_small_is_never_shrunk(plan, fleet):
    node = fleet.node("a", 12)
    fleet.workload("small", [node, node])
    fleet.workload("unmeasured", [node], None)
    fleet.workload("young", [node], days=5)
    fleet.workload("unused", [node], 0)
    fleet.workload("vllm", [node], image="vllm/vllm-openai:v0.11.0")
    fleet.workload("full", [node], used=36_000)
    fleet.workload("pair", [node], 0.01, 100, units=2)
    fleet.workload("busy", [node], 0.5)
    fleet.workload("growing", [node])
    fleet.more.append(
        f.pod("growing-abc-9", owner="ReplicaSet/growing-abc", labels={"pod-template-hash": "abc"})
    )
    result = plan()
    assert (outcome(result), list(sizes(result))) == ((1, ["a"]), ["small"])
    assert unchanged(result) == {
        "unmeasured": "unmeasured",
        "young": "unmeasured",
        "unused": "unused",
        "vllm": "reserves-memory",
        "full": "reserves-memory",
        "pair": "multi-gpu",
        "busy": "needs-its-device",
        "growing": "pending",
    }
    assert result["summary"]["restartedPods"] == 10


@pytest.mark.parametrize(
    "other, reason",
    [
        ({"activity": 0.9, "kind": "Job"}, "loses-work"),
        ({"activity": None, "kind": "Pod"}, "loses-work"),
        ({"annotations": {"keep_until": "2026-01-01"}}, "kept"),
        ({"activity": 0.9, "spec": {"nodeSelector": {"gone": "yes"}}}, "cannot-return"),
    ],
)
def test_a_node_is_spared_and_its_small_pods_go_elsewhere(plan, fleet, other, reason):
    a, _ = fleet.node("a", 4), fleet.node("b", 1)
    fleet.workload("small", [a] * 3)
    fleet.workload("other", [a], **other)
    result = plan()
    assert (outcome(result), spared(result)) == ((2, ["b"]), {"a": reason})
    assert result["sparedNodes"][0]["pod"] == "ml/other-abc-0"


def test_nodes_that_cannot_be_planned_are_named(plan, fleet):
    fleet.workload("small", [fleet.node("cordoned", spec={"unschedulable": True})] * 2)
    fleet.node("media", 1, cut=[["1g.5gb.me"]])
    fleet.more += [f.time_sliced_node("shared", 2, 4), f.node("faulty", 2, allocatable={f.GPU: 1})]
    fleet.more += [f.node("unlabelled", 2, None), f.node("overfull", 1), f.pod("two", "overfull", 2)]
    fleet.node("unheard-of", 1, "NVIDIA Z900", labels={"nvidia.com/mig.capable": "true"})
    result = plan()
    assert spared(result) == {
        "unheard-of": "other-profile",
        "cordoned": "unavailable",
        "media": "other-profile",
        "shared": "shared",
        "faulty": "faulty",
        "unlabelled": "other-stack",
        "overfull": "unclear",
    }
    assert (outcome(result), unchanged(result)["small"]) == ((0, []), "node")


@pytest.mark.parametrize("each", [{"cores": 30}, {"memory_gib": 200}])
def test_a_node_takes_only_the_pods_that_its_cpu_and_memory_hold(plan, fleet, each):
    a, b = fleet.node("a"), fleet.node("b")
    fleet.workload("small", [a, a, b, b], **each)
    assert outcome(plan()) == (2, ["a", "b"])
    a.cores, a.memory_gib = 128, 1024
    assert outcome(plan()) == (3, ["a"])
    beside = f.container(0) | {"resources": {"requests": {"cpu": "9", "memory": "300Gi"}}}
    fleet.more.append(f.pod("logs", "a", owner="DaemonSet/logs", spec={"containers": [beside]}))
    assert outcome(plan()) == (2, ["a", "b"])


def apart_from(app):
    term = {"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": "kubernetes.io/hostname"}
    return {"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}}


def test_replicas_that_must_be_apart_stay_apart(plan, fleet):
    a, b = fleet.node("a"), fleet.node("b")
    fleet.workload("apart", [a, b], spec=apart_from("apart"))
    fleet.workload("small", [a, b])
    result = plan()
    assert outcome(result) == (2, ["a", "b"])
    assert [pod["node"] for pod in result["pods"] if "apart" in pod["pod"]] == ["a", "b"]


def test_what_the_trial_refuses_is_planned_again_without(plan, fleet):
    """Only the pod that is on b already knows that it wants no company from `shunned`."""
    a, b = fleet.node("a", 1, cores=1), fleet.node("b", 3)
    fleet.workload("shunned", [a])
    fleet.workload("small", [b, b])
    fleet.more.append(f.pod("picky", "b", 0, owner="ReplicaSet/picky", spec=apart_from("shunned")))
    result = plan()
    assert (outcome(result), unchanged(result)) == ((1, ["b"]), {"shunned": "refused"})
    assert not result["summary"]["optimal"]


def test_spare_slices_are_used_without_a_drain(plan, fleet):
    fleet.node("cut", 1, cut=[BALANCED])
    fleet.workload("small", [fleet.node("whole", 1)], *NEEDS["2g"])
    result = plan()
    assert (outcome(result), sizes(result), result["manifests"]) == ((1, []), {"small": "2g.10gb"}, [])
    assert spared(result) == {"cut": "unused-slices"} and result["workloads"][0]["afterNode"] is None


def test_slices_are_gathered_unless_pods_wait_for_them(plan, fleet):
    node = fleet.node("a", 4, cut=[BALANCED] * 4)
    fleet.workload("six", [node] * 6, 0.9, profile="1g.5gb")
    fleet.more.append(f.hpa("six", 8))
    result = plan()
    assert outcome(result) == (3, ["a"]) and result["nodes"][0]["layout"] == "[7 × 1g.5gb], 3 whole"
    assert "may add 2 pods, and the plan leaves 1 of 1g.5gb" in result["findings"][0]["message"]
    fleet.more.append(f.pod("waits", resource="nvidia.com/mig-3g.20gb"))
    assert (outcome(plan()), spared(plan())) == ((0, []), {"a": "awaited"})


def test_an_autoscaler_that_loses_no_room_is_not_blamed_on_the_plan(plan, fleet):
    fleet.workload("full", [fleet.node("a", 1, cut=[["1g.5gb"] * 7])] * 7, 0.9, profile="1g.5gb")
    fleet.workload("medium", [fleet.node("b")] * 2, *NEEDS["3g"])
    fleet.more += [f.hpa("full", 9), f.hpa("medium", 3)]
    assert [finding["subject"] for finding in plan()["findings"]] == ["default/ml/Deployment/medium"]


def test_pods_that_overfill_their_node_are_not_evicted(plan, fleet):
    node = fleet.node("a", 2, cut=[BALANCED] * 2, cores=4)
    fleet.workload("greedy", [node] * 2, 0.9, profile="1g.5gb", cores=3)
    result = plan()
    assert (outcome(result), spared(result)) == ((0, []), {"a": "cannot-return"})
    assert unchanged(result) == {"greedy": "needs-its-device"}


def test_the_single_strategy_cuts_a_whole_node_alike(plan, fleet):
    a, b = fleet.node("a", 2, strategy="single"), fleet.node("b", 4, strategy="single")
    fleet.workload("small", [a, b, b], spec={"nodeSelector": {PRODUCT: product(f.A100)}})
    fleet.workload("medium", [b, b], *NEEDS["2g"])
    fleet.workload("busy", [a], 0.9)
    result = plan("--mig-strategy", "single")
    assert (outcome(result), sizes(result)) == ((3, ["a"]), {"small": "2g.10gb", "medium": "2g.10gb"})
    assert result["nodes"][0]["offers"] == {f.GPU: 6} and rules(result) == ["mig-single-strategy"]
    assert result["workloads"][0]["nodeSelector"] == {PRODUCT: product(f.A100, "2g.10gb")}
    assert '"strategy"' not in result["clusters"][0]["command"]
    mixed = plan()
    assert outcome(mixed)[0] == 4 and '"strategy":"mixed"' in mixed["clusters"][0]["command"]


def test_a_strategy_in_use_is_kept(plan, fleet):
    fleet.workload(
        "held", [fleet.node("a", 1, cut=[["1g.5gb"] * 7], strategy="single")], 0.9, profile="1g.5gb"
    )
    fleet.workload("small", [fleet.node("b", 1, strategy="single")])
    result = plan("--mig-strategy", "mixed")
    assert outcome(result) == (1, []) and result["workloads"][0]["resource"] == f.GPU
    assert any("strategy single" in warning for warning in result["warnings"])


def test_time_slicing_gives_each_pod_a_share_that_holds_its_peak(plan, fleet):
    """With a fifth more, 3,000 of 15,000 MiB is under a quarter, and 25% activity under a third."""
    a, b = fleet.node("a", 1, f.T4), fleet.node("b", 2, f.T4)
    fleet.workload("light", [a, b])
    fleet.workload("heavier", [b], 0.25)
    result = plan()
    assert (outcome(result), sizes(result)) == ((2, ["a"]), {"light": "1/3", "heavier": "1/3"})
    assert result["summary"]["savingPerMonth"] == 2 * T4_MONTH and rules(result) == [
        "time-slicing-no-isolation"
    ]
    assert result["workloads"][0]["resource"] == "nvidia.com/gpu.shared"
    assert result["workloads"][0]["nodeSelector"]["nvidia.com/gpu.replicas"] == "3"
    config = result["manifests"][0]["data"][result["nodes"][0]["labels"]["nvidia.com/device-plugin.config"]]
    assert yaml.safe_load(config)["sharing"]["timeSlicing"] == {
        "renameByDefault": True,
        "failRequestsGreaterThanOne": True,
        "resources": [{"name": f.GPU, "replicas": 3}],
    }
    assert outcome(plan("--no-time-slicing")) == (0, [])


def test_the_configurations_of_other_nodes_are_not_lost(plan, fleet):
    fleet.workload("small", [fleet.node("a")] * 2)
    for name, config, cut in [("b", "all-1g.20gb", ["1g.20gb"] * 4), ("c", "ours", ["3g.40gb"])]:
        fleet.node(name, 1, f.H100, [cut], labels={"nvidia.com/mig.config": config})
    fleet.more.append(f.quota("ml", 8, 2))
    result = plan()
    assert mig_configs(result)["all-1g.20gb"][0]["mig-devices"] == {"1g.20gb": 4}
    assert mig_configs(result)["all-disabled"] == [{"devices": "all", "mig-enabled": False}]
    assert rules(result) == ["mig-configs-to-copy", "mig-quota-to-update"]
    assert result["findings"][0]["evidence"].endswith("define ours.")


def test_all_balanced_is_written_only_where_it_has_one_meaning(plan, fleet):
    balanced = {"nvidia.com/mig.config": "all-balanced"}
    fleet.workload("small", [fleet.node("a", 2, "NVIDIA A30")] * 2)
    fleet.node("b", 1, cut=[BALANCED], labels=balanced)
    result = plan()
    assert mig_configs(result)["all-balanced"][0]["mig-devices"] == {"1g.5gb": 2, "2g.10gb": 1, "3g.20gb": 1}
    assert rules(result) == []
    fleet.node("c", 1, f.H100, [["3g.40gb", "2g.20gb", "1g.10gb", "1g.10gb"]], labels=balanced)
    result = plan()
    assert "all-balanced" not in mig_configs(result) and rules(result) == ["mig-configs-to-copy"]


def test_filters_narrow_what_is_changed(plan, fleet):
    a, b = fleet.node("a"), fleet.node("b", model=f.H100)
    fleet.workload("here", [a, a])
    fleet.workload("there", [b, b])
    assert outcome(plan()) == (2, ["a", "b"])
    assert outcome(plan("--gpu-model", "H100")) == outcome(plan("--node", "b")) == (1, ["b"])
    assert outcome(plan("-n", "other")) == (0, [])


def test_a_bare_pod_is_changed_by_hand_and_an_unpriced_gpu_has_no_saving(gpuplan, fleet):
    node = fleet.node("a")
    fleet.workload("bare", [node, node], kind="Pod")
    result = gpuplan.json(
        "plan", "mig", *fleet.flags(gpuplan), "--config", gpuplan.write("c", {"currency": "EUR"})
    )
    assert (result["summary"]["freedGpus"], result["summary"]["savingPerMonth"]) == (1, None)
    assert [row["command"] for row in result["workloads"]] == [None, None]
    assert all(pod["losesWork"] for pod in result["pods"])
    assert (
        "delete ml/bare-abc-0" in gpuplan.run("plan", "mig", *fleet.flags(gpuplan), "-o", "markdown").stdout
    )


def test_names_stay_text_in_the_yaml_and_the_commands(gpuplan, plan, fleet):
    name = "a'; echo\nkind: Secret\u2028x: y"
    fleet.workload(name, [fleet.node(name)] * 2)
    result = plan()
    printed = gpuplan.run("plan", "mig", *fleet.flags(gpuplan)).stdout
    assert list(yaml.safe_load_all(printed)) == result["manifests"] != []
    assert shlex.split(result["nodes"][0]["commands"][0])[2] == f"node/{name}"
    patch = shlex.split(result["workloads"][0]["command"])
    assert patch[2] == f"deployment/{name}" and json.loads(patch[-1])[0]["op"] == "move"


def test_a_limited_viewer_gets_no_plan_that_touches_or_names_others(gpuplan, fleet):
    a, b = fleet.node("a", 3), fleet.node("b", 3)
    fleet.workload("small", [a, a, b])
    fleet.more.append(f.pod("walrus", "a", ns="walrus", owner="ReplicaSet/walrus"))
    tokens = gpuplan.write("tokens", "limited ml\n")
    with Served(gpuplan, *fleet.flags(gpuplan), "--listen-token-file", tokens) as server:
        result = server.with_token("limited").api("plan mig")
    assert (outcome(result), spared(result)) == ((2, ["b"]), {"a": "kept"})
    assert "walrus" not in json.dumps(result)


def test_a_slice_may_shrink_to_one_with_the_same_compute(plan, fleet):
    node = fleet.node("a", 2, cut=[["1g.10gb"] * 4] * 2)
    fleet.workload("roomy", [node] * 6, 0.7, profile="1g.10gb")
    result = plan()
    assert (outcome(result), sizes(result)) == ((1, ["a"]), {"roomy": "1g.5gb"})


def test_a_capture_gives_the_same_plan(gpuplan, fleet):
    fleet.workload("small", [fleet.node("a", 3, labels={"nvidia.com/mig.config": "ours"})] * 3)
    gpuplan.run("capture", *fleet.flags(gpuplan), "--window", "7d", "--out", "week")
    direct, captured = (
        gpuplan.json("plan", "mig", *flags) for flags in (fleet.flags(gpuplan), ["-f", "week"])
    )
    assert outcome(direct) == (2, ["a"])
    assert all(captured[key] == direct[key] for key in ("summary", "workloads", "manifests", "findings"))


def test_without_peaks_or_pods_nothing_is_judged(gpuplan, plan, fleet):
    fleet.workload("unmeasured", [fleet.node("a")] * 2, None)
    result = plan(code=3)
    assert result["summary"] is None and not result["complete"]
    fleet.workloads[0].activity = 0.1
    telemetry = gpuplan.files(f.api_reply(fleet.series()))
    assert "Nodes and Pods" in gpuplan.error("plan", "mig", *telemetry, "--at", NOW, code=3)


@pytest.mark.parametrize("language", ["zh", "ko"])
def test_the_manifests_and_commands_are_the_same_in_every_language(gpuplan, fleet, language):
    fleet.workload("small", [fleet.node("a")] * 2, kind="StatefulSet")
    fleet.workload("light", [fleet.node("b", 1, f.T4), fleet.node("c", 1, f.T4)])
    english, other = (
        gpuplan.run("plan", "mig", *fleet.flags(gpuplan), "--lang", each).stdout for each in ("en", language)
    )
    assert english != other and list(yaml.safe_load_all(english)) == list(yaml.safe_load_all(other))
    commands = [re.findall(r"^#\s+(kubectl \w+ \w+/.*)", text, re.M) for text in (english, other)]
    assert commands[0] == commands[1] and len(commands[0]) == 11


@pytest.mark.parametrize(
    "flags, words",
    [("--window 6d", "7d"), ("--mig-strategy none", "single"), ("--operator-namespace A_B", "lower-case")],
)
def test_bad_usage(gpuplan, flags, words):
    assert words in gpuplan.error("plan", "mig", "--demo", *flags.split(), code=2)
