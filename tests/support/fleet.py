"""Builds Kubernetes objects and dcgm-exporter output."""

GPU = "nvidia.com/gpu"
H100 = "NVIDIA H100 80GB HBM3"
A100 = "NVIDIA A100-SXM4-40GB"
T4 = "Tesla T4"


def text_values(mapping):
    return {key: str(value) for key, value in mapping.items()}


def node(name, gpus=8, product=H100, labels=None, capacity=None, allocatable=None, ready=True, spec=None):
    discovered = {f"{GPU}.product": product.replace(" ", "-"), f"{GPU}.count": gpus} if product else {}
    capacity = {GPU: gpus} if capacity is None else capacity
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": text_values({**discovered, **(labels or {})})},
        "spec": spec or {},
        "status": {
            "capacity": text_values(capacity),
            "allocatable": text_values({**capacity, **(allocatable or {})}),
            "conditions": [{"type": "Ready", "status": str(ready)}],
        },
    }


def time_sliced_node(name, gpus, replicas, strategy="time-slicing"):
    labels = {f"{GPU}.replicas": replicas, f"{GPU}.sharing-strategy": strategy}
    return node(name, gpus, f"{T4} SHARED", labels, capacity={GPU: gpus * replicas})


def mig_node(name, gpus, slices, whole=0):
    """Under the mixed strategy. `slices` is a count by profile."""
    labels = {f"nvidia.com/mig-{profile}.count": count for profile, count in slices.items()}
    labels |= {"nvidia.com/mig.strategy": "mixed", f"{GPU}.replicas": min(whole, 1)}
    capacity = {f"nvidia.com/mig-{profile}": count for profile, count in slices.items()}
    return node(name, gpus, A100, labels, capacity={GPU: whole, **capacity})


def metadata(name, ns, owner=None, labels=None):
    meta = {"name": name, "namespace": ns, "labels": labels or {}}
    if owner:
        kind, owner_name = owner.split("/")
        group = {"Job": "batch/v1", "CronJob": "batch/v1", "RayCluster": "ray.io/v1", "RayJob": "ray.io/v1"}
        reference = {"apiVersion": group.get(kind, "apps/v1"), "kind": kind, "name": owner_name}
        meta["ownerReferences"] = [{**reference, "uid": owner, "controller": True}]
    return meta


def container(gpus, resource=GPU, name="main", **more):
    limits = {resource: str(gpus)} if gpus else {}
    return {"name": name, "image": "registry.example/app:1", "resources": {"limits": limits}, **more}


def pod(name, on=None, gpus=1, resource=GPU, ns="ml", owner=None, labels=None, phase=None, spec=None):
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": metadata(name, ns, owner, labels),
        "spec": {
            "containers": [container(gpus, resource)],
            **({"nodeName": on} if on else {}),
            **(spec or {}),
        },
        "status": {"phase": phase or ("Running" if on else "Pending")},
    }


def workload(kind_and_name, ns="ml", owner=None):
    kind, name = kind_and_name.split("/")
    return {"apiVersion": "apps/v1", "kind": kind, "metadata": metadata(name, ns, owner)}


def namespace(name, **labels):
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}}


def hpa(deployment, most, ns="ml"):
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": deployment}
    return {
        "apiVersion": "autoscaling/v2",
        "kind": "HorizontalPodAutoscaler",
        "metadata": metadata(deployment, ns),
        "spec": {"scaleTargetRef": target, "maxReplicas": most},
    }


def quota(ns, hard, used, resource=f"requests.{GPU}"):
    return {
        "apiVersion": "v1",
        "kind": "ResourceQuota",
        "metadata": metadata("limits", ns),
        "spec": {"hard": {resource: str(hard)}},
        "status": {"hard": {resource: str(hard)}, "used": {resource: str(used)}},
    }


METRICS = {
    "util": "DCGM_FI_DEV_GPU_UTIL",
    "active": "DCGM_FI_PROF_GR_ENGINE_ACTIVE",
    "used": "DCGM_FI_DEV_FB_USED",
    "free": "DCGM_FI_DEV_FB_FREE",
    "power": "DCGM_FI_DEV_POWER_USAGE",
    "energy": "DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION",
    "clock_events": "DCGM_FI_DEV_CLOCKS_EVENT_REASONS",
    "remap_pending": "DCGM_FI_DEV_ROW_REMAP_PENDING",
    "xid": "DCGM_FI_DEV_XID_ERRORS",
    "remap_failure": "DCGM_FI_DEV_ROW_REMAP_FAILURE",
}


def readings(host, index, holder=None, model=H100, labels=None, **values):
    """One GPU's series, each as (metric, labels, value). `holder` is "namespace/pod"."""
    series = {"gpu": str(index), "UUID": f"GPU-{host}-{index}", "modelName": model, "Hostname": host}
    if holder:
        series["namespace"], series["pod"] = holder.split("/")
    return [(METRICS[key], {**series, **(labels or {})}, value) for key, value in values.items()]


def slice_readings(host, index, slice_id, profile, holder=None, **values):
    return readings(
        host, index, holder, A100, {"GPU_I_ID": str(slice_id), "GPU_I_PROFILE": profile}, **values
    )


def as_scraped(series, **more):
    """The series as a Prometheus with honorLabels off stores them."""
    stored = []
    for metric, labels, value in series:
        renamed = {
            f"exported_{key}" if key in ("pod", "namespace") else key: text for key, text in labels.items()
        }
        target = {"pod": f"nvidia-dcgm-exporter-{labels['Hostname']}", "namespace": "gpu-operator"}
        stored.append((metric, {**renamed, **target, **more}, value))
    return stored


def series_name(metric, labels):
    escaped = {
        key: text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
        for key, text in labels.items()
    }
    return metric + "{" + ",".join(f'{key}="{text}"' for key, text in escaped.items()) + "}"


def scrape(*groups):
    return "".join(
        f"{series_name(metric, labels)} {value}\n" for group in groups for metric, labels, value in group
    )


def api_reply(series):
    """A matrix. Each value is a list of (time, value)."""
    result = [
        {"metric": {"__name__": metric, **labels}, "values": [[time, str(value)] for time, value in points]}
        for metric, labels, points in series
    ]
    return {"status": "success", "data": {"resultType": "matrix", "result": result}}


def pool(name, total, held, util, product=H100, pending=0, used=10_000):
    """One node whose GPUs all read `util`, with a Deployment on them: its objects and its scrape."""
    owned = {"owner": f"ReplicaSet/{name}-abc", "labels": {"pod-template-hash": "abc"}}
    selector = {"nodeSelector": {"pool": name}}
    objects = [node(name, total, product, {"pool": name}), pod(f"{name}-agent", name, gpus=0)]
    objects += [pod(f"{name}-{i}", name, **owned) for i in range(held)]
    objects += [pod(f"{name}-wait-{i}", spec=selector, **owned) for i in range(pending)]
    series = [
        readings(
            name, i, f"ml/{name}-{i}" if i < held else None, product, util=util, used=used, free=80_000 - used
        )
        for i in range(total)
    ]
    return objects, scrape(*series)
