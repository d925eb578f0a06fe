"""The twin against a real kube-scheduler, on random clusters.

The API server holds the nodes and pods of one cluster at a time. Each pod is first simulated on what the
server has, and then created there.
"""

import json
import os
import re
from collections import Counter, namedtuple

import pytest

from support import fleet as f
from support import placement_cases as cases
from support.program import Gpuplan
from support.servers import ApiServer, Scheduler, path_of, shipped_rules

CLUSTERS = int(os.environ.get("GPUPLAN_TEST_CLUSTERS", 145))
SCORE = re.compile(r'final score for pod".* pod="\w+/(\S+)" node="(\S+)" score=(\d+)')

# `nodes` are those that share the best score: none if the pod waits, and several if lots are drawn.
Decision = namedtuple("Decision", "nodes victims why")
Case = namedtuple("Case", "command real twin live")


def simulate(gpuplan, *flags):
    result = gpuplan.json("simulate", *flags)
    assert len(result["started"]) + len(result["waiting"]) == 1
    nodes = {node["name"] for job in result["started"] for node in job["nodes"]}
    victims = {job["workload"].removeprefix("Pod/") for job in result["preempted"]}
    return Decision(nodes, victims, [job["reasons"] for job in result["waiting"]])


class Stage:
    """Changes the cluster, and keeps the server's own copy of each object for a dump."""

    def __init__(self, api, scheduler, marker):
        self.admin, self.scheduler, self.marker = api.connect(), scheduler, marker
        self.api, self.watcher = api, api.connect()
        self.objects, self.marks = {}, 0

    def keep(self, *stored):
        self.objects |= {path_of(item): item for item in stored}

    def clear(self):
        """Through etcd, which is many times faster. Watchers are told of each object all the same."""
        for folder in [f"pods/{ns}" for ns in cases.NAMESPACES] + ["minions"]:
            self.api.etcd.delete_under(f"{self.api.prefix}/{folder}")
        self.objects = {}

    def catch_up(self, *nodes):
        """The scheduler takes the events of a kind in order, so once it logs this one it knows the rest."""
        self.marks += 1
        mark = {"metadata": {"annotations": {"mark": str(self.marks)}}}
        for item in (self.marker, *nodes):
            self.version = self.admin.call("PATCH", path_of(item), mark)["metadata"]["resourceVersion"]
        updates = [f'"Update event for node" node="{node["metadata"]["name"]}"' for node in nodes]
        self.scheduler.read_until('"Update event for scheduled pod" pod="default/marker"', *updates)

    def pod_events(self):
        try:
            watch = self.watcher.begin("GET", f"/api/v1/pods?watch=true&resourceVersion={self.version}")
            yield from ((event["type"], event["object"]) for event in map(json.loads, watch))
        finally:
            self.watcher.close()

    def schedule(self, pod, order):
        """The scheduler's first decision. The pod stays if it is placed."""
        name, victims = pod["metadata"]["name"], set()
        self.admin.create(pod)
        for change, seen in self.pod_events():
            if change == "DELETED":
                victims.add(seen["metadata"]["name"])
            if seen["metadata"]["name"] == name and "conditions" in seen["status"]:
                break
        if "nominatedNodeName" in seen["status"]:
            return Decision({seen["status"]["nominatedNodeName"]}, victims, "")
        if "nodeName" not in seen["spec"]:
            (refusal,) = seen["status"]["conditions"]
            assert refusal["reason"] == "Unschedulable", refusal
            self.admin.call("DELETE", path_of(pod))
            return Decision(set(), victims, refusal["message"])
        self.keep(self.admin.call("PATCH", f"{path_of(pod)}/status", {"status": cases.started(order)}))
        for claim in pod["spec"].get("resourceClaims", []):
            claims = f"/apis/{cases.DRA}/namespaces/{pod['metadata']['namespace']}/resourceclaims"
            self.keep(self.admin.call("GET", f"{claims}/{claim['resourceClaimName']}"))
        # With one node to choose from, it scores none.
        node, logged = seen["spec"]["nodeName"], SCORE.findall(self.scheduler.read_until())
        scores = {host: int(score) for of, host, score in logged if of == name} or {node: 0}
        best = {host for host in scores if scores[host] == max(scores.values())}
        assert node in best
        return Decision(best, victims, scores)


def play(cluster, stage, gpuplan, also_live):
    stage.keep(*map(stage.admin.create, cluster.nodes + cluster.residents))
    for i, pod in enumerate(cluster.newcomers):
        stage.catch_up(*cluster.nodes[:1] if i == 0 else [])
        name = pod["metadata"]["name"]
        submit = ["--submit", gpuplan.write(f"{name}.json", pod)]
        dump = ["-f", gpuplan.write(f"{name}-cluster.json", list(stage.objects.values()))]
        twin = simulate(gpuplan, *submit, *dump)
        live = simulate(gpuplan, *submit, "--strict") if also_live else None
        real = stage.schedule(pod, 30 + i)
        yield Case(" ".join(map(str, ["gpuplan simulate", *submit, *dump])), real, twin, live)
        # What follows would differ from run to run: by the lot, or by when the pod is tried again.
        if len(real.nodes) > 1 or real.victims:
            break


@pytest.fixture(scope="module")
def played(tmp_path_factory, etcd, certificates):
    folder = tmp_path_factory.mktemp("placement")
    clusters = [cases.Cluster(seed) for seed in range(CLUSTERS)]
    gpuplan, results = Gpuplan(folder), []
    with ApiServer(folder, etcd, certificates) as api:
        api.allow("readers", shipped_rules())
        gpuplan.write(".kube/config", api.kubeconfig("reader"))
        common = api.create(*cases.common_objects())
        # Nothing tells when the scheduler has seen a slice or a claim, so all are there before it starts.
        # Each belongs to the nodes or pods of one cluster, by name.
        devices = [api.create(*cluster.device_objects) for cluster in clusters]
        (marker,) = api.create(f.pod("marker", on="nowhere", gpus=0, ns="default"))
        with Scheduler(folder, api) as scheduler:
            scheduler.read_until('"Add event for scheduled pod"')
            stage = Stage(api, scheduler, marker)
            for i, cluster in enumerate(clusters):
                stage.keep(*common, *devices[i])
                results += play(cluster, stage, gpuplan, also_live=i < len(cases.TOPICS))
                stage.clear()
    return results


def assert_none(disagreements):
    lines = [f"{case.command}\n  real: {case.real}\n  twin: {case.twin}" for case in disagreements]
    assert not lines, "\n".join(lines)


def test_a_pod_is_placed_if_and_only_if_kube_scheduler_places_it(played):
    assert_none(case for case in played if bool(case.twin.nodes) != bool(case.real.nodes))


def test_the_node_is_one_that_kube_scheduler_ranks_first(played):
    assert_none(case for case in played if case.real.nodes and not case.twin.nodes <= case.real.nodes)


def test_the_same_pods_are_evicted(played):
    assert_none(case for case in played if case.twin.victims != case.real.victims)


def test_reading_the_server_gives_what_its_dump_gives(played):
    both = [case for case in played if case.live]
    assert len(both) >= 20
    assert [case.live for case in both] == [case.twin for case in both]


def test_the_cases_have_every_outcome_and_every_refusal(played):
    refusals = [
        "Insufficient cpu",
        "Insufficient memory",
        f"Insufficient {f.GPU}",
        "Too many pods",
        "untolerated taint",
        "were unschedulable",
        "node affinity/selector",
        "free ports",
        "match pod affinity rules",
        "match pod anti-affinity rules",
        "existing pods anti-affinity rules",
        "topology spread constraints",
        "cannot allocate all claims",
    ]
    seen = Counter()
    for real in (case.real for case in played):
        if not real.nodes:
            seen.update(["waits", *(words for words in refusals if words in real.why)])
        elif real.victims:
            seen["evicts"] += 1
        else:
            seen["fits"] += 1
            seen["wins by score"] += len(real.nodes) == 1 < len(real.why)
    assert len(played) >= 400
    assert min(seen["waits"], seen["fits"], seen["wins by score"]) >= 100 and seen["evicts"] >= 25
    assert [words for words in refusals if seen[words] < 5] == []
