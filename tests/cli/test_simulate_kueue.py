"""How Kueue's objects, settings and jobs are read, and what lowers the confidence."""

import copy
import json

import pytest

from support import fleet as f
from support import queues as q
from support.fleet import GPU
from support.queues import KUEUE, bounds, findings, preempted, simulate, started, waits
from support.results import rules

MIG = "nvidia.com/mig-1g.10gb"
FAIR = {"preemptionStrategies": ["LessThanOrEqualToFinalShare", "LessThanInitialShare"]}


def topology(mode, value=q.RACK):
    return {"annotations": {f"{KUEUE}/podset-{mode}-topology": value}}


def as_v1beta1(item):
    if not item["apiVersion"].startswith(KUEUE):
        return item
    old = {**copy.deepcopy(item), "apiVersion": f"{KUEUE}/v1beta1"}
    spec = old.get("spec", {})
    if "cohortName" in spec:
        spec["cohort"] = spec.pop("cohortName")
    if "flavorFungibility" in spec:
        spec["flavorFungibility"] = {"whenCanBorrow": "Borrow", "whenCanPreempt": "Preempt"}
    for given in old.get("status", {}).get("admission", {}).get("podSetAssignments", []):
        (columns,) = given["topologyAssignment"].pop("slices")
        pairs = zip(columns["valuesPerLevel"][0]["individual"]["roots"], columns["podCounts"]["individual"])
        given["topologyAssignment"]["domains"] = [{"values": [host], "count": count} for host, count in pairs]
    return old


def test_v1beta1_gives_the_same_result(gpuplan):
    held = q.running("old", ["n1", "n2"], ns="blue", hours=9, by_host=True)
    held += q.running("new", ["n3", "n3", "n4"], 4, "blue", 2, by_host=True)
    cluster = q.two_racks(*held)
    stops = {"whenCanBorrow": "MayStopSearch", "whenCanPreempt": "MayStopSearch"}
    change = [q.cluster_queue("red", 20, flavorFungibility=stops), q.job("train", 2, **topology("required"))]
    result = simulate(gpuplan, cluster, apply=change)
    assert started(result) == {"train": {"n3": 1, "n4": 1}} and result["total"]["lostGpuHours"] == 24
    assert simulate(gpuplan, [*map(as_v1beta1, cluster)], apply=[*map(as_v1beta1, change)]) == result


def lopsided(*settings):
    """Blue has borrowed all that the cohort itself owns. Only fair sharing takes any of it back."""
    held = [*q.running("old", ["n1"], ns="blue", hours=5), *q.running("new", ["n2"], ns="blue")]
    queues = [q.cluster_queue(team, 0) for team in ("red", "blue")]
    cohort = q.kueue("Cohort", "all", resourceGroups=q.groups(16))
    return [*q.without(q.two_teams(*held, *queues, cohort), "ConfigMap"), *settings]


SETTINGS = {
    "v1beta2": (q.configuration(fairSharing=FAIR), True),
    "v1beta2 without": (q.configuration(), False),
    "v1beta1": (q.configuration("v1beta1", fairSharing={**FAIR, "enable": True}), True),
    "v1beta1 not enabled": (q.configuration("v1beta1", fairSharing=FAIR), False),
}


@pytest.mark.parametrize("wrap", [q.config_map, dict], ids=["ConfigMap", "bare"])
@pytest.mark.parametrize("case", SETTINGS)
def test_fair_sharing_follows_the_settings(gpuplan, case, wrap):
    settings, is_on = SETTINGS[case]
    result = simulate(
        gpuplan, lopsided(), *gpuplan.files(wrap(settings), cluster="lab"), submit=q.job("train")
    )
    assert preempted(result) == [("new", "InCohortFairSharing", "train")] * is_on
    assert result["confidence"] == "high"


def test_without_settings_the_defaults_are_assumed_and_it_says_so(gpuplan):
    result = simulate(gpuplan, lopsided(), submit=q.job("train"))
    assert (result["preempted"], result["confidence"]) == ([], "medium")
    assert "kueue-manager-config" in json.dumps(result["assumptions"])


@pytest.mark.parametrize("wrap", [q.config_map, dict], ids=["ConfigMap", "bare"])
def test_the_settings_can_be_the_change(gpuplan, wrap):
    cluster = lopsided(q.config_map(q.configuration()), q.waiting("train"))
    result = simulate(gpuplan, cluster, apply=wrap(q.configuration(fairSharing=FAIR)))
    assert preempted(result) == [("new", "InCohortFairSharing", "train")]


@pytest.mark.parametrize("has_small", [True, False])
def test_a_preemption_cycle_is_found_and_is_a_risk_only_in_a_scenario(gpuplan, has_small):
    # Red's job borrows 2 and evicts the urgent one, which borrows 4. The small one borrows 1 and evicts
    # red's. Then the urgent one evicts the small one from their queue, and it all begins again.
    queues = [q.cluster_queue("red", 4), q.cluster_queue("blue", 2)]
    cluster = q.two_teams(*queues, q.config_map(q.configuration(fairSharing=FAIR)))
    jobs = [q.job("urgent", 1, 6, "blue", priority="urgent"), *[q.job("small", 1, 3, "blue")] * has_small]
    jobs.append(q.job("plain", 1, 6))
    steps = gpuplan.write("steps.yaml", {"steps": [{"submit": job} for job in jobs]})
    results = simulate(gpuplan, cluster, submit=jobs), simulate(gpuplan, cluster, "--steps", steps)
    cycles = [
        each["severity"]
        for result in results
        for each in result["findings"]
        if each["rule"] == "preemption-cycle"
    ]
    assert cycles == ["watch", "risk"] * has_small
    assert [result["verdict"] for result in results] == ["normal", "risk" if has_small else "normal"]


@pytest.mark.parametrize(
    "manifest, pod_sets",
    [
        (q.with_spec(q.job("a", 8, 2), completions=3), {"main": 3}),
        (q.with_spec(q.job("a", 8, 2), parallelism=None), {"main": 1}),
        (q.job_set("a", 3, 2, queue="main", replicas=2), {"workers": 6}),
        (q.pytorch_job("a", 3, 2, queue="main"), {"master": 1, "worker": 3}),
        (q.deployment("a", 3, 2, queue="main", kind="StatefulSet"), {"main": 3}),
        (q.queued(q.pod("a", gpus=2), "main", None), {"main": 1}),
        (q.running("a", ["n1"] * 3, 2)[0], {"main": 3}),
    ],
    ids=lambda value: value.get("kind", ""),
)
def test_a_job_becomes_a_workload(gpuplan, manifest, pod_sets):
    result = simulate(gpuplan, q.two_teams(), submit=manifest)
    (entry,) = result["started"]
    assert [(each["name"], each["count"]) for each in entry["podSets"]] == list(pod_sets.items())
    assert (entry["queue"], entry["podSets"][0]["flavors"]) == ("red", {GPU: "h100"})
    assert bounds(result, "red")[1][3] == entry["gpus"] == 2 * sum(pod_sets.values())


def test_each_pod_of_a_deployment_is_admitted_by_itself(gpuplan):
    result = simulate(gpuplan, q.two_teams(), submit=q.deployment("serve", 3, queue="main"))
    assert (len(result["started"]), len(result["waiting"]), result["verdict"]) == (2, 1, "normal")


@pytest.mark.parametrize("has_default, queue", [(True, "red"), (False, None)])
def test_a_job_without_a_queue_takes_the_default_one_or_passes_kueue_by(gpuplan, has_default, queue):
    cluster = q.two_teams(*[q.local_queue("red", "default")] * has_default)
    result = simulate(gpuplan, cluster, submit=q.plain_job("train"))
    assert (result["started"][0]["queue"], bounds(result, "red")[1][3]) == (queue, 8 * has_default)


def test_when_kueue_manages_every_job_one_without_a_queue_is_held_in_managed_namespaces(gpuplan):
    managed = {"matchLabels": {"team": "red"}}
    settings = q.configuration(manageJobsWithoutQueueName=True, managedJobsNamespaceSelector=managed)
    jobs = [q.plain_job(team, ns=team) for team in ("red", "blue")]
    result = simulate(gpuplan, q.two_teams(q.config_map(settings)), submit=jobs)
    assert waits(result) == {"red": ("queued", "configuration")} and list(started(result)) == ["blue"]


@pytest.mark.parametrize(
    "options, more, preempts",
    [
        ({}, [], False),
        ({"priority": "urgent"}, [], True),
        ({"priorityClassName": "high"}, [], True),
        ({"priority": "equal", "priorityClassName": "high"}, [q.workload_class("equal", 50)], False),
        ({}, [q.priority_class("usual", 51, globalDefault=True)], True),
    ],
    ids=["none", "workload class", "pod class", "the workload class first", "global default"],
)
def test_where_a_jobs_priority_comes_from(gpuplan, options, more, preempts):
    cluster = q.two_teams(*q.running("all", ["n1", "n2"], priority=50), *more)
    result = simulate(gpuplan, cluster, submit=q.job("train", **options))
    assert preempted(result) == [("all", "InClusterQueue", "train")] * preempts


@pytest.mark.parametrize("options", [{"queue": "mian"}, {"priority": "mian"}], ids=["queue", "priority"])
def test_a_job_that_names_what_does_not_exist_never_starts(gpuplan, options):
    result = simulate(gpuplan, q.two_teams(), submit=q.job("train", **options))
    assert rules(result) == ["job-never-starts"] and "mian" in q.why(result)
    assert result["waiting"][0]["blocker"] == "configuration"


@pytest.mark.parametrize("least, pods", [(2, [4]), (4, [4]), (5, [])])
def test_a_job_with_a_minimum_starts_as_large_as_fits(gpuplan, least, pods):
    job = q.with_metadata(q.job("train", 6, 4), annotations={f"{KUEUE}/job-min-parallelism": str(least)})
    assert [each["pods"] for each in simulate(gpuplan, q.two_teams(), submit=job)["started"]] == pods


def test_a_limit_range_gives_the_request_that_kueue_counts(gpuplan):
    defaults = q.manifest("v1", "LimitRange", "usual", "red", spec={"limits": [{"type": "Container"}]})
    defaults["spec"]["limits"][0]["defaultRequest"] = {"cpu": "1500m"}
    cluster = q.two_teams(q.cluster_queue("red", {GPU: 8, "cpu": 10}), defaults)
    assert bounds(simulate(gpuplan, cluster, submit=q.job("train", 2, 1)), "red", "cpu")[1][3] == 3


def test_pods_take_the_labels_and_tolerations_of_their_flavor(gpuplan):
    spot = {"key": "spot", "effect": "NoSchedule"}
    flavors = [
        q.flavor(nodeLabels={q.HOST: "n1"}),
        q.flavor("spot", nodeLabels={q.HOST: "n2"}, tolerations=[spot]),
    ]
    queue = q.cluster_queue("red", flavors=["spot", "h100"], cohortName=None)
    cluster = q.two_teams(q.node("n2", spec={"taints": [spot]}), queue, *flavors)
    assert started(simulate(gpuplan, cluster, submit=[q.job("a"), q.job("b")])) == {
        "a": {"n2": 1},
        "b": {"n1": 1},
    }


@pytest.mark.parametrize(
    "mode, value, starts",
    [("required", q.RACK, False), ("preferred", q.RACK, True), ("unconstrained", "true", True)],
)
def test_pods_outside_kueue_take_room_in_a_topology(gpuplan, mode, value, starts):
    cluster = q.two_racks(q.pod("a", "n1", ns="other"), q.pod("b", "n3", ns="other"))
    result = simulate(gpuplan, cluster, submit=q.job("train", 2, **topology(mode, value)))
    assert started(result) == ({"train": {"n2": 1, "n4": 1}} if starts else {})
    assert waits(result) == ({} if starts else {"train": ("queued", "topology")})
    assert result["verdict"] == "normal"


def test_an_admitted_workloads_pods_take_their_room_once(gpuplan):
    cluster = q.two_racks(*q.running("half", ["n1", "n2"], 4, by_host=True), q.pod("other", "n3", 8))
    result = simulate(gpuplan, cluster, submit=q.job("train", 4, 4, ns="blue", **topology("preferred")))
    assert started(result) == {"train": {"n1": 1, "n2": 1, "n4": 2}}


def test_an_added_node_joins_the_rack_of_its_model(gpuplan):
    job = q.job("train", 3, **topology("required"))
    assert rules(simulate(gpuplan, q.two_racks(), submit=job)) == ["job-never-starts"]
    result = simulate(gpuplan, q.two_racks(), "--add-nodes", "n3=1", submit=job)
    assert started(result) == {"train": {"n3": 1, "n3+1": 1, "n4": 1}}


def test_a_workload_that_loses_a_node_of_its_topology_is_admitted_anew(gpuplan):
    held = q.running("train", ["n1", "n2"], by_host=True)
    held[0]["spec"]["podSets"][0]["topologyRequest"] = {"required": q.RACK}
    result = simulate(gpuplan, q.two_racks(*held), "--drain", "n1", submit=q.job("probe", ns="blue"))
    assert started(result) == {"probe": {"n2": 1}} and result["preempted"][0]["state"] == "running"
    assert result["confidence"] == "medium"


@pytest.mark.parametrize("policy, evicts", [("Hold", False), ("HoldAndDrain", True)])
@pytest.mark.parametrize("queue", [q.cluster_queue, q.local_queue])
def test_a_stopped_queue_admits_nothing_and_may_evict(gpuplan, queue, policy, evicts):
    cluster = q.two_teams(*q.running("old", ["n1"], hours=2))
    result = simulate(gpuplan, cluster, apply=queue("red", stopPolicy=policy), submit=q.job("new"))
    assert started(result) == {} and waits(result)["new"] == ("queued", "configuration")
    assert preempted(result) == [("old", "QueueStopped", None)] * evicts
    assert result["total"]["lostGpuHours"] == 16 * evicts


@pytest.mark.parametrize(
    "broken, repair",
    [
        (q.cluster_queue("red", stopPolicy="Hold"), q.cluster_queue("red")),
        (q.cluster_queue("red", flavors=["b200"]), q.flavor("b200")),
        (
            q.cluster_queue("red", namespaceSelector={"matchLabels": {"gpus": "ok"}}),
            f.namespace("red", gpus="ok"),
        ),
        (q.kueue("Cohort", "all", parentName="all"), q.kueue("Cohort", "all")),
    ],
    ids=["stop", "flavor", "namespace", "cohort cycle"],
)
def test_repairing_a_queue_starts_what_waited(gpuplan, broken, repair):
    cluster = q.two_teams(broken, q.waiting("train"))
    assert waits(simulate(gpuplan, cluster)) == {"train": ("queued", "configuration")}
    result = simulate(gpuplan, cluster, apply=repair)
    assert list(started(result)) == ["train"] and result["findings"] == []


def test_a_cycle_of_cohorts_breaks_every_queue_under_it(gpuplan):
    cycle = [q.kueue("Cohort", "all", parentName="top"), q.kueue("Cohort", "top", parentName="all")]
    result = simulate(gpuplan, q.two_teams(), apply=cycle)
    assert findings(result) >= {("queue-broken", "critical", team) for team in ("red", "blue")}


def test_a_deactivated_workload_stays_out(gpuplan):
    result = simulate(gpuplan, q.two_teams(q.with_spec(q.waiting("paused"), active=False)))
    assert "deactivated" in q.why(result) and result["confidence"] == "high"


def test_strict_order_holds_a_small_job_behind_a_large_one(gpuplan):
    cluster = q.two_teams(*q.running("old", ["n1"]), q.waiting("large", 2))
    result = simulate(
        gpuplan, cluster, apply=q.cluster_queue("red", queueingStrategy="StrictFIFO"), submit=q.job("small")
    )
    assert waits(result) == {"large": ("queued", "quota"), "small": ("queued", "queue-order")}
    assert list(started(simulate(gpuplan, cluster, submit=q.job("small")))) == ["small"]


def half_done():
    workload, done, runs = q.running("sweep", ["n1", "n2"], hours=3)
    workload["status"]["reclaimablePods"] = [{"name": "main", "count": 1}]
    done["status"]["phase"] = "Succeeded"
    return q.two_teams(workload, done, runs)


def test_finished_pods_give_their_quota_back(gpuplan):
    result = simulate(gpuplan, half_done(), submit=q.job("next"))
    assert started(result) == {"next": {"n1": 1}}
    assert [side[3] for side in bounds(result, "red")] == [8, 16]


def test_finished_pods_are_neither_lost_nor_run_again(gpuplan):
    (evicted,) = simulate(gpuplan, half_done(), "--drain", "n2")["preempted"]
    assert (evicted["lostGpuHours"], evicted["state"]) == (24, "running")


def test_a_workload_that_is_being_evicted_is_not_the_changes_victim(gpuplan):
    leaving = q.running("leaving", ["n1", "n2"], ns="blue")
    leaving[0]["status"]["conditions"].append(q.condition("Evicted"))
    result = simulate(gpuplan, q.two_teams(*leaving, q.waiting("first", hours=2)), submit=q.job("second"))
    assert list(started(result)) == ["second"] and result["preempted"] == []


def with_resource_rules(*more, **resources):
    return q.two_teams(q.config_map(q.configuration(resources=resources)), *more)


@pytest.mark.parametrize("prefixes, starts", [(["example.com"], True), (["example.org"], False)])
def test_a_resource_without_quota_blocks_a_job_unless_it_is_excluded(gpuplan, prefixes, starts):
    cluster = with_resource_rules(q.node("n2", more={"example.com/nic": 1}), excludeResourcePrefixes=prefixes)
    result = simulate(gpuplan, cluster, submit=q.job("train", limits={"example.com/nic": 1}))
    assert started(result) == ({"train": {"n2": 1}} if starts else {})
    assert starts or "no quota for example.com/nic" in q.why(result)


def test_a_transformed_resource_is_charged_as_its_output_and_placed_as_itself(gpuplan):
    credits = "example.com/credits"
    rule = {"input": MIG, "strategy": "Replace", "outputs": {credits: "10"}}
    more = [q.node("n2", 0, more={MIG: 7}), q.cluster_queue("red", {credits: 40})]
    jobs = [q.job(name, 3, 0, limits={MIG: 1}) for name in "ab"]
    result = simulate(gpuplan, with_resource_rules(*more, transformations=[rule]), submit=jobs)
    assert started(result) == {"a": {"n2": 3}} and waits(result) == {"b": ("queued", "quota")}
    assert bounds(result, "red", credits)[1] == (40, 40, 40, 30)


def test_queues_alone_are_enough_to_say_who_is_admitted(gpuplan):
    cluster = q.without(q.two_teams(*q.running("all", ["n1", "n2"], ns="blue", hours=3)), "Node", "Pod")
    result = simulate(gpuplan, cluster, submit=q.job("train"))
    assert [(each["state"], each["nodes"]) for each in result["started"]] == [("admitted", [])]
    assert (result["total"]["lostGpuHours"], result["confidence"]) == (48, "medium")


def test_jobs_in_a_dump_are_not_counted_beside_their_workloads(gpuplan):
    done = {**q.job("done"), "status": {"conditions": [q.condition("Complete")]}}
    result = simulate(gpuplan, q.two_teams(*q.running("train", ["n1"]), q.job("train"), done))
    assert bounds(result, "red")[0][3] == 8 and result["waiting"] == []


def red(**spec):
    return q.two_teams(q.cluster_queue("red", **spec))


def configured(**settings):
    return q.two_teams(q.config_map(q.configuration(**settings)))


def annotated(key):
    return q.job("train", annotations={f"{KUEUE}/{key}": q.RACK})


TRAIN = q.job("train")
HELD = q.running("held", ["n1"])
BY_LABEL = red(namespaceSelector={"matchLabels": {"team": "red"}})
TIMED = q.with_metadata(TRAIN, labels={**TRAIN["metadata"]["labels"], f"{KUEUE}/max-exec-time-seconds": "60"})
VOLUMES = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
CLAIMS = [{"name": "gpu", "resourceClaimTemplateName": "gpus"}]
SICK = {**HELD[0], "status": {**HELD[0]["status"], "unhealthyNodes": [{"name": "n1"}]}}
CLASSED = q.with_spec(
    HELD[0], priority=100, priorityClassRef={"kind": "WorkloadPriorityClass", "name": "urgent"}
)
# The cluster, what is applied to it, and a word of the warning.
DOUBTS = {
    "high": {
        "a patch release": (q.two_teams(q.controller("v0.19.7")), TRAIN, None),
        "a gate at its default": (configured(featureGates={"PartialAdmission": True}), TRAIN, None),
        "a gate that decides nothing": (configured(featureGates={"LocalQueueMetrics": True}), TRAIN, None),
        "a selector with its namespaces": (BY_LABEL, TRAIN, None),
        "the default scheduler": (q.two_teams(), q.job("train", schedulerName="default-scheduler"), None),
        "a class applied as it is": (q.two_teams(*HELD, CLASSED), q.workload_class("urgent", 100), None),
    },
    "medium": {
        "another release": (q.two_teams(q.controller("v0.14.1")), TRAIN, "v0.14.1"),
        "admission checks": (
            red(admissionChecksStrategy={"admissionChecks": [{"name": "c"}]}),
            TRAIN,
            "checks",
        ),
        "blocked admission": (configured(waitForPodsReady={"blockAdmission": True}), TRAIN, "blockAdmission"),
        "a time limit": (q.two_teams(), TIMED, "execution time"),
        "node replacement": (q.two_teams(*HELD, SICK), TRAIN, "replacement"),
        "an edited class": (
            q.two_teams(*HELD, CLASSED),
            q.workload_class("urgent", 1),
            "WorkloadPriorityClass",
        ),
        "no nodes": (q.without(q.two_teams(), "Node"), TRAIN, "no Nodes"),
        "no pods": (q.without(q.two_teams(), "Pod"), TRAIN, "no Pods"),
        "no workloads": (q.without(q.two_teams(), "Workload"), TRAIN, "no Workloads"),
        "volumes": (q.two_teams(), q.job("train", volumes=VOLUMES), "volume"),
        "a workload waits for no reason": (q.two_teams(q.waiting("stuck")), TRAIN, "stuck"),
        "a pod waits for no reason": (q.two_teams(q.pod("stuck")), TRAIN, "stuck"),
    },
    "low": {
        "a gate in the settings": (
            configured(featureGates={"PartialAdmission": False}),
            TRAIN,
            "PartialAdmission",
        ),
        "a gate in the arguments": (
            q.two_teams(q.controller(args=["--feature-gates=LocalQueueMetrics=true,PriorityBoost=true"])),
            TRAIN,
            "PriorityBoost",
        ),
        "admission fair sharing": (
            red(admissionScope={"admissionMode": "UsageBasedAdmissionFairSharing"}),
            TRAIN,
            "admission fair sharing",
        ),
        "concurrent admission": (red(concurrentAdmissionPolicy={"migration": {}}), TRAIN, "concurrent"),
        "slices": (q.two_racks(), annotated("podset-slice-required-topology"), "slices"),
        "groups": (q.two_racks(), annotated("podset-group-name"), "groups"),
        "elastic": (
            q.two_teams(),
            q.with_metadata(TRAIN, annotations={f"{KUEUE}/elastic-job": "true"}),
            "elastic",
        ),
        "device quota": (q.two_teams(), q.job("train", resourceClaims=CLAIMS), "DRA"),
        "another scheduler": (q.two_teams(), q.job("train", schedulerName="volcano"), "volcano"),
        "no queues": (q.without(q.two_teams(), "ClusterQueue"), TRAIN, "ClusterQueues"),
        "no queues for a job that names one": (q.no_kueue(), TRAIN, "ClusterQueues"),
        "no namespaces": (q.without(BY_LABEL, "Namespace"), TRAIN, "Namespaces"),
        "no classes": (
            q.without(q.two_teams(), "PriorityClass"),
            q.job("t", priorityClassName="high"),
            "high",
        ),
    },
}


@pytest.mark.parametrize("confidence, case", [(level, case) for level in DOUBTS for case in DOUBTS[level]])
def test_what_is_not_modelled_lowers_the_confidence_and_is_named(gpuplan, confidence, case):
    cluster, change, word = DOUBTS[confidence][case]
    result = simulate(gpuplan, cluster, apply=change)
    assert result["confidence"] == confidence
    assert word in json.dumps(result["warnings"]) if word else result["warnings"] == []


def test_a_workload_held_by_an_admission_check_is_not_said_to_run(gpuplan):
    reserved = q.running("held", ["n1"])[0]
    reserved["status"] |= {"conditions": [q.condition("QuotaReserved", 5)]}
    reserved["status"] |= {"admissionChecks": [{"name": "capacity", "state": "Pending"}]}
    cluster = q.replaced(red(admissionChecksStrategy={"admissionChecks": [{"name": "capacity"}]}), reserved)
    result = simulate(gpuplan, cluster, "--drain", "n1")
    assert result["preempted"] == [] and bounds(result, "red")[0][3] == 8
