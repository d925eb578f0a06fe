"""The ranking, the money and the way to a fix."""

import base64
import csv

import pytest
from pytest import approx

from support import profiles as p
from support.profiles import cpu, notes, ranking
from support.results import rules
from support.served import check_same_json, route, start_fixture  # noqa: F401

DECODE = "main.main@/src/pay/main.go:4;main.decode@/src/pay/main.go:8;encoding/json.Unmarshal"
CHARGE = "main.main@/src/pay/main.go:5;main.charge@/src/pay/main.go:12"
PAYMENTS = {DECODE: 2000, CHARGE: 500}  # 2.5 cores
SOURCE = """package main

func main() {
\tdecode()
\tcharge()
}
func decode() {
\tjson.Unmarshal(body, &order)
}

func charge() {
\tsum += price
}
"""


def write_all(gpuplan, **cores):
    profiles = {name: p.pprof({CHARGE: round(each * 1000)}) for name, each in cores.items()}
    return [gpuplan.write(f"{name.replace('_', '-')}.pb.gz", each).name for name, each in profiles.items()]


def test_the_ranking_is_in_cores_and_dollars(gpuplan):
    files = write_all(gpuplan, checkout=1.1, kube_proxy=3, payments=2.5, zymtrace_profiler=4)
    result = gpuplan.json("cpu", *files)
    keys = ("name", "cores", "coreHoursPerYear", "costPerYear", "actionable")
    assert [tuple(row[key] for key in keys) for row in result["consumers"]] == [
        ("kube-proxy", approx(3), approx(26_280), approx(1051.2), False),
        ("payments", approx(2.5), approx(21_900), approx(876), True),
        ("checkout", approx(1.1), approx(9_636), approx(385.44), True),
    ]
    assert {finding["subject"] for finding in result["findings"]} == {"payments"}
    assert "zymtrace-profiler" in notes(result) and "kube-proxy, is third-party" in result["summary"]
    text = gpuplan.run("cpu", *files).stdout
    for words in ("21,900", "$876", "kube-proxy ❌", "assumed", "Reference: payments", "← hot path"):
        assert words in text
    rows = list(csv.DictReader(gpuplan.run("cpu", *files, "-o", "csv").stdout.splitlines()))
    assert float(rows[1]["costPerYear"]) == approx(876)


def test_a_third_party_gets_no_advice_even_alone(gpuplan):
    result = gpuplan.json("cpu", *write_all(gpuplan, kubelet=1))
    assert (result["issues"], result["findings"], result["pattern"]) == ([], [], "hot-loop")


def test_workload_opens_that_one(gpuplan):
    files = write_all(gpuplan, checkout=1.1, payments=2.5)
    assert gpuplan.json("cpu", *files, "--workload=checkout")["analyzed"]["name"] == "checkout"
    assert "filters" in gpuplan.error("cpu", *files, "--workload=nobody", code=3)


@pytest.mark.parametrize("second_start, cores", [(1000, 5), (1010, 2.5), (5000, 2.5), (1005, 50 / 15)])
def test_merged_profiles_are_divided_by_the_time_that_they_cover(gpuplan, second_start, cores):
    gpuplan.write("a", p.pprof(PAYMENTS, start=1000))
    gpuplan.write("b", p.pprof(PAYMENTS, start=second_start))
    assert ranking(gpuplan.json("cpu", "a", "b", "--merge")) == approx({"a": cores})
    assert ranking(gpuplan.json("cpu", "pay=a", "pay=b")) == approx({"pay": cores})


def test_labels_divide_a_file_into_workloads(gpuplan):
    pods = {"a": "api-7d9c5b6f48-x2bcd", "b": "api-7d9c5b6f48-x2bcf", "c": "db-0"}
    labels = {stack: {"pod": pod, "namespace": "shop"} for stack, pod in pods.items()}
    profile = p.pprof({"a": 300, "b": 200, "c": 100}, labels=labels)
    assert ranking(cpu(gpuplan, profile)) == approx({"api": 0.5, "db": 0.1})
    assert ranking(cpu(gpuplan, profile, "--pod", pods["b"])) == approx({"api": 0.2})


def test_the_rate_is_the_flag_else_the_configuration_else_the_saved_line_else_assumed(gpuplan):
    def priced(*flags):
        result = cpu(gpuplan, p.pprof(PAYMENTS), *flags)
        return result["consumers"][0]["costPerYear"] / 21_900, result["rateSource"], result["rateAssumed"]

    assert priced() == (approx(0.04), None, True)
    gpuplan.write(
        "CLAUDE.md", "Look for a zymtrace-vcpu-rate: line.\n- `zymtrace-vcpu-rate: $0.05/vCPU-hour`\n"
    )
    assert priced() == (approx(0.05), "CLAUDE.md", False)
    gpuplan.write("AGENTS.md", "# Notes\r\nzymtrace-vcpu-rate: 0.06\r\n")
    assert priced() == (approx(0.06), "AGENTS.md", False)
    config = ["--config", gpuplan.write("config.yaml", "vcpuPerHour: 0.07\n")]
    assert priced(*config) == (approx(0.07), "vcpuPerHour", False)
    assert priced(*config, "--vcpu-rate=$0.08") == (approx(0.08), "--vcpu-rate", False)
    gpuplan.write("AGENTS.md", "zymtrace-vcpu-rate: cheap\n")
    assert "AGENTS.md" in gpuplan.error("cpu", "app.prof", code=2)


def test_save_rate_writes_one_line_and_keeps_the_rest(gpuplan):
    assert "--vcpu-rate" in gpuplan.error("cpu", "--save-rate", code=2)
    cpu(gpuplan, p.pprof(PAYMENTS), "--vcpu-rate=0.02")
    agents = gpuplan.folder / "AGENTS.md"
    assert not agents.exists()
    gpuplan.run("cpu", "--vcpu-rate=0.02", "--save-rate")
    assert agents.read_text() == "zymtrace-vcpu-rate: $0.02/vCPU-hour\n"
    agents.write_text(f"# Rules\n{agents.read_text()}Be kind.")
    gpuplan.run("cpu", "app.prof", "--vcpu-rate=0.035", "--save-rate")
    assert agents.read_text() == "# Rules\nzymtrace-vcpu-rate: $0.035/vCPU-hour\nBe kind."


def test_save_rate_keeps_a_link_between_the_two_files(gpuplan):
    claude = gpuplan.write("CLAUDE.md", "# Rules")
    (gpuplan.folder / "AGENTS.md").symlink_to("CLAUDE.md")
    gpuplan.run("cpu", "--vcpu-rate=0.02", "--save-rate")
    assert claude.read_text() == "# Rules\nzymtrace-vcpu-rate: $0.02/vCPU-hour\n"


def test_an_issue_has_the_users_function_a_fix_and_its_dollars(gpuplan):
    result = cpu(gpuplan, p.pprof(PAYMENTS), "--fail-on=risk", code=1)
    top, lesser = result["issues"]
    assert (top["function"], top["frame"], top["top"]) == ("main.decode", "encoding/json.Unmarshal", True)
    assert (top["site"]["line"], top["costPerYear"]) == (8, approx(876 * 0.8))
    assert "json.RawMessage" in top["fix"]
    assert (lesser["function"], lesser["top"]) == ("main.charge", False)
    assert [finding["severity"] for finding in result["findings"]] == ["risk", "watch"]


def test_there_are_at_most_three_top_issues_and_two_lesser_ones(gpuplan):
    leaves = [
        "sync.(*Mutex).Lock",
        "runtime.mallocgc",
        "fmt.Sprintf",
        "syscall.Write",
        "regexp.Match",
        "main.f",
    ]
    counts = [230, 220, 210, 205, 75, 60]
    result = cpu(
        gpuplan, p.pprof({f"main.f{i};{leaf}": n for i, (leaf, n) in enumerate(zip(leaves, counts))})
    )
    assert [(issue["function"], issue["top"]) for issue in result["issues"]] == [
        (f"main.f{i}", i < 3) for i in range(5)
    ]
    assert result["pattern"] == "mixed"


def test_few_samples_or_symbols_are_not_judged(gpuplan):
    few = cpu(gpuplan, p.pprof({DECODE: 16}))
    assert "with 16, a share can be off by 25%" in notes(few) and not few["issues"][0]["top"]
    blind = cpu(gpuplan, p.pprof({"?;?": 900, DECODE: 100}))
    assert "Too few symbols" in notes(blind)
    assert (blind["pattern"], blind["analyzed"]["unsymbolizedShare"]) == (None, approx(0.9))


@pytest.mark.parametrize("flag", [[], ["--allocations"]])
def test_an_allocation_profile_names_the_sites(gpuplan, flag):
    collecting = p.pprof({"runtime.gcBgMarkWorker;runtime.gcDrain": 700, "main.main;main.loop": 300})
    assert cpu(gpuplan, collecting)["issues"][0]["function"] == "main.loop"
    sites = {"main.main;main.render;bytes.growSlice": 900, "main.main;main.loop": 100}
    gpuplan.write("heap", p.pprof(sites, types=[("alloc_objects", "count"), ("alloc_space", "bytes")]))
    result = cpu(gpuplan, collecting, *flag, "heap")
    assert (result["pattern"], ranking(result)) == ("allocation", approx({"app": 1}))
    assert result["issues"][0]["function"] == "main.render"
    assert [site["share"] for site in result["allocationSites"]] == approx([0.9, 0.1])


def test_source_dir_shows_the_hot_lines(gpuplan):
    gpuplan.write("repo/pay/main.go", SOURCE)
    gpuplan.write("repo/other/main.go", "// Not this one.\n" * 20)
    first = cpu(gpuplan, p.pprof(PAYMENTS), "--source-dir=repo")["hotLines"][0]
    assert (first["function"], first["path"]) == ("main.decode", "pay/main.go")
    assert [(line["line"], line["share"]) for line in first["lines"]] == [(7, 0), (8, approx(0.8)), (9, 0)]
    assert (
        "80.0%     8      json.Unmarshal(body" in gpuplan.run("cpu", "app.prof", "--source-dir=repo").stdout
    )


def test_source_dir_finds_a_definition_where_the_profile_has_no_lines(gpuplan):
    gpuplan.write("repo/a.cc", "int score(int);\nint main() { return score(1); }\nint score(int x) {\n}\n")
    (listing,) = cpu(gpuplan, p.perf({"main;shop::score": 60}), "--source-dir=repo")["hotLines"]
    assert listing["lines"][0] == {"line": 3, "share": 0, "text": "int score(int x) {"}


def test_a_profile_cannot_name_a_file_outside_source_dir(gpuplan):
    outside = gpuplan.write("private.go", "a private line\n")
    (gpuplan.write("repo/a.go", "").parent / "private.go").symlink_to(outside)
    for path in (outside, "../private.go"):
        result = cpu(gpuplan, p.pprof({f"main.f@{path}:1": 100}), "--source-dir=repo")
        assert result["hotLines"] == [] and "main.f" in notes(result)


def test_base_prices_the_saving(gpuplan):
    gpuplan.write("before", p.pprof({stack: 3 * n for stack, n in PAYMENTS.items()}, seconds=30))
    result = cpu(gpuplan, p.pprof({DECODE: 500, CHARGE: 500}), "--base=before")
    base = result["base"]
    assert (base["savedCores"], base["savedRatio"], base["savingPerYear"]) == approx((1.5, 0.6, 525.6))
    assert base["functions"][0] == {"name": "main.decode", "before": approx(2), "after": approx(0.5)}
    assert "saves $526 a year" in base["summary"] and not base["withinNoise"]
    assert {call["name"]: call["baseShare"] for call in result["callTree"]}["main.decode"] == approx(2)
    worse = gpuplan.json("cpu", "before", "--base=app.prof")["base"]
    assert worse["savingPerYear"] == approx(-525.6) and "$526 a year more" in worse["summary"]


def test_base_does_not_call_noise_a_saving(gpuplan):
    gpuplan.write("before", p.pprof({DECODE: 105}))
    base = cpu(gpuplan, p.pprof({DECODE: 100}), "--base=before")["base"]
    assert base["withinNoise"] and "$" not in base["summary"]


def test_a_job_that_ends_sooner_saves_cpu_seconds_and_no_cores(gpuplan):
    gpuplan.write("before", p.pprof({DECODE: 1000}, seconds=10))
    base = cpu(gpuplan, p.pprof({DECODE: 200}, seconds=2), "--base=before")["base"]
    assert (base["savedCores"], base["savedCpuSeconds"]) == approx((0, 8))
    assert "from 10 to 2 CPU-seconds" in base["summary"]


def test_a_base_of_another_kind_is_refused(gpuplan):
    gpuplan.write("heap", p.pprof(PAYMENTS, types=[("alloc_space", "bytes")]))
    gpuplan.write("app", p.pprof(PAYMENTS))
    assert "same kind" in gpuplan.error("cpu", "app", "--base=heap", code=2)


@pytest.mark.parametrize(
    "flag", ["--sample-rate=0", "--sample-rate=fast", "--duration=0s", "--vcpu-rate=-1", "--window=1h"]
)
def test_a_bad_flag_is_named(gpuplan, flag):
    assert flag.split("=")[0] in gpuplan.error("cpu", gpuplan.write("a", p.pprof(PAYMENTS)), flag, code=2)


@pytest.mark.parametrize("language", ["en", "zh", "ko"])
def test_the_demo_has_a_profile_and_a_starved_gpu(gpuplan, language):
    text = gpuplan.run("cpu", "--demo", "--workload=reranker", "--details", f"--lang={language}").stdout
    assert "encode_pairs (batch.py)" in text and "62%" in text


def test_the_api_and_mcp_take_a_profile_as_content(gpuplan, start):
    flags = gpuplan.files([{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "a"}}])
    server = start(*flags)
    gpuplan.write("AGENTS.md", "zymtrace-vcpu-rate: $9/vCPU-hour\n")
    given = {
        "profile": [base64.b64encode(p.packed(p.pprof(PAYMENTS))).decode()],
        "profileName": ["pay.pb.gz"],
    }
    for result in (server.post(route("cpu"), given).json(), server.tool("cpu", **given)["structuredContent"]):
        assert (result["consumers"][0]["name"], result["consumers"][0]["costPerYear"]) == ("pay", approx(876))
        assert rules(result) == ["cpu-hot-spot"] * 2
    text = {"profile": [p.folded({"a;b": 500})], "sampleRate": "100", "duration": "10s"}
    assert server.post(route("cpu"), text).json()["cores"] == approx(0.5)

    path = gpuplan.write("local.pb", p.pprof(PAYMENTS))
    for name in (str(path), f"http://127.0.0.1:{server.port}/debug/pprof"):
        assert "not a profile" in server.post(route("cpu"), {"profile": [name]}).error(400)
    for name in ("sourceDir", "saveRate", "pyroscope", "parca"):
        assert "unknown parameter" in server.post(route("cpu"), {**given, name: "x"}).error(400)


def test_the_command_line_the_api_and_mcp_rank_alike(gpuplan, start):
    result = check_same_json(gpuplan, ["--demo"], start("--demo"), "cpu", {"workload": ["router"]})
    assert result["pattern"] == "serialization"
