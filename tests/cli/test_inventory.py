import random

import pytest
from pytest import approx

from support import fleet as f
from support.results import holders, rules, states

AGENT = f.pod("agent", "n", gpus=0)  # So that Pods count as listed.


def test_each_gpu_has_the_first_state_that_applies(inventory):
    objects = [f.node("n", 7), *(f.pod(name, "n") for name in "abcd")]
    scrape = f.scrape(
        f.readings("n", 0, "ml/a", util=90, xid=79),
        f.readings("n", 1, "ml/b", util=10, xid=31),
        f.readings("n", 2, "ml/c", util=9),
        f.readings("n", 3, "ml/d", power=70),
        f.readings("n", 4, util=40),
        f.readings("n", 5, util=0, remap_failure=1),
    )
    result = inventory(objects, scrape)
    assert states(result) == ["error", "running", "idle", "unknown", "running", "error", "free"]
    assert result["summary"]["allocatedRatio"] == approx(4 / 7)
    assert rules(result) == ["gpu-xid", "gpu-row-remap-failure", "unheld-activity", "application-xid"]
    assert result["gpus"][6]["utilization"] is None and result["complete"] is False


@pytest.mark.parametrize(
    "change", [{"ready": False}, {"ready": "Unknown"}, {"spec": {"unschedulable": True}}]
)
def test_only_unheld_gpus_of_an_unusable_node_are_unavailable(inventory, change):
    result = inventory(
        [f.node("n", 2, **change), f.pod("a", "n")], f.scrape(f.readings("n", 0, "ml/a", util=50))
    )
    assert states(result) == ["running", "unavailable"]


def test_nodes_alone_do_not_say_what_is_free(inventory):
    result = inventory([f.node("n", 2)])
    assert states(result) == ["unknown", "unknown"] and result["summary"]["allocatedRatio"] is None


def test_without_pods_a_quiet_gpu_is_free_only_if_it_is_empty(inventory):
    result = inventory(
        f.scrape(
            f.readings("n", 0, util=0, used=99),
            f.readings("n", 1, util=0, used=100),
            f.readings("n", 2, util=0),
        )
    )
    assert states(result) == ["free", "unknown", "unknown"]
    assert any("100 MiB" in text for text in result["assumptions"])


def test_which_pods_hold_and_how_much(inventory):
    sidecar = f.container(1, name="sidecar", restartPolicy="Always")
    objects = [
        f.node("n", 8),
        f.pod("bound", "n", phase="Pending"),
        f.pod("done", "n", 8, phase="Succeeded"),
        f.pod("failed", "n", 8, phase="Failed"),
        f.pod("waiting", gpus=8),
        # The init container runs beside the sidecar: 3 + 1 is more than 2 + 1.
        f.pod("init", "n", 2, spec={"initContainers": [sidecar, f.container(3, name="load")]}),
    ]
    result = inventory(objects)
    assert holders(result) == [["bound"], *[["init"]] * 4, [], [], []]
    assert [gpu["holderInferred"] for gpu in result["gpus"]] == [True] * 5 + [False] * 3


def test_top_owner_and_team(inventory):
    objects = [
        f.node("n", 5),
        f.namespace("ml", team="from-namespace"),
        f.pod("a", "n", owner="ReplicaSet/web-1", labels={"team": "from-pod"}),
        f.workload("ReplicaSet/web-1", owner="Deployment/web"),
        f.pod("b", "n", owner="ReplicaSet/api-5d9", labels={"pod-template-hash": "5d9"}),
        f.pod("c", "n", owner="Job/loop"),
        f.workload("Job/loop", owner="Job/loop"),
        f.pod("d", "n", ns="other"),
    ]
    pods = [(pod["workload"], pod["team"]) for gpu in inventory(objects)["gpus"] for pod in gpu["pods"]]
    assert pods == [
        ("Deployment/web", "from-pod"),
        ("Deployment/api", "from-namespace"),
        ("Job/loop", "from-namespace"),
        ("Pod/d", "other"),
    ]


def test_a_stale_label_gives_way_to_a_listed_pod(inventory):
    assert holders(
        inventory([f.node("n", 1), f.pod("new", "n")], f.scrape(f.readings("n", 0, "ml/gone", util=5)))
    ) == [["new"]]


def test_a_busy_gpu_beside_a_guessed_holder_is_not_called_rogue(inventory):
    result = inventory(
        [f.node("n", 2), f.pod("a", "n")], f.scrape(f.readings("n", 0, util=0), f.readings("n", 1, util=90))
    )
    assert rules(result) == ["holder-uncertain"]


def test_telemetry_finds_its_node_through_the_exporter_or_stays_unmatched(inventory):
    by_address = {**f.pod("other-exporter", "m", gpus=0), "status": {"podIP": "10.1.2.3"}}
    objects = [f.node("n", 1), f.node("m", 1), f.pod("exporter-x", "n", gpus=0), by_address]
    scrape = f.scrape(
        f.readings("exporter-x", 0, util=50),
        f.readings("localhost", 0, labels={"instance": "10.1.2.3:9400"}, util=60),
        f.readings("elsewhere", 0, util=70),
    )
    result = inventory(objects, scrape)
    assert [(gpu["node"], gpu["utilization"]) for gpu in result["gpus"]] == [("m", 0.6), ("n", 0.5)]
    assert [gpu["host"] for gpu in result["unmatched"]] == ["elsewhere"] and result["summary"]["gpus"] == 2


def test_the_newest_sample_names_the_holder(gpuplan, inventory):
    old, new = f.readings("n", 0, "ml/old", util=[(1000, 90)]), f.readings("n", 0, "ml/new", util=[(1060, 2)])
    result = inventory(f.api_reply(old + new))
    assert (holders(result), states(result), result["at"]) == ([["new"]], ["idle"], "1970-01-01T00:17:40Z")
    assert holders(inventory(f.api_reply(old + new), flags=["--at", "1030"])) == [["old"]]
    assert states(
        inventory([f.node("n", 1), f.pod("new", "n")], f.api_reply(new), flags=["--at", "2000"])
    ) == ["unknown"]


@pytest.mark.parametrize(
    "value", ["NaN", "+Inf", "-1", "2147483634", "9223372036854775794", "140737488355330"]
)
def test_a_sentinel_is_no_reading(inventory, value):
    assert inventory(f.scrape(f.readings("n", 0, util=value, power=50)))["gpus"][0]["utilization"] is None


def test_the_unhealthy_gpu_is_the_one_that_went_silent(inventory):
    scrape = f.scrape(f.readings("n", 0, util=0), f.readings("n", 2, util=0))
    for node, rule in [
        (f.node("n", 3, allocatable={f.GPU: 2}), "gpu-unhealthy"),
        (f.node("n", 3, capacity={f.GPU: 2}), "gpu-lost"),
    ]:
        result = inventory([node, AGENT], scrape)
        assert (states(result), rules(result)) == (["free", "error", "free"], [rule])


def test_mig_slices_are_not_gpus(inventory):
    objects = [
        f.mig_node("n", 2, {"1g.5gb": 2, "3g.20gb": 1}, whole=1),
        f.pod("a", "n", resource="nvidia.com/mig-3g.20gb"),
    ]
    scrape = f.scrape(
        f.slice_readings("n", 0, 1, "3g.20gb", "ml/a", active=0.21, util=0, power=100),
        f.slice_readings("n", 0, 7, "1g.5gb", active=0, power=104),
        f.slice_readings("n", 0, 8, "1g.5gb", active=0, power=101),
        f.readings("n", 1, model=f.A100, util=0),
    )
    result = inventory(objects, scrape)
    mig, whole = result["gpus"]
    assert (mig["type"], mig["pool"], mig["state"], mig["powerWatts"]) == ("MIG", None, "running", 104)
    assert mig["utilization"] == approx(0.21 * 3 / 7)
    assert [(piece["pool"], piece["state"]) for piece in mig["slices"]] == [
        ("A100-SXM4-40GB/MIG/3g.20gb", "running"),
        *[("A100-SXM4-40GB/MIG/1g.5gb", "free")] * 2,
    ]
    assert (whole["type"], whole["pool"], result["summary"]["slices"]) == ("FULL", "A100-SXM4-40GB/GPU", 3)


def gke_node(units, **labels):
    labels = {f"cloud.google.com/gke-{key.replace('_', '-')}": value for key, value in labels.items()}
    return f.node("n", product=None, labels=labels, capacity={f.GPU: units})


LEFTOVER = f.mig_node("n", 2, {"3g.20gb": 4})
LEFTOVER["status"]["capacity"] |= {f.GPU: "2", "nvidia.com/mig-1g.5gb": "14"}
LEFTOVER["status"]["allocatable"] |= {"nvidia.com/mig-1g.5gb": "0"}
LAYOUTS = {
    "no labels": (f.node("n", product=None, capacity={f.GPU: 4}), 4, "FULL", "unknown/GPU", 4),
    "time-slicing": (f.time_sliced_node("n", 2, 4), 2, "TS", "T4/VGPU", 8),
    "mps": (f.time_sliced_node("n", 2, 3, "mps"), 2, "MPS", "T4/VGPU", 6),
    "no replicas label": (f.node("n", 2, f.T4, capacity={f.GPU: 10}), 2, "TS", "T4/VGPU", 10),
    "renamed, with a leftover": (
        f.node("n", 2, f.T4, {f"{f.GPU}.replicas": 4}, {f.GPU: 2, f"{f.GPU}.shared": 8}, {f.GPU: 0}),
        *(2, "TS", "T4/VGPU", 8),
    ),
    "mig single": (f.node("n", 8, f"{f.A100} MIG 1g.10gb"), 2, "MIG", "A100-SXM4-40GB/MIG/1g.10gb", 8),
    "mig single, shared": (
        f.node("n", 7, f"{f.A100} MIG 1g.5gb SHARED", {f"{f.GPU}.replicas": 2}, {f.GPU: 14}),
        *(1, "MIG", "A100-SXM4-40GB/VGPU/1g.5gb", 14),
    ),
    "mig with leftovers": (LEFTOVER, 2, "MIG", "A100-SXM4-40GB/MIG/3g.20gb", 4),
    "gke": (gke_node(2, accelerator="nvidia-l4"), 2, "FULL", "L4/GPU", 2),
    "gke shared": (
        gke_node(
            6, accelerator="nvidia-l4", gpu_sharing_strategy="time-sharing", max_shared_clients_per_gpu=3
        ),
        2,
        "TS",
        "L4/VGPU",
        6,
    ),
    "gke mig": (
        gke_node(14, accelerator="nvidia-tesla-a100", gpu_partition_size="1g.5gb"),
        2,
        "MIG",
        "A100-SXM4-40GB/MIG/1g.5gb",
        14,
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_units_are_turned_into_physical_gpus(inventory, name):
    node, gpus, kind, pool, units = LAYOUTS[name]
    result = inventory([node, AGENT])
    assert [(gpu["type"], gpu["state"]) for gpu in result["gpus"]] == [(kind, "free")] * gpus
    assert [(each["name"], each["total"]) for each in result["pools"]] == [(pool, units)]


@pytest.mark.parametrize(
    "node",
    [
        f.node("n", 0, f"{f.A100} MIG INVALID"),
        f.node("n", 10**12),
        f.node("n", product=None, capacity={f"{f.GPU}.shared": 8}),
    ],
)
def test_a_node_that_cannot_be_counted_is_reported(inventory, node):
    result = inventory([node])
    assert result["gpus"] == [] and result["complete"] is False and "not how many" in result["warnings"][0]


def test_every_sharer_is_listed_though_telemetry_names_one(inventory):
    objects = [f.time_sliced_node("n", 2, 2), f.pod("a", "n"), f.pod("b", "n"), f.pod("c", "n")]
    result = inventory(objects, f.scrape(f.readings("n", 1, "ml/c", f.T4, util=50)))
    assert holders(result) == [["a", "b"], ["c"]]


@pytest.mark.parametrize(
    "flags, expected",
    [
        (["--node", "b"], ["b0"]),
        (["-n", "web"], ["a1"]),
        (["--team", "ml"], ["a0"]),
        (["--gpu-model", "t4"], ["b0"]),
        (["--state", "idle,free"], ["a1", "b0"]),
        (["--type", "full", "--state", "running"], ["a0"]),
        (["--gpu-model", "H10"], []),
    ],
)
def test_filters(inventory, flags, expected):
    objects = [f.node("a", 2), f.time_sliced_node("b", 1, 2), f.pod("x", "a"), f.pod("y", "a", ns="web")]
    result = inventory(
        objects,
        f.scrape(f.readings("a", 0, "ml/x", util=50), f.readings("a", 1, "web/y", util=0)),
        flags=flags,
    )
    assert [f"{gpu['node']}{gpu['index']}" for gpu in result["gpus"]] == expected
    assert result["summary"]["gpus"] == len(expected)


def test_files_of_a_shared_store_are_told_apart_by_node_names(gpuplan):
    def reply(*clusters, label="cluster"):
        series = [
            f.readings(node, 0, labels={label: name, "UUID": name + node}, util=[(60, util)])
            for name, nodes, util in clusters
            for node in nodes
        ]
        return f.api_reply(sum(series, []))

    nodes = [f.node("a", 1), f.node("b", 1)]
    for label in ("cluster", "site"):
        result = gpuplan.json(
            "inventory", *gpuplan.files(nodes, reply(("x", "ac", 99), ("y", "ab", 20), label=label))
        )
        assert [gpu["utilization"] for gpu in result["gpus"]] == [0.2, 0.2] and result["unmatched"] == []
        twins = gpuplan.files(nodes, reply(("x", "ab", 99), ("y", "ab", 20), label=label))
        assert "ambiguous" in gpuplan.error("inventory", *twins, code=3)
        assert (
            gpuplan.json("inventory", *twins, "--prometheus-selector", f"{label}=x")["gpus"][0]["utilization"]
            == 0.99
        )


@pytest.mark.parametrize("seed", range(10))
def test_order_and_repetition_of_inputs_change_nothing(inventory, seed):
    draw = random.Random(seed)
    nodes = [f.node("a", 4), f.time_sliced_node("b", 2, 3), f.mig_node("c", 1, {"3g.20gb": 2})]
    pods = [f.pod(f"p{i}", draw.choice("ab"), draw.randint(0, 2)) for i in range(4)]
    scrapes = [
        f.scrape(f.readings("a", i, util=draw.choice([0, 50]), used=0))
        for i in range(4)
        if draw.random() < 0.7
    ]
    inputs = [nodes, pods, *scrapes]
    first = inventory(*inputs)
    again = inventory(*draw.sample(inputs * 2, len(inputs) * 2))
    assert (again["summary"], again["gpus"]) == (first["summary"], first["gpus"])
    assert (
        sum(
            first["summary"][state]
            for state in ("running", "idle", "free", "error", "unknown", "unavailable")
        )
        == 7
    )


def test_sharers_that_no_label_names_are_spread_over_the_busy_gpus(inventory):
    objects = [f.time_sliced_node("n", 3, 4), f.pod("a", "n"), f.pod("b", "n")]
    result = inventory(
        objects, f.scrape(*(f.readings("n", i, model=f.T4, util=util) for i, util in enumerate([70, 0, 70])))
    )
    assert holders(result) == [["a"], [], ["b"]] and result["findings"] == []


def test_activity_prefers_the_plain_metric_and_is_clamped(inventory):
    result = inventory(
        f.scrape(f.readings("n", 0, util=80, active=0), f.slice_readings("n", 1, 1, "7g.40gb", active=1.4))
    )
    assert [(gpu["utilization"], gpu["utilizationMetric"]) for gpu in result["gpus"]] == [
        (0.8, f.METRICS["util"]),
        (1, f.METRICS["active"]),
    ]
    assert any("more than 100%" in warning for warning in result["warnings"])


def test_untidy_scrapes(inventory):
    line = 'DCGM_FI_DEV_GPU_UTIL{gpu="0", UUID="a" , pod="",} 40\n'
    (gpu,) = inventory("# HELP x y\n" * 2 + line * 2 + line[:30])["gpus"]
    assert (gpu["utilization"], gpu["pods"]) == (0.4, [])
