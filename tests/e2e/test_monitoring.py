"""The dashboard and the alerts, in a real Prometheus that scrapes `serve --demo`. Grafana is not run."""

import json
import re
import subprocess
from urllib.parse import urlencode

import pytest
import yaml

from support.chart import CHART, only, rendered
from support.mock_server import fetch
from support.served import Served, shared_gpuplan, until
from support.servers import Prometheus, program

DASHBOARD = json.loads((CHART / "grafana-dashboard.json").read_text())
ALERTS = yaml.safe_load((CHART / "alerts.yaml").read_text())["groups"][0]["rules"]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with Served(shared_gpuplan(tmp_path_factory), "--demo") as server:
        yield server


@pytest.fixture(scope="module")
def query(tmp_path_factory, demo):
    """Two targets stand for two replicas, which must not be counted twice."""
    targets = [{"targets": [f"127.0.0.1:{demo.port}"], "labels": {"instance": name}} for name in "ab"]
    job = {"job_name": "gpuplan", "scrape_interval": "500ms", "static_configs": targets}
    with Prometheus(tmp_path_factory.mktemp("scraper"), config={"scrape_configs": [job]}) as store:

        def ask(text):
            reply = fetch(f"{store.url}/api/v1/query?{urlencode({'query': text})}")
            assert reply.status == 200, reply.body
            return json.loads(reply.body)["data"]["result"]

        demo.get("/metrics")
        until(lambda: len(ask("count_over_time(gpuplan_http_replies_total{code='200'}[1m]) > 1")) == 2)
        yield ask


def test_every_panel_has_data(query, demo):
    values = {"$__rate_interval": "1m"}

    def filled(text):
        return re.sub(r"\$\w+", lambda variable: values[variable[0]], text)

    for variable in DASHBOARD["templating"]["list"][1:]:
        series, label = re.fullmatch(r"label_values\((.+), (\w+)\)", variable["query"]).groups()
        values[f"${variable['name']}"] = "|".join({each["metric"][label] for each in query(filled(series))})
    shown = {}
    for panel in DASHBOARD["panels"]:
        for target in panel["targets"]:
            shown[panel["title"]] = result = query(filled(target["expr"]))
            assert result, target["expr"]
            assert set(re.findall(r"{{(\w+)}}", target.get("legendFormat", ""))) <= set(result[0]["metric"])
    summary = demo.api("inventory")["summary"]
    for title, key in (("GPUs", "gpus"), ("Free", "free"), ("In error", "error")):
        assert [float(each["value"][1]) for each in shown[title]] == [summary[key]]


def test_every_alert_selects_series_that_exist_and_names_their_labels(query):
    for alert in ALERTS:
        (selector,) = re.findall(r"\w+\{.*?\}", alert["expr"])
        grouped = re.findall(r"\w+", "".join(re.findall(r"by \((.*?)\)", alert["expr"])))
        assert set(grouped) <= set(query(selector)[0]["metric"]), alert["alert"]
        assert set(re.findall(r"\$labels\.(\w+)", str(alert["annotations"]))) <= set(grouped)


def test_the_charts_alerts_fire_when_they_should(tmp_path):
    settings = {"enabled": True, "staleAfterSeconds": 600, "queueWaitSeconds": 60}
    rules = only(rendered(tmp_path, {"prometheusRule": settings}, release="ops"), "PrometheusRule")["spec"]
    (tmp_path / "rules.json").write_text(json.dumps(rules))
    # Each series while all is well, and when it is not.
    cases = {
        "GpuplanDown": ("up{%s}", 1, 0),
        "GpuplanClusterUnread": ("gpuplan_cluster_up{%s}", 1, 0),
        "GpuplanDataStale": ("gpuplan_data_timestamp_seconds{%s}", 7200 - 590, 7200 - 910),
        "GpuplanGpusInError": ('gpuplan_gpus{%s,state="error"}', 0, 1),
        "GpuplanPoolPastLimit": ('gpuplan_pool_risk{%s,pool="a"}', 1, 3),
        "GpuplanPoolAtRisk": ('gpuplan_pool_risk{%s,pool="b"}', 1, 2),
        "GpuplanHolderIdle": ("gpuplan_idle_holder_gpus{%s}", 0, 2),
        "GpuplanQueueWaitLong": ('gpuplan_queue_longest_wait_seconds{%s,kind="ClusterQueue"}', 60, 61),
    }
    assert list(cases) == [alert["alert"] for alert in ALERTS]
    tests = []
    for amiss in (None, *cases):
        series = [
            {"series": name % 'job="ops-gpuplan"', "values": f"{bad if alert == amiss else good}+0x120"}
            for alert, (name, good, bad) in cases.items()
        ]
        firing = [{"labels": f'{{alertname="{amiss}"}}', "value": 1}] if amiss else []
        check = {"expr": 'count by (alertname) (ALERTS{alertstate="firing"})', "eval_time": "2h"}
        tests.append(
            {"interval": "1m", "input_series": series, "promql_expr_test": [{**check, "exp_samples": firing}]}
        )
    (tmp_path / "tests.json").write_text(json.dumps({"rule_files": ["rules.json"], "tests": tests}))
    for words in (["check", "rules", "rules.json", CHART / "alerts.yaml"], ["test", "rules", "tests.json"]):
        done = subprocess.run([program("promtool"), *words], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def test_an_alert_can_be_left_out(tmp_path):
    made = rendered(tmp_path, {"prometheusRule": {"enabled": True, "disabled": ["GpuplanDown"]}})
    assert only(made, "PrometheusRule")["spec"]["groups"][0]["rules"] == ALERTS[1:]
