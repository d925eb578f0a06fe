"""`plan mig` against an exhaustive search, and on clusters that are too large for one."""

import os
import random
from collections import Counter

import pytest

from support import fleet as f
from support import mig_search as search
from support.mig_fleet import Fleet
from support.past import NOW

CASES = int(os.environ.get("GPUPLAN_TEST_MIG_CASES", 80))
LISTS = ("models", "nodes", "workloads", "pods")


def plans(gpuplan, cases, *flags):
    """One run for them all, each as a cluster."""
    files = [flag for name, case in cases.items() for flag in case.files(gpuplan, name)]
    result = gpuplan.json("plan", "mig", *files, "--at", NOW, *flags)
    return {name: {key: [x for x in result[key] if x["cluster"] == name] for key in LISTS} for name in cases}


def test_the_search_knows_the_published_number_of_placements():
    placements = search.maximal_placements(f.A100)
    assert len(placements) + 1 == 78  # The table here lacks the full-size profile.
    assert max(sum(search.PLACEMENTS[f.A100][name][0] for name, _ in some) for some in placements) == 7


@pytest.mark.exhaustive
@pytest.mark.parametrize("strategy", ["mixed", "single"])
def test_small_plans_equal_the_exhaustive_search(gpuplan, strategy):
    cases = {f"seed-{seed}": search.Case(seed) for seed in range(CASES)}
    cases = {name: case for name, case in cases.items() if case.strategy == strategy}
    seen = Counter()
    for name, plan in plans(gpuplan, cases, "--mig-strategy", strategy).items():
        case, (model,) = cases[name], plan["models"]
        moves = sum(pod["resized"] or pod["node"] != pod["fromNode"] for pod in plan["pods"])
        assert (model["freedGpus"], len(plan["nodes"]), moves) == case.best(), name
        assert search.carry_out(case, case.model, plan) == model["freedGpus"] == model["mostFreedGpus"], name
        assert model["optimal"], name
        assert all(row["size"] in case.needs[row["workload"].split("/")[1]] for row in plan["workloads"])
        seen.update({"frees": model["freedGpus"] > 0, "frees nothing": model["freedGpus"] == 0})
        seen["recuts"] += any(
            node.cut and node.name == row["node"] for node in case.nodes for row in plan["nodes"]
        )
    assert min(seen.values()) >= 2, seen


@pytest.mark.parametrize("seed", range(3))
def test_a_plan_too_large_to_search_is_legal_and_near_its_bound(gpuplan, seed):
    chance, fleet = random.Random(seed), Fleet()
    nodes = [fleet.node(f"n{i}", 8, cores=128, labels={"zone": "ab"[i % 2]}) for i in range(14)]
    homes = chance.sample(nodes * 8, 100)
    peaks = [(0.1, 3_000), (0.1, 6_000), (0.2, 6_000), (0.3, 12_000), (0.45, 12_000), (None, 0)]
    while homes:
        on = [homes.pop() for _ in range(min(len(homes), chance.choice([1, 1, 2, 5])))]
        spec = {"nodeSelector": on[0].labels} if len(on) == 1 else {}
        fleet.workload(f"w{len(homes)}", on, *chance.choice(peaks), cores=chance.choice([1, 4]), spec=spec)
    (plan,) = plans(gpuplan, {"large": fleet}).values()
    freed = search.carry_out(fleet, f.A100, plan)
    assert 40 < plan["models"][0]["mostFreedGpus"] - 1 <= freed == plan["models"][0]["freedGpus"]
