import shlex

import pytest
from pytest import approx

from support import fleet as f
from support.results import rules

LINEAR = ["forecast", "--method", "linear"]


@pytest.fixture
def forecast(gpuplan):
    """Each keyword is a cluster, with the contents of its files."""

    def run(*flags, code=0, **clusters):
        files = [
            flag for name, contents in clusters.items() for flag in gpuplan.files(*contents, cluster=name)
        ]
        return gpuplan.json(*LINEAR, *files, *flags, code=code)

    return run


def actions(result):
    return [action["type"] for action in result["actions"]]


def test_the_worked_example(forecast):
    result = forecast(a=f.pool("n", 16, 12, 60))
    pool = result["pools"][0]
    assert (pool["total"], pool["allocated"], pool["unit"], pool["utilization"]) == (16, 12, "gpu", 0.6)
    assert pool["projected"] == {"utilization": 0.78, "allocatedRatio": 0.975, "vramRatio": 0.975}
    assert (pool["score"], pool["breaksAtGrowth"], pool["constraint"]) == (2.535, approx(1 / 3), "scheduling")
    assert (result["method"], result["risk"], pool["confidence"]) == ("linear", "watch", "medium")
    assert any("QPS data is unavailable" in text for text in result["assumptions"])


@pytest.mark.parametrize(
    "held, util, used, pending, breaks, constraint, risk",
    [
        (4, 30, 0, 0, 1.5, "scheduling", "normal"),
        (4, 60, 0, 0, 0.5, "compute", "watch"),
        (4, 75, 0, 0, 0.2, "compute", "risk"),
        (4, 30, 64_000, 0, 0.25, "vram", "risk"),
        (8, 72, 64_000, 0, 0.25, "scheduling", "risk"),  # All three tie.
        (4, 72, 64_000, 0, 0.25, "compute", "risk"),
        (10, 50, 0, 0, 0, "scheduling", "risk"),  # At the limit, and not past it.
        (10, 50, 0, 1, 0, "scheduling", "critical"),
        (4, 91, 0, 0, 0, "compute", "critical"),
        (0, 0, 0, 0, None, None, "normal"),
    ],
)
def test_limits_of_ten_gpus(forecast, held, util, used, pending, breaks, constraint, risk):
    pool = forecast(a=f.pool("n", 10, held, util, used=used, pending=pending))["pools"][0]
    assert (pool["breaksAtGrowth"], pool["constraint"], pool["risk"]) == (approx(breaks), constraint, risk)


def test_pending_requests_count_once_and_allocate_no_vram(forecast):
    h100, t4 = f.pool("h", 8, 4, 10, pending=2), f.pool("t", 8, 0, 0, f.T4)
    term = {"matchExpressions": [{"key": "pool", "operator": "NotIn", "values": ["t"]}]}
    affinity = {
        "affinity": {
            "nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}
        }
    }
    more = [
        f.pod("anywhere", gpus=3),
        f.pod("picky", spec=affinity),
        f.pod("nowhere", spec={"nodeSelector": {"pool": "x"}}),
    ]
    result = forecast(a=[*h100, *t4, more])
    assert [(pool["allocated"], pool["pending"]) for pool in result["pools"]] == [(7, 3), (3, 3)]
    assert result["pools"][0]["score"] == approx(1.3 * (0.1 + 7 / 8 + 0.8 * 0.5))
    assert "ml/nowhere" in result["warnings"][0]


def test_the_score_ranks_even_when_another_pool_breaks_sooner(gpuplan):
    files = gpuplan.files(*f.pool("n", 10, 7, 60), cluster="even") + gpuplan.files(
        *f.pool("m", 10, 2, 95), cluster="hot"
    )
    result = gpuplan.json(*LINEAR, *files)
    assert (result["firstBottleneck"]["cluster"], result["risk"]) == ("even", "critical")
    assert "scores lower, but is already past" in " ".join(gpuplan.run(*LINEAR, *files).stdout.split())


TIES = {
    # 0.58 + 0.4 * 1.8 = 0.4 + 0.5 * 1.8
    "higher utilization": (f.pool("n", 10, 5, 40), f.pool("n", 10, 4, 58)),
    "fewer free GPUs": (f.pool("n", 8, 4, 40), f.pool("n", 4, 2, 40)),
    "no HPA": ([*f.pool("n", 4, 2, 40), [f.hpa("n", 9)]], f.pool("n", 4, 2, 40)),
    "more VRAM used": (f.pool("n", 4, 2, 40, used=100), f.pool("n", 4, 2, 40, used=200)),
}


@pytest.mark.parametrize("tie", TIES)
def test_tie_breaks(forecast, tie):
    pools = forecast(a=TIES[tie][0], z=TIES[tie][1])["pools"]
    assert pools[0]["score"] == approx(pools[1]["score"]) and pools[0]["cluster"] == "z"


def test_qps_per_gpu_decides_the_projected_allocation(forecast):
    result = forecast("--qps", "a=1000", "--qps-per-gpu", "50", a=f.pool("n", 16, 12, 60))
    pool = result["pools"][0]
    assert pool["projected"]["allocatedRatio"] == approx((12 + 0.3 * 1000 / 50) / 16)
    assert (pool["breaksAtGrowth"], pool["supplied"], pool["confidence"]) == (
        approx(0.2),
        ["qps", "qpsPerGpu"],
        "medium",
    )
    assert result["clusters"][0]["qpsSource"] == "supplied"


def test_a_total_qps_is_shared_by_allocation(forecast):
    result = forecast("--qps", "400", a=f.pool("n", 8, 6, 10), b=f.pool("n", 8, 2, 10))
    assert [cluster["qps"] for cluster in result["clusters"]] == [300, 100]


def test_qps_from_a_counter_that_was_reset(forecast):
    counts = [(0, 5000), (60, 5600), (120, 600), (180, 1200)]
    series = [("http_requests_total", {"service": "inference", "replica": name}, counts) for name in "ab"]
    series.append(("http_requests_total", {"service": "shop"}, counts))
    result = forecast(a=[*f.pool("n", 4, 1, 10), f.api_reply(series)])
    assert (result["clusters"][0]["qps"], result["pools"][0]["confidence"]) == (10, "high")


@pytest.mark.parametrize(
    "contents, figure, flag",
    [
        (f.pool("n", 4, 2, 50)[:1], "utilization", "--utilization"),
        ([[f.node("n", 1)], f.scrape(f.readings("n", 0, util=50))], "allocated", "-f"),
        ([f.scrape(f.readings("n", 0, "ml/a", labels={"vgpu": "0"}, util=50))], "capacity", "-f"),
        ([[f.node("cpu", product=None, capacity={"cpu": 4})]], "no node offers a GPU", "device plugin"),
    ],
)
def test_with_no_pool_to_judge_it_names_the_figure_and_the_flag(gpuplan, contents, figure, flag):
    error = gpuplan.error(*LINEAR, *gpuplan.files(*contents), code=3).split("error: ")[1]
    assert figure in error and flag in error


def test_one_unmeasured_pool_is_unknown_until_its_figure_is_supplied(forecast):
    clusters = {"a": f.pool("n", 16, 12, 0)[:1], "b": f.pool("n", 4, 1, 10)}
    result = forecast(**clusters)
    unknown = result["pools"][1]
    assert (unknown["cluster"], unknown["score"], unknown["risk"], unknown["missing"]) == (
        "a",
        None,
        None,
        ["utilization"],
    )
    assert result["complete"] is False and "--utilization" in result["warnings"][0]
    forecast("--strict", code=3, **clusters)
    supplied = forecast("--strict", "--utilization", "a=60%", "--vram-used", "a=10%", **clusters)["pools"][0]
    assert (supplied["score"], supplied["supplied"], supplied["confidence"]) == (
        2.535,
        ["utilization", "vramUsed"],
        "medium",
    )


def test_a_gpu_without_a_reading_is_not_averaged_as_zero(forecast):
    result = forecast(a=[f.pool("n", 2, 1, 0)[0], f.scrape(f.readings("n", 0, util=60))])
    assert (result["pools"][0]["utilization"], result["pools"][0]["confidence"], result["complete"]) == (
        0.6,
        "low",
        False,
    )


HOT, BUSY, COLD = f.pool("n", 10, 9, 40), f.pool("n", 10, 5, 80), f.pool("n", 10, 2, 10)
SAFE_BUT_TIGHT = f.pool("n", 10, 7, 10)  # Normal at +15%, with exactly 30% headroom.
FULL = f.pool("n", 10, 10, 40)


@pytest.mark.parametrize(
    "clusters, flags, expected",
    [
        ({"a": HOT, "b": COLD}, [], ["route", "scale"]),
        ({"a": HOT, "b": SAFE_BUT_TIGHT}, [], ["scale"]),
        ({"a": HOT, "b": SAFE_BUT_TIGHT}, ["--temporary"], ["scale"]),
        ({"a": BUSY, "b": SAFE_BUT_TIGHT}, [], ["scale"]),
        ({"a": BUSY, "b": SAFE_BUT_TIGHT}, ["--temporary"], ["throttle"]),
        ({"a": HOT, "b": HOT}, [], ["scale", "throttle"] * 2),
        ({"a": FULL, "b": SAFE_BUT_TIGHT}, [], ["scale", "throttle"]),
        ({"a": [*HOT, [f.hpa("n", 9)]], "b": SAFE_BUT_TIGHT}, [], ["scale", "throttle"]),
        ({"a": COLD}, [], []),
    ],
)
def test_recommendation_table(forecast, clusters, flags, expected):
    assert actions(forecast("--growth", "15%", *flags, **clusters)) == expected


@pytest.mark.parametrize("pool", [(10, 9, 40), (10, 5, 80), (10, 10, 95), (13, 10, 0), (16, 12, 60)])
def test_scaling_as_advised_absorbs_what_it_claims_and_no_fewer_gpus_do(forecast, pool):
    total, held, util = pool
    before = forecast(a=f.pool("n", total, held, util))
    scale = before["actions"][0]

    def with_more(gpus):
        idle = (
            [[f.node("new", gpus)], f.scrape(*(f.readings("new", i, util=0) for i in range(gpus)))]
            if gpus
            else []
        )
        return forecast(a=[*f.pool("n", total, held, util), *idle])["pools"][0]["breaksAtGrowth"]

    goal = 0.5 if before["risk"] == "watch" else 0.3
    assert with_more(scale["addedUnits"]) == approx(scale["absorbsGrowth"]) and scale["absorbsGrowth"] > goal
    assert with_more(scale["addedUnits"] - 1) <= goal


def test_a_target_is_not_promised_twice(forecast):
    result = forecast(a=FULL, b=FULL, c=f.pool("n", 10, 5, 10))
    routes = [action for action in result["actions"] if action["type"] == "route"]
    moved = sum(10 * route["trafficRatio"] for route in routes)
    assert len(routes) == 2 and (5 + moved) * (1 + routes[1]["absorbsGrowth"]) <= 10 + 1e-9


def test_throttling_holds_the_pool_at_its_limit(forecast):
    throttle = forecast("--temporary", "--qps", "1000", a=f.pool("n", 10, 5, 75))["actions"][0]
    assert (throttle["absorbsGrowth"], throttle["trafficRatio"]) == (approx(0.2), approx(1 - 1.2 / 1.3))
    assert "1,200 QPS" in throttle["description"]


def test_a_full_mig_pool_takes_a_spare_whole_gpu(forecast):
    pods = [f.pod(f"p{i}", "n", resource="nvidia.com/mig-3g.20gb") for i in range(2)]
    result = forecast("--utilization", "20%", a=[[f.mig_node("n", 5, {"3g.20gb": 2}, whole=4), *pods]])
    change = result["actions"][-1]
    assert (change["type"], change["addedUnits"], change["absorbsGrowth"]) == ("reconfigure", 2, 1)
    assert change["target"]["pool"] == "A100-SXM4-40GB/GPU"


def test_what_the_method_leaves_out_becomes_findings(forecast):
    cordoned = [
        f.node("m", 8, spec={"unschedulable": True}),
        f.quota("ml", 8, 7),
        f.quota("web", 8, 8, "pods"),
    ]
    past = f.api_reply(
        [series for i in range(8) for series in f.readings("n", i, util=[(3600, 80), (7200, 20)])]
    )
    result = forecast(a=[f.pool("n", 8, 7, 20)[0], cordoned, past])
    assert (result["pools"][0]["total"], result["risk"], result["clusters"][0]["resourceQuotas"]) == (
        16,
        "normal",
        1,
    )
    assert rules(result) == ["peak-breaks-sooner", "capacity-unusable", "quota-binds"]


@pytest.mark.parametrize("level, code", [("watch", 1), ("risk", 0), ("critical", 0)])
def test_fail_on(forecast, level, code):
    assert forecast("--fail-on", level, code=code, a=f.pool("n", 16, 12, 60))["risk"] == "watch"


def test_each_follow_up_command_works(gpuplan, forecast):
    follow_ups = forecast("--utilization", "50%", **{"it's a $(name)": f.pool("n", 4, 3, 0)[:1]})["followUps"]
    assert len(follow_ups) == 3
    outputs = [gpuplan.run(*shlex.split(each["command"])[1:]).stdout for each in follow_ups]
    assert "ml/n-0" in outputs[0] and "+60%" in outputs[1] and (gpuplan.folder / "forecast.html").exists()


def test_the_report_is_in_order(gpuplan):
    headings = [
        line
        for line in gpuplan.run(*LINEAR, "--demo", "-o", "markdown").stdout.splitlines()
        if line.startswith("## ")
    ]
    expected = [
        "Conclusion",
        "Key Metrics",
        "Main Findings",
        "Cause Analysis",
        "Recommended Actions",
        "Follow-up Questions",
    ]
    assert headings[:6] == [f"## {title}" for title in expected]


def test_the_brief_report_fits_one_screen(gpuplan):
    clusters = {f"production-cluster-{i}": f.pool("n", 10, 7, 60) for i in range(12)} | {
        "hot": f.pool("n", 10, 2, 95)
    }
    files = [flag for name, contents in clusters.items() for flag in gpuplan.files(*contents, cluster=name)]
    for source in (["--demo"], files):
        lines = gpuplan.run(*LINEAR, *source, env={"COLUMNS": "80"}).stdout.splitlines()
        assert len(lines) <= 23 and max(map(len, lines)) <= 80


def test_a_node_that_offers_no_gpus_yet_is_no_capacity(forecast):
    result = forecast(a=[*f.pool("n", 16, 12, 60), [f.node("joining", 8, capacity={})]])
    assert result["pools"][0]["score"] == 2.535 and "joining" in result["warnings"][0]


def test_traffic_goes_only_where_it_can_be_served(forecast):
    drained = [[f.node("n", 16, spec={"unschedulable": True}), f.pod("agent", "n", gpus=0)]]
    assert "route" not in actions(forecast("--utilization", "b=0%", a=FULL, b=drained))

    pods = [f.pod(f"p{i}", "n", resource="nvidia.com/mig-3g.20gb") for i in range(2)]
    large, small = [[f.mig_node("n", 1, {"3g.20gb": 2}), *pods]], [
        [f.mig_node("n", 4, {"1g.5gb": 28}), f.pod("x", "n", 0)]
    ]
    assert "route" not in actions(forecast("--utilization", "0%", a=large, b=small))

    # Each 1% of a's 100 QPS takes one of b's 8 spare GPUs, so 7% is the most: then b holds 10 / 9.
    route = forecast("--qps", "102", "--qps", "a=100", "--qps-per-gpu", "b=1", a=FULL, b=COLD)["actions"][0]
    assert (route["trafficRatio"], route["absorbsGrowth"]) == (0.07, approx(1 / 0.93 - 1))


def test_the_conclusion_hides_neither_a_caveat_nor_the_action_that_is_enough(gpuplan):
    def conclusion(*files):
        return " ".join(gpuplan.run(*LINEAR, *files).stdout.split())

    text = conclusion(*gpuplan.files(*COLD, [f.quota("ml", 2, 2)]))
    assert "quota of namespace ml runs out" in text and "No action" not in text
    assert "Scale: Add 4 GPUs" in conclusion(
        *gpuplan.files(*FULL, cluster="a"), *gpuplan.files(*f.pool("n", 10, 6, 10), cluster="b")
    )
