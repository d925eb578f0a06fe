"""`explain`: the blocker, and what the cluster says."""

import itertools
import json
import re

import pytest

from support import fleet as f
from support import queues as q
from support import waiting as w
from support.captures import numbers, text_of
from support.fleet import GPU
from support.past import HOUR, MINUTE
from support.served import FORMATS, Served, route, shared_gpuplan
from support.waiting import NO_GPUS, explain, names, said, verdict

UNFIT = "couldn't assign flavors to pod set main: "
IN_A_RACK = {f"{q.KUEUE}/podset-required-topology": q.RACK}
NO_MATCH = "2 node(s) didn't match Pod's node affinity/selector"
NO_IMAGE = 'Back-off pulling image "registry.example/app:1"'


def tainted(key):
    return {"taints": [{"key": key, "value": "infra", "effect": "NoSchedule"}]}


def in_one_rack(workload):
    workload["spec"]["podSets"][0]["topologyRequest"] = {"required": q.RACK}
    return workload


def strict(*more):
    """Red has 4 GPUs left, and a job of 8 at the head of its queue."""
    queue = q.cluster_queue("red", borrow=0, queueingStrategy="StrictFIFO")
    return q.two_teams(queue, *q.running("ours", ["n1"], 4), w.unadmitted(name="head", hours=3), *more)


def zoned(*more):
    """The volume is in a zone that has no GPUs."""
    nodes = [q.node("n1", labels={w.ZONE: "a"}), q.node("n2", labels={w.ZONE: "a"})]
    return q.no_kueue(*nodes, *w.volume_in("b"), *more)


def scattered(*more):
    return q.no_kueue(*(w.replica(f"small{i}", f"n{i}", 1) for i in range(1, 5)), *more, nodes=4)


# Blocker and case: the cluster, given what it says of the job, and its words.
PLANTED = {
    "quota: used up": (lambda text: w.spent(w.unadmitted(text)), w.NO_QUOTA),
    "quota: above the ceiling": (
        lambda text: q.two_teams(w.unadmitted(text, pods=3)),
        f"{UNFIT}insufficient quota for {GPU} in flavor h100, previously considered podsets requests (0) + "
        "current podset request (24) > maximum capacity (16)",
    ),
    "capacity: full": (lambda text: w.full(w.pending(said=text)), NO_GPUS),
    "capacity: no cores": (
        lambda text: q.no_kueue(w.pending(said=text, limits={"cpu": 100})),
        "2 Insufficient cpu",
    ),
    "capacity: cordoned": (
        lambda text: w.full(q.node("n3", spec={"unschedulable": True}), w.pending(said=text)),
        f"1 node(s) were unschedulable, {NO_GPUS}",
    ),
    "fragmentation: 28 free": (lambda text: scattered(w.pending(said=text)), f"4 Insufficient {GPU}"),
    "topology: no rack": (
        lambda text: q.two_racks(in_one_rack(w.unadmitted(text, pods=3))),
        f'{UNFIT}topology "racks" allows to fit only 2 out of 3 pod(s)',
    ),
    "affinity: selector": (
        lambda text: q.no_kueue(w.pending(said=text, nodeSelector={"gpu": "b200"})),
        NO_MATCH,
    ),
    "affinity: taint, beside a node without GPUs": (
        lambda text: q.no_kueue(
            q.node("n1", 0, product=None), q.node("n2", spec=tainted("dedicated")), w.pending(said=text)
        ),
        f"1 Insufficient {GPU}, 1 node(s) had untolerated taint {{dedicated: infra}}",
    ),
    "affinity: a taint that names something else": (
        lambda text: q.no_kueue(
            q.node("n1", spec=tainted("volume-migration")), w.pending(said=text), nodes=1
        ),
        "1 node(s) had untolerated taint {volume-migration: infra}",
    ),
    "affinity: flavor": (
        lambda text: q.two_teams(
            q.flavor(nodeLabels={"gpu": "h100"}), w.unadmitted(text, nodeSelector={"gpu": "b200"})
        ),
        f"{UNFIT}flavor h100 doesn't match node affinity",
    ),
    "volume: another zone": (
        lambda text: zoned(w.pending(said=text, **w.MOUNTS)),
        "2 node(s) had volume node affinity conflict",
    ),
    "volume: another zone, in newer words": (
        lambda text: zoned(w.pending(said=text, **w.MOUNTS)),
        "2 node(s) didn't match PersistentVolume's node affinity",
    ),
    "configuration: no LocalQueue": (
        lambda text: q.two_teams(q.with_spec(w.unadmitted(text), queueName="typo")),
        "LocalQueue typo doesn't exist",
    ),
    "configuration: stopped": (
        lambda text: q.two_teams(q.cluster_queue("red", stopPolicy="Hold"), w.unadmitted(text)),
        "ClusterQueue red is inactive",
    ),
    "configuration: not covered": (
        lambda text: q.two_teams(w.unadmitted(text, limits={"cpu": 1})),
        f"{UNFIT}resource cpu unavailable in ClusterQueue",
    ),
}


@pytest.mark.parametrize("case", PLANTED)
def test_the_cluster_and_the_twin_agree_on_a_planted_blocker(gpuplan, case):
    build, text = PLANTED[case]
    result = explain(gpuplan, build(text))
    assert verdict(result) == (False, case.split(":")[0]) and not result["disagreement"]
    assert text in said(result) and (result["state"], result["waitSeconds"]) == ("waiting", HOUR)
    assert result["summary"] == result["simulation"]["reasons"][0]["message"]


@pytest.mark.parametrize("case", PLANTED)
def test_the_twin_finds_it_when_the_cluster_is_silent(gpuplan, case):
    cluster = PLANTED[case][0](None)
    cluster[-1]["status"].pop("conditions", None)
    result = explain(gpuplan, cluster)
    assert verdict(result) == (False, case.split(":")[0]) and result["statements"] == []


@pytest.mark.parametrize("case", [case for case in PLANTED if "beside" not in case])
def test_the_clusters_words_are_enough_without_nodes_or_queues(gpuplan, case):
    build, text = PLANTED[case]
    result = explain(gpuplan, [item for item in build(text) if w.job_of(item) == "train"])
    assert verdict(result) == (False, case.split(":")[0].replace("fragmentation", "capacity"))
    assert (result["canEverFit"], result["remedies"], result["disagreement"]) == (None, [], False)


@pytest.mark.parametrize("job", [q.waiting("train", gpus=2), w.unadmitted(gpus=2)], ids=["silent", "stale"])
def test_a_job_that_would_fit_waits_behind_the_head_of_a_strict_queue(gpuplan, job):
    result = explain(gpuplan, strict(job))
    assert verdict(result) == (False, "queue-order") and not result["disagreement"]
    assert (result["position"], names(result["ahead"])) == (2, ["head"]) and "head" in result["summary"]


@pytest.mark.parametrize("state", ["Pending", "Retry", "Rejected"])
def test_an_admission_check_is_named(gpuplan, state):
    result = explain(gpuplan, q.two_teams(w.checked(state, "Waiting for resources")))
    assert verdict(result) == (False, "admission-check") and "provision" in result["summary"]
    assert "Waiting for resources" in said(result) and result["remedies"] == []


def test_a_check_is_not_the_blocker_before_there_is_quota(gpuplan):
    job = w.with_status(w.unadmitted(), admissionChecks=[{"name": "provision", "state": "Pending"}])
    assert verdict(explain(gpuplan, w.spent(job))) == (False, "quota")


@pytest.mark.parametrize(
    "reason, text",
    [
        ("ImagePullBackOff", NO_IMAGE),
        ("ErrImagePull", "rpc error: code = NotFound desc = failed to pull and unpack image"),
        ("CreateContainerConfigError", 'secret "hf-token" not found'),
        ("CrashLoopBackOff", "back-off 5m0s restarting failed container=main"),
    ],
)
def test_a_container_that_does_not_start(gpuplan, reason, text):
    result = explain(gpuplan, q.no_kueue(w.stuck(reason, text)))
    assert verdict(result) == (False, "startup") and text in said(result) and result["remedies"] == []


@pytest.mark.parametrize("minutes, expected", [(19, (False, "volume")), (21, (True, None))])
def test_a_failed_mount_counts_for_twenty_minutes(gpuplan, minutes, expected):
    failure = w.event("Pod/train-0", "FailedMount", 'MountVolume.SetUp failed for volume "data"', minutes)
    result = explain(gpuplan, q.no_kueue(w.stuck("ContainerCreating"), failure))
    assert verdict(result) == expected and "MountVolume" in said(result, current=minutes < 20)


def test_a_missing_claim(gpuplan):
    job = w.pending(said='persistentvolumeclaim "data" not found', **w.MOUNTS)
    result = explain(gpuplan, q.no_kueue(job, q.with_metadata(w.volume_in("a")[0], name="another")))
    assert verdict(result) == (False, "volume") and not result["disagreement"]


def test_who_holds_the_zone_of_its_volume_is_in_the_way(gpuplan):
    cluster = zoned(q.node("n2", labels={w.ZONE: "b"}), w.replica("b", "n2", 8), w.pending(**w.MOUNTS))
    result = explain(gpuplan, cluster)
    assert (names(result["inTheWay"]), result["canEverFit"]) == (["b"], True)


def test_more_room_is_no_remedy_for_a_job_that_also_cannot_pull_its_image(gpuplan):
    pods = [w.stuck("ImagePullBackOff", NO_IMAGE), w.pending("train-1", said=NO_GPUS)]
    result = explain(gpuplan, q.no_kueue(w.replica("b", "n2", 8), *pods))
    assert NO_IMAGE in said(result) and (result["starts"], result["remedies"]) == (False, [])


def rejected(reason):
    pod = q.pod("train-x7k2p", "n1", 8, owner="Job/train")
    return w.with_status(pod, phase="Failed", reason=reason, message="Pod was rejected")


def test_a_pod_that_the_kubelet_refused_for_its_numa_policy(gpuplan):
    assert verdict(explain(gpuplan, q.no_kueue(rejected("TopologyAffinityError")))) == (False, "topology")


@pytest.mark.parametrize("hours, starts", [(-0.5, False), (0.05, True)])
def test_an_evicted_job_does_not_start_while_it_backs_off(gpuplan, hours, starts):
    text = "Exceeded the PodsReady timeout red/job-train-1a2b3"
    job = w.unadmitted(text, "train", w.condition("Evicted", True, "PodsReadyTimeout", text))
    job = w.with_status(job, requeueState={"count": 3, "requeueAt": q.ago(hours)})
    assert explain(gpuplan, q.two_teams(job))["starts"] is starts


SCALE_UP = w.event("Pod/train-0", "TriggeredScaleUp", "pod triggered scale-up: [{gpu 2->3 (max: 4)}]", 5)
NO_STOCK = "creating instance, insufficient capacity, with fleet error(s), InsufficientInstanceCapacity"


def unlaunched():
    failure = w.condition("Launched", False, "LaunchFailed", NO_STOCK)
    return w.with_status(q.node_claim("gpu-x7k2p"), conditions=[failure])


NEW_NODES = {
    "scale-up": ([SCALE_UP], "scale-up", False),
    "nominated": (
        [
            q.node_claim("gpu-x7k2p"),
            w.event("Pod/train-0", "Nominated", "Pod should schedule on: nodeclaim/gpu-x7k2p", kind="Normal"),
        ],
        "gpu-x7k2p",
        False,
    ),
    "only a claim": ([q.node_claim("gpu-x7k2p")], "", False),
    "failed scale-up": (
        [SCALE_UP, w.event("Pod/train-0", "FailedScaleUp", "Node scale up failed: GCE out of resources")],
        "out of resources",
        True,
    ),
    "failed claim": ([unlaunched()], NO_STOCK, True),
    "deleted claim": (
        [w.event("NodeClaim/gpu-x7k2p", "InsufficientCapacityError", NO_STOCK, ns="default")],
        NO_STOCK,
        True,
    ),
}


@pytest.mark.parametrize("case", NEW_NODES)
def test_a_node_that_is_starting_or_failed_to_launch(gpuplan, case):
    objects, words, failed = NEW_NODES[case]
    result = explain(gpuplan, w.growing(*objects))
    assert verdict(result) == (False, "startup") and words in said(result)
    assert ("launch" in result["summary"]) == failed


def test_a_pool_that_could_grow_and_an_old_scale_up_leave_it_at_capacity(gpuplan):
    result = explain(gpuplan, w.growing({**SCALE_UP, "lastTimestamp": q.ago(0.5)}))
    assert verdict(result) == (False, "capacity") and "scale-up" in said(result, current=False)
    assert (result["startsAtLimit"], result["newNodes"]) == (True, [{"name": "gpu", "count": 1}])


def refused(*more):
    """Red may have 8 GPUs and holds 4."""
    return q.no_kueue(f.quota("red", 8, 4), w.replica("ours", "n1", 4, "red"), *more)


REFUSAL = w.event("Job/train", "FailedCreate", w.over_quota())


@pytest.mark.parametrize("has_event", [True, False])
def test_a_job_whose_pods_a_resource_quota_refuses(gpuplan, has_event):
    result = explain(gpuplan, refused(w.created(q.plain_job("train")), *[REFUSAL] * has_event))
    assert verdict(result) == (False, "quota") and not result["disagreement"]
    assert ("exceeded quota" in said(result)) == has_event and names(result["inTheWay"]) == ["ours"]
    assert (result["pods"], result["placedPods"], result["gpus"], result["waitSeconds"]) == (1, 0, 8, HOUR)


def test_a_deployment_hears_the_events_of_its_replica_set(gpuplan):
    replicas = w.owned(w.created(q.deployment("train-5d8f", 1, kind="ReplicaSet")), "Deployment/train")
    refusal = w.event("ReplicaSet/train-5d8f", "FailedCreate", w.over_quota())
    result = explain(gpuplan, refused(w.created(q.deployment("train", 1)), replicas, refusal), "deploy/train")
    assert verdict(result) == (False, "quota") and "exceeded quota" in said(result) and result["gpus"] == 8


def test_pods_that_are_refused_as_invalid(gpuplan):
    text = 'Error creating: pods "train-" is forbidden: error looking up service account red/trainer'
    result = explain(gpuplan, q.no_kueue(w.created(q.plain_job("train")), {**REFUSAL, "message": text}))
    assert verdict(result) == (False, "configuration") and text in said(result)


@pytest.mark.parametrize(
    "job",
    [
        w.created(q.plain_job("train"), suspend=True),
        w.pending(schedulingGates=[{"name": "example.com/approval"}]),
        q.with_spec(q.waiting("train"), active=False),
    ],
    ids=["suspended", "gated", "deactivated"],
)
def test_a_job_that_is_held_back(gpuplan, job):
    assert verdict(explain(gpuplan, q.two_teams(job))) == (False, "configuration")


def test_too_little_was_read_to_tell(gpuplan):
    assert verdict(explain(gpuplan, [w.pending()])) == (None, "unknown")
    assert verdict(explain(gpuplan, [q.waiting("train")])) == (None, "unknown")
    assert verdict(explain(gpuplan, [w.pending(said="2 node(s) displeased a plugin")])) == (False, "unknown")


DONE = f.pod("train-0", "n1", 8, ns="red", owner="Job/train", phase="Succeeded")
COMPLETE = w.with_status(w.created(q.plain_job("train")), succeeded=1, conditions=[q.condition("Complete")])


@pytest.mark.parametrize(
    "state, objects",
    [
        ("running", q.running("train", ["n1", "n2"])),
        ("running", [*q.running("train", ["n1"]), w.event("Pod/train-0", "FailedScheduling", NO_GPUS)]),
        ("starting", [w.stuck("ContainerCreating")]),
        ("waiting", [q.waiting("train", hours=0)]),
        ("finished", [q.finished("train")]),
        ("finished", [DONE]),
        ("finished", [COMPLETE]),
        ("finished", [COMPLETE, DONE, rejected("UnexpectedAdmissionError")]),
        ("running", [q.pod("train-0", "n2", 8, owner="Job/train"), rejected("UnexpectedAdmissionError")]),
    ],
)
def test_nothing_blocks_it(gpuplan, state, objects):
    result = explain(gpuplan, q.two_teams(*objects))
    assert (result["state"], *verdict(result)) == (state, True, None)
    assert result["remedies"] == result["findings"] == result["inTheWay"] == []


def test_it_starts_only_if_all_its_pods_do(gpuplan):
    pods = [q.pod(f"train-{i}", f"n{i}", 8, owner="Job/train") for i in (1, 2)]
    result = explain(gpuplan, q.no_kueue(*pods, w.pending(said=NO_GPUS)))
    assert verdict(result) == (False, "capacity") and result["canEverFit"] is False
    assert (result["pods"], result["placedPods"], result["gpus"]) == (3, 2, 24)


def test_an_admitted_job_whose_pod_finds_no_node(gpuplan):
    workload = q.running("train", ["n1"])[0]
    holders = [w.replica("a", "n1", 8), w.replica("b", "n2", 8)]
    result = explain(gpuplan, q.two_teams(*holders, workload, w.pending(said=NO_GPUS)))
    assert verdict(result) == (False, "capacity") and sorted(names(result["inTheWay"])) == ["a", "b"]


# From the pod's owner upwards.
OWNERS = {
    "job": ["Job/train"],
    "rayjob": ["RayCluster/train-raycluster-x7k2p", "RayJob/train"],
    "pytorchjobs.kubeflow.org": ["PyTorchJob/train"],
    "Notebook": ["StatefulSet/train", "Notebook/train"],
    "deploy": ["ReplicaSet/train-5d8f", "Deployment/train"],
    "jobset": ["Job/train-workers-0", "JobSet/train"],
    "cj": ["Job/train-29012345", "CronJob/train"],
}


@pytest.mark.parametrize("kind", OWNERS)
def test_a_pod_is_found_by_each_of_its_owners(gpuplan, kind):
    chain = OWNERS[kind]
    between = [f.workload(each, "red", above) for each, above in zip(chain, chain[1:])]
    cluster = w.full(*between, w.pending(said=NO_GPUS, owner=chain[0]))
    assert explain(gpuplan, cluster, f"{kind}/train")["workload"] == chain[-1]
    for name in [*chain, "pod/train-0"]:
        result = explain(gpuplan, cluster, name)
        assert verdict(result) == (False, "capacity") and NO_GPUS in said(result)


KUEUED = {
    "Job": q.job("train"),
    "RayJob": w.ray_job("train", 1, queue="main"),
    "PyTorchJob": q.pytorch_job("train", 1, 4, queue="main"),
    "JobSet": q.job_set("train", 1, queue="main"),
}


@pytest.mark.parametrize("kind", KUEUED)
def test_a_job_that_kueue_suspended_is_explained_by_its_workload(gpuplan, kind):
    hold = {"runPolicy": {"suspend": True}} if kind == "PyTorchJob" else {"suspend": True}
    cluster = w.spent(w.created(KUEUED[kind], **hold), w.owned(w.unadmitted(), f"{kind}/train"))
    for name in (f"{kind}/train", "workload/job-train-1a2b3"):
        result = explain(gpuplan, cluster, name)
        assert (*verdict(result), result["queue"], result["gpus"]) == (False, "quota", "red", 8)


def test_a_pod_that_runs_is_not_blocked_by_its_sibling(gpuplan):
    pods = [w.replica("a", "n1", 8, "red"), w.pending("a-1", said=NO_GPUS, owner="StatefulSet/a")]
    result = explain(gpuplan, q.no_kueue(*pods, nodes=1), "pod/a-0")
    assert (result["state"], *verdict(result)) == ("running", True, None)
    assert (result["pods"], result["gpus"]) == (1, 8)


MANIFESTS = {
    "Job": q.plain_job("train", 2, 4),
    "JobSet": q.job_set("train", 1, 4, replicas=2),
    "RayJob": w.ray_job("train", 2, 4),
    "PyTorchJob": q.pytorch_job("train", 1, 4),
    "Notebook": w.notebook("train"),
    "Deployment": q.deployment("train", 2, 4),
    "StatefulSet": q.deployment("train", 2, 4, kind="StatefulSet"),
    "Pod": q.pod("train", gpus=8),
    "Workload": q.with_metadata(q.waiting("train"), name="train", ownerReferences=[]),
}


@pytest.mark.parametrize("kind", MANIFESTS)
def test_a_manifest_of_eight_gpus(gpuplan, kind):
    result = explain(gpuplan, q.two_teams(), MANIFESTS[kind])
    assert (result["workload"], result["state"], result["gpus"]) == (f"{kind}/train", "new", 8)
    assert verdict(result) == (True, None) and result["waitSeconds"] is None
    result = explain(gpuplan, w.spent(), MANIFESTS[kind])
    assert verdict(result) == (False, "quota" if kind == "Workload" else "capacity") and result["canEverFit"]


def test_a_manifest_that_preempts_says_whom(gpuplan):
    result = explain(gpuplan, q.two_teams(*q.running("greedy", ["n1", "n2"], ns="blue")), q.job("train"))
    assert verdict(result) == (True, None) and "greedy" in result["summary"]
    assert [(each["gpus"], each["lostGpuHours"]) for each in result["simulation"]["evicts"]] == [(16, 16)]


def test_queues_beside_a_manifest_are_applied_first(gpuplan):
    cluster = w.spent(q.node("n3"))
    assert verdict(explain(gpuplan, cluster, [q.job("train"), q.cluster_queue("red", 16)])) == (True, None)


def test_a_manifest_is_not_taken_for_the_job_of_the_same_name(gpuplan):
    result = explain(gpuplan, q.no_kueue(w.stuck("ImagePullBackOff", NO_IMAGE)), q.plain_job("train"))
    assert (*verdict(result), result["statements"], result["placedPods"]) == (True, None, [], 0)


def test_a_manifest_without_a_namespace_goes_to_that_of_the_flag(gpuplan):
    words = w.arguments(gpuplan, q.two_teams(), q.job("train", ns=None))
    result = gpuplan.json(*words, "-n", "blue")
    assert (result["namespace"], result["queue"], result["starts"]) == ("blue", "blue", True)


def preempted_by_kueue(*more):
    theirs = q.running("theirs", ["n2"], ns="blue", hours=0.5)
    return w.spent(q.with_metadata(theirs[0], uid="7f3a"), theirs[1], w.evicted_for("7f3a"), *more)


def preemptors(result):
    return [each["preemptor"] for each in result["statements"] if each["topic"] == "preempted"]


def test_kueues_preemptor_is_named_while_it_is_there(gpuplan):
    result = explain(gpuplan, preempted_by_kueue())
    assert preemptors(result) == [{"namespace": "blue", "workload": "Job/theirs"}]
    assert (*verdict(result), result["waitSeconds"]) == (False, "quota", 30 * MINUTE)
    assert preemptors(explain(gpuplan, w.spent(w.evicted_for("7f3a")))) == [None]


def preempted_by_scheduler(victim):
    winner = q.with_metadata(w.replica("b", "n2", 8), uid="7f3a")
    told = w.event(f"Pod/{victim}", "Preempted", "Preempted by pod 7f3a on node n2", 10, kind="Normal")
    return w.full(winner, told, w.pending(said=NO_GPUS, hours=0.1))


@pytest.mark.parametrize("victim", ["train-0", "train-x7k2p"], ids=["same name", "new name"])
def test_the_schedulers_preemptor_is_named(gpuplan, victim):
    result = explain(gpuplan, preempted_by_scheduler(victim))
    assert preemptors(result) == [{"namespace": "blue", "workload": "StatefulSet/b"}]
    assert verdict(result) == (False, "capacity")


def test_the_preemption_of_another_jobs_pod_is_left_out(gpuplan):
    assert preemptors(explain(gpuplan, preempted_by_scheduler("stranger-x7k2p"))) == []


def test_events_of_the_newer_group_are_read_and_those_of_another_namespace_are_not(gpuplan):
    about = {"regarding": SCALE_UP["involvedObject"], "reason": "TriggeredScaleUp", "eventTime": q.ago(0.1)}
    newer = q.manifest("events.k8s.io/v1", "Event", "e", "red", note=SCALE_UP["message"], **about)
    assert verdict(explain(gpuplan, w.growing(newer))) == (False, "startup")
    foreign = w.event("Pod/train-0", "TriggeredScaleUp", SCALE_UP["message"], ns="blue")
    assert verdict(explain(gpuplan, w.growing(foreign))) == (False, "capacity")


def test_what_many_pods_say_is_said_once(gpuplan):
    pods = [w.pending(f"train-{i}", said=NO_GPUS) for i in range(3)]
    events = [w.event(f"Pod/train-{i}", "FailedScheduling", w.no_nodes(NO_GPUS)) for i in range(3)]
    assert [each["count"] for each in explain(gpuplan, w.full(*pods, *events))["statements"]] == [3]


@pytest.mark.parametrize(
    "cluster, blocker, twin_starts",
    [
        (q.no_kueue(w.pending(said=NO_GPUS)), "capacity", True),
        (q.two_teams(w.unadmitted()), "quota", True),
        (w.full(w.pending(said=NO_MATCH)), "affinity", False),
        (w.full(w.pending(said="pod has unbound immediate PersistentVolumeClaims")), "volume", False),
    ],
)
def test_where_they_disagree_the_cluster_wins(gpuplan, cluster, blocker, twin_starts):
    result = explain(gpuplan, cluster)
    assert verdict(result) == (False, blocker) and result["simulation"]["starts"] is twin_starts
    assert result["disagreement"] and result["remedies"] == [] and result["confidence"] != "high"


@pytest.mark.parametrize(
    "cluster",
    [
        q.two_teams(
            *q.running("greedy", ["n1", "n2"], ns="blue"),
            w.unadmitted(f"{w.NO_QUOTA}. Pending the preemption of 1 workload(s)"),
        ),
        w.full(
            q.with_metadata(w.replica("b", "n2", 8), deletionTimestamp=q.NOW),
            w.with_status(w.pending(said=NO_GPUS, priority=1000), nominatedNodeName="n2"),
        ),
    ],
    ids=["Kueue", "kube-scheduler"],
)
def test_a_preemption_under_way_is_no_disagreement(gpuplan, cluster):
    result = explain(gpuplan, cluster)
    assert (result["disagreement"], result["canEverFit"]) == (False, True)


def test_the_report_has_the_blocker_the_clusters_words_and_the_remedies(gpuplan):
    words = w.arguments(gpuplan, preempted_by_kueue(q.node("n3")))
    text = " ".join(gpuplan.run(*words, "--fail-on", "watch", code=1).stdout.split())
    for part in ("red/Job/train", "(quota)", "8 more needed", "blue/Job/theirs", "1 of 1", "8 → 16"):
        assert part in text
    gpuplan.run(*words, "--fail-on", "risk")


@pytest.mark.parametrize(
    "words, hint",
    [
        ([], "no job was named"),
        (["train"], "blue, red"),
        (["trian", "-n", "red"], 'Did you mean "train"'),
        (["job/"], "KIND/NAME"),
        (["red/job/train"], "KIND/NAME"),
        (["job", "train"], "job/train"),
        (["job/trian", "-n", "red"], "Job/train"),
        (["jobset/train", "-n", "red"], "Job/train"),
        (["job/train", "-n", "green"], "blue, red"),
        (["job/train"], "blue, red"),
        (["job/train", "-n", "Not A Name"], "--namespace"),
        (["job/train", "--manifest", "one"], "cannot be mixed"),
        (["--manifest", "one", "-n", "blue"], "namespace red"),
        (["--manifest", "two"], "2 jobs"),
        (["--manifest", "none"], "0 jobs"),
        (["--manifest", "absent"], "absent"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_a_bad_question_is_refused_with_a_hint(gpuplan, words, hint):
    for name, content in {"one": [q.job("a")], "two": [q.job("a"), q.job("b")], "none": [q.flavor()]}.items():
        gpuplan.write(name, content)
    source = w.source(gpuplan, w.spent(q.waiting("train"), q.waiting("train", ns="blue")))
    assert hint in gpuplan.error("explain", *words, *source, code=2)


def test_the_only_namespace_that_has_it_is_found_but_a_cluster_must_be_chosen(gpuplan):
    cluster = w.spent(q.waiting("train"))
    lab = w.source(gpuplan, cluster)
    assert gpuplan.json("explain", "job/train", *lab)["namespace"] == "red"
    both = ["explain", "job/train", *lab, *gpuplan.files(cluster, cluster="prod")]
    assert "lab, prod" in gpuplan.error(*both, code=2)
    assert gpuplan.json(*both, "--cluster", "prod")["cluster"] == "prod"


def test_the_kind_may_be_left_out_unless_two_jobs_share_the_name(gpuplan):
    lab = w.source(gpuplan, w.spent(q.waiting("train")))
    result = gpuplan.json("explain", "train", *lab)
    assert (result["workload"], result["blocker"]) == ("Job/train", "quota")
    assert result == gpuplan.json("explain", "job/train", *lab)
    namesake = {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "train", "namespace": "red"},
    }
    both = w.source(gpuplan, w.spent(q.waiting("train"), namesake))
    assert "Deployment/train, Job/train" in gpuplan.error("explain", "train", *both, code=2)


def renamed(objects, **names):
    """Whole words, in the cluster's messages too."""
    return json.loads(re.sub(rf"\b({'|'.join(names)})\b", lambda word: names[word[0]], json.dumps(objects)))


CAPTURED = {
    "preempted": preempted_by_kueue(q.node("n3"), w.waited("ours2", 30)),
    "stranger": preempted_by_scheduler("stranger-x7k2p"),
    "check": q.two_teams(w.checked("Retry", "Retrying for train in red")),
    "image": q.no_kueue(w.stuck("ImagePullBackOff", NO_IMAGE)),
    "volume": zoned(w.pending(said="2 node(s) had volume node affinity conflict", **w.MOUNTS)),
    "scattered": scattered(w.pending(said=NO_GPUS)),
    "refused": refused(w.created(q.plain_job("train")), REFUSAL),
    "scheduler": preempted_by_scheduler("train-x7k2p"),
    "failed claim": w.growing(unlaunched()),
    "deleted claim": w.growing(*NEW_NODES["deleted claim"][0]),
    "disagreement": w.full(w.pending(said="2 node(s) had untolerated taint {dedicated: red}")),
}


@pytest.mark.parametrize("case", CAPTURED)
def test_a_capture_gives_the_same_answer_and_a_redacted_one_no_name(gpuplan, case):
    private = "red blue train ours theirs stranger n1 n2 n3 h100 provision app disk x7k2p".split()
    cluster = renamed(CAPTURED[case], **{name: f"acme{name}" for name in private})
    source = w.source(gpuplan, cluster)
    gpuplan.run("capture", *source, "--out", "plain")
    gpuplan.run("capture", *source, "--out", "redacted", "--redact")
    assert re.findall(".{0,40}acme.{0,20}", text_of(gpuplan.folder / "redacted")) == []

    def answer(name, *flags):
        result = gpuplan.json("explain", name, *flags)
        return {**result, "assumptions": [], "remedies": [{**r, "command": ""} for r in result["remedies"]]}

    direct = answer("job/acmetrain", *source)
    assert answer("job/acmetrain", "-f", "plain") == direct
    (job,) = gpuplan.json("quota", "-f", "redacted")["waiting"]
    redacted = answer(job["workload"], "-f", "redacted")
    assert verdict(redacted) == verdict(direct) and numbers(redacted) == numbers(direct)


HIDDEN = "walrus"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Every name of blue's has the hidden word in it, and blue has a job in red's queue."""
    gpuplan = shared_gpuplan(tmp_path_factory)
    told = w.event("Pod/solo", "Preempted", "Preempted by blue/theirs-0 on node n2", kind="Normal")
    guest = [
        q.local_queue("blue", "guest", clusterQueue="red"),
        w.unadmitted(name="next", ns="blue", hours=3),
    ]
    guest[1]["spec"]["queueName"] = "guest"
    pods = [q.node("n3"), w.replica("small", "n3", 1), q.node("n4"), w.replica("other", "n4", 1)]
    pods += [w.pending("solo", said=NO_GPUS, owner=None), told]
    orphan = w.evicted_for("gone", "orphan")
    cluster = preempted_by_kueue(*guest, *pods, orphan, q.cluster_queue("red", queueingStrategy="StrictFIFO"))
    private = {name: f"{HIDDEN}{name}" for name in ("blue", "theirs", "next", "small", "other")}
    idle = {private["theirs"], private["small"]}
    flags = w.source(gpuplan, renamed(cluster, **private), idle)
    tokens = gpuplan.write("tokens", "full\nlimited red\n")
    with Served(gpuplan, *flags, "--listen-token-file", tokens, "--refresh=0s") as server:
        yield gpuplan, flags, server.with_token("full"), server.with_token("limited")


QUESTIONS = {
    "queued": {"workload": "job/train", "namespace": "red"},
    "preemptor gone": {"workload": "job/orphan"},
    "pod": {"workload": "pod/solo"},
    "manifest": {"manifest": json.dumps(q.job("probe"))},
}


def test_the_command_line_the_api_and_mcp_give_the_same_answer(site):
    gpuplan, flags, full, _ = site
    printed = gpuplan.json("explain", "job/train", "-n", "red", "--limit=200", *flags)
    served = full.api("explain", **QUESTIONS["queued"], limit=200)
    assert full.tool("explain", **QUESTIONS["queued"], limit=200)["structuredContent"] == served
    assert served["summary"] == printed["summary"] and numbers(served) == numbers(printed)


@pytest.mark.parametrize("case", QUESTIONS)
def test_a_limited_token_sees_other_tenants_only_as_counts(site, case):
    full, limited = (viewer.post(route("explain"), QUESTIONS[case]).json() for viewer in site[2:])
    assert HIDDEN in json.dumps(full)
    texts = [json.dumps(site[3].tool("explain", **QUESTIONS[case]))]
    for output, lang in [*itertools.product(FORMATS, ["en"]), ("markdown", "zh"), ("markdown", "ko")]:
        reply = site[3].post(route("explain"), {**QUESTIONS[case], "output": output, "lang": lang})
        assert reply.status == 200, reply.text
        texts.append(reply.text)
    assert re.findall(f".{{0,60}}{HIDDEN}.{{0,30}}", "\n".join(texts)) == []
    assert (verdict(limited), limited["position"]) == (verdict(full), full["position"])
    for rivals, count in (("ahead", "othersAhead"), ("inTheWay", "othersInTheWay")):
        own = [each for each in full[rivals] if each["namespace"] == "red"]
        assert (names(limited[rivals]), limited[count]) == (names(own), len(full[rivals]) - len(own))


@pytest.mark.parametrize("case", ["queued", "pod"])
def test_a_limited_token_gets_no_stand_ins_for_other_tenants_jobs(site, case):
    text = site[3].post(route("explain"), QUESTIONS[case]).text
    assert set(re.findall(r'"namespace": ?"([^"]*)"', text)) == {"red"}


def test_a_limited_token_learns_nothing_from_a_name_that_it_guesses(site):
    def replies(word):
        job, ns = f"job/{word}next", f"{word}blue"
        asked = [
            {"workload": job},
            {"workload": job, "namespace": ns},
            {"workload": "job/x", "namespace": ns},
        ]
        asked.append({"manifest": json.dumps(q.job("probe", ns=ns))})
        return [site[3].post(route("explain"), each).text.replace(word, "guess") for each in asked]

    assert replies(HIDDEN) == replies("walnut")
