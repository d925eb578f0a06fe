"""Objects and output of the stacks other than NVIDIA's device plugin."""

from support import fleet as f


def annotated(item, **annotations):
    item["metadata"]["annotations"] = annotations
    return item


def plain_node(capacity, labels=None, **annotations):
    return annotated(f.node("n", product=None, labels=labels, capacity=capacity), **annotations)


def dra_device(name, **attributes):
    strings = {key: {"string": value} for key, value in {"productName": f.A100, **attributes}.items()}
    return {"name": name, "attributes": strings, "capacity": {"memory": {"value": "40Gi"}}}


def resource_slice(name, devices, generation=1, driver="gpu.nvidia.com", node="n"):
    pool = {"name": node, "generation": generation, "resourceSliceCount": 1}
    spec = {"driver": driver, "nodeName": node, "pool": pool, "devices": devices}
    return {
        "apiVersion": "resource.k8s.io/v1",
        "kind": "ResourceSlice",
        "metadata": {"name": name},
        "spec": spec,
    }


def claim(name, device, *pods, node="n"):
    result = {"driver": "gpu.nvidia.com", "pool": node, "device": device, "request": "gpu"}
    users = [{"resource": "pods", "name": pod} for pod in pods]
    status = {"allocation": {"devices": {"results": [result]}}, "reservedFor": users}
    return {
        "apiVersion": "resource.k8s.io/v1",
        "kind": "ResourceClaim",
        "metadata": f.metadata(name, "ml"),
        "status": status,
    }


def claiming_pod(name):
    return f.pod(name, "n", 0, spec={"resourceClaims": [{"name": "gpu"}]})


SMI_XML = """<?xml version="1.0" ?>
<!DOCTYPE nvidia_smi_log SYSTEM "nvsmi_device_v12.dtd">
<nvidia_smi_log>
  <attached_gpus>8</attached_gpus>
  <gpu id="00000000:01:00.0">
    <product_name>NVIDIA H100 80GB HBM3</product_name><uuid>GPU-n-0</uuid>
    <fb_memory_usage><total>81559 MiB</total><used>700 MiB</used></fb_memory_usage>
    <bar1_memory_usage><total>131072 MiB</total><used>1 MiB</used></bar1_memory_usage>
    <utilization><gpu_util>3 %</gpu_util></utilization>
    <gpu_power_readings>
      <power_draw>N/A</power_draw><instant_power_draw>120.50 W</instant_power_draw>
    </gpu_power_readings>
    <clocks_event_reasons>
      <clocks_event_reason_sw_thermal_slowdown>Active</clocks_event_reason_sw_thermal_slowdown>
    </clocks_event_reasons>
    <processes><process_info><type>C</type></process_info></processes>
  </gpu>
  <gpu id="00000000:02:00.0">
    <product_name>NVIDIA H100 80GB HBM3</product_name><uuid>GPU-n-1</uuid>
    <mig_mode><current_mig>Enabled</current_mig></mig_mode>
    <mig_devices>INSTANCES</mig_devices>
  </gpu>
</nvidia_smi_log>
""".replace(
    "INSTANCES",
    "".join(
        f"<mig_device><gpu_instance_id>{instance}</gpu_instance_id>"
        f"<device_attributes><shared><multiprocessor_count>{sms}</multiprocessor_count></shared>"
        "</device_attributes>"
        "<fb_memory_usage><total>40320 MiB</total></fb_memory_usage></mig_device>\n"
        for instance, sms in ((1, 64), (2, 60))
    ),
)
SMI_CSV = """index, uuid, name, memory.used [MiB], utilization.gpu [%], power.draw [W], mig.mode.current
0, GPU-n-0, NVIDIA H100 80GB HBM3, 700 MiB, 3 %, 120.50 W, Disabled
1, GPU-n-1, NVIDIA H100 80GB HBM3, [N/A], [N/A], [Insufficient Permissions], Enabled
"""
SMI_LIST = """GPU 0: NVIDIA H100 80GB HBM3 (UUID: GPU-n-0)
GPU 1: NVIDIA H100 80GB HBM3 (UUID: GPU-n-1)
  MIG 2c.4g.40gb  Device  0: (UUID: MIG-a)
  MIG 2c.4g.40gb  Device  1: (UUID: MIG-b)
  MIG 3g.40gb     Device  2: (UUID: MIG-c)
"""
SMI_TOPOLOGY = """\t\x1b[4mGPU0\tGPU1\tNIC0\tCPU Affinity\tNUMA Affinity\x1b[0m
GPU0\t X \tNV18\tPIX\t0-51\t0
GPU1\tNV18\t X \tSYS\t52-103\t1
NIC0\tPIX\tSYS\t X

Legend:
"""
