from support import fleet as f
from support.mock_server import ClosedPort
from support.results import rules


def statuses(result):
    return {check["name"]: check["status"] for check in result["checks"]}


def test_it_says_what_is_missing_what_that_weakens_and_the_fix(gpuplan):
    scrape = f.scrape(
        f.readings("n", 0, util=50, used=5), f.readings("n", 1, util=50), f.readings("exporter-x", 0, util=1)
    )
    result = gpuplan.json("doctor", *gpuplan.files([f.node("n", 2), f.pod("a", "n")], scrape))
    expected = {
        "utilization": "ok",
        "memory": "partial",
        "power": "missing",
        "node-names": "partial",
        "holders": "missing",
    }
    assert expected.items() <= statuses(result).items()
    (power,) = [finding for finding in result["findings"] if finding["message"].startswith("Power")]
    assert (
        "hang" in power["message"]
        and "DCGM_FI_DEV_POWER_USAGE" in power["evidence"]
        and "exporter" in power["fix"]
    )


def test_files_without_pods(gpuplan):
    result = gpuplan.json("doctor", *gpuplan.files([f.node("n", 2)]))
    assert statuses(result)["pods"] == "missing" and "kubectl get pods" in result["findings"][0]["fix"]


def test_a_cluster_that_cannot_be_reached_is_a_finding(gpuplan):
    port = ClosedPort()
    result = gpuplan.json("doctor", "--kubeconfig", gpuplan.write("empty", ""), "--server", port.url, code=3)
    assert rules(result) == ["cluster-unread"] and "refused" in result["findings"][0]["evidence"]
