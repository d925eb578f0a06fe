"""`cpu` on a real Go program, and on cAdvisor's series in real Prometheus.

ml/chat: 2 pods of 1.25 cores, with busy GPUs. One's container restarted 20 minutes ago.
ml/train: 1 pod at its limit of 4 cores and throttled, with 2 GPUs that read 5%.
ml/notebook: an idle GPU, and next to no CPU.
kube-system/kube-proxy: 6 cores.
"""

import subprocess

import pytest
from pytest import approx

from support import profiles as p
from support import queues as q
from support import serving as s
from support.mock_server import fetch
from support.past import labelled
from support.profiles import notes, ranking
from support.program import ROOT
from support.served import start_fixture  # noqa: F401
from support.servers import Prometheus, Server, program

SOURCE = ROOT / "tests/data/orders.go"


class Orders(Server):
    def __init__(self, binary, *flags):
        self.start(binary.parent, str(binary), *flags)
        self.wait_until(lambda: self.log.read_text().endswith("pprof\n"))
        self.url = self.log.read_text().strip()


def test_a_planted_fault_is_found_in_a_running_program_and_its_fix_is_priced(gpuplan):
    binary = gpuplan.folder / "orders"
    subprocess.run([program("go"), "build", "-o", binary, SOURCE], check=True)
    with Orders(binary) as faulty:
        gpuplan.write("before.pb.gz", fetch(f"{faulty.url}/profile?seconds=2").body)
        flags = ["--duration=3s", f"--allocations={faulty.url}/allocs", "--source-dir", SOURCE.parent]
        found = gpuplan.json("cpu", f"orders={faulty.url}", *flags)
    issue = found["issues"][0]
    assert (found["pattern"], issue["cause"], issue["function"]) == (
        "serialization",
        "regex",
        "main.acceptOrder",
    )
    assert found["analyzed"]["windowSeconds"] >= 3 and 0.05 < ranking(found)["orders"] < 2
    assert found["allocationSites"][0]["function"] == "main.acceptOrder"
    hottest = max(found["hotLines"][0]["lines"], key=lambda line: line["share"])
    assert hottest["text"].strip() == "return regexp.MustCompile(pattern).MatchString(id)"

    with Orders(binary, "-fixed") as fixed:
        base = gpuplan.json("cpu", fixed.url, "--duration=2s", "--base=before.pb.gz")["base"]
    assert base["savedRatio"] > 0.4 and base["functions"][0]["name"] == "main.acceptOrder"
    assert base["savingPerYear"] == approx(base["savedCores"] * 8760 * 0.04) and "saves $" in base["summary"]


CHAT = s.deployment("chat", ["n1"] * 2)
TRAIN = s.owned_pods("Job/train", ["n1"], gpus=2)
OBJECTS = [*s.nodes(), *CHAT, *TRAIN, s.pod("notebook", "n1")]
USAGE = "container_cpu_usage_seconds_total"
LOADING = "main (train.py:9);__next__ (torch/utils/data/dataloader.py:630);load (torchvision/io/image.py:5)"
WAITING = "main (train.py:12);cudaStreamSynchronize (libcudart.so)"


def cadvisor():
    steady, restarted, train = s.targets([*CHAT, *TRAIN], container="main", node="n1")
    proxy = {"namespace": "kube-system", "pod": "kube-proxy-x2bcd", "container": "kube-proxy"}
    return [
        s.counter(USAGE, steady, 1.25),
        s.counter(USAGE, {**steady, "container": "", "id": "/pod"}, 1.25),  # The whole pod's, once more.
        s.counter(USAGE, restarted, 1.25, resets=[20]),
        s.counter(USAGE, train, 4),
        s.counter(USAGE, {**train, "pod": "notebook"}, 0.01),
        s.counter(USAGE, proxy, 6),
        s.counter("container_cpu_cfs_periods_total", train, 10),
        s.counter("container_cpu_cfs_throttled_periods_total", train, 6),
        s.counter("container_pressure_cpu_waiting_seconds_total", train, 0.3),
        s.gauge("kube_pod_container_resource_requests", {**train, "resource": "cpu"}, 2),
        s.gauge("kube_pod_container_resource_requests", {**train, "resource": "memory"}, 1e9),
        s.gauge("kube_pod_container_resource_limits", {**train, "resource": "cpu"}, 4),
    ]


SERIES = [each for replica in "ab" for each in labelled(cadvisor(), prometheus_replica=replica)]
SERIES += s.dcgm(OBJECTS, {"chat": 90, "train": 5, "notebook": 0})
CORES = {"kube-proxy": 6, "train": 4, "chat": 2.5, "notebook": 0.01}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with Prometheus(tmp_path_factory.mktemp("cadvisor"), SERIES) as server:
        yield server


@pytest.fixture
def cluster(gpuplan, store):
    prices = gpuplan.write("prices.yaml", "prices: [{model: H100, perHour: 2}]\n")
    return [*s.source(gpuplan, OBJECTS), "--prometheus", store.url, "--at", q.NOW, "--config", prices]


def gpu_findings(result):
    return [finding for finding in result["findings"] if "gpu" in finding["rule"]]


def test_prometheus_alone_ranks_workloads_and_says_how_to_get_a_profile(gpuplan, store):
    flags = ["cpu", "--prometheus", store.url, "--at", q.NOW]
    result = gpuplan.json(*flags)
    assert ranking(result) == approx(CORES)
    proxy, train, chat, _ = result["consumers"]
    keys = ("requestCores", "limitCores", "throttledRatio", "pressureRatio")
    assert [train[key] for key in keys] == approx([2, 4, 0.6, 0.3])
    assert [chat[key] for key in keys] == [None] * 4 and chat["costPerYear"] == approx(876)
    assert (proxy["actionable"], result["analyzed"]["name"], result["pattern"]) == (False, "train", None)
    assert "py-spy record" in gpuplan.run(*flags).stdout


def test_files_and_captures_give_the_figures_of_the_store(gpuplan, cluster):
    assert ranking(gpuplan.json("cpu", *s.source(gpuplan, OBJECTS, SERIES), "--at", q.NOW)) == approx(CORES)
    gpuplan.run("capture", *cluster, "--window=2h", "--out=fleet.capture")
    assert gpuplan.json("cpu", "-f", "fleet.capture")["consumers"][1]["throttledRatio"] == approx(0.6)
    gpuplan.run("capture", *cluster, "--window=2h", "--redact", "--out=redacted.capture")
    redacted = ranking(gpuplan.json("cpu", "-f", "redacted.capture"))
    assert list(redacted.values()) == approx(list(CORES.values())) and "train" not in redacted


def test_a_throttled_holder_of_idle_gpus_is_starved_and_their_time_is_priced(gpuplan, cluster):
    result = gpuplan.json("cpu", *cluster)
    idle = {"gpus": 2, "utilization": approx(0.05), "idleCostPerYear": approx(2 * 2 * 8760 * 0.95)}
    assert result["consumers"][1]["gpu"] == {**idle, "currency": "USD"}
    (finding,) = gpu_findings(result)
    assert (finding["rule"], finding["subject"]) == ("cpu-starves-gpu", "lab/ml/train")


@pytest.mark.parametrize(
    "workload, stack, rules, fix",
    [
        ("train", LOADING, ["cpu-starves-gpu"], "num_workers"),
        ("train", WAITING, ["gpu-sync-bound"], "More cores will not help"),
        ("chat", WAITING, [], ""),
    ],
)
def test_a_profile_says_why_beside_the_gpus_utilization(gpuplan, cluster, workload, stack, rules, fix):
    result = p.cpu(
        gpuplan, p.folded({stack: 900, "main (train.py:14)": 100}), *cluster, "--workload", workload
    )
    assert [finding["rule"] for finding in gpu_findings(result)] == rules
    assert all(fix in finding["fix"] for finding in gpu_findings(result))
    assert ranking(result) == approx({workload: CORES[workload]}) and "from its metrics" in notes(result)


def test_waste_points_here_only_where_the_cpu_is_saturated(gpuplan, cluster):
    result = gpuplan.json("waste", *cluster, "--window=2h", "--idle-for=1h")
    assert len(result["idle"]) == 2
    (finding,) = [each for each in result["findings"] if each["rule"] == "idle-cpu-bound"]
    assert "gpuplan cpu -n ml --workload train" in finding["fix"]


def test_a_viewer_sees_only_its_namespaces(gpuplan, cluster, start):
    server = start(*cluster, "--listen-token-file", gpuplan.write("tokens", f"{'b' * 20} kube-system\n"))
    assert ranking(server.with_token("b" * 20).api("cpu")) == approx({"kube-proxy": 6})
