import itertools
import json

import pytest
from pytest import approx

from support import fleet as f
from support import stacks as s
from support.results import holders, rules, states

AGENT = f.pod("agent", "n", gpus=0)
MI300 = {"amd.com/gpu.product-name": "AMD_Instinct_MI300X_OAM"}
CHIPS = json.dumps(
    [
        {"id": f"chip-{i}", "index": i, "count": 4, "devmem": 65536, "type": "Ascend910B3", "health": True}
        for i in range(2)
    ]
)
NODES = {
    "amd": (s.plain_node({"amd.com/gpu": 8}, MI300), 8, "Instinct-MI300X-OAM/GPU", 8),
    "amd cpx": (
        s.plain_node({"amd.com/gpu": 64}, {**MI300, "amd.com/compute-memory-partition": "cpx_nps4"}),
        8,
        "Instinct-MI300X-OAM/MIG/cpx",
        64,
    ),
    "amd mixed naming": (s.plain_node({"amd.com/cpx_nps1": 16}, MI300), 2, "Instinct-MI300X-OAM/MIG/cpx", 16),
    "intel": (s.plain_node({"gpu.intel.com/xe": 2, "gpu.intel.com/xe_monitoring": 1}), 2, "Intel/GPU", 2),
    "intel shared": (
        s.plain_node({"gpu.intel.com/i915": 10}, {"gpu.intel.com/cards": "card0.card1"}),
        2,
        "Intel/VGPU",
        10,
    ),
    "ascend": (s.plain_node({"huawei.com/Ascend910": 8, "huawei.com/npu-core": 256}), 8, "Ascend910/GPU", 8),
    "ascend under hami": (
        s.plain_node(
            {"huawei.com/Ascend910B3": 8, "huawei.com/Ascend910B3-memory": 131072},
            **{"hami.io/node-register-Ascend910B3": CHIPS},
        ),
        *(2, "Ascend910B3/VGPU", 8),
    ),
    "volcano": (
        s.plain_node(
            {"volcano.sh/vgpu-number": 20, "volcano.sh/vgpu-memory": 30720},
            **{
                "volcano.sh/node-vgpu-register": "".join(
                    f"GPU-{i},10,15360,NVIDIA-Tesla T4,true,hami-core:" for i in "ab"
                )
            },
        ),
        *(2, "T4/VGPU", 20),
    ),
}


@pytest.mark.parametrize("name", NODES)
def test_units_are_turned_into_physical_gpus(inventory, name):
    node, gpus, pool, units = NODES[name]
    result = inventory([node, AGENT])
    assert states(result) == ["free"] * gpus
    assert [(each["name"], each["total"]) for each in result["pools"]] == [(pool, units)]


def hami_cluster():
    # Three times oversubscribed. The third GPU has no `health`, so it is unhealthy.
    common = {"count": 10, "devmem": 73728, "devcore": 300, "type": "NVIDIA A10"}
    register = [
        {"id": "GPU-a", "health": True, **common},
        {"id": "GPU-b", "index": 1, "health": True, **common},
    ]
    register.append({"id": "GPU-c", "index": 2, **common})
    granted = {
        "hami.io/vgpu-devices-allocated": ";GPU-b,NVIDIA,6144,30:;GPU-b[1-0],NVIDIA,6144,0:;",
        "hami.io/vgpu-devices-to-allocate": "GPU-a,NVIDIA,1,1:",
    }
    node = s.plain_node({f.GPU: 30}, **{"hami.io/node-nvidia-register": json.dumps(register)})
    return [node, s.annotated(f.pod("a", "n", 2), **granted)]


def test_hami_names_the_gpu_and_reserves_only_the_memory_asked_for(gpuplan, inventory):
    scrape = 'DCGM_FI_DEV_GPU_UTIL{gpu="1",UUID="GPU-b",Hostname="exporter-x"} 40\n'
    result = inventory(hami_cluster(), scrape)
    assert (states(result), holders(result)) == (["free", "running", "error"], [[], ["a"], []])
    assert (
        result["gpus"][1]["type"],
        result["gpus"][1]["holderInferred"],
        result["gpus"][1]["memoryTotalMiB"],
    ) == ("FRACTION", False, 24576)
    pool = gpuplan.json("forecast", *gpuplan.files(hami_cluster(), scrape))["pools"][0]
    assert (pool["total"], pool["allocated"], pool["vramAllocatedRatio"]) == (30, 2, approx(0.5 / 3))


def test_fractions_follow_their_reservation(gpuplan, inventory):
    objects = [f.node("n", 3, f.T4, {f"{f.GPU}.memory": 16000})]
    for group in "xy":
        objects.append(
            f.pod(f"keep-{group}", "n", ns="kai-resource-reservation", labels={"runai-gpu-group": group})
        )
    objects.append(
        s.annotated(f.pod("half", "n", 0, labels={"runai-gpu-group": "y"}), **{"gpu-fraction": "0.5"})
    )
    objects.append(
        s.annotated(f.pod("quarter", "n", 0, labels={"runai-gpu-group": "y"}), **{"gpu-memory": "4000"})
    )
    assert holders(inventory(objects)) == [["keep-x"], ["keep-y", "half", "quarter"], []]
    pools = gpuplan.json("forecast", *gpuplan.files(objects), "--utilization", "1%")["pools"]
    assert [(pool["name"], pool["total"], pool["allocated"]) for pool in pools] == [
        ("T4/VGPU", 2, 1.75),
        ("T4/GPU", 1, 0),
    ]


def test_dra(inventory):
    gpus = [s.dra_device(f"gpu-{i}", uuid=f"GPU-n-{i}") for i in (2, 0, 1)]
    placements = [
        s.dra_device(f"gpu-2-mig-3g20gb-{start}", parentUUID="GPU-n-2", profile="3g.20gb") for start in (0, 4)
    ]
    slices = [
        s.resource_slice("old", [s.dra_device("gpu-9", uuid="GPU-gone")]),
        s.resource_slice("new", gpus + placements, generation=2),
        s.resource_slice("domain", [{"name": "channel-0"}], driver="compute-domain.nvidia.com"),
    ]
    claims = [s.claim("both", "gpu-1", "a", "b"), s.claim("early", "gpu-2-mig-3g20gb-4")]
    # The node publishes the same GPUs through the device plugin too.
    objects = [f.node("n", 3, f.A100), s.claiming_pod("a"), s.claiming_pod("b")]
    result = inventory(slices, claims, objects)
    assert (holders(result), states(result)[0], result["summary"]["slices"]) == (
        [[], ["a", "b"], ["early"]],
        "free",
        1,
    )
    assert [(pool["total"], pool["held"]) for pool in result["pools"]] == [(2, 1), (1, 1)]
    assert result["gpus"][2]["pods"][0]["workload"] == "ResourceClaim/early"
    assert "free" not in states(inventory(slices, objects))  # Pods have claims, which were not given.


def test_pods_alone_show_held_gpus_but_no_capacity(gpuplan, inventory):
    pods = [f.pod("a", "n", 2), f.pod("b", "m", resource="amd.com/gpu")]
    result = inventory(pods)
    assert holders(result) == [["b"], ["a"], ["a"]] and result["complete"] is False
    assert "capacity" in gpuplan.error("forecast", *gpuplan.files(pods), "--utilization", "5%", code=3)


EXPORTERS = {
    "amd": """site_gpu_gfx_activity{gpu_id="0",serial_number="s",hostname="n",pod="a",namespace="ml"} 40
site_gpu_used_vram{gpu_id="0",serial_number="s",hostname="n",pod="a",namespace="ml"} 1024
site_gpu_health{gpu_id="0",serial_number="s",hostname="n",pod="a",namespace="ml"} 1""",
    "hami": """hami_host_gpu_utilization_ratio{device_uuid="u",node="n",zone="vGPU"} 40
hami_host_gpu_memory_used_bytes{device_uuid="u",node="n"} 1073741824
hami_vgpu_memory_used_bytes{device_uuid="u",pod="a",namespace="ml"} 5""",
    "old hami": """HostCoreUtilization{deviceuuid="u",nodeid="n"} 40
HostGPUMemoryUsage{deviceuuid="u"} 1073741824
vGPU_device_memory_usage_in_bytes{deviceuuid="u",podname="a",podnamespace="ml"} 5""",
    "gke": """duty_cycle{accelerator_id="u",node="n",pod="a",namespace="ml"} 40
memory_used{accelerator_id="u",node="n",pod="a",namespace="ml"} 1073741824
memory_used{uuid="a-database",id="0"} 7""",
    "ascend": """npu_chip_info_utilization{id="0",vdie_id="u",node="n",pod_name="a",namespace="ml"} 40
npu_chip_info_hbm_used_memory{id="0",vdie_id="u",node="n",pod_name="a",namespace="ml"} 1024""",
}


@pytest.mark.parametrize("name", EXPORTERS)
def test_other_exporters(inventory, name):
    result = inventory(EXPORTERS[name])
    assert [
        (gpu["node"], gpu["state"], gpu["utilization"], gpu["memoryUsedMiB"]) for gpu in result["gpus"]
    ] == [("n", "running", 0.4, 1024)]
    assert holders(result) == [["a"]]


def test_amd_partitions_are_one_gpu_whose_activity_is_on_the_first(inventory):
    labels = 'serial_number="s",hostname="n",gpu_compute_partition_type="CPX"'
    lines = [f'gpu_used_vram{{gpu_id="{8 + i}",gpu_partition_id="{i}",{labels}}} 100' for i in range(8)]
    lines += [
        f'gpu_gfx_activity{{gpu_id="{8 + i}",gpu_partition_id="{i}",{labels}}} {0 if i else 60}'
        for i in range(8)
    ]
    (gpu,) = inventory("\n".join(lines))["gpus"]
    assert (gpu["index"], len(gpu["slices"]), gpu["state"], gpu["utilization"], gpu["memoryUsedMiB"]) == (
        1,
        8,
        "running",
        0.6,
        800,
    )


SMI = [s.SMI_XML, s.SMI_CSV, s.SMI_LIST, s.SMI_TOPOLOGY]


@pytest.mark.parametrize(
    "outputs", [*itertools.combinations(range(4), 1), *itertools.permutations(range(4), 2)]
)
def test_nvidia_smi_outputs_of_one_machine_merge(inventory, outputs):
    result = inventory(*(SMI[i] for i in outputs))
    whole, mig = result["gpus"]
    assert result["summary"]["nodes"] == 1
    if {0, 1} & set(outputs):
        assert (whole["utilization"], whole["memoryUsedMiB"], whole["powerWatts"], mig["type"]) == (
            0.03,
            700,
            120.5,
            "MIG",
        )
    if {0, 2} & set(outputs):
        assert sorted(piece["profile"] for piece in mig["slices"]) == ["3g.40gb", "4g.40gb"]
    if 3 in outputs:
        assert (mig["topology"]["numaNode"], mig["topology"]["gpuLinks"]) == (1, ["NV18", "X"])
    if 0 in outputs:
        assert (whole["state"], rules(result)) == ("idle", ["gpu-thermal-throttling"])


def test_nvidia_smi_finds_its_node_by_file_name_or_uuid(gpuplan):
    nodes = gpuplan.files([f.node("n", 2), f.node("m", 2)])
    by_name = gpuplan.json("inventory", *nodes, "-f", gpuplan.write("m.csv", s.SMI_CSV))
    by_uuid = gpuplan.json(
        "inventory", *nodes, *gpuplan.files(s.SMI_CSV, f.scrape(f.readings("n", 0, xid=0)))
    )
    assert [
        [gpu["node"] for gpu in result["gpus"] if gpu["powerWatts"]] for result in (by_name, by_uuid)
    ] == [["m"], ["n"]]


def test_csv_as_a_spreadsheet_saves_it(inventory):
    text = 'GPU report\r\n\r\n"index";"power.draw [W]";"memory.used [MiB]"\r\n0;120,5;1,024\r\n;;\r\n'
    (gpu,) = inventory(text.encode("utf-16"))["gpus"]
    assert (gpu["powerWatts"], gpu["memoryUsedMiB"]) == (120.5, 1024)


@pytest.mark.parametrize(
    "text, words",
    [(s.SMI_XML.replace("</uuid>", "", 1), "line 17"), (s.SMI_CSV.split("\n", 1)[1], "noheader")],
)
def test_nvidia_smi_output_that_cannot_be_read(gpuplan, text, words):
    assert words in gpuplan.error("inventory", *gpuplan.files(text), code=2)


def test_a_gpu_that_nvidia_smi_has_lost(inventory):
    result = inventory(
        "GPU 0: Tesla T4 (UUID: GPU-a)\n"
        "Unable to determine the device handle for gpu 0000:3B:00.0: Unknown Error\n"
    )
    assert (states(result), rules(result)) == (["unknown", "error"], ["gpu-lost"])


def test_files_of_several_machines(gpuplan):
    for host, util in (("a", 90), ("b", 0)):
        gpuplan.write(f"by-folder/{host}/smi.csv", f"index, utilization.gpu [%]\n0, {util} %\n")
        gpuplan.write(f"by-name/{host}.CSV", f"index, utilization.gpu [%]\n0, {util} %\n")
        gpuplan.write(f"by-name/{host}.topo.txt", "\tGPU0\tCPU Affinity\nGPU0\t X \t0-7\n")
    for folder in ("by-folder", "by-name"):
        gpus = gpuplan.json("inventory", "-f", folder)["gpus"]
        assert [(gpu["node"], gpu["utilization"]) for gpu in gpus] == [("a", 0.9), ("b", 0)]


def test_csv_with_a_lost_gpu_or_from_a_loop(inventory):
    lost = s.SMI_CSV + "Unable to determine the device handle for GPU0000:3B:00.0: Unknown Error\n"
    assert [state == "error" for state in states(inventory(lost))] == [False, False, True]
    rows = [f"2026/03/03 14:00:{second:02}.00{gpu}, {second} %\n" for second in (0, 5, 10) for gpu in (1, 2)]
    assert [
        gpu["utilization"] for gpu in inventory("timestamp, utilization.gpu [%]\n" + "".join(rows))["gpus"]
    ] == [0.1, 0.1]


def test_a_claimed_slice_among_equals_is_a_guess_for_the_busiest(inventory):
    devices = [
        s.dra_device(f"gpu-0-mig-{i}", uuid=f"MIG-{i}", parentUUID="GPU-n-0", profile="1g.5gb")
        for i in range(2)
    ]
    scrape = f.scrape(
        f.slice_readings("n", 0, 7, "1g.5gb", active=0), f.slice_readings("n", 0, 8, "1g.5gb", active=0.7)
    )
    (gpu,) = inventory([s.resource_slice("s", devices), s.claim("c", "gpu-0-mig-0", "a")], scrape)["gpus"]
    assert [(piece["state"], piece["holderInferred"]) for piece in gpu["slices"]] == [
        ("free", False),
        ("running", True),
    ]


def test_a_grant_shows_sharing_without_the_node(inventory):
    (gpu,) = inventory(hami_cluster()[1:], 'DCGM_FI_DEV_GPU_UTIL{gpu="1",UUID="GPU-b"} 40\n')["gpus"]
    assert (gpu["node"], gpu["type"], gpu["replicas"]) == ("n", "FRACTION", None)


def test_a_part_number_is_no_model(inventory):
    scrape = 'gpu_gfx_activity{gpu_id="0",serial_number="s",hostname="n",card_model="102-G30211-00"} 5\n'
    assert (
        inventory([s.plain_node({"amd.com/gpu": 1}, MI300)], scrape)["gpus"][0]["model"]
        == "Instinct-MI300X-OAM"
    )


def test_a_claim_for_something_else_leaves_the_plugins_gpus_known(inventory):
    assert states(inventory([f.node("n", 1), s.claiming_pod("a")])) == ["free"]


def test_volcanos_metrics_name_its_gpus(inventory):
    (gpu,) = inventory('volcano_vgpu_device_shared_number{devID="GPU-a",NodeName="n"} 2\n')["gpus"]
    assert (gpu["node"], gpu["uuid"], gpu["type"]) == ("n", "GPU-a", "FRACTION")
