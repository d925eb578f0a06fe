"""`explain`'s remedies: cases worked by hand, then seeded clusters on which the test applies each itself."""

import itertools
import random
import shlex
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import pytest

from support import fleet as f
from support import queues as q
from support import waiting as w
from support.fleet import GPU
from support.past import annotated
from support.program import Gpuplan
from support.waiting import explain, names, remedies

CLASSES = {"modest": 10, "urgent": 100, "dire": 1000}
DEDICATED = {"key": "dedicated", "value": "infra", "effect": "NoSchedule"}


def counts(result):
    return {kind: each["count"] for kind, each in remedies(result).items()}


def raised(result):
    return {
        (each["name"], each["resource"]): each["amount"] for each in remedies(result)["more-quota"]["quotas"]
    }


def test_fewer_gpus_fewer_pods_or_more_nodes(gpuplan):
    """8, 5 and 3 GPUs are free: they hold four pods of 3, three of 4, or two of 5."""
    cluster = q.no_kueue(w.replica("a", "n2", 3), w.replica("b", "n3", 5), nodes=3)
    result = explain(gpuplan, cluster, q.job_set("train", 4, 5))
    assert counts(result) == {"fewer-gpus": 3, "fewer-pods": 2, "add-nodes": 2}
    assert all(each["placementChecked"] and not each["evicts"] for each in result["remedies"])


@pytest.mark.parametrize(
    "job", [q.pytorch_job("train", 3), w.ray_job("train", 4)], ids=lambda job: job["kind"]
)
def test_pods_are_taken_from_the_largest_set(gpuplan, job):
    expected = {"fewer-gpus": 4, "fewer-pods": 1 if job["kind"] == "PyTorchJob" else 2, "add-nodes": 2}
    assert counts(explain(gpuplan, q.no_kueue(), job)) == expected


def test_new_nodes_go_first_to_pods_that_are_ahead(gpuplan):
    cluster = w.full(w.pending("older", hours=3, owner=None), w.pending())
    assert counts(explain(gpuplan, cluster)) == {"add-nodes": 2}


def test_the_node_to_add_is_the_one_of_which_fewest_are_needed(gpuplan):
    cluster = q.no_kueue(q.node("n1", 4, product=f.A100), w.replica("a", "n1", 4), w.replica("b", "n2", 8))
    remedy = remedies(explain(gpuplan, cluster, q.job_set("train", 4, 4)))["add-nodes"]
    assert (remedy["name"], remedy["count"]) == ("n2", 2)


def test_a_changed_job_goes_to_the_back_of_its_queue(gpuplan):
    """With 4 GPUs it would fit, but the newer job is then the head of the strict queue."""
    held = [q.cluster_queue("red", borrow=0, queueingStrategy="StrictFIFO"), *q.running("ours", ["n1"], 4)]
    assert counts(explain(gpuplan, q.two_teams(*held, q.waiting("train"))))["fewer-gpus"] == 4
    cluster = q.two_teams(*held, q.waiting("train"), q.waiting("newer", hours=0.5))
    assert "fewer-gpus" not in counts(explain(gpuplan, cluster))


def two_flavors(*more, **spec):
    nodes = [q.node("n1", labels={"gpu": "h100"}), q.node("n2", labels={"gpu": "a100"}, spec=spec)]
    flavors = [q.flavor(nodeLabels={"gpu": "h100"})]
    flavors += [q.flavor("a100", nodeLabels={"gpu": "a100"}, nodeTaints=spec.get("taints"))]
    queue = q.cluster_queue("red", borrow=0, flavors=("h100", "a100"))
    return q.two_teams(*nodes, *flavors, queue, *q.running("ours", ["n1"]), *more)


@pytest.mark.parametrize("taints", [[], [DEDICATED]], ids=["plain", "tainted"])
def test_another_flavor(gpuplan, taints):
    cluster = two_flavors(q.waiting("train", nodeSelector={"gpu": "h100"}), taints=taints)
    remedy = remedies(explain(gpuplan, cluster))["other-flavor"]
    assert (remedy["name"], remedy["nodeSelector"], remedy["tolerations"]) == (
        "a100",
        {"gpu": "a100"},
        taints,
    )


def test_the_node_to_add_is_of_the_flavor_that_has_quota_though_the_gpus_are_the_same(gpuplan):
    """The first flavor's quota is spent, and a pod outside Kueue holds the node of the second."""
    result = explain(gpuplan, two_flavors(w.replica("b", "n2", 8), q.waiting("train")))
    assert [(each["type"], each["name"]) for each in result["remedies"]].count(("add-nodes", "n2")) == 1


def test_other_nodes_are_at_most_two_and_have_room(gpuplan):
    nodes = [q.node(f"n{i}", labels={"gpu": f"model{i}"}) for i in range(1, 6)]
    result = explain(gpuplan, w.full(*nodes, w.pending(nodeSelector={"gpu": "model1"})))
    offered = [each["nodeSelector"]["gpu"] for each in result["remedies"] if each["type"] == "other-nodes"]
    assert len(set(offered)) == 2 and set(offered) < {"model3", "model4", "model5"}


def test_a_taint_may_be_tolerated_but_not_that_of_a_node_in_trouble(gpuplan):
    def offered(taint):
        return remedies(explain(gpuplan, w.full(q.node("n3", spec={"taints": [taint]}), w.pending())))

    assert offered(DEDICATED)["other-nodes"]["tolerations"] == [DEDICATED]
    assert "other-nodes" not in offered({"key": "node.kubernetes.io/disk-pressure", "effect": "NoSchedule"})
    assert "other-nodes" not in offered({"key": "karpenter.sh/disrupted", "effect": "NoSchedule"})


def test_the_lowest_class_that_preempts(gpuplan):
    classes = [q.workload_class(*each) for each in CLASSES.items()]
    cluster = w.spent(*classes, *q.running("ours", ["n1"], priority=10), q.waiting("train"))
    remedy = remedies(explain(gpuplan, cluster))["higher-priority"]
    assert (remedy["name"], names(remedy["evicts"])) == ("urgent", ["ours"])
    never = q.replaced(cluster, q.cluster_queue("red", preemption=None))
    assert "higher-priority" not in remedies(explain(gpuplan, never))


def test_more_quota_counts_what_can_be_borrowed_and_its_command_starts_the_job(gpuplan):
    """Red uses its 8, and blue lends the 3 that it does not use."""
    cluster = w.spent(q.node("n3"), *q.running("theirs", ["n2"], 5, "blue"))
    result = explain(gpuplan, cluster, q.job("train"))
    assert raised(result) == {("red", GPU): 13}
    command = shlex.split(remedies(result)["more-quota"]["command"])
    assert q.started(gpuplan.json(*command[1:])) == {"train": {"n3": 1}}


def test_more_quota_is_not_offered_without_nodes_for_it(gpuplan):
    assert "more-quota" not in remedies(explain(gpuplan, w.spent(q.waiting("train"))))


def test_every_quota_that_binds_is_raised(gpuplan):
    queue = q.cluster_queue("red", {GPU: 4, "cpu": 10, "memory": "100Gi"}, cohortName=None)
    job = q.job("train", limits={"cpu": "12500m", "memory": "64Gi"})
    result = explain(gpuplan, q.two_teams(queue, f.quota("red", 6, 0)), job)
    assert raised(result) == {("red", GPU): 8, ("red", "cpu"): 13, ("red/limits", f"requests.{GPU}"): 8}


def test_a_resource_quota_is_raised_even_if_the_nodes_were_not_read(gpuplan):
    result = explain(gpuplan, [f.quota("red", 8, 4), w.replica("ours", "n1", 4, "red")], q.plain_job("train"))
    assert raised(result) == {("red/limits", f"requests.{GPU}"): 12}
    assert not any(each["placementChecked"] for each in result["remedies"])


def crowded(kept):
    """One full node. Its holders are named for their GPUs, and the largest may be `kept` until a day."""
    five = annotated(w.replica("five", "n1", 5), **q.stated({"keep_until": kept}))
    return q.no_kueue(w.replica("one", "n1", 1), w.replica("two", "n1", 2), five, nodes=1)


@pytest.mark.parametrize(
    "gpus, idle, kept, ended",
    [
        (2, {"one", "two", "five"}, None, ["two"]),
        (3, {"one", "two", "five"}, None, ["five"]),
        (6, {"one", "two", "five"}, None, ["five", "one"]),
        (3, {"one", "two"}, None, ["one", "two"]),
        (4, {"one", "two"}, None, []),
        (3, {"one", "two", "five"}, "2026-03-03", ["one", "two"]),
        (3, {"one", "two", "five"}, "2026-03-02", ["five"]),
        (1, None, None, []),
    ],
)
def test_the_fewest_idle_holders_and_then_the_fewest_gpus(gpuplan, gpus, idle, kept, ended):
    result = explain(gpuplan, crowded(kept), q.plain_job("train", gpus=gpus), idle)
    assert sorted(names(remedies(result).get("free-idle", {"workloads": []})["workloads"])) == ended


def test_an_idle_holder_of_quota_is_freed_but_not_one_that_has_just_started(gpuplan):
    cluster = w.spent(q.waiting("train"))
    assert names(remedies(explain(gpuplan, cluster, idle={"ours"}))["free-idle"]["workloads"]) == ["ours"]
    young = q.replaced(cluster, *q.running("ours", ["n1"], hours=1))
    assert "free-idle" not in remedies(explain(gpuplan, young, idle={"ours"}))


def test_of_many_idle_holders_only_enough_are_freed(gpuplan):
    holders = {f"h{i}": f"n{i % 2 + 1}" for i in range(16)}
    cluster = q.no_kueue(*(w.replica(name, on, 1) for name, on in holders.items()), w.pending(gpus=3))
    ended = names(remedies(explain(gpuplan, cluster, idle=set(holders)))["free-idle"]["workloads"])
    assert len(ended) == 3 and len({holders[name] for name in ended}) == 1


def moved(result):
    return sorted(each["name"] for each in remedies(result).get("move-pods", {"pods": []})["pods"])


PAIR = [w.replica("x", "n2", 1), w.replica("y", "n2", 1)]


@pytest.mark.parametrize(
    "holders, pods",
    [
        ([w.replica("a", "n1", 3)], ["a-0"]),
        ([w.replica("a", "n1", 7)], []),
        ([annotated(w.replica("a", "n1", 3), keep_until="2026-12-31")], ["x-0", "y-0"]),
        ([w.replica("a", "n1", 3, nodeSelector={q.HOST: "n1"})], ["x-0", "y-0"]),
        ([q.pod(f"gang-{i}", "n1", 3 * i, "blue", owner="PyTorchJob/gang") for i in (0, 1)], ["x-0", "y-0"]),
    ],
    ids=["fewest", "no room", "kept", "pinned", "gang"],
)
def test_pods_to_move(gpuplan, holders, pods):
    assert moved(explain(gpuplan, q.no_kueue(*holders, *PAIR, w.pending()))) == pods


def test_two_nodes_are_cleared_for_two_pods(gpuplan):
    cluster = q.no_kueue(*(w.replica(f"s{i}", f"n{i}", i) for i in (1, 2, 3)), nodes=3)
    assert len(moved(explain(gpuplan, cluster, q.job_set("train", 2)))) == 2


@dataclass
class Case:
    """A cluster, and red's job "train", which waits in it or is still a manifest."""

    others: list
    idle: set
    has_kueue: bool
    pods: int
    gpus: int
    selector: dict
    hours: float = None  # How long it has waited.
    priority: str = None
    tolerations: tuple = ()

    def job(self):
        """Its manifest, its Workload or its pods."""
        size, spec = (self.pods, self.gpus), {"nodeSelector": self.selector, "tolerations": self.tolerations}
        if self.hours is None:
            queue = "main" if self.has_kueue else None
            return [q.job("train", *size, queue=queue, priority=self.priority, **spec)]
        if self.has_kueue:
            return [
                q.waiting("train", *size, hours=self.hours, priority=CLASSES.get(self.priority, 0), **spec)
            ]
        return [w.pending(f"train-{i}", self.gpus, hours=self.hours, **spec) for i in range(self.pods)]

    def ask(self, gpuplan, idle=None):
        if self.hours is None:
            return explain(gpuplan, self.others, self.job(), idle)
        return explain(gpuplan, self.others + self.job(), idle=idle)

    def resubmitted(self, **changes):
        return replace(self, hours=None, **changes)

    def plus(self, *objects):
        return replace(self, others=q.replaced(self.others, *objects))

    def less(self, jobs):
        """A ResourceQuota's stated use falls with them."""
        left = [item for item in self.others if w.job_of(item) not in jobs]
        hard = [
            int(item["spec"]["hard"][f"requests.{GPU}"]) for item in left if item["kind"] == "ResourceQuota"
        ]
        return replace(self, others=q.replaced(left, *(red_quota(each, left) for each in hard)))

    def all(self, kind):
        return [item for item in self.others if item["kind"] == kind]


def red_quota(hard, objects):
    pods = [item for item in objects if item["kind"] == "Pod" and item["metadata"]["namespace"] == "red"]
    return f.quota("red", hard, sum(map(w.gpus_of, pods)))


def seeded(seed):
    rng = random.Random(seed)
    has_kueue = seed % 2 == 0
    models = {
        f"n{i + 1}": model for i, model in enumerate(["h100", "h100", rng.choice(["h100", "a100"]), "a100"])
    }
    nodes = [q.node(name, labels={"gpu": model}) for name, model in models.items()]
    others, holders = [], []
    for on, model in models.items():
        free = 8
        for _ in range(rng.choice([0, 1, 1, 2, 2]) if model == "a100" else rng.randint(1, 2)):
            name, ns, gpus = f"h{len(holders)}", rng.choice(["red", "blue"]), min(free, rng.randint(1, 6))
            if not gpus:
                break
            free -= gpus
            holders.append(name)
            if has_kueue and rng.random() < 0.8:
                hours, priority = 4 + len(holders), rng.choice([0, 10, 100])
                others += q.running(name, [on], gpus, ns, hours, priority, nodeSelector={"gpu": model})
                others[-2]["status"]["admission"]["podSetAssignments"][0]["flavors"] = {GPU: model}
            else:
                others.append(w.replica(name, on, gpus, ns))
    hours = rng.choice([None, 2])
    if has_kueue:
        others += [q.flavor(model, nodeLabels={"gpu": model}) for model in ("h100", "a100")]
        others += [q.workload_class(*each) for each in CLASSES.items()]
        for team in ("red", "blue"):
            policy = {"queueingStrategy": rng.choice(["StrictFIFO", "BestEffortFIFO"])}
            policy |= {
                "borrow": rng.choice([None, 0, 4]),
                "preemption": rng.choice([None, q.RECLAIMS, q.RECLAIMS]),
            }
            others.append(q.cluster_queue(team, rng.choice([6, 8, 12]), flavors=("h100", "a100"), **policy))
        others += [q.waiting("rival", 1, rng.randint(2, 8), hours=rng.choice([1, 3]))] * (rng.random() < 0.3)
    else:
        others += [w.pending("rival", 8, hours=rng.choice([1, 3]), owner=None, ns="blue")] * (
            rng.random() < 0.2
        )
        others += [red_quota(rng.randint(8, 20), others)] * (hours is None and rng.random() < 0.5)
    cluster = (q.two_teams if has_kueue else q.no_kueue)(*nodes, *others)
    idle = {name for name in holders if rng.random() < 0.5}
    selector = rng.choice([{}, {"gpu": "h100"}, {"gpu": "h100"}])
    return Case(cluster, idle, has_kueue, rng.choice([1, 1, 2, 3]), rng.randint(4, 8), selector, hours)


def with_nodes(case, like, count):
    (node,) = [each for each in case.all("Node") if each["metadata"]["name"] == like]
    return case.plus(
        *(q.node(f"{like}-{i}", labels={"gpu": node["metadata"]["labels"]["gpu"]}) for i in range(count))
    )


def with_quota(case, figure, amount):
    if figure["kind"] == "ResourceQuota":
        return case.plus(red_quota(amount, case.others))
    (queue,) = [each for each in case.all("ClusterQueue") if each["metadata"]["name"] == figure["name"]]
    (group,) = queue["spec"]["resourceGroups"]
    flavors = [
        {**each, "resources": [{**each["resources"][0], "nominalQuota": amount}]}
        if each["name"] == figure["flavor"]
        else each
        for each in group["flavors"]
    ]
    return case.plus(q.with_spec(queue, resourceGroups=[{**group, "flavors": flavors}]))


def with_moves(gpuplan, case, pods):
    """As the remedy says: cordon, delete, and uncordon. None if they do not all run again."""
    sources = {pod["spec"]["nodeName"] for pod in pods}
    cordoned = [q.with_spec(n, unschedulable=True) for n in case.all("Node") if w.job_of(n) in sources]
    waiting = [p for p in case.others + case.job() if p["kind"] == "Pod" and "nodeName" not in p["spec"]]
    in_turn = sorted(waiting, key=lambda pod: pod["metadata"]["creationTimestamp"]) + list(pods)
    left = q.without([item for item in case.others if item not in in_turn], "Workload", "ResourceQuota")
    anew = [
        q.with_spec(q.manifest("v1", "Pod", f"p{i}", spec=p["spec"]), nodeName=None)
        for i, p in enumerate(in_turn)
    ]
    placed = q.started(q.simulate(gpuplan, q.replaced(left, *cordoned), submit=anew))
    homes = [min(placed.get(f"p{i}", [None])) for i in range(len(in_turn))]
    bound = [q.with_spec(pod, nodeName=on) for pod, on in zip(in_turn, homes) if w.job_of(pod) != "train"]
    is_done = all(on for pod, on in zip(in_turn, homes) if pod in pods)
    return case.plus(*bound) if is_done else None


def subsets(items, most):
    return [each for size in range(1, most + 1) for each in itertools.combinations(items, size)]


def applied(gpuplan, case, remedy):
    """The case with the remedy, then with each smaller one of its kind."""
    kind, count = remedy["type"], remedy["count"]
    if kind == "fewer-gpus":
        return [case.resubmitted(gpus=each) for each in range(count, case.gpus)]
    if kind == "fewer-pods":
        return [case.resubmitted(pods=each) for each in range(count, case.pods)]
    if kind in ("other-flavor", "other-nodes"):
        return [case.resubmitted(selector=remedy["nodeSelector"], tolerations=remedy["tolerations"])]
    if kind == "higher-priority":
        lower = [name for name in reversed(CLASSES) if CLASSES[name] <= CLASSES[remedy["name"]]]
        return [replace(case, priority=name) for name in lower]
    if kind == "add-nodes":
        fewer = itertools.product(["n1", "n4"], range(1, count))
        return [with_nodes(case, *each) for each in [(remedy["name"], count), *fewer]]
    if kind == "more-quota":
        (figure,) = remedy["quotas"]
        amounts = range(figure["amount"], max(figure["amount"] - 4, -1), -1)
        return [with_quota(case, figure, amount) for amount in amounts]
    bound = [pod for pod in case.all("Pod") if w.gpus_of(pod) and "nodeName" in pod["spec"]]
    if kind == "free-idle":
        held = {w.job_of(pod): w.gpus_of(pod) for pod in bound}
        ended = names(remedy["workloads"])
        assert set(ended) <= case.idle
        least = count, sum(map(held.get, ended))
        fewer = [s for s in subsets(sorted(case.idle), count) if (len(s), sum(map(held.get, s))) < least]
        return [case.less(each) for each in [ended, *fewer]]
    assert kind == "move-pods"
    chosen = [pod for pod in bound if pod["metadata"]["name"] in {each["name"] for each in remedy["pods"]}]
    return [with_moves(gpuplan, case, each) for each in [chosen, *subsets(bound, count - 1)]]


@pytest.mark.exhaustive
def test_every_remedy_starts_the_job_and_no_smaller_one_of_its_kind_does(tmp_path):
    def tried(seed):
        gpuplan, case = Gpuplan(tmp_path / str(seed)), seeded(seed)
        return [
            (
                seed,
                remedy,
                [bool(each and each.ask(gpuplan)["starts"]) for each in applied(gpuplan, case, remedy)],
            )
            for remedy in case.ask(gpuplan, case.idle)["remedies"]
        ]

    with ThreadPoolExecutor(4) as pool:
        trials = list(itertools.chain(*pool.map(tried, range(120))))
    assert [
        (seed, r["description"], starts) for seed, r, starts in trials if not starts[0] or any(starts[1:])
    ] == []
    seen = Counter(remedy["type"] for _, remedy, _ in trials)
    assert len(seen) == 9 and min(seen.values()) >= 3, seen
