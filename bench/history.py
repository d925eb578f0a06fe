"""A month of a large fleet's history, sent to Prometheus by remote write."""

import functools
import struct
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from measure import sized

GPUS = sized(2_000, 8)
GPUS_PER_NODE = 8
DAYS = 31
HOURS = DAYS * 24
POD_HOURS = 16
END = 1_772_323_200  # 2026-03-01T00:00:00Z
START = END - HOURS * 3600

Labels = dict[str, str]


def node_of(gpu: int) -> str:
    return f"node-{gpu // GPUS_PER_NODE}"


def pod_at(gpu: int, hour: int) -> tuple[str, str, bool]:
    """Its namespace, its name, and whether it is idle. Each pod is a Job of its own."""
    run = (hour + gpu) // POD_HOURS
    return f"team-{gpu % 40}", f"train-{gpu}-{run}", (gpu // POD_HOURS + run) % 10 == 0


def varint(number: int) -> bytes:
    out = bytearray()
    while number > 127:
        out.append(number & 127 | 128)
        number >>= 7
    return bytes(out + bytes([number]))


def field(number: int, content: bytes) -> bytes:
    return bytes([number << 3 | 2]) + varint(len(content)) + content


@functools.lru_cache(maxsize=256)
def samples(hour: int, interval: int, value: float) -> bytes:
    first = START + hour * 3600 + interval
    return b"".join(
        field(2, b"\x09" + struct.pack("<d", value) + b"\x10" + varint(1000 * time))
        for time in range(first, first + 3600, interval)
    )


@functools.lru_cache(maxsize=100_000)
def label(name: str, value: str) -> bytes:
    return field(1, field(1, name.encode()) + field(2, value.encode()))


def series_in(hour: int) -> Iterator[tuple[str, Labels, int, float]]:
    """Each as its metric, labels, seconds between samples, and value."""
    for gpu in range(GPUS):
        ns, pod, idle = pod_at(gpu, hour)
        node = node_of(gpu)
        device = {
            "UUID": f"GPU-{gpu * 2_654_435_761 % 2**32:08x}-0000-4000-8000-{gpu:012}",
            "gpu": str(gpu % GPUS_PER_NODE),
            "modelName": "NVIDIA H100 80GB HBM3",
            "Hostname": node,
            "namespace": "gpu-operator",
            "pod": f"nvidia-dcgm-exporter-{node}",
            "exported_namespace": ns,
            "exported_pod": pod,
        }
        yield "DCGM_FI_DEV_GPU_UTIL", device, 30, 0 if idle else 80
        yield "DCGM_FI_PROF_GR_ENGINE_ACTIVE", device, 300, 0 if idle else 0.8
        yield "DCGM_FI_DEV_FB_USED", device, 300, 40_000
        named = {"namespace": ns, "pod": pod}
        request = {**named, "node": node, "container": "main"}
        yield "kube_pod_container_resource_requests", {**request, "resource": "nvidia_com_gpu"}, 300, 1
        yield "kube_pod_container_resource_requests", {**request, "resource": "cpu"}, 300, 8
        yield "kube_pod_owner", {**named, "owner_kind": "Job", "owner_name": pod}, 300, 1
        yield "kube_pod_labels", {**named, "label_team": ns}, 300, 1
        if gpu % GPUS_PER_NODE == 0:
            offer = {"node": node, "resource": "nvidia_com_gpu"}
            yield "kube_node_status_allocatable", offer, 300, GPUS_PER_NODE
            yield "kube_node_status_allocatable", {**offer, "resource": "cpu"}, 300, 128


def uncompressed_snappy(content: bytes) -> bytes:
    return varint(len(content)) + b"\xfc" + struct.pack("<I", len(content) - 1) + content


# A pod's series keep their names for many hours.
@functools.lru_cache(maxsize=20 * GPUS)
def names_of(metric: str, *labels: tuple[str, str]) -> bytes:
    return b"".join(label(*pair) for pair in sorted([*labels, ("__name__", metric)]))


def request_for(hour: int) -> bytes:
    return uncompressed_snappy(
        b"".join(
            field(1, names_of(metric, *labels.items()) + samples(hour, interval, value))
            for metric, labels, interval, value in series_in(hour)
        )
    )


def send(url: str) -> None:
    """The next hour is encoded while Prometheus takes one in."""
    with ThreadPoolExecutor(1) as encoder:
        coming = encoder.submit(request_for, 0)
        for hour in range(HOURS):
            request, coming = coming.result(), encoder.submit(request_for, hour + 1)
            urllib.request.urlopen(f"{url}/api/v1/write", request).close()
