"""What `explain` says beside the blocker: the place in line, who is in the way, and similar jobs' waits."""

import pytest

from support import fleet as f
from support import queues as q
from support import waiting as w
from support.past import HOUR, MINUTE
from support.results import rules
from support.waiting import explain, names


def test_the_place_in_a_queue_is_by_priority_and_then_age(gpuplan):
    others = [
        q.waiting("older", hours=3),
        q.waiting("newer", hours=0.5),
        q.waiting("other", ns="blue", hours=9),
    ]
    others += [q.waiting("vip", 3, hours=0.25, priority=100), q.waiting("lowly", hours=9, priority=-1)]
    result = explain(gpuplan, w.spent(*others, q.waiting("train")))
    assert (result["position"], result["queueLength"]) == (3, 5)
    ahead = [(q.name_of(each), each["gpus"], each["waitSeconds"]) for each in result["ahead"]]
    assert ahead == [("vip", 24, 15 * MINUTE), ("older", 8, 3 * HOUR)]
    assert explain(gpuplan, w.spent(*others), q.job("train"))["position"] == 4


def test_pods_queue_with_those_that_want_the_same_resource(gpuplan):
    others = [w.pending("older", hours=3, owner=None), w.pending("newer", hours=0.5, owner=None)]
    others += [w.pending("cpu", 0, hours=9, owner=None, limits={"cpu": 500})]
    others += [w.pending("vip", 9, hours=0.1, owner=None, priority=1000)]
    result = explain(gpuplan, w.full(*others, w.pending()))
    assert (result["position"], result["queueLength"], names(result["ahead"])) == (3, 4, ["vip", "older"])


def test_idle_holders_are_first_in_the_way_and_then_borrowers(gpuplan):
    queues = [q.cluster_queue("red", 12, preemption=None), q.cluster_queue("blue", 4)]
    queues += [q.cluster_queue("green", cohortName=None), q.local_queue("green"), q.node("n3")]
    held = q.running("busy", ["n1"], 7, hours=5) + q.running("dozing", ["n1"], 1, hours=5)
    held += q.running("borrower", ["n2"], 5, "blue", 5) + q.running("apart", ["n3"], ns="green", hours=5)
    result = explain(gpuplan, q.two_teams(*queues, *held, q.waiting("train")), idle={"dozing", "apart"})
    rows = [
        (q.name_of(each), each["gpus"], each["borrows"], each["utilization"]) for each in result["inTheWay"]
    ]
    assert rows == [("dozing", 1, False, 0), ("borrower", 5, True, 0.8), ("busy", 7, False, 0.8)]
    assert [each["idleSeconds"] for each in result["inTheWay"]] == [
        pytest.approx(3 * HOUR, abs=60),
        None,
        None,
    ]


def test_only_holders_of_nodes_that_suit_it_are_in_the_way(gpuplan):
    cluster = w.full(q.node("n2", labels={"gpu": "h100"}), w.pending(nodeSelector={"gpu": "h100"}))
    assert names(explain(gpuplan, cluster)["inTheWay"]) == ["b"]


@pytest.mark.parametrize(
    "cluster, job, fits",
    [
        (w.spent(), q.job("train", 2), True),
        (w.spent(q.cluster_queue("red", borrow=7)), q.job("train", 2), False),
        (w.spent(q.cluster_queue("red", 99)), q.job("train", 3), False),
        (w.full(), q.plain_job("train", gpus=9), False),
        (w.full(q.node("n3", ready=False)), q.job_set("train", 3), True),
        (w.full(f.quota("red", 7, 0)), q.plain_job("train"), False),
        (w.growing()[:-1], q.job_set("train", 4), True),
        (w.growing()[:-1], q.job_set("train", 5), False),
    ],
)
def test_whether_it_can_ever_fit(gpuplan, cluster, job, fits):
    result = explain(gpuplan, cluster, job)
    assert (result["starts"], result["canEverFit"], not result["reasonsAlone"]) == (False, fits, fits)
    assert rules(result) == ["job-blocked" if fits else "job-never-starts"]


def recent(result):
    return tuple(
        result["recentWaits"][key] for key in ("count", "medianSeconds", "p90Seconds", "stillWaiting")
    )


def test_recent_waits_are_those_of_similar_jobs_in_its_queue(gpuplan):
    similar = [w.waited(f"past{i}", 6 * i) for i in range(1, 9)]
    similar += [w.waited("half", 60, gpus=4), w.waited("twice", 600, 13, pods=2), q.waiting("patient")]
    unlike = [w.waited("small", 900, gpus=3), w.waited("large", 900, gpus=17), w.waited("old", 900, 15)]
    unlike += [w.waited("foreign", 900, ns="blue"), q.waiting("little", gpus=1)]
    cluster = q.two_teams(*q.running("greedy", ["n1"], 1), *similar, *unlike, q.waiting("train"))
    assert recent(explain(gpuplan, cluster)) == (10, 33 * MINUTE, HOUR, 1)


def test_without_kueue_a_jobs_wait_is_that_of_its_slowest_pod(gpuplan):
    def placed(job, index, on, minutes):
        pod = w.created(q.pod(f"{job}-{index}", on, 4, "blue", owner=f"Job/{job}"), 2 + minutes / 60)
        return w.with_status(pod, conditions=[q.condition("PodScheduled", 2)])

    pods = [
        placed("a", 0, "n1", 6),
        placed("a", 1, "n1", 30),
        placed("b", 0, "n2", 12),
        placed("c", 0, "n2", 0),
    ]
    assert recent(explain(gpuplan, q.no_kueue(*pods, w.pending()))) == (3, 12 * MINUTE, 30 * MINUTE, 0)
    assert recent(explain(gpuplan, w.full(w.pending()))) == (0, None, None, 0)
