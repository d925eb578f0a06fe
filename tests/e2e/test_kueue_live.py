"""Reading Kueue's and Karpenter's objects from a real API server. No controller runs.

Kueue's CRDs are the real ones, so the server vouches for the form of every object. Karpenter's are stand-ins
written here, which take any content.

The cohort has 32 GPUs: 8 of vision's, 8 of speech's and 16 of its own. Vision holds them all, with pretrain
in the first rack and sweep, of lower priority, in the second. Expected figures are worked out from that.
"""

import gzip
from contextlib import contextmanager
from datetime import datetime, timezone

import pytest
import yaml

from support import fleet as f
from support.captures import numbers
from support.placement_cases import HOST, manifest
from support.program import third_party
from support.results import rules
from support.servers import ApiServer, path_of, shipped_rules

KUEUE = "kueue.x-k8s.io"
V1BETA2 = f"{KUEUE}/v1beta2"
POOL = "karpenter.sh/nodepool"
STARTED = "2025-01-01T09:00:00Z"
THREE_HOURS_LATER = ["--at", int(datetime(2025, 1, 1, 12, tzinfo=timezone.utc).timestamp())]
DEFAULTS_ASSUMED = "its defaults are assumed"


def kueue_definitions():
    files = sorted(third_party("crds").glob(f"{KUEUE}_*.yaml.gz"))
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)  # The other takes seconds over the Workload's.
    return [yaml.load(gzip.decompress(path.read_bytes()), loader) for path in files]


def karpenter_definition(kind):
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    version = {
        "name": "v1",
        "served": True,
        "storage": True,
        "schema": schema,
        "subresources": {"status": {}},
    }
    spec = {"group": "karpenter.sh", "scope": "Cluster", "names": {"kind": kind, "plural": plural}}
    spec["versions"] = [version]
    return manifest(
        "apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{plural}.karpenter.sh", spec=spec
    )


def gpu_quota(nominal, **limits):
    flavor = {"name": "h100", "resources": [{"name": f.GPU, "nominalQuota": nominal, **limits}]}
    return {"resourceGroups": [{"coveredResources": [f.GPU], "flavors": [flavor]}]}


def cohort(nominal):
    return manifest(V1BETA2, "Cohort", "lab", spec=gpu_quota(nominal))


def cluster_queue(team, nominal, **limits):
    spec = {"cohortName": "lab", "namespaceSelector": {"matchLabels": {"team": team}}}
    spec |= {"preemption": {"reclaimWithinCohort": "Any"}, **gpu_quota(nominal, **limits)}
    return manifest(V1BETA2, "ClusterQueue", team, spec=spec)


def template(gpus, **spec):
    return {"spec": {"containers": [f.container(gpus)], "restartPolicy": "Never", **spec}}


def job(name, ns, pods, pod_template, labels=None):
    spec = {"parallelism": pods, "completions": pods, "template": pod_template}
    return {**manifest("batch/v1", "Job", name, spec=spec), "metadata": f.metadata(name, ns, labels=labels)}


def queued_job(name, team):
    """Two whole nodes of one rack."""
    in_one_rack = {"metadata": {"annotations": {f"{KUEUE}/podset-required-topology": "rack"}}}
    return job(name, team, 2, template(8) | in_one_rack, {f"{KUEUE}/queue-name": "main"})


def running_job(name, priority, node_numbers):
    """A Job of vision's, with the Workload and the pods that it has once Kueue has admitted it."""
    hosts = {"individual": {"prefix": "gpu-", "roots": [str(number) for number in node_numbers]}}
    domains = {"domainCount": 2, "valuesPerLevel": [hosts], "podCounts": {"universal": 1}}
    assignment = {"name": "main", "count": 2, "flavors": {f.GPU: "h100"}, "resourceUsage": {f.GPU: "16"}}
    assignment["topologyAssignment"] = {"levels": [HOST], "slices": [domains]}
    conditions = [
        {"type": kind, "status": "True", "reason": kind, "message": "", "lastTransitionTime": STARTED}
        for kind in ("QuotaReserved", "Admitted")
    ]
    pod_set = {"name": "main", "count": 2, "template": template(8), "topologyRequest": {"required": "rack"}}
    workload = {
        "apiVersion": V1BETA2,
        "kind": "Workload",
        "metadata": f.metadata(f"job-{name}-1a2b3", "vision", f"Job/{name}"),
        "spec": {"queueName": "main", "priority": priority, "podSets": [pod_set]},
        "status": {
            "admission": {"clusterQueue": "vision", "podSetAssignments": [assignment]},
            "conditions": conditions,
        },
    }
    pods = [f.pod(f"{name}-{i}", f"gpu-{i}", 8, ns="vision", owner=f"Job/{name}") for i in node_numbers]
    for pod in pods:
        pod["status"]["startTime"] = STARTED
    return [queued_job(name, "vision"), workload, *pods]


def controller(version):
    """In a namespace other than the usual, so its settings can be found only by way of it."""
    manager = {"name": "manager", "image": f"registry.k8s.io/kueue/kueue:{version}"}
    return manifest("v1", "Pod", "kueue-controller-manager", "batch", spec={"containers": [manager]})


def settings():
    config = {"apiVersion": f"config.{KUEUE}/v1beta2", "kind": "Configuration"}
    config["fairSharing"] = {"preemptionStrategies": ["LessThanOrEqualToFinalShare"]}
    data = {"controller_manager_config.yaml": yaml.safe_dump(config)}
    return manifest("v1", "ConfigMap", "kueue-manager-config", "batch", data=data)


def kueue_objects():
    capacity = {f.GPU: 8, "cpu": 96, "memory": "1000Gi", "pods": 110}
    objects = [
        f.node(f"gpu-{i}", labels={HOST: f"gpu-{i}", "rack": i // 2, "pool": "h100"}, capacity=capacity)
        for i in range(4)
    ]
    objects += [
        f.node("system", product=None, capacity={"cpu": 4, "pods": 110}),
        f.namespace("batch"),
        {**controller("v0.19.2"), "spec": {**controller("v0.19.2")["spec"], "nodeName": "system"}},
        settings(),
        manifest(V1BETA2, "Topology", "racks", spec={"levels": [{"nodeLabel": "rack"}, {"nodeLabel": HOST}]}),
        manifest(
            V1BETA2, "ResourceFlavor", "h100", spec={"nodeLabels": {"pool": "h100"}, "topologyName": "racks"}
        ),
        cohort(16),
    ]
    for team in ("vision", "speech"):
        local_queue = manifest(V1BETA2, "LocalQueue", "main", team, spec={"clusterQueue": team})
        objects += [f.namespace(team, team=team), cluster_queue(team, 8), local_queue]
    return objects + running_job("pretrain", 100, [0, 1]) + running_job("sweep", 10, [2, 3])


def karpenter_objects():
    """A pool that may have 12 GPUs. Its one node, of 4, is full."""
    capacity = {f.GPU: "4", "cpu": "48", "memory": "192Gi", "pods": "110"}
    spec = {"limits": {f.GPU: "12"}, "template": {"spec": {"requirements": []}}}
    claim = manifest("karpenter.sh/v1", "NodeClaim", "burst-x7k2p", spec={"requirements": []})
    claim["metadata"]["labels"] = {POOL: "burst"}
    return [
        manifest("karpenter.sh/v1", "NodePool", "burst", spec=spec, status={"resources": capacity}),
        {**claim, "status": {"nodeName": "burst-0", "capacity": capacity, "allocatable": capacity}},
        f.node("burst-0", 4, f.T4, {HOST: "burst-0", POOL: "burst"}, capacity),
        f.pod("notebook", "burst-0", 4, ns="default"),
    ]


def rules_without(resource):
    kept = [
        {**rule, "resources": [r for r in rule["resources"] if r != resource]} for rule in shipped_rules()
    ]
    return [rule for rule in kept if rule["resources"]]


@pytest.fixture(scope="module")
def api(tmp_path_factory, etcd, certificates):
    definitions = kueue_definitions() + [karpenter_definition(kind) for kind in ("NodePool", "NodeClaim")]
    with ApiServer(tmp_path_factory.mktemp("kueue"), etcd, certificates) as server:
        server.allow("readers", shipped_rules())
        server.allow("viewers", rules_without("configmaps"))
        server.allow("newcomers", rules_without("workloads"))
        server.install(*definitions)
        server.create(*kueue_objects(), *karpenter_objects())
        server.wait_until(lambda: server.get("/api/v1/nodes", "newcomer").status == 200)
        yield server


@pytest.fixture
def run_as(gpuplan, api):
    def run(user, *args, **options):
        gpuplan.write(".kube/config", api.kubeconfig(user))
        return gpuplan.json(*args, **options)

    return run


@pytest.fixture
def submit_for_speech(gpuplan):
    return ["simulate", "--submit", gpuplan.write("job.json", queued_job("transcribe", "speech"))]


@contextmanager
def without(api, item):
    api.delete(path_of(item))
    try:
        yield
    finally:
        api.create(item)


def said(result, words):
    return any(words in line for line in result["warnings"] + result["assumptions"])


def evictions(result):
    return [(each["workload"], each["reason"], each["gpus"], each["state"]) for each in result["preempted"]]


def quotas(result, when):
    figures = ("nominal", "guarantee", "ceiling", "used")
    return {
        queue["name"]: tuple(queue[when][figure] for figure in figures)
        for queue in result["queues"]
        if queue["kind"] == "ClusterQueue"
    }


def test_fair_sharing_evicts_the_borrower_of_lowest_priority_and_takes_its_rack(run_as, submit_for_speech):
    # Speech would borrow 8 of 32, which is no more than vision does without sweep.
    result = run_as("reader", *submit_for_speech, *THREE_HOURS_LATER, "--strict")
    assert (result["complete"], result["confidence"]) == (True, "high")
    assert evictions(result) == [("Job/sweep", "InCohortFairSharing", 16, "queued")]
    assert result["preempted"][0]["lostGpuHours"] == 16 * 3
    (started,) = result["started"]
    assert (started["workload"], started["state"], started["borrows"]) == ("Job/transcribe", "running", True)
    assert started["nodes"] == [{"name": "gpu-2", "count": 1}, {"name": "gpu-3", "count": 1}]
    assert quotas(result, "before") == {"vision": (8, 8, 32, 32), "speech": (8, 8, 32, 0)}
    assert quotas(result, "after") == {"vision": (8, 8, 32, 16), "speech": (8, 8, 32, 16)}


def test_a_borrowing_limit_that_shuts_out_a_running_job_fails_the_check(gpuplan, run_as):
    edit = gpuplan.write("vision.json", cluster_queue("vision", 8, borrowingLimit=4))
    result = run_as("reader", "simulate", "--apply", edit, "--fail-on", "risk", "--strict", code=1)
    assert quotas(result, "after") == {"vision": (8, 8, 12, 32), "speech": (8, 8, 32, 0)}
    assert set(rules(result)) == {"job-shut-out", "limit-lowered", "above-new-limit"}
    assert (result["verdict"], result["preempted"]) == ("risk", [])


def test_a_queue_that_is_given_the_quota_reclaims_it(gpuplan, run_as, submit_for_speech):
    edit = gpuplan.write("quotas.json", [cluster_queue("speech", 16), cohort(8)])
    result = run_as("reader", *submit_for_speech, "--apply", edit)
    assert evictions(result) == [("Job/sweep", "InCohortReclamation", 16, "queued")]
    assert [(each["workload"], each["borrows"]) for each in result["started"]] == [("Job/transcribe", False)]
    assert quotas(result, "after") == {"vision": (8, 8, 32, 16), "speech": (16, 16, 32, 16)}


def assert_defaults_were_assumed(result):
    """Without fair sharing, a job that would borrow evicts nobody."""
    assert said(result, DEFAULTS_ASSUMED) and result["confidence"] == "medium"
    assert (result["started"], result["preempted"]) == ([], [])
    assert [(each["workload"], each["blocker"]) for each in result["waiting"]] == [
        ("Job/transcribe", "quota")
    ]


def test_settings_that_are_forbidden_are_assumed(run_as, submit_for_speech):
    assert_defaults_were_assumed(run_as("viewer", *submit_for_speech))


def test_settings_that_are_absent_are_assumed(api, run_as, submit_for_speech):
    with without(api, settings()):
        assert_defaults_were_assumed(run_as("reader", *submit_for_speech, "--strict"))


def test_another_release_of_kueue_lowers_the_confidence(api, run_as, submit_for_speech):
    admin, older = api.connect(), controller("v0.16.1")
    admin.call("PATCH", path_of(older), older)
    try:
        result = run_as("reader", *submit_for_speech)
    finally:
        admin.call("PATCH", path_of(older), controller("v0.19.2"))
    assert said(result, "v0.16.1") and not said(result, DEFAULTS_ASSUMED)
    assert result["confidence"] == "medium"


def test_unread_workloads_make_the_result_incomplete(run_as, submit_for_speech):
    result = run_as("newcomer", *submit_for_speech)
    assert (result["complete"], result["confidence"]) == (False, "low")
    assert said(result, 'needs "list" on "workloads"')
    run_as("newcomer", *submit_for_speech, "--strict", code=3)


@pytest.mark.parametrize(
    "user, right",
    [
        ("reader", None),
        ("newcomer", ("list", KUEUE, "workloads")),
        ("viewer", ("get", "", "configmaps")),
    ],
)
def test_doctor_names_the_right_that_is_missing(run_as, user, right):
    missing = run_as(user, "doctor", "--prometheus", "none")["missingRights"]
    assert [(each["verb"], each["apiGroup"], each["resource"]) for each in missing] == [right] * bool(right)


def test_a_capture_gives_the_same_answer(gpuplan, api, run_as, submit_for_speech):
    live = run_as("reader", *submit_for_speech, *THREE_HOURS_LATER)
    gpuplan.run("capture", "--prometheus", "none", *THREE_HOURS_LATER, "--out", "cluster", "--strict")
    captured = gpuplan.json(*submit_for_speech, "-f", "cluster")
    assert numbers(captured) == numbers(live)
    for part in ("queues", "started", "preempted", "waiting", "nodePools"):
        assert captured[part] == live[part] != [], part


@pytest.mark.parametrize("pods, starts", [(2, True), (3, False)])
def test_a_karpenter_pool_grows_up_to_its_limit(gpuplan, run_as, pods, starts):
    render = job("render", "default", pods, template(4, nodeSelector={POOL: "burst"}))
    result = run_as("reader", "simulate", "--submit", gpuplan.write("job.json", render), "--strict")
    assert [(each["state"], each["startsAtLimit"]) for each in result["waiting"]] == [("pending", starts)]
    assert [
        (each["name"], each["nodes"], each["gpus"], each["gpusAtLimit"]) for each in result["nodePools"]
    ] == [("burst", 1, 4, 12)]


def test_applying_submitting_and_draining_only_read(gpuplan, api, run_as, submit_for_speech):
    # As an administrator, so that a write would succeed.
    edit = gpuplan.write("speech.json", cluster_queue("speech", 16))
    run_as("admin", *submit_for_speech, "--apply", edit, "--prune", "--drain", "gpu-0")
    requests = api.requests_by_gpuplan()
    assert {request["verb"] for request in requests} == {"get", "list"}
    read = {
        (request["verb"], request["objectRef"]["resource"]) for request in requests if "objectRef" in request
    }
    assert {("list", "workloads"), ("list", "nodeclaims"), ("get", "configmaps")} <= read
    assert not read & {("list", "configmaps"), ("list", "secrets"), ("get", "secrets")}
