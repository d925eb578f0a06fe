"""What a change does, the verdict on it, and the input that is refused."""

import csv
import json

import pytest

from support import fleet as f
from support import queues as q
from support.fleet import GPU
from support.queues import bounds, findings, preempted, simulate, started, waits
from support.results import rules

QUOTA = f"requests.{GPU}"
EVICTED = ("work-evicted", "watch", "lab")


def blue_borrows(*more):
    """Blue holds all 16 GPUs, half of them red's."""
    old, new = q.running("old", ["n1"], ns="blue", hours=10), q.running("new", ["n2"] * 2, 4, "blue", 2.5)
    return q.two_teams(*old, *new, *more)


def test_with_no_change_it_shows_the_quotas_and_why_each_job_waits(gpuplan):
    result = simulate(gpuplan, blue_borrows(q.waiting("next", ns="blue")))
    assert (result["verdict"], result["confidence"]) == ("normal", "high")
    assert result["findings"] == result["started"] == result["preempted"] == result["warnings"] == []
    assert bounds(result, "blue") == ((8, 8, 16, 16),) * 2 and bounds(result, "red") == ((8, 8, 16, 0),) * 2
    assert waits(result) == {"next": ("queued", "quota")} and "blue has 0 available" in q.why(result)


def test_a_job_takes_back_what_its_queue_lent_from_the_newest_borrower(gpuplan):
    result = simulate(gpuplan, blue_borrows(), submit=q.job("train"))
    assert started(result) == {"train": {"n2": 1}} and waits(result) == {"new": ("queued", "quota")}
    assert preempted(result) == [("new", "InCohortReclamation", "train")]
    assert result["total"] == {
        "pods": 2,
        "gpus": 8,
        "slices": 0,
        "lostGpuHours": 8 * 2.5,
        "lostSliceHours": 0,
    }
    assert [bounds(result, team)[1][3] for team in ("red", "blue")] == [8, 8]
    assert (result["verdict"], findings(result)) == ("normal", {EVICTED})


def test_a_job_that_would_have_to_borrow_takes_nothing_back(gpuplan):
    result = simulate(gpuplan, blue_borrows(), submit=q.job("train", 2))
    assert (started(result), preempted(result)) == ({}, [])
    assert findings(result) == {("job-waits", "watch", "red/Job/train")}


def test_jobs_are_submitted_in_order(gpuplan):
    result = simulate(gpuplan, q.two_teams(), submit=[q.job(name) for name in "cba"])
    assert [(q.name_of(each), each["borrows"]) for each in result["started"]] == [("c", False), ("b", True)]
    assert waits(result) == {"a": ("queued", "quota")}


def test_a_submitted_job_that_a_later_one_displaces_loses_no_work(gpuplan):
    result = simulate(gpuplan, q.two_teams(), submit=[q.job("wide", 2), q.job("own", ns="blue")])
    assert list(started(result)) == ["own"] and list(waits(result)) == ["wide"]
    # Nothing runs in the cluster, so nobody could be told to save a checkpoint.
    assert result["total"]["lostGpuHours"] == 0 and "work-evicted" not in rules(result)


def test_moving_quota_lets_a_waiting_job_evict_the_borrowers(gpuplan):
    cluster = blue_borrows(q.waiting("big", 2))
    result = simulate(gpuplan, cluster, apply=[q.cluster_queue("red", 16), q.cluster_queue("blue", 0)])
    assert started(result) == {"big": {"n1": 1, "n2": 1}}
    assert sorted(preempted(result)) == [(name, "InCohortReclamation", "big") for name in ("new", "old")]
    assert result["total"]["lostGpuHours"] == 8 * 10 + 8 * 2.5
    assert bounds(result, "red") == ((8, 8, 16, 0), (16, 16, 16, 16))
    assert bounds(result, "blue") == ((8, 8, 16, 16), (0, 0, 16, 0))
    assert findings(result) == {("limit-lowered", "watch", "blue"), EVICTED}


@pytest.mark.parametrize("borrow, is_above", [(7, True), (8, False)])
def test_a_lower_ceiling_evicts_nothing_by_itself(gpuplan, borrow, is_above):
    result = simulate(gpuplan, blue_borrows(), apply=q.cluster_queue("blue", borrow=borrow))
    assert bounds(result, "blue")[1] == (8, 8, 8 + borrow, 16) and result["preempted"] == []
    assert rules(result) == (["limit-lowered", "above-new-limit"] if is_above else [])


def test_applying_what_is_there_changes_nothing(gpuplan):
    cluster = blue_borrows(q.waiting("next", ns="blue"), f.quota("blue", 16, 16))
    manifests = [{**each, "status": {}} for each in q.without(cluster, "Pod", "Workload")]
    result = simulate(gpuplan, cluster, "--prune", apply=manifests)
    assert result["findings"] == result["started"] == result["warnings"] == []
    assert all(row["before"] == row["after"] and not row["changed"] for row in result["queues"])


NEVER = {"reclaimWithinCohort": "Never"}
LIMITS = {
    "no cohort": ([q.cluster_queue("red", cohortName=None, preemption=None)], (8, 8, 8), (8, 8, 8)),
    "no reclaiming": ([q.cluster_queue("red", preemption=NEVER)], (8, 0, 16), (8, 8, 16)),
    "reclaiming from lower priorities": (
        [q.cluster_queue("red", preemption={"reclaimWithinCohort": "LowerPriority"})],
        (8, 0, 16),
        (8, 8, 16),
    ),
    "a lending limit": ([q.cluster_queue("red", lend=3, preemption=NEVER)], (8, 5, 16), (8, 8, 11)),
    "nobody may borrow": (
        [q.cluster_queue("red", preemption=NEVER), q.cluster_queue("blue", borrow=0)],
        (8, 8, 16),
        (8, 8, 8),
    ),
    "a cohort's own quota": ([q.kueue("Cohort", "all", resourceGroups=q.groups(4))], (8, 8, 20), (8, 8, 20)),
    "a parent cohort": (
        [
            q.kueue("Cohort", "all", parentName="top", resourceGroups=q.groups(0, borrow=2)),
            q.kueue("Cohort", "top", resourceGroups=q.groups(100)),
        ],
        (8, 8, 18),
        (8, 8, 18),
    ),
}


@pytest.mark.parametrize("case", LIMITS)
def test_guarantee_and_ceiling(gpuplan, case):
    manifests, red, blue = LIMITS[case]
    result = simulate(gpuplan, q.two_teams(), apply=manifests)
    after = {"red": red, "blue": blue}
    assert {team: bounds(result, team) for team in after} == {
        team: ((8, 8, 16, 0), (*figures, 0)) for team, figures in after.items()
    }
    lowered = [team for team, figures in after.items() if figures[1] < 8 or figures[2] < 16]
    assert findings(result) == {("limit-lowered", "watch", team) for team in lowered}


def test_cpu_is_in_cores_and_memory_in_bytes(gpuplan):
    result = simulate(
        gpuplan, q.two_teams(), apply=q.cluster_queue("red", {GPU: 8, "cpu": "1500m", "memory": "1Ki"})
    )
    assert bounds(result, "red", "cpu") == (None, (1.5, 1.5, 1.5, 0))
    assert bounds(result, "red", "memory") == (None, (1024, 1024, 1024, 0))


HOURS = {
    "empty": [],
    "full": [*q.running("a", ["n1"]), *q.running("b", ["n2"], ns="blue"), q.waiting("c", ns="blue")],
}


@pytest.mark.parametrize("hour", HOURS)
@pytest.mark.parametrize("borrow, verdict, code", [(3, "risk", 1), (4, "watch", 0)])
def test_the_verdict_on_a_cut_is_the_same_at_any_hour(gpuplan, hour, borrow, verdict, code):
    cluster = q.two_teams(q.finished("weekly", 3, 4), *HOURS[hour])
    cut = q.cluster_queue("red", borrow=borrow)
    result = simulate(gpuplan, cluster, "--fail-on", "risk", apply=cut, code=code)
    assert result["verdict"] == verdict
    shut_out = {("job-shut-out", "risk", "red")} if code else set()
    assert findings(result) == {("limit-lowered", "watch", "red"), *shut_out}
    assert not code or "red/Job/weekly" in result["findings"][0]["message"]


@pytest.mark.parametrize("hour", HOURS)
@pytest.mark.parametrize("pods, gpus, code", [(2, 8, 0), (17, 1, 1), (1, 9, 1)])
def test_the_verdict_on_a_job_is_the_same_at_any_hour(gpuplan, hour, pods, gpus, code):
    job = q.job("train", pods, gpus)
    result = simulate(gpuplan, q.two_teams(*HOURS[hour]), "--fail-on", "risk", submit=job, code=code)
    assert result["verdict"] == ("risk" if code else "normal")
    assert rules(result) == (["job-never-starts"] if code else ["job-waits"] if hour == "full" else [])


@pytest.mark.parametrize(
    "state", [{"ready": False}, {"spec": {"unschedulable": True}}], ids=["not ready", "cordoned"]
)
def test_the_verdict_is_the_same_while_a_node_is_down(gpuplan, state):
    cluster = q.two_teams(q.node("n2", **state), q.finished("weekly", 2))
    assert simulate(gpuplan, cluster, apply=q.cluster_queue("red", borrow=0))["verdict"] == "risk"
    assert rules(simulate(gpuplan, cluster, submit=q.job("train", 2))) == ["job-waits"]


def test_a_job_that_never_fitted_does_not_hide_the_largest_that_did(gpuplan):
    cluster = q.two_teams(q.waiting("absurd", 100), q.finished("weekly", 2))
    result = simulate(gpuplan, cluster, apply=q.cluster_queue("red", borrow=0))
    assert rules(result) == ["job-shut-out", "limit-lowered"] and "weekly" in result["findings"][0]["message"]


def test_a_cut_to_the_lender_shuts_out_the_borrowers_job(gpuplan):
    result = simulate(gpuplan, q.two_teams(q.finished("weekly", 2)), apply=q.cluster_queue("blue", lend=7))
    assert findings(result) == {("job-shut-out", "risk", "red"), ("limit-lowered", "watch", "red")}


BROKEN = {
    "a missing flavor": (q.cluster_queue("blue", flavors=["h1OO"]), "critical", "blue", "h1OO"),
    "no selector": (
        q.cluster_queue("blue", namespaceSelector=None),
        "critical",
        "blue/main",
        "namespaceSelector",
    ),
    "a stop": (q.cluster_queue("blue", stopPolicy="Hold"), "risk", "blue", "stopped"),
    "a local stop": (q.local_queue("blue", stopPolicy="Hold"), "risk", "blue/main", "stopped"),
    "a new queue": (q.cluster_queue("green", flavors=["b200"]), "risk", "green", "b200"),
    "a new local queue": (q.local_queue("blue", "x", clusterQueue="bleu"), "risk", "blue/x", "bleu"),
}


@pytest.mark.parametrize("case", BROKEN)
def test_a_queue_that_would_admit_nothing(gpuplan, case):
    manifest, severity, subject, evidence = BROKEN[case]
    result = simulate(gpuplan, q.two_teams(), apply=manifest)
    (broken,) = [each for each in result["findings"] if each["rule"] == "queue-broken"]
    assert (result["verdict"], broken["severity"], broken["subject"]) == (severity, severity, subject)
    assert evidence in broken["evidence"]


def test_a_queue_that_was_already_broken_is_not_the_changes_fault(gpuplan):
    cluster = q.two_teams(q.cluster_queue("blue", flavors=["gone"]))
    assert simulate(gpuplan, cluster, apply=q.cluster_queue("red", 9))["findings"] == []


def test_prune_deletes_only_the_kinds_that_the_manifests_have(gpuplan):
    cluster = q.two_teams(f.quota("red", 4, 0))
    assert simulate(gpuplan, cluster, apply=q.cluster_queue("red"))["findings"] == []
    result = simulate(gpuplan, cluster, "--prune", apply=q.cluster_queue("red"))
    assert result["changes"] == ["Apply ClusterQueue/red.", "Delete ClusterQueue/blue."]
    assert bounds(result, "blue") == ((8, 8, 16, 0), None) and bounds(result, "red")[1] == (8, 8, 8, 0)
    assert bounds(result, "red/limits", QUOTA)[1] == (4, 0, 4, 0)
    assert ("queue-broken", "critical", "blue/main") in findings(result)


def test_the_jobs_of_a_pruned_queue_run_on(gpuplan):
    result = simulate(
        gpuplan, blue_borrows(), "--prune", apply=[q.cluster_queue("red"), q.local_queue("red")]
    )
    assert result["preempted"] == [] and ("job-shut-out", "risk", "blue") in findings(result)


def test_a_change_to_a_namespaced_object_says_in_which_namespace(gpuplan):
    # Every team's LocalQueue has the same name.
    applied, deleted = simulate(gpuplan, q.two_teams(), "--prune", apply=q.local_queue("red"))["changes"]
    assert "red" in applied and "blue" in deleted


def test_pruning_a_resource_quota_lifts_its_limit(gpuplan):
    cluster = q.no_kueue(f.quota("red", 4, 0), f.quota("blue", 4, 0))
    result = simulate(gpuplan, cluster, "--prune", apply=f.quota("blue", 4, 0), submit=q.plain_job("train"))
    assert list(started(result)) == ["train"] and result["findings"] == []


def test_a_lower_resource_quota_keeps_its_use_and_shuts_out_the_largest_pod(gpuplan):
    cluster = q.no_kueue(f.quota("red", 16, 8), q.pod("chat", "n1", 8, owner="StatefulSet/chat"))
    result = simulate(gpuplan, cluster, apply=f.quota("red", 7, 0))
    assert bounds(result, "red/limits", QUOTA) == ((16, 0, 16, 8), (7, 0, 7, 8))
    assert rules(result) == ["job-shut-out", "limit-lowered", "above-new-limit"]


def test_a_first_resource_quota_counts_what_runs_and_lowers_the_ceiling(gpuplan):
    cluster = q.no_kueue(*(q.pod(f"chat-{i}", "n1", 2, owner="StatefulSet/chat") for i in range(4)))
    result = simulate(gpuplan, cluster, apply=f.quota("red", 4, 0))
    assert bounds(result, "red/limits", QUOTA) == (None, (4, 0, 4, 8))
    # It had no limit, so "no queue gets less" would be false.
    assert (result["verdict"], rules(result)) == ("watch", ["limit-lowered", "above-new-limit"])


@pytest.mark.parametrize("key", [GPU, f"limits.{GPU}"])
def test_a_quota_key_that_enforces_nothing_is_not_shown_as_a_ceiling(gpuplan, key):
    result = simulate(gpuplan, q.no_kueue(), apply=f.quota("red", 1, 0, key), submit=q.plain_job("train"))
    assert list(started(result)) == ["train"]
    assert [row for row in result["queues"] if row["after"]["ceiling"] == 1] == []
    assert key in json.dumps(result["warnings"] + result["findings"])


def test_a_drained_gang_loses_the_work_of_all_its_pods(gpuplan):
    result = simulate(gpuplan, q.two_teams(*q.running("train", ["n1", "n2"], 4, hours=3)), "--drain", "n2")
    assert preempted(result) == [("train", "NodeDrained", None)]
    assert (result["total"]["lostGpuHours"], result["preempted"][0]["state"]) == (2 * 4 * 3, "running")
    assert (result["verdict"], findings(result)) == ("normal", {EVICTED})


def test_a_drain_takes_single_replicas_ends_bare_pods_and_leaves_daemons(gpuplan):
    replicas = [q.pod(f"chat-{on}", on, 2, hours=5, owner="StatefulSet/chat") for on in ("n1", "n2")]
    result = simulate(gpuplan, q.no_kueue(*replicas, q.pod("notebook", "n1", hours=7)), "--drain", "n1")
    lost = {
        q.name_of(each): (each["pods"], each["lostGpuHours"], each["state"]) for each in result["preempted"]
    }
    assert lost == {"chat": (1, 10, "running"), "notebook": (1, 7, "gone")}


def test_a_drain_by_label_can_shut_a_job_out_and_new_nodes_make_up_for_it(gpuplan):
    cluster = q.two_teams(q.node("n2", labels={"old": "yes"}), *q.running("train", ["n1", "n2"]))
    drained = simulate(gpuplan, cluster, "--drain", "old=yes")
    assert findings(drained) == {("job-shut-out", "risk", "red"), EVICTED}
    assert waits(drained) == {"train": ("pending", "capacity")}
    swapped = simulate(gpuplan, cluster, "--drain", "old=yes", "--add-nodes", "n2=1")
    assert findings(swapped) == {EVICTED} and swapped["waiting"] == []


def test_slices_are_lost_apart_from_gpus(gpuplan):
    mig, shared = f.mig_node("mig", 1, {"3g.20gb": 2}), f.time_sliced_node("shared", 1, 4)
    pods = [q.pod("whole", "n1", 2, hours=3), q.pod("replica", "shared", hours=5)]
    pods += [q.pod("slices", "mig", 0, hours=4, limits={"nvidia.com/mig-3g.20gb": 2})]
    result = simulate(gpuplan, q.no_kueue(mig, shared, *pods), "--drain", "n1,mig", "--drain", "shared")
    assert result["total"] == {"pods": 3, "gpus": 2, "slices": 3, "lostGpuHours": 6, "lostSliceHours": 8 + 5}


def test_work_lost_is_unknown_without_a_start_time(gpuplan):
    cluster = q.no_kueue(q.pod("dated", "n1", hours=2), q.pod("undated", "n1", hours=None))
    result = simulate(gpuplan, cluster, "--drain", "n1")
    assert [each["lostGpuHours"] for each in result["preempted"]] == [2, None]
    assert (result["total"]["gpus"], result["total"]["lostGpuHours"]) == (2, None)


def test_added_nodes_are_empty_and_numbered_after_their_own_model(gpuplan):
    cluster = q.no_kueue(q.node("n2", 4), q.pod("a", "n1", 8), q.pod("b", "n2", 4))
    result = simulate(gpuplan, cluster, "--add-nodes", "n1=2,n2=1", submit=q.job_set("train", 5, 4))
    assert started(result) == {"train": {"n1+1": 2, "n1+2": 2, "n2+1": 1}}


@pytest.mark.parametrize("like", ["n1", "gpu"])
@pytest.mark.parametrize("cpu, starts", [(90, True), (91, False)])
def test_an_added_node_loses_what_daemon_sets_take_of_its_model(gpuplan, like, cpu, starts):
    agent = q.pod("agent", "n1", 0, "kube-system", owner="DaemonSet/agent", limits={"cpu": 6})
    cluster = [q.node_pool(), q.pool_node("n1"), agent, q.pod("holder", "n1", 8)]
    job = q.plain_job("train", limits={"cpu": cpu})
    assert bool(started(simulate(gpuplan, cluster, "--add-nodes", f"{like}=1", submit=job))) == starts


def test_edits_come_before_jobs_whatever_the_order_of_flags_and_documents(gpuplan):
    manifests = [q.job("train", 3), q.cluster_queue("red", 16)]
    result = simulate(gpuplan, q.two_teams(), "--drain", "n1", "--add-nodes", "n1=2", apply=manifests)
    assert started(result) == {"train": {"n1+1": 1, "n1+2": 1, "n2": 1}}


def test_a_nodes_manifest_changes_its_taints_and_keeps_its_gpus(gpuplan):
    taint = {"key": "reserved", "effect": "NoSchedule"}
    jobs = [q.plain_job("a", 2), q.plain_job("b", tolerations=[{"key": "reserved", "operator": "Exists"}])]
    tainted = q.manifest("v1", "Node", "n1", spec={"taints": [taint]})
    assert started(simulate(gpuplan, q.no_kueue(), apply=tainted, submit=jobs)) == {
        "a": {"n2": 1},
        "b": {"n1": 1},
    }


RED_YAML = """\
# Red lends less.
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: red}
spec:
  cohortName: all
  namespaceSelector: {}
  preemption: {reclaimWithinCohort: Any}
  resourceGroups:
    - coveredResources: [nvidia.com/gpu]
      flavors:
        - name: h100
          resources:
            - {name: nvidia.com/gpu, nominalQuota: "8", lendingLimit: 2}
---
# Nothing is in this document.
---
"""


def test_a_folder_repeated_flags_and_stdin_are_the_same_change(gpuplan):
    words = q.arguments(gpuplan, q.two_teams(), "--prune")
    blue = json.dumps(q.cluster_queue("blue", 6))
    files = [gpuplan.write("quotas/a.yaml", RED_YAML), gpuplan.write("quotas/teams/b.json", blue)]
    gpuplan.write("quotas/README.md", "# Quotas\n\nAsk before you edit: it matters.\n")
    result = gpuplan.json(*words, "--apply", files[0], "--apply", files[1])
    assert bounds(result, "blue")[1] == (6, 6, 8, 0)
    assert gpuplan.json(*words, "--apply", "-", stdin=(RED_YAML + blue).encode()) == result
    assert gpuplan.json(*words, "--apply", "quotas/") == result


def test_other_kinds_among_the_manifests_are_named(gpuplan):
    manifests = [q.cluster_queue("red"), q.manifest("rbac.authorization.k8s.io/v1", "Role", "r", "red")]
    manifests.append(q.manifest("v1", "Service", "chat", "red"))
    (warning,) = simulate(gpuplan, q.two_teams(), apply=manifests)["warnings"]
    assert "Role" in warning and "Service" in warning


def test_the_pull_request_recipe(gpuplan):
    words = q.arguments(gpuplan, blue_borrows(q.finished("weekly", 2, ns="blue")), "--apply", "quotas/")
    words += ["--prune", "--fail-on", "risk", "--strict", "-o", "markdown", "--out", "report.md"]
    gpuplan.write("quotas/blue.yaml", q.cluster_queue("blue"))
    gpuplan.write("quotas/red.yaml", q.cluster_queue("red"))
    assert gpuplan.run(*words).stdout == ""
    gpuplan.write("quotas/red.yaml", RED_YAML)
    gpuplan.run(*words, code=1)
    report = (gpuplan.folder / "report.md").read_text()
    assert "blue/Job/weekly" in report and "risk" in report
    assert f"| blue | h100 | {GPU} | 8 | 8 | 16 → 10 | 16 |" in report
    gpuplan.write("quotas/red.yaml", RED_YAML.replace("lendingLimit", "lendinglimit"))
    assert "red.yaml" in gpuplan.error(*words, code=2)


@pytest.mark.parametrize("subject, code, verdict", [("red", 0, "watch"), ("blue", 1, "risk")])
def test_muting_lets_a_deliberate_cut_through(gpuplan, subject, code, verdict):
    files = {"apply": q.cluster_queue("red", borrow=0)}
    files["config"] = {"mute": [{"rule": "job-shut-out", "subject": subject}]}
    result = simulate(gpuplan, q.two_teams(q.finished("weekly", 2)), "--fail-on", "risk", code=code, **files)
    assert result["verdict"] == verdict


def test_the_csv_is_the_queues(gpuplan):
    words = q.arguments(gpuplan, blue_borrows(), "--prune", "-o", "csv", apply=q.cluster_queue("red", 6))
    rows = {row["name"]: row for row in csv.DictReader(gpuplan.run(*words).stdout.splitlines())}
    ceilings = [column for column in rows["red"] if "ceiling" in column.lower()]
    assert {name: [row[each] for each in ceilings] for name, row in rows.items()} == {
        "red": ["16", "6"],
        "blue": ["16", ""],
    }


@pytest.mark.parametrize("output", ["table", "markdown", "html", "csv"])
def test_hostile_names_stay_text(gpuplan, output):
    name = "=<img src=x>[a](b)|\x1b[31m\n# {why"
    manifests = [
        q.cluster_queue(name, flavors=[name]),
        q.job(name, queue=name),
        q.plain_job(name + "2", gpus=1),
    ]
    cluster = q.two_teams(q.pod(name, "n1"))
    done = gpuplan.run(*q.arguments(gpuplan, cluster, "--drain", "n1", "-o", output, apply=manifests))
    assert "src=x" in done.stdout
    if output == "csv":
        assert not any(
            cell.startswith("=") for row in csv.reader(done.stdout.splitlines(True)) for cell in row
        )
    else:
        assert "\x1b" not in done.stdout + done.stderr and "\n# {why" not in done.stdout
    if output in ("markdown", "html"):
        assert "<img" not in done.stdout.replace("\\<", "")
    if output == "markdown":
        assert "[a](b)" not in done.stdout and ")|" not in done.stdout


def red(**spec):
    return q.cluster_queue("red", **spec)


REFUSED = {
    "a misspelt key": (red(cohortname="all"), "cohortName"),
    "v1beta1's key in v1beta2": (red(cohortName=None, cohort="all"), "cohort"),
    "a misspelt spec": (q.manifest(f"{q.KUEUE}/v1beta2", "ClusterQueue", "red", sepc=red()["spec"]), "sepc"),
    "a misspelt inner key": (red(flavorFungibility={"whenCanBorow": "TryNextFlavor"}), "whenCanBorow"),
    "a misspelt weight": (red(fairSharing={"wieght": 2}), "wieght"),
    "a misspelt selector": (red(namespaceSelector={"matchLabel": {"team": "red"}}), "matchLabel"),
    "a misspelt kind": ([q.cluster_queue("blue"), {**red(), "kind": "ClusterQeue"}], "ClusterQeue"),
    "an unknown version": ({**red(), "apiVersion": f"{q.KUEUE}/v1beta9"}, "v1beta9"),
    "a misspelt policy": (red(queueingStrategy="StrictFifo"), "StrictFIFO"),
    "another field's policy": (red(preemption={"withinClusterQueue": "Any"}), "withinClusterQueue"),
    "lending more than it has": (red(lend=9), "lendingLimit"),
    "a limit without a cohort": (red(borrow=1, cohortName=None), "cohort"),
    "a negative quota": (red(quotas=-1), "nominalQuota"),
    "a quota in words": (red(quotas="eight"), "nominalQuota"),
    "a flavor twice": (red(flavors=["h100", "h100"]), "twice"),
    "preempting to borrow without reclaiming": (
        red(preemption={"borrowWithinCohort": {"policy": "LowerPriority"}}),
        "reclaimWithinCohort",
    ),
    "a topology without node labels": (q.flavor("new", topologyName="racks"), "nodeLabels"),
    "a local queue moved": (q.local_queue("red", clusterQueue="blue"), "clusterQueue"),
    "a misspelt resource quota": (
        q.manifest("v1", "ResourceQuota", "q", "red", spec={"hrad": {QUOTA: 1}}),
        "hrad",
    ),
    "no name": ({**red(), "metadata": {}}, "name"),
    "a negative count": (q.job("train", -1), "parallelism"),
    "half a GPU": (q.job("train", gpus="500m"), GPU),
    "a job without containers": (q.job("train", containers=[]), "container"),
    "too many pods": ([q.job(name, 10_001, 0) for name in "ab"], "20000"),
    "a template": ("{{- range .Values.queues }}\nkind: ClusterQueue\n{{- end }}\n", "apply.yaml"),
    "no kind": ({"queues": []}, "kind"),
    "nothing": ("# empty\n", "nothing"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_manifest_that_a_cluster_would_refuse_is_an_error(gpuplan, case):
    manifest, words = REFUSED[case]
    assert words in gpuplan.error(*q.arguments(gpuplan, q.two_teams(), apply=manifest), code=2)


def test_two_manifests_of_one_queue_do_not_pass_in_silence(gpuplan):
    # The usual slip: a team's file is copied, and the name in it is not changed.
    result = simulate(gpuplan, q.two_teams(), apply=[red(quotas=2), red(quotas=10)])
    assert bounds(result, "red")[1][0] == 10 and "red" in json.dumps(result["warnings"])


@pytest.mark.parametrize(
    "flags, words",
    [
        (["--drain", "n11"], "n1"),
        (["--drain", "zone=b"], "zone=b"),
        (["--add-nodes", "n1"], "NODE=4"),
        (["--add-nodes", "n1=0"], "NODE=4"),
        (["--add-nodes", "gpu=1"], "no node or pool"),
        (["--add-nodes", "n1=20000"], "20000"),
        (["--prune"], "--apply"),
        (["--apply", "absent.yaml"], "absent.yaml"),
        (["--submit", "queue.yaml"], "Job"),
        (["--steps", "queue.yaml"], "steps"),
        (["--steps", "queue.yaml", "--drain", "n1"], "--steps and --drain cannot be mixed"),
    ],
)
def test_a_bad_flag_is_an_error_with_a_remedy(gpuplan, flags, words):
    gpuplan.write("queue.yaml", red())
    assert words in gpuplan.error(*q.arguments(gpuplan, q.two_teams(), *flags), code=2)


def test_of_several_clusters_it_takes_the_one_with_kueue_or_asks(gpuplan):
    words = [*q.arguments(gpuplan, q.two_teams()), *gpuplan.files(q.no_kueue(), cluster="edge")]
    assert gpuplan.json(*words)["cluster"] == "lab"
    assert gpuplan.json(*words, "--cluster", "edge")["cluster"] == "edge"
    assert "--cluster" in gpuplan.error(*words, *gpuplan.files(q.two_teams(), cluster="third"), code=2)
