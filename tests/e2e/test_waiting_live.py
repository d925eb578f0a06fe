"""`quota` and `explain` on what a real API server and kube-scheduler make of a cluster.

Each test has its own nodes and namespace. No kubelet runs, so a pod that has a node is marked as running.
"""

import itertools
import time

import pytest

from support import fleet as f
from support import queues as q
from support import sharing as s
from support.fleet import GPU
from support.past import HOUR, Past
from support.served import until
from support.servers import ApiServer, Component, Prometheus, Scheduler, path_of, shipped_rules

RBAC = "rbac.authorization.k8s.io"
ZONE = "topology.kubernetes.io/zone"
_numbers = itertools.count()


@pytest.fixture(scope="module")
def api(tmp_path_factory, etcd, certificates):
    folder = tmp_path_factory.mktemp("waiting")
    controllers = "--controllers=job,resourcequota"
    with ApiServer(folder, etcd, certificates, enforces_quotas=True) as server:
        server.allow("readers", shipped_rules())
        server.create(q.priority_class("high", 1000))
        with Scheduler(folder, server), Component(folder, "kube-controller-manager", server, controllers):
            yield server


class Lab:
    def __init__(self, api, gpuplan):
        self.api, self.admin, self.gpuplan = api, api.connect(), gpuplan
        self.ns = f"team-{next(_numbers)}"
        self.pods = f"/api/v1/namespaces/{self.ns}/pods"
        self.admin.create(f.namespace(self.ns))
        self.sign_in("reader")

    def sign_in(self, user, **context):
        config = self.api.kubeconfig(user)
        config["contexts"][0]["context"] |= context
        self.gpuplan.write(".kube/config", config)

    def create(self, *objects):
        for item in objects:
            self.admin.create(item)

    def place(self, name, gpus, on=None, **options):
        """The node that the scheduler gives it, or None once it has refused."""
        return self.submit(q.pod(name, on, gpus, self.ns, terminationGracePeriodSeconds=0, **options))

    def submit(self, pod):
        self.admin.call("POST", self.pods, pod)

        def decided():
            seen = self.admin.call("GET", path_of(pod))
            return seen if "nodeName" in seen["spec"] or "conditions" in seen["status"] else None

        node = until(decided)["spec"].get("nodeName")
        if node:
            self.admin.call("PATCH", f"{path_of(pod)}/status", {"status": {"phase": "Running"}})
        return node

    def node_of(self, name):
        return self.admin.call("GET", f"{self.pods}/{name}")["spec"].get("nodeName")

    def refusal(self, name):
        return self.admin.call("GET", f"{self.pods}/{name}")["status"]["conditions"][0]["message"]

    def wait_for_event(self, reason):
        events = f"/api/v1/namespaces/{self.ns}/events?fieldSelector=reason={reason}"
        until(lambda: self.admin.call("GET", events)["items"])

    def submit_job(self, name, gpus):
        self.create(q.plain_job(name, 1, gpus, ns=self.ns, restartPolicy="Never"))

    def run(self, *words, **options):
        return self.gpuplan.json(*words, "--prometheus", "none", **options)

    def explain(self, name):
        return self.run("explain", name, "-n", self.ns)

    def become_tenant(self, *resources):
        """An account that may list these, in this namespace only."""
        rules = [{"apiGroups": ["", "batch"], "resources": resources, "verbs": ["get", "list"]}]
        role = {"apiGroup": RBAC, "kind": "Role", "name": "own"}
        subjects = [{"kind": "User", "name": "nobody"}]
        self.create(
            q.manifest(f"{RBAC}/v1", "Role", "own", self.ns, rules=rules),
            q.manifest(f"{RBAC}/v1", "RoleBinding", "own", self.ns, roleRef=role, subjects=subjects),
        )
        until(lambda: self.api.get(self.pods, "nobody").status == 200)
        self.sign_in("nobody", namespace=self.ns)

    def clear(self):
        own = [f"/apis/batch/v1/namespaces/{self.ns}/jobs", f"/api/v1/namespaces/{self.ns}/resourcequotas"]
        for collection in (*own, self.pods, "/api/v1/nodes"):
            self.admin.call("DELETE", f"{collection}?gracePeriodSeconds=0&propagationPolicy=Background")


@pytest.fixture
def lab(api, gpuplan):
    made = Lab(api, gpuplan)
    yield made
    made.clear()


def add_nodes(lab, count, **options):
    """Returns once the scheduler knows them."""
    names = [f"{lab.ns}-n{i}" for i in range(count)]
    lab.create(*(q.node(name, **options) for name in names))
    lab.place("probe", 0, nodeSelector={q.HOST: names[-1]})
    until(lambda: lab.node_of("probe"))
    return names


def said(result):
    return [each["message"] for each in result["statements"] if each["current"]]


def test_two_gangs_that_each_hold_half_are_deadlocked(lab):
    add_nodes(lab, 2)
    gangs = [s.gang(name, [None, None], ns=lab.ns, terminationGracePeriodSeconds=0) for name in "ab"]
    placed = [bool(lab.submit(pod)) for pair in zip(*gangs) for pod in pair]
    assert placed == [True, True, False, False]
    result = lab.run("quota", "--fail-on", "critical", code=1)
    (finding,) = result["findings"]
    assert (finding["rule"], finding["severity"]) == ("gang-deadlock", "critical")
    assert "PyTorchJob/a 1/2" in finding["evidence"] and "PyTorchJob/b 1/2" in finding["evidence"]

    lab.api.delete(*map(path_of, reversed(gangs[1])))
    until(lambda: lab.node_of("a-1"))
    assert lab.run("quota")["findings"] == []


def test_moving_the_pods_that_the_remedy_names_ends_fragmentation(lab):
    held = {}
    for i, (node, sizes) in enumerate(zip(add_nodes(lab, 7), [[2, 2]] * 3 + [[3, 1]] + [[2, 1, 1]] * 3)):
        for j, gpus in enumerate(sizes):
            held[f"small-{i}-{j}"] = gpus
            lab.place(f"small-{i}-{j}", gpus, node, owner=f"ReplicaSet/small-{i}-{j}")
    assert 7 * 8 - sum(held.values()) == 28 and lab.place("large", 8) is None

    result = lab.explain("pod/large")
    assert (result["blocker"], result["disagreement"], result["canEverFit"]) == ("fragmentation", False, True)
    assert "28" in result["summary"] and said(result) == [lab.refusal("large")]
    assert list(s.fired(lab.run("quota"), "fragmentation").values()) == ["risk"]
    (remedy,) = [each for each in result["remedies"] if each["type"] == "move-pods"]
    (node,) = {each["node"] for each in remedy["pods"]}
    assert len(remedy["pods"]) == 2

    # Cordon the node, let the pods restart elsewhere, and uncordon it.
    lab.admin.call("PATCH", f"/api/v1/nodes/{node}", {"spec": {"unschedulable": True}})
    lab.place("sees-cordon", 0, nodeSelector={q.HOST: node})
    for name in (each["name"] for each in remedy["pods"]):
        lab.api.delete(f"{lab.pods}/{name}")
        assert lab.place(name, held[name]) not in (None, node)
    lab.admin.call("PATCH", f"/api/v1/nodes/{node}", {"spec": {"unschedulable": False}})
    assert until(lambda: lab.node_of("large")) == node


@pytest.mark.parametrize(
    "rights", [["pods"], ["pods", "events", "jobs", "resourcequotas"]], ids=["pods", "more"]
)
def test_a_tenant_gets_the_schedulers_own_reason(lab, rights):
    (node,) = add_nodes(lab, 1)
    lab.place("first", 8, node)
    assert lab.place("second", 4, owner="Job/train") is None
    lab.become_tenant(*rights)
    result = lab.run("explain", "job/train")
    assert (result["namespace"], result["state"], result["blocker"]) == (lab.ns, "waiting", "capacity")
    assert said(result) == [lab.refusal("second")] and f"Insufficient {GPU}" in lab.refusal("second")
    assert (result["starts"], result["canEverFit"], result["remedies"]) == (False, None, [])
    assert {request["verb"] for request in lab.api.requests_by_gpuplan()} == {"get", "list"}
    (warning,) = result["warnings"]
    assert "nodes" in warning.lower() and lab.ns in warning


def test_a_tenant_is_told_that_its_resource_quota_refuses_the_job(lab):
    (node,) = add_nodes(lab, 1)
    lab.place("first", 3, node)
    limits = s.resource_quota(lab.ns, {f"requests.{GPU}": 4})
    lab.create(limits)
    until(lambda: lab.admin.call("GET", path_of(limits))["status"].get("used"))
    lab.submit_job("train", 2)
    lab.wait_for_event("FailedCreate")
    lab.become_tenant("pods", "events", "jobs", "resourcequotas")

    result = lab.run("explain", "job/train")
    assert (result["blocker"], result["disagreement"]) == ("quota", False)
    assert "exceeded quota: limits" in " ".join(said(result))
    remedies = {each["type"]: each for each in result["remedies"]}
    assert remedies["fewer-gpus"]["count"] == 1 and not any(r["placementChecked"] for r in remedies.values())
    assert [each["amount"] for each in remedies["more-quota"]["quotas"]] == [5]
    as_tenant = lab.run("quota", "-n", lab.ns)
    lab.sign_in("reader")
    for seen in (as_tenant, lab.run("quota", "-n", lab.ns), lab.run("quota")):
        assert s.figures(seen, "nominal", "used", "pending")[f"{lab.ns}/limits"] == (4, 3, 2)
    assert len(result["warnings"]) == 1


def test_a_volume_in_another_zone(lab):
    add_nodes(lab, 1, labels={ZONE: "a"})
    size, modes = {"storage": "1Gi"}, ["ReadWriteOnce"]
    volume = {"capacity": size, "accessModes": modes, "csi": {"driver": "disk.example", "volumeHandle": "1"}}
    volume["nodeAffinity"] = {
        "required": {"nodeSelectorTerms": [{"matchExpressions": [q.requirement(ZONE, "b")]}]}
    }
    spec = {"accessModes": modes, "resources": {"requests": size}, "volumeName": "disk"}
    volume["claimRef"], bound = {"namespace": lab.ns, "name": "data"}, {"phase": "Bound"}
    claim = q.manifest("v1", "PersistentVolumeClaim", "data", lab.ns, spec=spec, status=bound)
    lab.create(
        q.manifest("v1", "PersistentVolume", "disk", spec=volume, status=bound),
        q.with_metadata(claim, annotations={"pv.kubernetes.io/bind-completed": "yes"}),
    )
    lab.place("train", 1, volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}])
    until(lambda: "affinity" in lab.refusal("train"))

    result = lab.explain("pod/train")
    assert (result["blocker"], result["disagreement"], result["canEverFit"]) == ("volume", False, False)
    assert said(result) == [lab.refusal("train")] and "data" in result["summary"]
    lab.become_tenant("pods")
    assert lab.run("explain", "pod/train")["blocker"] == "volume"


def test_a_preempted_job_names_its_preemptor(lab):
    add_nodes(lab, 1)
    lab.place("train-first", 8, owner="Job/train")
    lab.place("urgent", 8, priorityClassName="high")
    until(lambda: lab.node_of("urgent"))
    lab.wait_for_event("Preempted")
    assert lab.place("train-again", 8, owner="Job/train") is None

    result = lab.explain("job/train")
    assert (result["blocker"], [each["workload"] for each in result["inTheWay"]]) == (
        "capacity",
        ["Pod/urgent"],
    )
    assert [(each["preemptor"], each["current"]) for each in result["statements"] if each["preemptor"]] == [
        ({"namespace": lab.ns, "workload": "Pod/urgent"}, False)
    ]


@pytest.mark.parametrize(
    "loaded, status", [("planned.yaml", "passed"), ("other.yaml", "failed"), (None, "unknown")]
)
def test_the_planned_alerts_pass_the_check_once_prometheus_has_them(lab, gpuplan, tmp_path, loaded, status):
    now = int(time.time())
    past = Past(now - HOUR, now + HOUR // 4)
    past.alone("notebook")
    files = gpuplan.files(past.objects(now), f.api_reply(past.series()))
    gpuplan.run("plan", "alerts", *files, "--at", now, "--out", "planned.yaml")
    gpuplan.write("other.yaml", s.alert("Down", "up < 1")["spec"])
    lab.create(q.node("notebook-node", 1))
    with Prometheus(tmp_path, past.series(), {"rule_files": [loaded] if loaded else []}) as store:
        checks = gpuplan.json("quota", "--prometheus", store.url)["checks"]
    statuses = {each["name"]: each["status"] for each in checks}
    assert (statuses["telemetry"], statuses["idle-alerts"]) == ("passed", status)
