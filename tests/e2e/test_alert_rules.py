"""The rules of `plan alerts`, run by promtool and by a real Prometheus."""

import json
import subprocess
import time
import urllib.parse

import pytest
import yaml

from support import fleet as f
from support import planted as p
from support.mock_server import fetch
from support.past import HOUR, MINUTE, NOW, Past, busy_until, during, labelled, rfc3339
from support.planted import ago, since
from support.servers import Alertmanager, Prometheus, program

STYLES = pytest.mark.parametrize("stored", [f.as_scraped, list], ids=["renamed-labels", "honor-labels"])
SENSORS = {"power": 70, "xid": 0, "energy": lambda time, gpu: time}
HOSTILE = '{{ "x" }} $labels.pod %s \\ "#: `y`'


def promtool(folder, *args):
    done = subprocess.run([program("promtool"), *args], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def check(gpuplan):
    """Has promtool replay `series`, and compares the alerts that fire at the end with those expected.

    Rules are generated from `seen` if that differs. An alert is its values of `labels`.
    """

    def run(past, series, expected, labels=("alertname", "pod", "team"), seen=None, flags=(), **options):
        files = past.files(gpuplan, seen or series, **options)
        gpuplan.run("plan", "alerts", *files, *flags, "--out", "rules.yaml")
        promtool(gpuplan.folder, "check", "rules", "rules.yaml")
        inputs = []
        for metric, names, points in series:
            values = dict(points)
            text = " ".join(str(values.get(time, "_")) for time in past.times)
            inputs.append({"series": f.series_name(metric, names), "values": text})
        samples = [
            {"labels": f.series_name("", {k: v for k, v in zip(labels, alert) if v}), "value": 1}
            for alert in expected
        ]
        firing = {
            "expr": f'count by({",".join(labels)}) (ALERTS{{alertstate="firing"}})',
            "eval_time": f"{len(past.times)}m",
            "exp_samples": samples,
        }
        case = {"interval": "1m", "input_series": inputs, "promql_expr_test": [firing]}
        gpuplan.write(
            "cases.json", {"rule_files": ["rules.yaml"], "evaluation_interval": "5m", "tests": [case]}
        )
        promtool(gpuplan.folder, "test", "rules", "cases.json")

    return run


def idle(*pods_and_teams):
    return [("GpuHolderIdle", *each) for each in pods_and_teams]


@STYLES
def test_idle_holders_fire_and_near_misses_do_not(check, stored):
    past = p.afternoon()
    past.pods = [pod for pod in past.pods if pod.name != "finished"]
    expected = idle(("notebook", "vision"), ("murmur-1-x", "research"), ("sliver", "lab"), ("sharer", "lab"))
    check(past, stored(past.telemetry()), expected)


def test_a_finished_pod_with_a_stale_label_does_not_fire(check):
    past = Past(ago(150))
    past.alone("finished", span=(0, ago(140)), lingers_until=2**32, named=(0, 2**32))
    past.alone("running")
    check(past, past.series(), idle(("running", "ml")))


@STYLES
def test_faults_hangs_and_stale_exporters(check, stored):
    past = Past(ago(150))
    past.alone("broken", node={"more": SENSORS | {"xid": 79}}, team="vision")
    past.alone("buggy", 50, node={"more": SENSORS | {"xid": 31}})
    past.alone("hung", 100, node={"more": SENSORS})
    past.alone("paused", 100, node={"more": SENSORS | {"power": during(since(4), then=70, otherwise=600)}})
    past.alone("frozen", node={"more": SENSORS | {"energy": 5}})
    past.node("unheld", more=SENSORS | {"remap_failure": 1})
    expected = [
        ("GpuFault", "broken-node", "vision"),
        ("GpuFault", "unheld", "platform"),
        ("GpuHangSuspected", "hung-node", "ml"),
        ("GpuTelemetryStale", "frozen-node", "platform"),
    ]
    check(past, stored(past.telemetry()), expected, labels=("alertname", "Hostname", "team"))


@pytest.mark.parametrize("recorded", [Past.series, Past.telemetry], ids=["kube-state", "exporter-alone"])
def test_missing_telemetry(check, recorded):
    past = Past(ago(60))
    past.node("fine")
    past.node("silent", unscraped=during(since(30)))
    past.node("restarting", unscraped=during(since(8)))
    expected = [("GpuTelemetryMissing", "silent", "platform")]
    check(past, recorded(past), expected, labels=("alertname", "Hostname", "team"))


def test_absent_telemetry_goes_to_the_platform_team(gpuplan, check):
    healthy, past = Past(ago(120)), Past(ago(120))
    healthy.node("n")
    past.node("n", unscraped=during(since(100)))
    flags = ["--config", gpuplan.write("config", {"platformTeam": "sre"})]
    check(past, past.telemetry(), [("GpuTelemetryAbsent", "", "sre")], seen=healthy.telemetry(), flags=flags)


@STYLES
@pytest.mark.parametrize("recorded", [True, False], ids=["recorded-labels", "todays-labels"])
def test_the_team_is_the_pods_then_the_namespaces_then_its_name(check, stored, recorded):
    past = Past(ago(150))
    past.teams["ml"] = "research"
    past.alone("own", team="vision")
    past.alone("inherits")
    past.alone("bare", ns="lab")
    series = stored(past.telemetry()) + past.kube_state(labels=recorded)
    check(past, series, idle(("own", "vision"), ("inherits", "research"), ("bare", "lab")))


def test_standby_and_kept_holders_do_not_fire_but_their_namesakes_do(check):
    past = Past(ago(150))
    past.alone("chat-7d9f8b6c5d-x2k4q", owners=("ReplicaSet/chat-7d9f8b6c5d", "Deployment/chat"))
    past.alone("chat-api-5c6b7f9d8-m8z2w", owners=("ReplicaSet/chat-api-5c6b7f9d8", "Deployment/chat-api"))
    past.alone("chat-dev-0", owners=("StatefulSet/chat-dev",))
    past.alone("a.b", annotations={"keep_until": "2026-01-01"})
    past.alone("a-b")
    past.pod("a.b", past.node("elsewhere"), ns="lab")
    expected = idle(("chat-api-5c6b7f9d8-m8z2w", "ml"), ("chat-dev-0", "ml"), ("a-b", "ml"), ("a.b", "lab"))
    check(past, past.telemetry(), expected, more=[f.hpa("chat", 4)])


def test_thresholds(check):
    past = Past(ago(60))
    past.alone("low", during((0, ago(35)), otherwise=19))
    past.alone("lately", busy_until(ago(25)))
    check(past, past.telemetry(), idle(("low", "ml")), flags=["--idle-below", "20%", "--idle-for", "30m"])


def test_hostile_names_stay_text(gpuplan, check):
    past = Past(ago(150))
    past.teams["lab"] = f"lab {HOSTILE}"
    past.alone("a", team=HOSTILE)
    past.alone("b", ns="lab")
    past.node("n", more={"xid": 79})
    flags = ["--config", gpuplan.write("config", {"platformTeam": f"sre {HOSTILE}"})]
    expected = [(pod, f"{team}{HOSTILE}", HOSTILE) for pod, team in (("a", ""), ("b", "lab "), ("", "sre "))]
    check(past, past.telemetry(), expected, labels=("pod", "team", "cluster"), flags=flags, cluster=HOSTILE)


def idle_rule(gpuplan, *flags):
    (group,) = yaml.safe_load(gpuplan.run("plan", "alerts", *flags).stdout)["groups"]
    return next(rule for rule in group["rules"] if rule["alert"] == "GpuHolderIdle")


def flagged(store, rule, at):
    form = urllib.parse.urlencode({"query": rule["expr"], "time": at}).encode()
    result = json.loads(fetch(f"{store.url}/api/v1/query", form).body)["data"]["result"]
    return sorted(each["metric"].get("exported_pod") or each["metric"]["pod"] for each in result)


def test_the_rule_flags_the_same_pods_as_waste(gpuplan, tmp_path):
    past, twin = p.afternoon(every=30), p.afternoon("twin")
    past.pods = [pod for pod in past.pods if pod.name != "finished"]
    for pod in twin.pods:
        pod.util = 0 if pod.name == "bursts" else 90
    series = labelled(f.as_scraped(twin.telemetry()), cluster="other")
    for replica, lag in (("a", 0), ("b", 7)):
        series += labelled(f.as_scraped(past.telemetry()), lag, cluster=HOSTILE, prometheus_replica=replica)
    with Prometheus(tmp_path, series) as store:
        source = [*gpuplan.files(past.objects()), "--prometheus", store.url, "--at", NOW]
        by_rule = flagged(store, idle_rule(gpuplan, *source), NOW)
        by_waste = sorted(pod for row in gpuplan.json("waste", *source)["idle"] for pod in row["pods"])
    assert by_rule == by_waste == sorted(p.IDLE_PODS)


def test_a_keep_annotation_expires_in_the_rule(gpuplan, tmp_path):
    past = Past(ago(150), NOW + HOUR)
    past.alone("kept", annotations={"keep_until": rfc3339(NOW + 30 * MINUTE)})
    with Prometheus(tmp_path, past.telemetry()) as store:
        rule = idle_rule(gpuplan, *gpuplan.files(past.objects()), "--prometheus", store.url, "--at", NOW)
        assert [flagged(store, rule, NOW + minutes * MINUTE) for minutes in (29, 31)] == [[], ["kept"]]


def test_an_alert_reaches_its_teams_receiver(gpuplan, serve, tmp_path):
    now = int(time.time())
    past = Past(now - 3 * HOUR, now + HOUR // 4)
    past.alone("notebook", team="vision")
    past.alone("train", 90, team="speech")
    series = f.as_scraped(past.telemetry()) + past.kube_state()
    files = gpuplan.files(past.objects(now), f.api_reply(series), cluster="east")
    gpuplan.run("plan", "alerts", *files, "--at", now, "--out", "rules.yaml")

    hook = serve(lambda request: "")
    routing = {
        "route": {
            "receiver": "rest",
            "group_wait": "0s",
            "routes": [{"receiver": "vision", "matchers": ["team=vision"]}],
        },
        "receivers": [
            {"name": name, "webhook_configs": [{"url": f"{hook.url}/{name}"}]} for name in ("rest", "vision")
        ],
    }
    with Alertmanager(tmp_path, routing) as manager:
        config = {
            "global": {"evaluation_interval": "500ms"},
            "rule_files": ["rules.yaml"],
            "alerting": {"alertmanagers": [{"static_configs": [{"targets": [manager.address]}]}]},
        }
        with Prometheus(tmp_path, series, config, flags=["--rules.alert.resend-delay=1s"]) as store:
            store.wait_until(lambda: hook.requests)
    (alert,) = json.loads(hook.requests[0].body)["alerts"]
    expected = {"alertname": "GpuHolderIdle", "cluster": "east", "namespace": "ml", "pod": "notebook"}
    assert hook.requests[0].path == "/vision" and expected.items() <= alert["labels"].items()
    assert "ml/notebook" in alert["annotations"]["summary"]
