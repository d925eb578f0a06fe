import re

import pytest

from record_release import command_names
from support import fleet as f
from support import planted
from support.program import BINARY, ROOT


@pytest.mark.parametrize(
    "line, words",
    [
        ("forecast --demo --growth 30", ["ambiguous", "30%", "3000%"]),
        ("forecast --demo --growth 0.3", ["ambiguous", "0.3%", "30%"]),
        ("forecast --demo --growth -5%", ["--growth", "range"]),
        ("forecast --demo --growth nan%", ["not a percentage"]),
        ("forecast --demo --grwoth 5%", ['"--growth"']),
        ("forecast --demo --growth", ["--growth needs a value"]),
        ("forecast --demo --method magic", ["auto, linear"]),
        ("forecast --demo --utilization 120%", ["100%"]),
        ("forecast --demo --qps-per-gpu 0", ["more than 0"]),
        ("forecast --demo --qps reserch=5", ['"research"']),
        ("forecast --demo --window 5", ["24h"]),
        ("inventroy --demo", ['"inventory"']),
        ("inventory --demo nodes.json", ["-f"]),
        ("inventory --demo -o xml", ["markdown"]),
        ("inventory --demo --state busy", ["running"]),
        ("inventory --demo --cluster nowhere", ["research"]),
        ("inventory --demo --at tomorrow", ["Unix"]),
        ("inventory --demo --fail-on normal", ["watch"]),
        ("inventory --demo -f x", ["mixed"]),
        ("inventory --demo --out no/such/folder", ["cannot write"]),
        ("inventory -f - -f -", ["only once"]),
        ("inventory --demo --prometheus localhost:9090", ["http://"]),
        ("inventory --demo --prometheus-user me", ["--prometheus-password-file"]),
    ],
)
def test_bad_usage(gpuplan, line, words):
    error = gpuplan.error(*line.split(), code=2)
    assert all(word in error for word in words), error


def test_the_demo_is_never_a_fallback(gpuplan):
    done = gpuplan.run("forecast", "--kubeconfig", gpuplan.write("empty", ""), code=3)
    assert done.stdout == "" and "--demo" in done.stderr


def test_a_filter_that_leaves_nothing_is_blamed(gpuplan):
    files = planted.afternoon().files(gpuplan)
    assert "No GPU matches the filters" in gpuplan.run("waste", *files, "--team", "nobody").stdout
    assert "passes the filters" in gpuplan.error("cpu", "--demo", "--cluster=research", "-n", "none", code=3)


def test_a_file_of_another_format_is_not_called_bad_yaml(gpuplan):
    profile = gpuplan.write("perf.txt", "dd 29776 666709.771979: 10101010 cpu-clock: \n\tffff a: b: c\n")
    assert "not an AICR snapshot" in gpuplan.error("assess", profile, code=2)


def test_flags_may_come_before_the_command(gpuplan):
    assert gpuplan.json("--demo", "--cluster=research", "inventory")["summary"]["gpus"] == 48


def test_the_configuration_sets_the_team_label_thresholds_and_mutes(gpuplan):
    objects = [f.node("n", 2), f.pod("a", "n", labels={"cost-center": "4711"})]
    files = gpuplan.files(objects, f.scrape(f.readings("n", 0, "ml/a", util=15), f.readings("n", 1, util=50)))
    gpuplan.write(
        "c.yaml", "teamLabel: cost-center\nthresholds: {idleBelow: 20%}\nmute:\n- rule: unheld-activity\n"
    )
    gpuplan.run("inventory", *files, "--fail-on", "watch", code=1)
    gpu = gpuplan.json("inventory", *files, "--config", "c.yaml", "--fail-on", "watch")["gpus"][0]
    assert (gpu["state"], gpu["pods"][0]["team"]) == ("idle", "4711")


@pytest.mark.parametrize(
    "text, words",
    [
        ("teamLable: x", '"teamLabel"'),
        ("clusters: {a: {prometheus: {tokenfile: x}}}", '"tokenFile"'),
        ("thresholds: {idleBelow: 10}", "ambiguous"),
        ("mute: [{rule: pool-brakes}]", '"pool-breaks"'),
        ("[a, b]", "not a map"),
    ],
)
def test_a_bad_configuration(gpuplan, text, words):
    assert words in gpuplan.error("inventory", "--demo", "--config", gpuplan.write("c.yaml", text), code=2)


def docs():
    return "\n".join(path.read_text() for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")])


def test_the_docs_name_every_flag_and_rule(gpuplan):
    flags = {
        flag
        for name in command_names(BINARY)
        for flag in re.findall(r"--[a-z][\w-]+", gpuplan.run(*name.split(), "--help").stdout)
    }
    rules = set(re.findall(r'"rule\.([\w-]+)\.message"', (ROOT / "src/report/messages_en.cc").read_text()))
    assert len(flags) > 30 and len(rules) > 10
    assert flags | rules <= set(re.findall(r"[\w-]+", docs()))


def test_every_message_that_the_code_names_is_in_the_catalogue():
    catalogue = ROOT / "src/report/messages_en.cc"
    known = set(re.findall(r'^    \{"([\w.-]+)"', catalogue.read_text(), re.MULTILINE))
    families = "|".join({name.split(".")[0] for name in known})
    code = "".join(path.read_text() for path in (ROOT / "src").rglob("*.*") if path != catalogue)
    named = set(re.findall(rf'(?<!include )"((?:{families})\.[a-z-]+)"', code))
    # Keys of an AICR ConfigMap and of a ClusterPolicy, and the prefix of a term.
    others = {"snapshot.yaml", "snapshot.json", "snapshot.txt", "mig.strategy", "mig.sharing"}
    assert len(named) > 100 and named - known == others
