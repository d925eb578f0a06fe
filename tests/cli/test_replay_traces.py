"""Each source of a job history, with the waits that it recorded and the work that it holds."""

import gzip
import json

import pytest

from support import fleet as f
from support import queues as q
from support import traces as t
from support.past import HOUR, NOW, json_text
from support.served import start_fixture  # noqa: F401

SACCT = """\
JobIDRaw|Account|Submit|Eligible|Start|End|ElapsedRaw|NNodes|ReqTRES|AllocTRES|State
1|red|1700000000|1700000000|1700000600|1700004200|3600|2|gres/gpu=16,node=2|cpu=64,gres/gpu=16,gres/gpu:a100=16,mem=512G,node=2|COMPLETED
1.0|red|1700000600|1700000600|1700000600|1700004200|3600|2||cpu=64,gres/gpu=16,mem=512G,node=2|COMPLETED
2|blue|1700000000|1700001800|1700004200|1700006000|1800|1|gres/gpu=4|cpu=8,gres/gpu=4,mem=64G,node=1|CANCELLED by 1000
3|blue|1700000000|1700000000|None|1700000100|0|1|gres/gpu=8||CANCELLED by 1000
4|blue|1700000000|Unknown|Unknown|Unknown|0|1|gres/gpu=8||PENDING
5|blue|1700000000|1700000000|1700000000|1700000060|60|1|cpu=4|cpu=4,mem=8G,node=1|COMPLETED
"""  # noqa: E501
# Red ran at once. Blue was created an hour later, and waited two hours for the node.
RED, BLUE = (8, 8, 5), (7, 5, 4)
AT = ["--at", NOW, "--policy", "spread"]


def summary(result):
    """Each team's GPU-hours and replayed wait, then the mean wait as recorded."""
    teams = t.by_name(result["policies"][0]["tenants"], "gpuHours", "totalWaitSeconds")
    return teams, result["trace"]["recordedMeanWaitSeconds"]


AS_IT_RAN = ({"blue": (8, 2 * HOUR), "red": (24, 0)}, HOUR)


@pytest.mark.parametrize(
    "text",
    [
        "job,tenant,submit,duration,gpus\na,red,0,5400,8\nb,blue,1800,3600,8\n",
        "Team;GPUs;Submit time;Duration\r\nred;8;2025-03-01 10:00:00;1:30:00\r\n"
        "blue;8;2025-03-01 10:30:00;0-01:00:00\r\n",
        "tenant\tsubmit\tduration\tgpus\nblue\t2025-03-01T11:30:00+01:00\t1h\t8\n"
        "red\t2025-03-01T10:00:00Z\t90m\t8\n",
        "tenant,submit,start,end,gpus\nred,0,0,5400,8\nblue,1800,9000,12600,8\nblue,5,,,8\n",
        "tenant,submit,duration,gpus\nred,45730.5,5400,8\nblue,45730.5208333333,3600,8\n",
        gzip.compress(b"tenant,submit,duration,gpus\nred,0,5400,8\nblue,1800,3600,8\n"),
    ],
    ids=["plain", "spreadsheet", "tabs", "start-and-end", "spreadsheet-days", "gzip"],
)
def test_a_plain_table_as_people_write_it(gpuplan, text):
    teams, _ = summary(t.replay(gpuplan, text, "--policy", "spread", nodes="gpus\n8\n"))
    assert teams == {"blue": (8, HOUR), "red": (12, 0)}


def test_a_bad_row_is_counted_and_a_bad_table_refused(gpuplan):
    result = t.replay(gpuplan, t.jobs(("red", 0, HOUR, 8), ("red", 0, -5, 8), ("red", 0, HOUR, 1.5)))
    assert result["trace"]["jobs"] == 1 and not result["complete"] and "line 3" in t.said(result)
    for text, cause in [
        ("job,gpus\na,1\n", 'no column "submit"'),
        (t.jobs(("red", "soon", HOUR, 8)), "no row can be read"),
        ("submit;duration;gpus\n0;5.400;8\n", "two ways"),
        (t.HEADER, "not a table"),
        ("team,share\nred,1\n", "plan quotas"),
        (json.dumps(q.job("train")), "-f"),
    ]:
        assert cause in gpuplan.error("replay", *t.arguments(gpuplan, text), code=2)


@pytest.mark.parametrize("command", [["replay"], ["plan", "quotas"]], ids=" ".join)
@pytest.mark.parametrize(
    "text", [t.jobs(("red", 0, HOUR, 8), ("blue", 60, HOUR, 8)), SACCT], ids=["csv", "sacct"]
)
def test_a_trace_is_recognised_after_f_beside_a_cluster(gpuplan, command, text):
    trace, cluster = gpuplan.write("history", text), gpuplan.files([q.node("n1")])
    assert gpuplan.json(*command, "-f", trace, *cluster) == gpuplan.json(*command, trace, *cluster)
    assert "takes one file" in gpuplan.error(*command, trace, "-f", trace, *cluster, code=2)


def test_a_row_of_totals_is_no_node(gpuplan):
    assert t.replay(gpuplan, t.jobs(("red", 0, HOUR, 8)), nodes=t.TWO_NODES + "Total,16\n")["gpus"] == 16


@pytest.mark.parametrize("text", [SACCT, SACCT.replace("\n", "|\n")], ids=["-P", "-p"])
def test_sacct(gpuplan, text):
    result = t.replay(gpuplan, text, "--policy", "spread", nodes=t.TWO_NODES)
    assert summary(result) == ({"blue": (2, 1800), "red": (16, 0)}, (600 + 2400) / 2)
    assert "2 jobs never ran" in t.said(result) and "1 job has no GPU" in t.said(result)


def test_jobs_are_submitted_when_they_were_created(gpuplan):
    cluster = t.one_node(t.ran("a", *RED), t.ran("b", *BLUE, ns="blue"), t.ran("old", 400, 400, 399))
    result = gpuplan.json("replay", *gpuplan.files(cluster), *AT)
    assert summary(result) == AS_IT_RAN and "lacks the jobs that have been deleted" in t.said(result)


def test_a_pod_tells_when_its_job_started_and_never_when_it_was_submitted(gpuplan):
    pod = q.with_metadata(q.pod("b-x", "n1", 8, "blue", owner="Job/b"), creationTimestamp=t.ago(6))
    pod["status"] = {"phase": "Succeeded", "startTime": t.ago(5)}
    cluster = t.one_node(t.ran("a", *RED), t.ran("b", 7, 6, 4, ns="blue"), pod)
    assert summary(gpuplan.json("replay", *gpuplan.files(cluster), *AT)) == AS_IT_RAN


def test_workloads_count_once_and_are_replayed_under_the_clusters_own_queues(gpuplan):
    queues = [q.cluster_queue(team, cohortName=None) for team in ("red", "blue")]
    history = [t.admitted("a", *RED), t.ran("a", *RED, queue="main"), t.admitted("b", *BLUE)]
    cluster = q.without(q.two_teams(*queues), "Workload") + history
    bigger = gpuplan.write("proposed/red.yaml", q.cluster_queue("red", 16)).parent.name
    result = gpuplan.json("replay", *gpuplan.files(cluster), *AT, "--quotas", "current", "--quotas", bigger)
    assert t.by_name(result["policies"], "jobs", "totalWaitSeconds") == {
        "current/spread": (2, 2 * HOUR),
        "proposed/spread": (2, 0),
    }


def test_the_pull_request_recipe_fails_when_a_queue_is_deleted(gpuplan):
    cluster = q.without(q.two_teams(), "Workload") + [
        t.admitted("a", *RED),
        t.admitted("b", *BLUE, ns="blue"),
    ]
    words = ["replay", *gpuplan.files(cluster), "--at", NOW, "--window", "7d", "--quotas", "current"]
    words += ["--quotas", "proposed=quotas/", "--fail-on", "risk", "-o", "markdown"]
    gpuplan.write("quotas/red.yaml", q.cluster_queue("red", 12))
    report = gpuplan.run(*words, code=1).stdout
    assert "blue/Job/b" in report and "leaves out the cluster's blue" in report
    gpuplan.write("quotas/blue.yaml", q.cluster_queue("blue", 4))
    assert "| proposed/spread |" in gpuplan.run(*words).stdout


def test_serving_keeps_the_gpus_that_it_holds(gpuplan):
    chat = q.pod("chat-1", "n2", 8, owner="ReplicaSet/chat")
    files = gpuplan.files(t.one_node(q.node("n2"), chat, t.ran("a", *RED), t.ran("b", *BLUE, ns="blue")))
    result = gpuplan.json("replay", *files, *AT)
    assert (result["gpus"], result["reservedGpus"], summary(result)) == (8, 8, AS_IT_RAN)
    assert gpuplan.json("replay", *files, *AT, "--reserve", 0)["policies"][0]["totalWaitSeconds"] == 0


def test_a_replay_that_is_unlike_the_record_says_so(gpuplan):
    """b waited two hours for a's node, so the mean is one. With a second node, nothing waits."""
    history = [t.ran("a", *RED), t.ran("b", *BLUE, ns="blue")]
    assert "nothing changed" not in t.said(gpuplan.json("replay", *gpuplan.files(t.one_node(*history)), *AT))
    grown = ["replay", *gpuplan.files(t.one_node(q.node("n2"), *history)), *AT]
    assert "mean wait is 0s, and the cluster's was 1h" in t.said(gpuplan.json(*grown))
    assert "nothing changed" not in t.said(gpuplan.json(*grown, "--team", "blue"))
    assert "nothing changed" not in t.said(gpuplan.json("replay", "--demo"))


def with_metrics(gpuplan, *objects):
    series = t.deleted_jobs(("a", "red", *RED), ("b", "blue", *BLUE))
    return gpuplan.files(t.one_node(*objects), json_text(f.api_reply(series)))


@pytest.mark.parametrize("objects", [[], [t.ran("a", *RED)]], ids=["gone", "one-still-there"])
def test_deleted_jobs_come_from_kube_state_metrics(gpuplan, objects):
    assert summary(gpuplan.json("replay", *with_metrics(gpuplan, *objects), *AT)) == AS_IT_RAN


def test_a_capture_keeps_the_history(gpuplan):
    files = with_metrics(gpuplan, t.ran("c", 3, 3, 2))
    gpuplan.run("capture", *files, "--at", NOW, "--window", "1d", "--out", "saved")
    direct, saved = (
        gpuplan.json("replay", *source, *AT, "--window", "1d") for source in (files, ["-f", "saved"])
    )
    assert direct["trace"]["jobs"] == 3 and saved["policies"] == direct["policies"]


def test_a_limited_viewer_sees_no_other_name(gpuplan, start):
    files = with_metrics(gpuplan, t.ran("secret", 3, 3, 2, ns="blue", gpus=9))
    server = start(*files, "--at", NOW, "--listen-token-file", gpuplan.write("tokens", "full\nlimited red\n"))
    for route in ("/api/v1/replay", "/api/v1/plan/quotas"):
        whole, ours = (server.with_token(token).get(route).json() for token in ("full", "limited"))
        assert all(name in json.dumps(whole) and name not in json.dumps(ours) for name in ("blue", "secret"))
        assert ours["policies"][0]["totalWaitSeconds"] == whole["policies"][0]["totalWaitSeconds"]


def test_a_cluster_without_jobs_says_what_to_give(gpuplan):
    assert "kube-state-metrics" in gpuplan.error("replay", *gpuplan.files(t.one_node()), code=3)
