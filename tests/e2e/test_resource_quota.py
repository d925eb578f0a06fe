"""The twin against a real API server's admission, in namespaces with random quotas and LimitRanges.

The real quota controller counts what is in use. Each pod is first simulated, and then created.
"""

import os
from collections import Counter, namedtuple

import pytest

from support import fleet as f
from support import quota_cases as cases
from support.placement_cases import manifest, priority_class
from support.program import Gpuplan
from support.servers import ApiServer, Component, collection_of, path_of, shipped_rules

NAMESPACES = int(os.environ.get("GPUPLAN_TEST_NAMESPACES", 130))
REFUSALS = {
    "exceeded quota": "quota",
    "must specify": "unstated",
    "usage per Container": "range",
    "must be less than or equal to": "range",  # A request above the default limit.
}

# `twin` says for each way of asking whether the pod started.
Case = namedtuple("Case", "command outcome message twin")


def common_objects():
    """One node has room for every pod, so only admission can hold one back."""
    resources = [*cases.AMOUNTS, "hugepages-2Mi", "pods", f.GPU, cases.MIG]
    capacity = {
        name: "1000Ti" if name in ("memory", "ephemeral-storage", "hugepages-2Mi") else 10_000
        for name in resources
    }
    overhead = {"podFixed": {"cpu": "250m", "memory": "512Mi"}}
    return [
        f.node("vast", product=None, capacity=capacity),
        manifest("node.k8s.io/v1", "RuntimeClass", "sandbox", handler="kata", overhead=overhead),
        *(priority_class(name, 100) for name in cases.CLASSES),
    ]


def count_usage(api, admin, folder):
    """The controller is stopped afterwards, so that only admission writes to the quotas."""

    def has_counted():
        quotas = admin.call("GET", "/api/v1/resourcequotas")["items"]
        return all(
            quota["status"].get("hard")
            and quota["status"].get("used", {}).keys()
            >= quota["spec"]["hard"].keys() - set(cases.ENFORCE_NOTHING)
            for quota in quotas
        )

    with Component(folder, "kube-controller-manager", api, "--controllers=resourcequota") as controller:
        controller.wait_until(has_counted, pause=0.3)
    # Admission reads quotas from a cache that follows them in order: wait until it knows a later one.
    api.create(f.quota("default", hard=0, used=0))
    probe = f.pod("probe", ns="default")
    api.wait_until(lambda: admin.attempt("POST", f"{collection_of(probe)}?dryRun=All", probe)[0] == 403)


def starts(gpuplan, pod, *flags):
    result = gpuplan.json("simulate", *flags)
    started, waiting = (
        [job for job in result[part] if job["workload"] == f"Pod/{pod['metadata']['name']}"]
        for part in ("started", "waiting")
    )
    assert len(started + waiting) == 1
    return bool(started)


def play(namespace, objects, admin, gpuplan, also_live):
    manifests = gpuplan.write(f"{namespace.name}-policy.json", namespace.quotas + namespace.limit_ranges)
    for pod in namespace.newcomers:
        name = f"{namespace.name}-{pod['metadata']['name']}"
        policy = [admin.call("GET", path_of(item)) for item in namespace.quotas + namespace.limit_ranges]
        submit = ["--submit", gpuplan.write(f"{name}.json", pod)]
        submit_on_dump = [*submit, "-f", gpuplan.write(f"{name}-cluster.json", objects)]
        as_read = [*submit_on_dump, "-f", gpuplan.write(f"{name}-policy.json", policy)]
        twin = {
            "as read": starts(gpuplan, pod, *as_read),
            "applied": starts(gpuplan, pod, *submit_on_dump, "--apply", manifests),
        }
        if also_live:
            twin["live"] = starts(gpuplan, pod, *submit, "--strict")
        status, reply = admin.attempt("POST", collection_of(pod), pod)
        if status == 201:
            objects.append(reply)
            outcome, message = "created", ""
        else:
            message = reply["message"]
            outcome = next((kind for words, kind in REFUSALS.items() if words in message), None)
            assert outcome, message
        yield Case(" ".join(map(str, ["gpuplan simulate", *as_read])), outcome, message, twin)


@pytest.fixture(scope="module")
def played(tmp_path_factory, etcd, certificates):
    folder = tmp_path_factory.mktemp("quotas")
    namespaces = [cases.Namespace(seed) for seed in range(NAMESPACES)]
    gpuplan, results = Gpuplan(folder), []
    with ApiServer(folder, etcd, certificates, enforces_quotas=True) as api:
        api.allow("readers", shipped_rules())
        gpuplan.write(".kube/config", api.kubeconfig("reader"))
        common, admin = api.create(*common_objects()), api.connect()
        # The pods come before the rules, so some namespaces hold more than their quota allows.
        held = [[admin.create(item) for item in (f.namespace(ns.name), *ns.residents)] for ns in namespaces]
        api.create(*(item for ns in namespaces for item in ns.limit_ranges))
        api.create(*(item for ns in namespaces for item in ns.quotas))
        count_usage(api, admin, folder)
        for i, namespace in enumerate(namespaces):
            results += play(namespace, common + held[i], admin, gpuplan, also_live=i < 5)
    return results


def assert_agreement(played, way):
    lines = [
        f"{case.command}\n  real: {case.outcome} {case.message}\n  twin starts it: {case.twin}"
        for case in played
        if case.twin[way] != (case.outcome == "created")
    ]
    assert not lines, "\n".join(lines)


def judged_by_quota(played):
    return [case for case in played if case.outcome != "range"]


def test_a_pod_starts_if_and_only_if_the_api_server_creates_it(played):
    assert_agreement(judged_by_quota(played), "as read")


def test_a_quota_that_is_applied_counts_the_pods_as_the_controller_does(played):
    assert_agreement(judged_by_quota(played), "applied")


@pytest.mark.parametrize("way", ["as read", "applied"])
def test_a_pod_outside_its_limit_range_does_not_start(played, way):
    assert_agreement([case for case in played if case.outcome == "range"], way)


def test_reading_the_server_gives_what_its_dump_gives(played):
    both = [case.twin for case in played if "live" in case.twin]
    assert [twin["live"] for twin in both] == [twin["as read"] for twin in both]
    assert {twin["live"] for twin in both} == {True, False}


def test_the_cases_have_every_outcome_and_exceed_every_kind_of_key(played):
    seen = Counter(case.outcome for case in played)
    assert seen["created"] >= 100 and seen["quota"] >= 75 and seen["unstated"] >= 25 and seen["range"] >= 10
    limited = [case.message.split("limited: ")[1] for case in played if case.outcome == "quota"]
    keys = {entry.split("=")[0] for entries in limited for entry in entries.split(",")}
    assert keys >= {*cases.COUNTS, *cases.COMPUTE, f"requests.{f.GPU}"} and len(keys & set(cases.OTHERS)) >= 3
    assert not keys & set(cases.ENFORCE_NOTHING)
