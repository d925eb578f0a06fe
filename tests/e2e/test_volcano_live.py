"""Reading Volcano's objects from a real API server. Volcano itself does not run.

The CRDs of Queue, PodGroup and HyperNode are the real ones, so the server vouches for their form and fills
in their defaults. That of the vcjob is a stand-in, which takes any content.

There are two racks of two nodes. Red and blue are below lab, and deserve 16 GPUs each. Blue holds all 32.
"""

import gzip

import pytest
import yaml

from support import fleet as f
from support import queues as q
from support import volcano as v
from support.program import third_party
from support.servers import ApiServer, shipped_rules

IN_ONE_RACK = {"mode": "hard", "highestTierAllowed": 1}


def definitions():
    files = sorted(third_party("crds").glob("*.volcano.sh_*.yaml.gz"))
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {"group": "batch.volcano.sh", "scope": "Namespaced", "names": {"kind": "Job", "plural": "jobs"}}
    spec["versions"] = [{"name": "v1alpha1", "served": True, "storage": True, "schema": schema}]
    vcjob = q.manifest(
        "apiextensions.k8s.io/v1", "CustomResourceDefinition", "jobs.batch.volcano.sh", spec=spec
    )
    return [*(yaml.safe_load(gzip.decompress(path.read_bytes())) for path in files), vcjob]


def objects():
    """The scheduler runs in an unusual namespace, so its settings can be found only by way of it."""
    scheduler = q.pod("volcano-scheduler-1", "n1", 0, "batch", labels={"app": "volcano-scheduler"})
    return [
        *(f.namespace(name) for name in ("batch", "red", "blue")),
        *(q.node(f"n{i}") for i in range(1, 5)),
        scheduler,
        v.settings(v.RECLAIMS, v.HIERARCHY, "network-topology-aware", ns="batch"),
        v.hypernode("a", 1, "n1", "n2"),
        v.hypernode("b", 1, {"regexMatch": {"pattern": "^n[34]$"}}),
        v.queue("lab", 32, state="Open"),
        v.queue("red", 16, 16, parent="lab", state="Open"),
        v.queue("blue", 16, parent="lab", state="Open"),
        *v.live("kept", ["n1"], queue="blue", annotations={"volcano.sh/preemptable": "false"}),
        *v.live("tune", ["n2"], queue="blue"),
        *v.live("sweep", ["n3", "n4"], queue="blue"),
        *v.not_enqueued("huge", 3),
    ]


@pytest.fixture(scope="module")
def api(tmp_path_factory, etcd, certificates):
    with ApiServer(tmp_path_factory.mktemp("volcano"), etcd, certificates) as server:
        server.allow("readers", shipped_rules())
        server.allow("viewers", [rule for rule in shipped_rules() if "configmaps" not in rule["resources"]])
        server.install(*definitions())
        server.create(*objects())
        server.wait_until(lambda: server.get("/api/v1/nodes", "viewer").status == 200)
        yield server


@pytest.fixture
def run_as(gpuplan, api):
    def run(user, *args):
        gpuplan.write(".kube/config", api.kubeconfig(user))
        return gpuplan.json(*args)

    return run


@pytest.fixture
def submit(gpuplan):
    return [
        "simulate",
        "--submit",
        gpuplan.write("job.json", v.vcjob("train", 2, networkTopology=IN_ONE_RACK)),
    ]


def test_a_job_reclaims_the_one_rack_that_can_be_cleared(run_as, submit):
    result = run_as("reader", *submit, "--strict")
    assert (q.preempted(result), q.started(result)) == (
        [("sweep", "Reclaim", "train")],
        {"train": {"n3": 1, "n4": 1}},
    )
    assert q.bounds(result, "blue") == ((16, 16, 32, 32), (16, 16, 32, 16))


def test_the_queues_and_a_job_that_has_no_pods_yet(run_as):
    rows = [
        (row["name"], row["parent"], row["used"], row["pending"])
        for row in run_as("reader", "quota")["queues"]
    ]
    assert rows == [("lab", None, 32, 24), ("blue", "lab", 32, 0), ("red", "lab", 0, 24)]
    result = run_as("reader", "explain", "vcjob/huge", "-n", "red")
    assert (result["blocker"], result["canEverFit"], result["pods"]) == ("quota", False, 3)


def test_settings_that_are_forbidden_are_assumed(run_as, submit):
    result = run_as("viewer", *submit)
    assert result["preempted"] == [] and "its defaults are assumed" in " ".join(result["assumptions"])


def test_a_capture_gives_the_same_answer(gpuplan, api, run_as, submit):
    direct = run_as("reader", *submit)
    gpuplan.run("capture", "--out", "saved")
    captured = gpuplan.json(*submit, "-f", "saved")
    assert (captured["queues"], captured["started"]) == (direct["queues"], direct["started"])
