"""Random small clusters, and the best plan for each, found by trying everything."""

import random
from collections import Counter
from functools import cache
from itertools import combinations_with_replacement, product

from support import fleet as f
from support import mig_fleet
from support.mig_fleet import Fleet

A30 = "NVIDIA A30"
# Compute slices, memory slices and starts, as `nvidia-smi mig -lgipp` lists them.
SEVENTHS = [(1, 1, range(7)), (1, 2, (0, 2, 4, 6)), (2, 2, (0, 2, 4)), (3, 4, (0, 4)), (4, 4, (0,))]
PLACEMENTS = {
    f.A100: dict(zip(["1g.5gb", "1g.10gb", "2g.10gb", "3g.20gb", "4g.20gb"], SEVENTHS)),
    f.H100: dict(zip(["1g.10gb", "1g.20gb", "2g.20gb", "3g.40gb", "4g.40gb"], SEVENTHS)),
    A30: {"1g.6gb": (1, 1, range(4)), "2g.12gb": (2, 2, (0, 2))},
}
TAINT = {"key": "reserved", "effect": "NoSchedule"}


def is_legal(model, slices):
    """Each slice is (profile, start)."""
    table = PLACEMENTS[model]
    covered = [start + i for profile, start in slices for i in range(table[profile][1])]
    return len(covered) == len(set(covered)) and all(start in table[name][2] for name, start in slices)


@cache
def maximal_placements(model):
    places = [(profile, start) for profile, (_, _, starts) in PLACEMENTS[model].items() for start in starts]
    legal = [()]
    for place in places:
        legal += [(*some, place) for some in legal if is_legal(model, (*some, place))]
    return [some for some in legal if not any(is_legal(model, (*some, place)) for place in places)]


@cache
def layouts(model):
    return sorted({tuple(sorted(profile for profile, _ in some)) for some in maximal_placements(model)})


@cache
def fewest_taken(model, strategy, gpus, wanted):
    """The GPUs that a drained node cannot leave whole and free, or None if it cannot offer these devices."""
    slices = Counter(profile for profile in wanted if profile)
    whole = len(wanted) - slices.total()
    if strategy == "single" and slices:
        profile, count = slices.most_common(1)[0]
        return gpus if count == len(wanted) <= gpus * len(PLACEMENTS[model][profile][2]) else None
    for cut in range(gpus - whole + 1):
        for chosen in combinations_with_replacement(layouts(model), cut):
            if slices <= Counter(sum(chosen, ())):
                return cut + whole
    return None


def may_run_on(workload, node):
    selector = workload.spec.get("nodeSelector", {})
    tolerates = "taints" not in node.spec or "tolerations" in workload.spec
    return tolerates and all(node.labels[key] == value for key, value in selector.items())


class Case(Fleet):
    def __init__(self, seed):
        super().__init__()
        self.chance = random.Random(seed)
        self.model = self.chance.choice([f.A100, f.A100, f.H100, A30])
        self.strategy = self.chance.choice(["mixed", "mixed", "mixed", "single"])
        self.profiles, self.needs = list(PLACEMENTS[self.model]), {}
        for i in range(self.chance.choice([2, 3, 3])):
            self.add_node(f"n{i}")
        self.free = {node.name: node.offers() for node in self.nodes}
        self.cores = {node.name: node.cores for node in self.nodes}
        for i in range(12):
            self.add_workload(f"w{i}")

    def add_node(self, name):
        pick = self.chance.choice
        gpus = pick([1, 2, 2, 3, 4])
        if self.strategy == "single":
            profile = pick(self.profiles)
            cut = [[profile] * len(PLACEMENTS[self.model][profile][2])] * pick([0, 0, gpus])
        else:
            cut = [pick(layouts(self.model)) for _ in range(pick([0, 0, 0, 1, gpus]))]
        spec = pick([{}, {}, {}, {"taints": [TAINT]}])
        labels = {"zone": pick("aab")}
        self.node(name, gpus, self.model, cut, pick([8, 12, 64]), 512, labels, spec, self.strategy)

    def add_workload(self, name):
        pick = self.chance.choice
        profile = pick([size for offers in self.free.values() for size in +offers] or [None])
        units, cores = pick([1] * 9 + [2]), pick([1, 2, 4])
        on = []
        for _ in range(min(pick([1, 1, 2, 3]), 7 - sum(len(each.on) for each in self.workloads))):
            roomy = [
                n for n in self.nodes if self.free[n.name][profile] >= units and self.cores[n.name] >= cores
            ]
            if roomy:
                on.append(pick(roomy))
                self.free[on[-1].name][profile] -= units
                self.cores[on[-1].name] -= cores
        if not on:
            return
        spec = {}
        if any(node.spec for node in on) or pick([True, False]):
            spec["tolerations"] = [{"key": "reserved", "operator": "Exists"}]
        if len({node.labels["zone"] for node in on}) == 1 and pick([True, False, False]):
            spec["nodeSelector"] = on[0].labels
        present = self.profiles.index(profile) if profile else len(self.profiles)
        need = pick([None, *range(present)]) if units == 1 else None
        kind = pick(["Deployment"] * 7 + ["Job"])
        peaks = self.peaks(need, profile) if need is not None else (None, 0)
        self.workload(name, on, *peaks, profile, units, cores, kind=kind, spec=spec)
        may_be_ranks = kind == "Job" and len(on) > 1
        self.needs[name] = [] if need is None or may_be_ranks else self.profiles[need:present]

    def peaks(self, need, held):
        """Too much for the profile before it, and with more than a fifth to spare on its own."""
        table, profile = PLACEMENTS[self.model], self.profiles[need]
        device = table[held][0] if held else (4 if self.model == A30 else 7)
        return 0.75 * table[profile][0] / device, 550 * int(profile.split(".")[1][:-2])

    def may_drain(self, node):
        here = [workload for workload in self.workloads if node in workload.on]
        loses_work = any(workload.kind == "Job" and not self.needs[workload.name] for workload in here)
        return not loses_work and (not node.cut or any(workload.profile for workload in here))

    def outcomes(self, workload):
        """For each placement: by node the devices, cores and need of a drain; and the pods changed."""
        allowed = [node for node in self.nodes if may_run_on(workload, node)]
        for size in [workload.profile, *self.needs[workload.name]]:
            is_resized = size != workload.profile
            for targets in product(allowed, repeat=len(workload.on)):
                left = [home for home, target in zip(workload.on, targets) if home is not target]
                loads = [
                    (
                        (size or "",) * workload.units * targets.count(node),
                        workload.cores * targets.count(node),
                        not is_resized and node in left,
                    )
                    for node in self.nodes
                ]
                yield loads, len(targets) if is_resized else len(left)

    def best(self):
        """The GPUs freed, the nodes drained and the pods with another node or size."""
        states = {(((), 0, False),) * len(self.nodes): 0}
        for workload in self.workloads:
            following = {}
            for (state, moves), (loads, more) in product(states.items(), self.outcomes(workload)):
                after = tuple(
                    (tuple(sorted(a[0] + b[0])), a[1] + b[1], a[2] or b[2]) for a, b in zip(state, loads)
                )
                following[after] = min(following.get(after, 99), moves + more)
            states = following

        @cache
        def cheapest(index, wanted, cores, must_drain):
            node, ways = self.nodes[index], [(99, 0)]
            if cores <= node.cores and not must_drain and Counter(w or None for w in wanted) <= node.offers():
                ways.append((len(node.cut) + wanted.count(""), 0))
            taken = fewest_taken(self.model, self.strategy, node.gpus, wanted)
            if cores <= node.cores and self.may_drain(node) and taken is not None:
                ways.append((taken, 1))
            return min(ways)

        taken, drains, moves = min(
            (*map(sum, zip(*(cheapest(i, *load) for i, load in enumerate(state)))), moves)
            for state, moves in states.items()
        )
        return sum(node.gpus - self.free[node.name][None] for node in self.nodes) - taken, drains, moves


def carry_out(fleet, model, plan):
    """Checks that every pod ends with a device on a node that takes it. Returns the GPUs freed."""
    drained = {row["node"]: row for row in plan["nodes"]}
    sizes = {row["workload"].split("/")[1]: row["size"] for row in plan["workloads"]}
    targets = {row["pod"]: row["node"] for row in plan["pods"]}
    freed = 0
    for node in fleet.nodes:
        free, cores = node.offers(), node.cores
        freed -= free[None] - sum(w.units * w.on.count(node) for w in fleet.workloads if not w.profile)
        if node.name in drained:
            gpus = [[(s["profile"], s["start"]) for s in gpu["slices"]] for gpu in drained[node.name]["gpus"]]
            assert len(gpus) == node.gpus and all(is_legal(model, slices) for slices in gpus)
            free = Counter(profile for slices in gpus for profile, _ in slices or [(None, 0)])
            assert node.strategy == "mixed" or len(free) == 1
            assert drained[node.name]["offers"] == {
                node.resource(size): count for size, count in free.items()
            }
        for workload in fleet.workloads:
            for pod, home in workload.pods():
                assert (pod in targets) == (home.name in drained or workload.name in sizes)
                if targets.get(pod, home.name) == node.name:
                    assert may_run_on(workload, node)
                    free[sizes.get(workload.name, workload.profile)] -= workload.units
                    cores -= workload.cores
        assert min(cores, *free.values()) >= 0
        freed += free[None]
    for row in plan["workloads"]:
        in_label = row["size"] if fleet.nodes[0].strategy == "single" else None
        assert row["nodeSelector"] == {mig_fleet.PRODUCT: mig_fleet.product(model, in_label)}
    return freed
