"""DaoCloud Enterprise cannot be installed here. The mock follows its OpenAPI description."""

import re

import pytest
from pytest import approx

from support import fleet as f
from support.captures import numbers
from support.mock_server import Reply

# By node: mode, GPUs, units, allocated units, utilization.
NODES = {
    "a": ("GPU", 8, 8, 8, 80),
    "b": ("GPU", 8, 8, 4, 40),
    "m": ("MIG", 1, 7, 2, 10),
    "v": ("VGPU", 2, 20, 5, 20),
}
MIB = 40960


def page(items, request):
    """The server caps the page size."""
    number = int(request.query["page"])
    return {
        "items": items[2 * number - 2 : 2 * number],
        "pagination": {"total": len(items), "page": number, "pages": -(-len(items) // 2)},
    }


def node(name):
    mode, gpus, units, allocated, util = NODES[name]
    status = {
        "status": {"phase": "Ready"},
        "gpuTotal": str(gpus),
        "gpuAllocated": str(allocated),
        "gpuCoreUsage": util,
        "gpuMemoryUsage": 25,
    }
    status |= {"gpuMemoryTotal": str(gpus * MIB << 20), "gpuMemoryAllocated": str(gpus * MIB << 19)}
    return {"metadata": {"name": name, "creationTimestamp": "1700000000"}, "status": status}


def node_api(name, what):
    mode, gpus, units, allocated, _ = NODES[name]
    if what == "gpus":
        slices = [{"gpuIProfile": "1g.5gb"}] * 7 if mode == "MIG" else []
        return {
            "items": [
                {
                    "uid": f"GPU-{name}-{i}",
                    "gpuInfo": {"modelName": f.A100, "gpuMemory": str(MIB)},
                    "migSpecList": slices,
                }
                for i in range(gpus)
            ]
        }
    return {
        "mode": f"GPU_MODEL_{mode}",
        "fullGpuStats": {"totalGpuNumber": gpus, "allocatedGpuNumber": allocated},
        "migStats": {"totalGpuNumber": gpus, "totalMigNumber": units, "allocatedGpuNumber": allocated},
        "vgpuStats": {
            "physicalGpuNumber": gpus,
            "totalVirtualGpuNumber": units,
            "allocatedVirtualGpuNumber": allocated,
        },
    }


def insight(query):
    rule = re.fullmatch(r"(?:sum|avg)\(kpanda_gpu_(\w+)\) by \(node, mode\)", query)
    vector = [({}, 500)] if "inference_requests_total" in query else []
    for name, (mode, gpus, units, allocated, util) in NODES.items() if rule else ():
        values = {
            "count": units,
            "allocated": allocated,
            "device_core_utilization": util,
            "device_memory_total": gpus * MIB,
        }
        values |= {"device_memory_used": gpus * MIB / 4, "mem_allocated": gpus * MIB / 2}
        vector.append(({"node": name, "mode": mode}, values[rule[1]]))
    return {
        "vector": [
            {"metric": labels, "values": {"timestamp": "1772546400000", "value": str(value)}}
            for labels, value in vector
        ]
    }


def dce(has_insight):
    clusters = [{"metadata": {"name": f"cpu-{i}"}, "status": {}} for i in range(4)] + [
        {"metadata": {"name": "gpu"}, "status": {"gpuTotal": 19}}
    ]
    container = {"resources": {"limits": {"cpu": "4", "resources": {f.GPU: "2"}}}}
    deployment = {
        "metadata": f.metadata("chat", "ml"),
        "spec": {"template": {"spec": {"containers": [container]}}},
        "status": {"replicas": 6},
    }
    lists = {
        "/clusters": clusters,
        "/clusters/gpu/nodes": [node(name) for name in NODES],
        "/asl/deployments": [deployment],
        "/asl/statefulsets": [],
    }
    lists["/clusters/gpu/namespaces/ml/horizontalpodautoscalers"] = [f.hpa("chat", 9)]

    def answer(request):
        if request.headers["Authorization"] != "Bearer access-key":
            return Reply({"code": 16, "message": "token expired"}, 401)
        path = request.path.removeprefix("/apis/kpanda.io/v1alpha1")
        if path in lists:
            return page(lists[path], request)
        if match := re.fullmatch(r"/clusters/gpu/nodes/(\w)/(gpu-stats|gpus)", path):
            return node_api(*match.groups())
        if path.endswith("resourcequotas:compute"):
            return f.quota("ml", 14, 12)
        if has_insight and path.startswith("/apis/insight.io") and request.query["clusterName"] == "gpu":
            return insight(request.query["query"]) if path.endswith("/query") else {}
        return Reply({"code": 5, "message": "Not Found"}, 404)

    return answer


TOKEN = {"DCE_TOKEN": "access-key"}


@pytest.mark.parametrize("has_insight", [True, False])
def test_forecast_and_inventory(gpuplan, serve, has_insight):
    server = serve(dce(has_insight))
    result = gpuplan.json("forecast", "--method", "linear", "--dce", server.url, "--strict", env=TOKEN)
    assert [(pool["name"], pool["total"], pool["allocated"], pool["score"]) for pool in result["pools"]] == [
        ("A100-SXM4-40GB/GPU", 16, 12, approx(2.535)),
        ("A100-SXM4-40GB/VGPU", 20, 5, approx(1.3 * (0.2 + 0.25 + 0.8 * 0.5))),
        ("A100-SXM4-40GB/MIG/1g.5gb", 7, 2, approx(1.3 * (0.1 + 1.8 * 2 / 7))),
    ]
    (cluster,) = result["clusters"]
    assert (cluster["workloads"], cluster["replicas"], cluster["hpas"], cluster["resourceQuotas"]) == (
        1,
        6,
        1,
        1,
    )
    assert cluster["qps"] == (500 if has_insight else None)

    summary = gpuplan.json("inventory", "--dce", server.url, env=TOKEN)["summary"]
    # A node's mean says nothing of one GPU, so the held ones are unknown.
    assert (summary["gpus"], summary["slices"], summary["free"], summary["unknown"]) == (19, 7, 5, 14)
    assert {request.method for request in server.requests} == {"GET"}

    gpuplan.run("capture", "--dce", server.url, "--redact", "--window", "1d", "--out", "c", env=TOKEN)
    assert numbers(gpuplan.json("forecast", "-f", "c")["pools"]) == numbers(result["pools"])


def test_the_token_that_dce_auth_login_saved(gpuplan, serve, certificates):
    server = serve(dce(True), tls=certificates)
    host = server.url.removeprefix("https://")
    assert f"dce auth login --hostname {host}" in gpuplan.error("inventory", "--dce", host, code=3)
    assert server.requests == []
    gpuplan.write(
        ".config/dce/hosts.yml",
        f"other:\n  oauth_token: no\n{host}:\n  oauth_token: access-key\n  insecure: true\n",
    )
    done = gpuplan.run("inventory", "--dce", server.url + "/", "-o", "markdown")
    assert "19 GPUs" in done.stdout and "access-key" not in done.stdout + done.stderr


def test_an_expired_token(gpuplan, serve):
    error = gpuplan.error("inventory", "--dce", serve(dce(True)).url, env={"DCE_TOKEN": "old-key"}, code=3)
    assert "401" in error and "dce auth login" in error
