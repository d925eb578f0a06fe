"""Planned manifests applied to a real API server with the real CRDs, and a history read from it."""

import gzip
import os
import subprocess

import pytest
import yaml

from support import fleet as f
from support import traces as t
from support.past import HOUR, NOW
from support.program import third_party
from support.servers import ApiServer, Prometheus, program, shipped_rules

FABRIC = (
    "gpus,model,block,rack,count\n8,NVIDIA H100 80GB,b1,r1,2\n8,NVIDIA H100 80GB,b1,R_2,2\n4,A100,b2,r1,1\n"
)
SHARES = "team,share,role\nVision Lab,3,research\nchat,1,production\n123,1,\n视觉,1,\nyes,0,\n"


@pytest.fixture(scope="module")
def api(tmp_path_factory, etcd, certificates):
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    files = sorted(third_party("crds").glob("*.yaml.gz"))
    with ApiServer(tmp_path_factory.mktemp("replay"), etcd, certificates) as server:
        server.allow("readers", shipped_rules())
        server.install(*(yaml.load(gzip.decompress(path.read_bytes()), loader) for path in files))
        server.create(*t.one_node(f.namespace("volcano-system")))
        yield server


def test_jobs_from_the_api_server_and_deleted_ones_from_prometheus(gpuplan, api, tmp_path):
    """The server dates a Job itself, at the present, so that one counts from its start."""
    api.create(t.ran("kept", 3, 3, 2))
    series = t.deleted_jobs(("a", "red", 8, 8, 5), ("b", "blue", 7, 5, 4))
    gpuplan.write(".kube/config", api.kubeconfig("reader"))
    with Prometheus(tmp_path, series, flags=["--storage.tsdb.retention.time=100y"]) as store:
        result = gpuplan.json("replay", "--prometheus", store.url, "--at", NOW, "--policy", "spread")
    figures = t.by_name(result["policies"][0]["tenants"], "jobs", "gpuHours", "totalWaitSeconds")
    assert figures == {"blue": (1, 8, 2 * HOUR), "red": (2, 32, 0)}


@pytest.fixture
def apply(gpuplan, api):
    environment = {**os.environ, "HOME": str(gpuplan.folder)}
    kubectl = [program("kubectl"), "--kubeconfig", gpuplan.write("admin", api.kubeconfig("admin"))]

    def run(text):
        words = [*kubectl, "apply", "--server-side", "--validate=strict", "-f", "-"]
        return subprocess.run(words, input=text, env=environment, capture_output=True, text=True, timeout=120)

    return run


@pytest.mark.parametrize("scheduler", ["kueue", "volcano"])
@pytest.mark.parametrize("source", ["gpus", "fabric", "demo"])
def test_every_manifest_is_accepted(gpuplan, apply, scheduler, source):
    words = {
        "gpus": t.arguments(gpuplan, SHARES, "--gpus", 7),
        "fabric": t.arguments(gpuplan, SHARES, nodes=FABRIC),
        "demo": ["--demo", "--production", "nlp"],
    }[source]
    gpuplan.run("plan", "quotas", *words, "--scheduler", scheduler, "--out", "plan.yaml")
    text = (gpuplan.folder / "plan.yaml").read_text()
    manifests = list(yaml.safe_load_all(text))
    if source == "demo":
        namespaces = {each["metadata"].get("namespace") for each in manifests} - {None}
        assert apply(yaml.safe_dump_all(map(f.namespace, namespaces))).returncode == 0
    done = apply(text)
    assert (done.returncode, done.stderr, done.stdout.count("serverside-applied")) == (0, "", len(manifests))
    misspelt = text.replace("cohortName", "cohort").replace("deserved", "deserves")
    assert "not declared in schema" in apply(misspelt).stderr
