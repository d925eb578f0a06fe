"""Which workloads grow, and by how much. A replica at 45% is half full, and holds +100%."""

import pytest
from pytest import approx

from support import fleet as f
from support import queues as q
from support import serving as s

ON = ["n1"]
WEB = s.deployment("web", ON)


def run(gpuplan, pods, *flags, series=(), util=45, **options):
    objects = s.nodes(2) + pods
    return s.forecast(gpuplan, objects, [*s.dcgm(objects, util), *series], *flags, **options)


def under(owners, **options):
    return s.owned_pods(owners, ON, **options)


ROLES = [
    *((under(f"{kind}/chat"), f"{kind}/chat", "training") for kind in ("PyTorchJob", "TFJob", "MPIJob")),
    (under("Job/chat-w JobSet/chat"), "JobSet/chat", "training"),
    (under("RayCluster/chat-r RayJob/chat"), "RayJob/chat", "training"),
    (under("Job/chat"), "Job/chat", "batch"),
    (under("Job/chat", model=s.MODEL), "Job/chat", "batch"),
    (under("Job/chat-1 CronJob/chat"), "CronJob/chat", "batch"),
    (under("Workflow/chat"), "Workflow/chat", "batch"),
    (under("StatefulSet/chat Notebook/chat"), "Notebook/chat", "notebook"),
    (under("StatefulSet/chat Workspace/chat"), "Workspace/chat", "notebook"),
    (
        [s.pod("chat", "n1", labels={"app": "jupyterhub", "component": "singleuser-server"})],
        "Pod/chat",
        "notebook",
    ),
    (s.deployment("chat", ON), "Deployment/chat", "serving"),
    (under("StatefulSet/chat"), "StatefulSet/chat", "serving"),
    (s.leader_worker_set("chat", [["n1", "n2"]], 1), "LeaderWorkerSet/chat", "serving"),
    (under("ReplicaSet/chat-1 Deployment/chat InferenceService/top"), "Deployment/chat", "serving"),
    (under("RayCluster/chat-r RayService/chat"), "RayService/chat", "serving"),
    ([*under("Fleet/chat Stack/top"), s.hpa("chat", 1, kind="Fleet")], "Fleet/chat", "serving"),
    ([s.pod("chat", "n1", image=s.VLLM_IMAGE)], "Pod/chat", "serving"),
    ([s.pod("chat", "n1")], "Pod/chat", "other"),
    (under("Fleet/part Stack/chat"), "Stack/chat", "other"),
]


@pytest.mark.parametrize("pods, name, role", ROLES, ids=[f"{name}-{role}" for _, name, role in ROLES])
def test_only_serving_grows(gpuplan, pods, name, role):
    result = run(gpuplan, pods + WEB)
    entry = s.workload(result)
    assert (entry["workload"], entry["role"]) == (name, role) and entry["roleReason"]
    assert entry["breaksAtGrowth"] == (approx(1) if role == "serving" else None)
    assert any("chat" in each and "batches" not in each for each in result["warnings"]) == (role == "other")
    assert role != "other" or result["pools"][0]["confidence"] == "low"


@pytest.mark.parametrize(
    "pods, role, basis",
    [
        ([s.pod("chat", "n1")], "serving", "request-metrics"),
        (under("Job/chat"), "batch", "owner-kind"),
        (under("StatefulSet/chat Notebook/chat"), "notebook", "owner-kind"),
    ],
)
def test_request_metrics_do_not_make_a_job_or_a_notebook_serve(gpuplan, pods, role, basis):
    entry = s.workload(run(gpuplan, pods + WEB, series=s.vllm(pods, 5)))
    assert (entry["role"], entry["roleBasis"]) == (role, basis)


def test_a_pool_of_jobs_never_breaks(gpuplan):
    result = run(gpuplan, s.owned_pods("PyTorchJob/train", ["n1", "n2"], 8), "--growth", "500%", util=100)
    assert (result["risk"], s.limit(result["pools"][0]), result["actions"]) == ("normal", (None, None), [])


@pytest.mark.parametrize(
    "scope, applies",
    [
        ({"name": "chat"}, True),
        ({"name": "Deployment/chat"}, True),
        ({"cluster": "lab", "namespace": "ml", "name": "chat"}, True),
        ({"model": s.MODEL}, True),
        ({"name": "StatefulSet/chat"}, False),
        ({"name": "cha"}, False),
        ({"namespace": "other", "name": "chat"}, False),
        ({"cluster": "other", "name": "chat"}, False),
    ],
)
def test_the_configuration_states_a_role(gpuplan, scope, applies):
    config = {"workloads": [{**scope, "role": "batch"}]}
    result = run(gpuplan, s.deployment("chat", ON, model=s.MODEL) + WEB, config=config)
    entry = s.workload(result)
    assert (entry["role"], entry["roleBasis"] == "configuration") == (
        "batch" if applies else "serving",
        applies,
    )
    assert s.workload(result, "web")["role"] == "serving"


def test_a_job_that_is_stated_to_serve_grows(gpuplan):
    result = run(gpuplan, under("Job/chat"), config={"workloads": [{"name": "chat", "role": "serving"}]})
    assert (result["method"], s.limit(s.workload(result))) == ("workload", (approx(1), "compute"))


BY_NAME, BY_MODEL, BY_CLUSTER = "chat=80%", f"model:{s.MODEL}=60%", "cluster:lab=40%"


@pytest.mark.parametrize(
    "scopes, stated, chat, web",
    [
        ([], None, 0.1, 0.1),
        ([BY_NAME], None, 0.8, 0.1),
        (["ml/chat=80%"], None, 0.8, 0.1),
        (["Deployment/chat=80%"], None, 0.8, 0.1),
        (["ml/Deployment/chat=80%"], None, 0.8, 0.1),
        (["chat=0%"], None, 0, 0.1),
        ([BY_MODEL], None, 0.6, 0.1),
        ([BY_CLUSTER], None, 0.4, 0.4),
        ([BY_NAME, BY_MODEL, BY_CLUSTER], None, 0.8, 0.4),
        ([BY_CLUSTER, BY_MODEL, BY_NAME], None, 0.8, 0.4),
        ([BY_MODEL, BY_CLUSTER], None, 0.6, 0.4),
        ([], [{"name": "chat", "growth": "70%"}], 0.7, 0.1),
        ([BY_MODEL], [{"name": "chat", "growth": "70%"}], 0.6, 0.1),
        (["model:renamed=60%"], [{"name": "web", "servedModel": "renamed"}], 0.1, 0.6),
    ],
)
def test_the_strongest_scope_sets_the_growth(gpuplan, scopes, stated, chat, web):
    flags = [word for scope in scopes for word in ("--growth-for", scope)]
    pods = s.deployment("chat", ON, model=s.MODEL) + WEB
    result = run(gpuplan, pods, "--growth", "10%", *flags, config=stated and {"workloads": stated})
    assert [s.workload(result, name)["growth"] for name in ("chat", "web")] == approx([chat, web])


def test_pools_rank_by_which_breaks_first_on_the_way(gpuplan):
    pods = s.deployment("chat", ON) + s.nodes(prefix="a", product=f.A100) + s.deployment("web", ["a1"])
    result = run(gpuplan, pods, "--growth-for", "chat=200%", util={"chat": 45, "web": 75})
    # chat breaks at +100%, half way to its +200%. web breaks at 90 / 75, two thirds of the way to its +30%.
    assert [(pool["limitedBy"], pool["breaksAtGrowth"]) for pool in result["pools"]] == [
        ("lab/ml/Deployment/chat", approx(1)),
        ("lab/ml/Deployment/web", approx(0.2)),
    ]


@pytest.mark.parametrize("util, risk", [(45, "normal"), (99, "critical")])
def test_a_workload_that_does_not_grow_is_still_judged_at_its_peak(gpuplan, util, risk):
    flags = ["--growth", "50%", "--growth-for", "chat=0%"]
    result = run(gpuplan, s.deployment("chat", ON) + WEB, *flags, util={"chat": util, "web": 9})
    assert (s.workload(result)["risk"], result["risk"]) == (risk, risk)


def test_no_growth_still_gives_the_limit(gpuplan):
    result = run(gpuplan, s.deployment("chat", ON), "--growth", "0%")
    assert (result["risk"], s.limit(result["pools"][0])) == ("normal", (approx(1), "compute"))


@pytest.mark.parametrize("window, peak", [("24h", 8), ("2h", 8), ("30m", 2)])
def test_growth_applies_to_the_peak_in_the_window(gpuplan, window, peak):
    pods = s.deployment("chat", ON)
    series = s.vllm(pods, s.between(90, 60, 8, 2))
    entry = s.workload(run(gpuplan, pods, "--window", window, "--capacity", 10, series=series))
    assert (entry["requestsPerSecond"], entry["peakRequestsPerSecond"]) == (2, peak)
    assert entry["breaksAtGrowth"] == approx(10 / peak - 1)


def test_a_short_burst_of_utilization_is_not_flattened(gpuplan):
    result = run(gpuplan, s.deployment("chat", ON), util=s.between(50, 20, 81, 9))
    assert s.workload(result)["breaksAtGrowth"] == approx(1 / 9)  # 90 / 81


def test_workloads_are_taken_to_peak_at_once(gpuplan):
    pods = s.deployment("chat", ON, 8) + s.deployment("web", ["n2"], 4) + [s.hpa("web", 9), s.hpa("chat", 9)]
    util = {"chat": s.between(90, 60, 72, 9), "web": s.between(60, 30, 81, 9)}
    result = run(gpuplan, pods, util=util)
    assert [s.workload(result, name)["wantedReplicas"] for name in ("chat", "web")] == [2, 2]  # 1.04 and 1.17
    assert s.limit(result["pools"][0]) == (approx(0.25), "scheduling")


@pytest.mark.parametrize(
    "flags, named",
    [
        (["--growth-for", "chat"], "--growth-for"),
        (["--growth-for", "50%"], "--growth-for"),
        (["--growth-for", "=50%"], "--growth-for"),
        (["--growth-for", "chat=lots"], "lots"),
        (["--growth-for", "chat=-200%"], "out of range"),
        (["--growth-for", "model:=50%"], "--growth-for"),
        (["--growth-for", "caht=50%"], "caht"),
        (["--growth-for", "cluster:moon=50%"], "moon"),
        (["--growth-for", "model:acme/none=50%"], "acme/none"),
        (["--growth-for", "chat=50%", "--method", "linear"], "--growth-for"),
        (["--capacity", "0"], "--capacity"),
        (["--capacity", "nan"], "--capacity"),
        (["--capacity", "caht=5"], "caht"),
        (["--latency-target", "2s"], "--latency-target"),
        (["--latency-target", "p99=2s"], "p99"),
        (["--latency-target", "request=0s"], "--latency-target"),
        (["--horizon", "24h", "--growth", "10%"], "--horizon"),
        (["--rate", "5"], "--add"),
        (["--method", "best"], "best"),
        (["--window", "0s"], "--window"),
    ],
)
def test_bad_flags(gpuplan, flags, named):
    objects = s.nodes() + s.deployment("chat", ON)
    assert named in gpuplan.error(*s.arguments(gpuplan, objects, s.dcgm(objects, 45), *flags), code=2)


def test_growth_for_a_workload_that_does_not_serve_is_an_error(gpuplan):
    words = s.arguments(gpuplan, s.nodes() + under("Job/chat") + WEB, (), "--growth-for", "chat=50%")
    assert "no serving workload" in gpuplan.error(*words, code=2)


@pytest.mark.parametrize(
    "rule, named",
    [
        ({"name": "chat", "role": "inference"}, "inference"),
        ({"name": "chat", "grwoth": "5%"}, "grwoth"),
        ({"name": "chat", "capacity": -1}, "capacity"),
        ({"name": "chat", "maxReplicas": 1.5}, "maxReplicas"),
        ({"name": "chat", "latencyTarget": {"p99": "1s"}}, "p99"),
    ],
)
def test_a_bad_configuration(gpuplan, rule, named):
    words = s.arguments(gpuplan, [q.node("n1"), *WEB], config={"workloads": [rule]})
    assert named in gpuplan.error(*words, code=2)
