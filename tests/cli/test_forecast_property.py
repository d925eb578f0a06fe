"""Each action of `forecast` is made in the input, which must then break where the action said."""

import itertools
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from pytest import approx

from support import fleet as f
from support import queues as q
from support import serving as s
from support.fleet import GPU
from support.program import Gpuplan
from support.serving_plans import Cluster, Service, forecast, notebook, training
from support.waiting import gpus_of

SEEDS = [*range(48), 257]  # The last takes a second pass of trimming.
PRODUCTS = {"h": f.H100, "a": f.A100}
MODELS = {"chat": ("h", 4), "code": ("h", 2), "embed": ("h", 1), "rank": ("a", 1), "speech": ("a", 3)}
HARD = f"requests.{GPU}"
RESIZED = {"max-replicas": "most", "min-replicas": "least", "replicas": "wanted"}
BUYING = ("add-nodes", "pool-limit")


def all_of(cluster, kind):
    return [item for item in cluster.others if item["kind"] == kind]


def used(cluster):
    """Of the quota, which counts the pods that wait too."""
    pods = [item for item in cluster.objects() if item["kind"] == "Pod"]
    return sum(gpus_of(pod) for pod in pods if pod["metadata"]["namespace"] == "ml")


def seeded_cluster(rng, name):
    free = {f"{kind}{i}": 8 for kind in rng.choice(["h", "ha"]) for i in range(rng.randint(1, 3))}
    grows = rng.random() < 0.25
    others = [
        (q.pool_node if grows and on[0] == "h" else q.node)(
            on, labels={"gpu": on[0]}, product=PRODUCTS[on[0]]
        )
        for on in free
    ]
    most = 8 * (sum(on[0] == "h" for on in free) + rng.randint(0, 1))
    others += [q.node_pool(limits={GPU: most}, labels={"gpu": "h"})] * grows

    def place(kind, gpus):
        room = [on for on in free if on[0] in kind and free[on] >= gpus]
        if not room:
            return None
        on = rng.choice(room)
        free[on] -= gpus
        return on

    services, idle = [], []
    for model in rng.sample(sorted(MODELS), 4):
        kind, gpus = MODELS[model]
        on = list(filter(None, (place(kind, gpus) for _ in range(rng.randint(1, 3)))))
        capacity = rng.choice([8, 10, 25])
        scaling = {"most": rng.choice([None, len(on) + 1, 30, 30]), "capacity": capacity}
        scaling["target"] = capacity * rng.choice([1, 1, 1, 0.75, 2])
        rate = capacity * len(on) * rng.uniform(0.2, 1)
        pinned = {"nodeSelector": {"gpu": kind}}
        services += [Service(model, on, rate, gpus, options=pinned, **scaling)] * bool(on)
    for i in range(rng.randint(0, 4)):
        make, gpus = rng.choice([training, notebook]), rng.randint(1, 4)
        if on := place("ha", gpus):
            others += make(f"holder{i}", on, gpus, ns=rng.choice(["ml", "lab"]))
            idle += [f"holder{i}"] * (make is notebook and rng.random() < 0.8)
    if rng.random() < 0.15:
        others += training("waits", None, 8, ns="lab", nodeSelector={"gpu": "h"})
    cluster = Cluster(others, services, name, tuple(idle) or None)
    has_quota = rng.random() < 0.35
    return cluster.plus(*[f.quota("ml", used(cluster) + rng.randint(0, 6), used(cluster))] * has_quota)


def seeded(seed):
    rng = random.Random(seed)
    names = ["east", "west", "north"][: rng.randint(1, 3)]
    return {name: seeded_cluster(rng, name) for name in names}, rng.choice([40, 80, 150, 250])


def with_change(cluster, kind, change):
    if kind in RESIZED:
        return cluster.changed(q.name_of(change), **{RESIZED[kind]: change["to"]})
    if kind == "quota":
        return cluster.plus(f.quota("ml", change["to"], 0))
    if kind == "free-idle":
        name = q.name_of(change)
        assert name in cluster.idle
        return replace(
            cluster, others=[i for i in cluster.others if not i["metadata"]["name"].startswith(name)]
        )
    if kind == "pool-limit":
        (pool,) = all_of(cluster, "NodePool")
        return cluster.plus(
            q.with_spec(pool, limits={GPU: pool["spec"]["limits"][GPU] + 8 * change["nodes"]})
        )
    assert kind == "add-nodes"
    (like,) = [each for each in all_of(cluster, "Node") if each["metadata"]["name"] == change["node"]]
    names = [f"{change['node']}+{i + 1}" for i in range(change["nodes"])]
    labels = like["metadata"]["labels"]
    return cluster.plus(
        *(q.with_metadata(like, name=name, labels={**labels, q.HOST: name}) for name in names)
    )


def settled(cluster):
    """As the controllers leave it: they create the pods that are wanted, as far as the quota lets them."""
    hard = [int(item["spec"]["hard"][HARD]) for item in all_of(cluster, "ResourceQuota")]
    for service in sorted(cluster.services, key=lambda each: (-each.gpus, each.name)):
        allowed = [(each - used(cluster)) // service.gpus for each in hard]
        more = min([max(service.wanted, min(service.least, service.most or 1)) - len(service.on), *allowed])
        cluster = cluster.changed(service.name, on=service.on + [None] * more)
    return cluster.plus(*(f.quota("ml", each, used(cluster)) for each in hard))


def applied(original, actions):
    """A route's share is of the traffic that its source had at first. A throttle changes no object."""
    fleet = dict(original)
    for action in (each for each in actions if each["kind"] != "throttle"):
        here = action["cluster"]
        for change in action["changes"]:
            if action["kind"] != "route":
                fleet[here] = with_change(fleet[here], action["kind"], change)
                continue
            name = q.name_of(change)
            moved = original[here].service(name).rate * action["trafficRatio"]
            for where, more in ((here, -moved), (action["target"]["cluster"], moved)):
                fleet[where] = fleet[where].changed(name, rate=fleet[where].service(name).rate + more)
    return [settled(cluster) for cluster in fleet.values()]


def breaks_at(result, action):
    pools = {(pool["cluster"], pool["name"]): pool["breaksAtGrowth"] for pool in result["pools"]}
    found = [pools[each["cluster"], each["pool"]] for each in (action, action["target"]) if each]
    return min((each for each in found if each is not None), default=None)


def is_at_risk(result):
    return any(pool["risk"] in ("risk", "critical") for pool in result["pools"])


def one_node_fewer(plan, action):
    (change,) = action["changes"]
    fewer = {**action, "changes": [{**change, "nodes": change["nodes"] - 1}]}
    return [fewer if each is action else each for each in plan]


def claims(gpuplan, seed):
    """Each as (what is claimed, of what, the claim, what the changed input gives)."""
    fleet, growth = seeded(seed)
    flags = ["--temporary"] * (seed % 8 == 7)

    def after(actions):
        return forecast(gpuplan, applied(fleet, actions), growth, "--take=none")

    result = forecast(gpuplan, applied(fleet, []), growth, *flags)
    actions = {action["id"]: action for action in result["actions"]}
    for name, action in actions.items():
        again = after([*map(actions.get, action["triedWith"]), action])
        yield action["kind"], name, action["absorbsGrowth"], breaks_at(again, action)
        for change in action["changes"] if action["kind"] == "throttle" else []:
            entry = s.workload(again, q.name_of(change), change["cluster"])
            served = entry["peakRequestsPerSecond"] * (1 + entry["breaksAtGrowth"])
            yield "cap", change["id"], change["requestsPerSecond"], served
    plan = [action for action in actions.values() if action["recommended"]]
    if not result["plan"]["absorbs"]:
        yield "only passing growth is left unserved", "plan", True, bool(flags)
        return
    again = after(plan)
    yield "absorbs", "plan", True, not is_at_risk(again)
    for pool in (each for each in result["pools"] if each["withActions"]):
        where = {"cluster": pool["cluster"], "pool": pool["name"], "target": None}
        yield "withActions", str(where), pool["withActions"]["breaksAtGrowth"], breaks_at(again, where)
    for action in (each for each in plan if each["kind"] in BUYING):
        yield "fewest nodes", action["id"], True, is_at_risk(after(one_node_fewer(plan, action)))


@pytest.mark.exhaustive
def test_every_action_absorbs_what_it_claims_and_no_node_is_spare(tmp_path):
    def tried(seed):
        return [(seed, *claim) for claim in claims(Gpuplan(tmp_path / str(seed)), seed)]

    with ThreadPoolExecutor(4) as pool:
        trials = list(itertools.chain(*pool.map(tried, SEEDS)))
    assert [trial for trial in trials if trial[-1] != approx(trial[-2])] == []
    seen = Counter(trial[1] for trial in trials)
    kinds = "max-replicas min-replicas replicas quota free-idle route pool-limit add-nodes throttle".split()
    assert all(seen[each] for each in [*kinds, "cap", "absorbs", "fewest nodes"]), seen
