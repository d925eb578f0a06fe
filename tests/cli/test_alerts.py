"""The form of the rules. What they do is tested with Prometheus, in e2e/test_alert_rules.py."""

import re

import pytest
import yaml

from support import fleet as f
from support.past import Past
from support.planted import ago

ALERTS = {
    "GpuHolderIdle",
    "GpuFault",
    "GpuHangSuspected",
    "GpuTelemetryMissing",
    "GpuTelemetryAbsent",
    "GpuTelemetryStale",
}


@pytest.fixture
def past():
    past = Past(ago(20))
    past.alone("a", node={"more": {"power": 70, "xid": 0, "energy": lambda time, gpu: time}})
    return past


def alerts(group):
    return {rule["alert"]: rule for rule in group["rules"]}


def plan(gpuplan, *flags):
    return list(yaml.safe_load_all(gpuplan.run("plan", "alerts", *flags).stdout))


def test_every_alert_can_be_routed(gpuplan, past):
    (file,) = plan(gpuplan, *past.files(gpuplan, cluster="east"))
    (group,) = file["groups"]
    assert set(alerts(group)) == ALERTS
    for rule in group["rules"]:
        assert rule["labels"]["cluster"] == "east" and rule["labels"]["team"] and rule["labels"]["severity"]


def test_rules_use_the_labels_and_metrics_that_exist(gpuplan, past):
    def idle(series):
        return alerts(plan(gpuplan, *past.files(gpuplan, series))[0]["groups"][0])["GpuHolderIdle"]["expr"]

    assert "exported_pod" in idle(f.as_scraped(past.telemetry()))
    assert "exported_pod" not in idle(past.telemetry())
    assert f.METRICS["active"] not in idle(past.telemetry())


def test_without_pod_labels_the_idle_alert_is_left_out_with_a_reason(gpuplan, past):
    result = gpuplan.json("plan", "alerts", *past.files(gpuplan, past.telemetry(names_pods=False)))
    assert "GpuHolderIdle" not in alerts(result["manifests"][0]["groups"][0])
    assert any("pod" in warning for warning in result["warnings"])


def test_a_prometheus_rule_for_each_cluster(gpuplan, past):
    files = past.files(gpuplan, cluster="east") + past.files(gpuplan, cluster="arn:aws:eks:West_2")[:4]
    flags = ["--kind", "PrometheusRule", "--rule-namespace", "monitoring", "--rule-label", "release=true"]
    objects = plan(gpuplan, *files, *flags)
    assert objects == gpuplan.json("plan", "alerts", *files, *flags)["manifests"]
    assert [item["spec"]["groups"][0] for item in objects] == plan(gpuplan, *files)[0]["groups"]
    assert len({item["metadata"]["name"] for item in objects}) == 2
    for item in objects:
        meta = item["metadata"]
        assert (item["apiVersion"], item["kind"]) == ("monitoring.coreos.com/v1", "PrometheusRule")
        assert (meta["namespace"], meta["labels"]["release"]) == ("monitoring", "true")
        assert re.fullmatch(r"[a-z0-9]([a-z0-9.-]*[a-z0-9])?", meta["name"])


def test_clusters_whose_names_differ_only_in_punctuation_get_their_own_objects(gpuplan, past):
    files = past.files(gpuplan, cluster="prod_east") + past.files(gpuplan, cluster="prod-east")[:4]
    assert len({item["metadata"]["name"] for item in plan(gpuplan, *files, "--kind", "PrometheusRule")}) == 2


@pytest.mark.parametrize(
    "flags",
    [
        ["--kind", "ConfigMap"],
        ["--idle-below", "10"],
        ["--rule-label", "release", "--kind", "PrometheusRule"],
        ["--rule-namespace", "Not A Name", "--kind", "PrometheusRule"],
    ],
)
def test_bad_flags(gpuplan, past, flags):
    assert flags[0] in gpuplan.error("plan", "alerts", *past.files(gpuplan), *flags, code=2)


def test_a_plain_file_takes_no_namespace(gpuplan, past):
    flags = [*past.files(gpuplan), "--rule-namespace", "monitoring"]
    assert "--kind PrometheusRule" in gpuplan.error("plan", "alerts", *flags, code=2)


def test_no_rules_without_telemetry(gpuplan):
    assert "metrics" in gpuplan.error("plan", "alerts", *gpuplan.files([f.node("n")]), code=3)
