"""Completion: what the program offers, and what bash, zsh and fish make of it when Tab is pressed."""

import os
import pty
import re
import select
import subprocess

import pytest

from support.mock_server import kubeconfig
from support.program import BINARY
from support.servers import program
from support.table import commands, described

# What is typed before Tab, and the line after it.
TABS = [
    ("inv", "inventory"),
    ("plan q", "plan quotas"),
    ("--context wa fore", "--context wa forecast"),
    ("waste --time-z", "waste --time-zone"),
    ("inventory -o mark", "inventory -o markdown"),
    ("inventory --state=unav", "inventory --state=unavailable"),
    ("inventory --state idle,fr", "inventory --state idle,free"),
    ("inventory -f clu", "inventory -f cluster.json"),
    ("inventory --file=clu", "inventory --file=cluster.json"),
    ("inventory -f east=clu", "inventory -f east=cluster.json"),
    ("trend req", "trend requests.csv"),
    ("cpu --source-dir cl", "cpu --source-dir clones/"),
    ("inventory --node clu", "inventory --node clu"),
    ("doctor --context arn:aws:e", "doctor --context arn:aws:eks/prod"),
    ("completion z", "completion zsh"),
]


def offers(gpuplan, *words):
    *lines, directive = gpuplan.run("__complete", *words).stdout.splitlines()
    return [line.split("\t")[0] for line in lines], directive


def test_every_command_and_flag_of_the_help_is_offered(gpuplan):
    names = re.findall(r"^  (\w+(?: \w+)?)  ", gpuplan.run("--help").stdout, re.MULTILINE)
    assert sorted(offers(gpuplan, "")[0]) == sorted({name.split()[0] for name in names} | {"completion"})
    for words in map(str.split, names):
        assert words[-1] in offers(gpuplan, *words[:-1], "")[0]
        flags = re.findall(r"^  (?:-\w, )?(--[\w-]+)", gpuplan.run(*words, "--help").stdout, re.MULTILINE)
        assert offers(gpuplan, *words, "--") == ([*flags, "--help"], ":4")


@pytest.mark.exhaustive
def test_the_values_offered_are_those_that_a_command_lists_when_it_refuses_one(gpuplan):
    compared = set()
    for command in commands(with_result=True):
        words = command["name"].split()
        shared = described()["sharedFlags"] if command["name"] == "inventory" else []
        for flag in command["flags"] + [each for each in shared if each["group"] == "Output"]:
            if flag["value"] and not flag["isContent"] and flag["name"] != "list":
                line = [BINARY, *words, "-f", "absent", f"--{flag['name']}=zzzzzz"]
                said = subprocess.run(
                    line, capture_output=True, text=True, env=gpuplan.env, cwd=gpuplan.folder
                )
                if listed := re.search(rf"--{flag['name']}: .*\n  Choose from: (.*)\.", said.stderr):
                    assert offers(gpuplan, *words, f"--{flag['name']}", "")[0] == listed[1].split(", ")
                    compared.add(flag["name"])
    assert {"output", "fail-on", "lang", "state", "type", "sort", "by", "policy", "method"} <= compared


@pytest.mark.parametrize(
    "line, expected",
    [
        ("inventory --sort -me", (["-memory"], ":4")),
        ("plan mig --mig-strategy ", (["mixed", "single"], ":4")),
        ("plan alerts --kind P", (["PrometheusRule"], ":4")),
        ("assess --path ", ([], ":4")),
        ("doctor --dce ", ([], ":4")),
        ("explain ", ([], ":4")),
        ("diff a.yaml ", ([], ":0")),
        ("simulate --apply ", ([], ":0")),
        ("forecast --load-test ", ([], ":0")),
        ("mcp --allow-dir ", ([], ":16")),
        ("--demo inventory --hist", (["--history"], ":4")),
        ("help wa", (["waste"], ":4")),
        ("nonsense ", ([], ":4")),
        ("inventory --nonsense=", ([], ":4")),
        ("inventory --kubeconfig absent --context ", ([], ":4")),
    ],
)
def test_what_may_follow(gpuplan, line, expected):
    assert offers(gpuplan, *line.split(" ")) == expected


def test_a_shell_must_be_named(gpuplan):
    assert "bash, fish, kubectl, zsh" in gpuplan.error("completion", code=2)
    assert "unknown shell" in gpuplan.error("completion", "csh", code=2)
    assert "compinit" in gpuplan.run("completion", "--help").stdout


@pytest.fixture
def home(gpuplan):
    """Files to complete, and the environment of a shell that finds the program."""
    for name in ("cluster.json", "requests.csv", "clones/a.go"):
        gpuplan.write(name, "")
    gpuplan.write(".kube/config", kubeconfig(**{"arn:aws:eks/prod": ({"server": "https://127.0.0.1:1"}, {})}))
    return {
        **gpuplan.env,
        "PATH": f"{BINARY.parent}:{gpuplan.env['PATH']}",
        "TERM": "vt100",
        "COLUMNS": "200",
    }


def typed_at(argv, setup, home):
    """Each line of TABS as the shell has it after Tab. Ctrl-A then puts an echo before it."""
    ours, theirs = pty.openpty()
    shell = subprocess.Popen(
        argv, stdin=theirs, stdout=theirs, stderr=theirs, env=home, cwd=home["HOME"], start_new_session=True
    )
    os.close(theirs)

    def answer_to(keys):
        os.write(ours, keys.encode())
        seen = ""
        # The prompt says that the line editor has the terminal again.
        while not (found := re.search(r"said<([^\r\n]*)>\r\n.*ready> ", seen, re.DOTALL)):
            assert select.select([ours], [], [], 60)[0], seen
            seen += os.read(ours, 65536).decode()
        return found[1]

    try:
        answer_to(f"PS1='ready''> '; say() {{ echo \"said\"\"<$*>\"; }}; {setup}; say\n")
        return [answer_to(f"gpuplan {typed}\t \x01say \n").removeprefix("gpuplan ") for typed, _ in TABS]
    finally:
        shell.kill()
        shell.wait()
        os.close(ours)


def without_slashes(lines):
    """zsh takes a folder's slash back when a space follows."""
    return [line.rstrip("/") for line in lines]


def test_bash(home):
    lines = typed_at([program("bash"), "--norc", "-i"], 'eval "$(gpuplan completion bash)"', home)
    assert lines == [after for _, after in TABS]


@pytest.mark.parametrize("way", ["fpath", "eval"])
def test_zsh(gpuplan, home, way):
    setup = "bindkey -e; fpath+=(~/functions); autoload -U compinit; compinit -uD"
    if way == "fpath":
        gpuplan.write("functions/_gpuplan", gpuplan.run("completion", "zsh").stdout)
    else:
        setup += '; eval "$(gpuplan completion zsh)"'
    lines = typed_at([program("zsh"), "-f", "-i"], setup, home)
    assert without_slashes(lines) == without_slashes(after for _, after in TABS)


def test_fish(gpuplan, home):
    script = "gpuplan completion fish | source; for line in $argv; complete -C $line; echo ---; end"
    argv = [program("fish"), "--no-config", "-c", script, *(f"gpuplan {typed}" for typed, _ in TABS)]
    done = subprocess.run(argv, env=home, cwd=gpuplan.folder, capture_output=True, text=True, timeout=120)
    assert done.stderr == ""
    for (typed, after), offered in zip(TABS, done.stdout.split("---\n")[:-1], strict=True):
        expected = [] if typed == after else [after.split()[-1]]
        assert [line.split("\t")[0] for line in offered.splitlines()] == expected, typed
