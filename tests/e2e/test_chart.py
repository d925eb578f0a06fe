"""The Helm chart, installed into a real API server. No kubelet runs, so the tests start the pod's program.

Every custom kind is a stand-in that takes any content. The cluster has one of each thing that makes gpuplan
read further, so that each right of the chart has a use.
"""

import base64
import json
import subprocess
from contextlib import contextmanager

import pytest

from support import fleet as f
from support import queues as q
from support import stacks as s
from support import past, traces, two_clusters, waiting
from support import volcano as v
from support.chart import CHART, EVERYTHING, helm, only, rendered, rights
from support.mock_server import Reply, kubeconfig
from support.program import BINARY
from support.served import Client, Served, converse, tool_call, until
from support.servers import ApiServer, Prometheus, collection_of, free_port, shipped_rules
from support.table import commands, described

NOW = two_clusters.NOW
NAMESPACED = {
    "monitoring.coreos.com/v1": "ServiceMonitor PrometheusRule",
    "keda.sh/v1alpha1": "ScaledObject",
    "jobset.x-k8s.io/v1alpha2": "JobSet",
    "ray.io/v1": "RayJob",
    "kubeflow.org/v1": "PyTorchJob TFJob MPIJob XGBoostJob PaddleJob JAXJob",
    "kueue.x-k8s.io/v1beta2": "LocalQueue Workload",
    "scheduling.volcano.sh/v1beta1": "PodGroup",
    "batch.volcano.sh/v1alpha1": "Job",
}
CLUSTER_WIDE = {
    "topology.node.k8s.io/v1alpha2": "NodeResourceTopology",
    "karpenter.sh/v1": "NodePool NodeClaim",
    "kueue.x-k8s.io/v1beta2": "ClusterQueue Cohort ResourceFlavor Topology WorkloadPriorityClass",
    "scheduling.volcano.sh/v1beta1": "Queue",
    "topology.volcano.sh/v1alpha1": "HyperNode",
    "nvidia.com/v1": "ClusterPolicy",
}
# For the commands that ask nothing without arguments.
ARGUMENTS = {
    "trend": ["--query", "load", "--window", "2d", "--horizon", "1h"],
    "explain": ["pod/loader", "-n", "red"],
    "simulate": ["--drain", "east-1"],
    "plan quotas": ["--share", "ml=50%,serving=50%"],
    "diff": ["--all-contexts"],
}


def stand_ins(scope, kinds_by_version):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    for api_version, kinds in kinds_by_version.items():
        group, version = api_version.split("/")
        for kind in kinds.split():
            plural = collection_of(q.manifest(api_version, kind, "")).rsplit("/", 1)[1]
            spec = {"group": group, "scope": scope, "names": {"kind": kind, "plural": plural}}
            spec["versions"] = [{"name": version, "served": True, "storage": True, "schema": schema}]
            item = q.manifest(
                "apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{plural}.{group}", spec=spec
            )
            yield q.with_metadata(item, annotations={"api-approved.kubernetes.io": "unapproved, a stand-in"})


def objects():
    east = [each for each in two_clusters.east_objects() if each["metadata"].get("namespace") != "apps"]
    storage = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    lag = (past.NOW - NOW) / 3600  # `traces` counts hours back from a clock of its own.
    return [
        *east,
        f.namespace("red"),
        f.namespace("ops", **{"pod-security.kubernetes.io/enforce": "restricted"}),
        q.flavor(),
        q.cluster_queue("red"),
        q.local_queue("red"),
        traces.ran("trained", lag + 3, lag + 3, lag + 2),
        v.queue("default"),
        s.resource_slice("dra", [s.dra_device("gpu-0", uuid="GPU-dra-0")], node="east-cpu"),
        q.manifest("v1", "PersistentVolumeClaim", "data", "red", spec=storage),
        q.pod("loader", **waiting.MOUNTS),
        q.pod("db-0", owner="StatefulSet/db"),
        q.pod("agent-x", owner="DaemonSet/agent"),
    ]


def history():
    """A week of east's GPUs and of one container's CPU use, and two days of a load."""
    times = [*range(NOW - 8 * 86400, NOW - 3600, 1800), *range(NOW - 3600, NOW + 3600, 60)]
    readings = f.as_scraped(two_clusters.east_readings())
    series = [(metric, labels, [(time, value) for time in times]) for metric, labels, value in readings]
    container = {"namespace": "serving", "pod": "chat-0", "container": "main", "node": "east-1"}
    used = [(time, 2 * (time - times[0])) for time in times]
    load = [(time, 100 + time % 7) for time in range(NOW - 2 * 86400, NOW + 300, 240)]
    return [*series, ("container_cpu_usage_seconds_total", container, used), ("load", {}, load)]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("helm")


@pytest.fixture(scope="module")
def api(tmp_path_factory, etcd, certificates, home):
    with ApiServer(tmp_path_factory.mktemp("chart"), etcd, certificates) as server:
        server.install(*stand_ins("Namespaced", NAMESPACED), *stand_ins("Cluster", CLUSTER_WIDE))
        server.create(*objects())
        (home / "admin").write_text(json.dumps(server.kubeconfig("admin")))
        (home / "admin").chmod(0o600)
        yield server


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with Prometheus(tmp_path_factory.mktemp("store"), history()) as server:
        yield server


class Release:
    def __init__(self, api, home, name, **values):
        self.api, self.home, self.name, self.port = api, home, name, free_port()
        self.values = {"listen": {"address": "127.0.0.1", "port": self.port}, **values}
        self.notes = self.upgrade().stdout
        self.account = f"system:serviceaccount:ops:{self.pod['spec']['serviceAccountName']}"
        path = f"/api/v1/namespaces/ops/serviceaccounts/{self.pod['spec']['serviceAccountName']}/token"
        self.token = api.connect().call("POST", path, {"spec": {}})["status"]["token"]

    def upgrade(self, **values):
        words = ["upgrade", "--install", self.name, CHART, "--namespace", "ops"]
        return helm(self.home, *words, values={**self.values, **values})

    def read(self, plural, name=None, under="/api/v1/namespaces/ops"):
        return self.api.connect().call("GET", f"{under}/{plural}/{name or self.name}")

    def secret(self, name, key):
        return base64.b64decode(self.read("secrets", name)["data"][key]).decode()

    @property
    def pod(self):
        return self.read("deployments", under="/apis/apps/v1/namespaces/ops")["spec"]["template"]

    @property
    def rights(self):
        return rights(
            self.read("clusterroles", f"{self.name}.ops", "/apis/rbac.authorization.k8s.io/v1")["rules"]
        )

    def used(self, may_be_refused=None):
        """What its account asked for, by the audit log. Nothing else may have been refused."""
        events = [each for each in self.api.requests_by_gpuplan() if each["user"]["username"] == self.account]
        refused = {each["requestURI"] for each in events if each["responseStatus"]["code"] in (401, 403)}
        assert refused <= {may_be_refused}
        asked = [(each["verb"], each["objectRef"]) for each in events if "objectRef" in each]
        return {(verb, ref.get("apiGroup", ""), ref["resource"], ref.get("name")) for verb, ref in asked}

    def sign_in(self, gpuplan, token=None):
        """The cluster has two names, so that `diff` has two to compare."""
        context = (self.api.cluster, {"token": token or self.token})
        gpuplan.write(".kube/config", kubeconfig(live=context, again=context))

    def files_of(self, volume):
        if "configMap" in volume:
            return self.read("configmaps", volume["configMap"]["name"])["data"]
        name = volume["secret"]["secretName"]
        items = volume["secret"].get("items") or [
            {"key": k, "path": k} for k in self.read("secrets", name)["data"]
        ]
        return {item["path"]: self.secret(name, item["key"]) for item in items}

    @contextmanager
    def running(self, gpuplan):
        """Does the kubelet's part: mounts the volumes, here under a folder, and waits for the probes."""
        spec = self.pod["spec"]
        (container,) = spec["containers"]
        volumes = {volume["name"]: volume for volume in spec["volumes"]}
        for mount in container["volumeMounts"]:
            for name, text in self.files_of(volumes[mount["name"]]).items():
                gpuplan.write(f".{mount['mountPath']}/{name}", text)
        self.sign_in(gpuplan)
        words = [word.replace("=/", "=./") for word in container["args"]]
        process = subprocess.Popen([BINARY, *words], cwd=gpuplan.folder, env=gpuplan.env)
        ports = {port["name"]: port["containerPort"] for port in container["ports"]}

        def passes(probe):
            assert process.poll() is None
            try:
                return Client(ports[probe["port"]]).get(probe["path"]).status == 200
            except ConnectionError:
                return False

        try:
            for probe in ("livenessProbe", "readinessProbe"):
                until(lambda: passes(container[probe]["httpGet"]))
            yield Client(ports[self.read("services")["spec"]["ports"][0]["targetPort"]])
            process.terminate()
            assert process.wait(60) == 0
        finally:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def release(api, home, store):
    return Release(
        api, home, "gpuplan", prometheus={"url": store.url}, config={"teamLabel": "x"}, **EVERYTHING
    )


def test_it_passes_lint_and_has_the_version_of_the_program(tmp_path):
    for values in (None, EVERYTHING):
        assert "WARNING" not in helm(tmp_path, "lint", "--strict", CHART, values=values).stdout
    version = described()["version"]
    assert f"\nversion: {version}\nappVersion: {version}\n" in (CHART / "Chart.yaml").read_text()


@pytest.mark.parametrize(
    "values, words",
    [
        ({"prometheus": {"ulr": "x"}}, "ulr"),
        ({"prometheus": {"url": "store:9090"}}, "/prometheus/url"),
        ({"prometheus": {"url": "http://store", "tokenKey": "t"}}, "needs prometheus.existingSecret"),
        ({"prometheus": {"existingSecret": "s", "tokenKey": "t"}}, "need prometheus.url"),
        ({"prometheus": {"url": "http://store", "existingSecret": "s"}}, "needs a key"),
        ({"prometheus": {"url": "http://store", "user": "me"}}, "go together"),
        ({"serviceAccount": {"create": False}}, "serviceAccount.name"),
        ({"prometheusRule": {"enabled": True, "disabled": ["Down"]}}, "GpuplanDown"),
    ],
)
def test_bad_values_are_refused(tmp_path, values, words):
    assert words in helm(tmp_path, "template", CHART, values=values, code=1).stderr


def test_the_values_of_scheduling_and_extras_reach_the_objects(api, tmp_path):
    placed = {
        "imagePullSecrets": [{"name": "pull"}],
        "nodeSelector": {"pool": "system"},
        "tolerations": [{"operator": "Exists"}],
        "priorityClassName": "high",
    }
    rule = {"apiGroups": ["kubeflow.org"], "resources": ["notebooks"], "verbs": ["list"]}
    extras = {
        "extraArgs": ["--prometheus-sigv4-region=eu-west-1"],
        "extraEnv": [{"name": "A", "value": "1"}],
        "extraVolumes": [{"name": "more", "emptyDir": {}}],
        "extraVolumeMounts": [{"name": "more", "mountPath": "/more"}],
        "podAnnotations": {"a": "1"},
        "podLabels": {"b": "2"},
        "service": {"annotations": {"c": "3"}},
        "serviceAccount": {"name": "mine", "annotations": {"d": "4"}},
        "rbac": {"extraRules": [rule]},
    }
    made = rendered(tmp_path, {**placed, **extras}, release="r" * 53)
    for item in made:
        api.connect().call("POST", f"{collection_of(item)}?dryRun=All&fieldValidation=Strict", item)
    pod = only(made, "Deployment")["spec"]["template"]["spec"]
    assert pod | placed == pod and pod["containers"][0]["args"][-1:] == extras["extraArgs"]
    assert pod["serviceAccountName"] == only(made, "ClusterRoleBinding")["subjects"][0]["name"] == "mine"
    assert rule in only(made, "ClusterRole")["rules"]


def test_the_pod_is_admitted_at_the_restricted_level(api, release):
    pod = release.pod
    pod["metadata"]["name"] = "tried"
    (container,) = pod["spec"]["containers"]
    assert container["securityContext"]["readOnlyRootFilesystem"] is True
    assert api.connect().attempt("POST", "/api/v1/namespaces/ops/pods?dryRun=All", pod)[0] == 201
    del container["securityContext"]
    assert (
        "violates PodSecurity"
        in api.connect().attempt("POST", "/api/v1/namespaces/ops/pods", pod)[1]["message"]
    )


def test_every_command_works_with_its_rights_and_each_right_is_used(gpuplan, release, store):
    source = ["--prometheus", store.url, "--at", NOW]
    assert {each["name"] for each in commands() if "route" not in each} == {"capture", "serve", "mcp"}
    for name in (each["name"] for each in commands(with_result=True)):
        results = []
        for token in ("admin-token", release.token):
            release.sign_in(gpuplan, token)
            results.append(gpuplan.json(*name.split(), *ARGUMENTS.get(name, []), *source))
        assert results[0] == results[1], name
    gpuplan.run("capture", *source, "--window", "1h", "--out", "all.capture")
    assert not converse(gpuplan, source, tool_call("doctor", {}))[0]["result"]["structuredContent"][
        "missingRights"
    ]
    with Served(gpuplan, *source) as server:
        assert server.api("doctor")["missingRights"] == []
    assert release.used() == release.rights


def test_to_discover_prometheus_it_may_also_list_services(gpuplan, api, home, release):
    default = Release(api, home, "gpuplan-default")
    assert default.rights == release.rights | {("list", "", "services", None)}
    assert default.rights == rights(shipped_rules()) - {("get", "", "services/proxy", None)}
    with default.running(gpuplan):
        # Only outside a pod does it try whether it could use the proxy.
        probe = "/api/v1/namespaces/default/services/gpuplan-probe:1/proxy/"
        assert ("list", "", "services", None) in default.used(may_be_refused=probe)
    assert "placeholder" in default.notes and "get secret gpuplan-default " in default.notes


def test_the_pod_serves_those_who_have_the_token(gpuplan, release):
    monitor = release.read("servicemonitors", under="/apis/monitoring.coreos.com/v1/namespaces/ops")["spec"]
    (endpoint,) = monitor["endpoints"]
    service = release.read("services")
    assert monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert service["spec"]["selector"].items() <= release.pod["metadata"]["labels"].items()
    assert endpoint["port"] == service["spec"]["ports"][0]["name"]
    with release.running(gpuplan) as server:
        assert server.get(endpoint["path"]).status == 401
        viewer = server.with_token(release.secret(**endpoint["authorization"]["credentials"]))
        assert viewer.metric("cluster_up", "cluster") == {("live",): 1}
        by_name = viewer.sending({"Host": "gpuplan.ops.svc:8477"}).api("inventory", namespace="serving")
    # Without the configuration, the namespace's label would make it "assistants".
    assert {pod["team"] for gpu in by_name["gpus"] for pod in gpu["pods"]} == {"serving"}
    dashboard = release.read("configmaps", "gpuplan-dashboard")["data"]["gpuplan.json"]
    assert dashboard == (CHART / "grafana-dashboard.json").read_text()


def test_an_upgrade_keeps_the_token_and_restarts_the_pod_for_a_new_configuration(release):
    token, pod = release.secret("gpuplan", "token"), release.pod
    release.upgrade(config={"teamLabel": "x", "currency": "USD"})
    assert release.secret("gpuplan", "token") == token and len(token) == 48
    assert release.pod["metadata"]["annotations"] != pod["metadata"]["annotations"]


def test_secrets_of_the_user_hold_the_tokens(gpuplan, api, home, serve):
    sent = []

    def answer(request):
        sent.append((request.headers["Authorization"], request.headers["X-Scope-OrgID"]))
        return Reply(
            json.dumps({"status": "success", "data": {"resultType": "vector", "result": []}}).encode()
        )

    data = {"all": "first\nsecond ml\n", "store": "store-token"}
    api.create(q.manifest("v1", "Secret", "mine", "ops", stringData=data))
    store = {"url": serve(answer).url, "tenant": "gpu", "existingSecret": "mine", "tokenKey": "store"}
    own = Release(api, home, "gpuplan-own", auth={"existingSecret": "mine", "key": "all"}, prometheus=store)
    assert api.get("/api/v1/namespaces/ops/secrets/gpuplan-own").status == 404
    with own.running(gpuplan) as server:
        statuses = [server.with_token(token).get("/metrics").status for token in ("first", "second", "third")]
    assert statuses == [200, 403, 401] and set(sent) == {("Bearer store-token", "gpu")}
