import csv
import fcntl
import html.parser
import io
import json
import os
import pty
import re
import resource
import struct
import subprocess
import termios
import unicodedata

import pytest
import yaml

from support import fleet as f
from support.program import BINARY

FORMATS = ["table", "json", "yaml", "markdown", "csv", "html"]
HOSTILE = '=1+1|<script>alert(1)</script>\x1b[31m\u009b\u202e\n"*x*": [a](b), yes'


@pytest.fixture
def hostile(gpuplan):
    return gpuplan.files([f.node(HOSTILE, 1), f.pod(HOSTILE, HOSTILE, labels={"team": HOSTILE})])


@pytest.mark.parametrize("command", ["inventory", "forecast"])
@pytest.mark.parametrize("output", FORMATS)
def test_the_demo_says_that_it_is_sample_data_and_never_changes(gpuplan, command, output):
    first = gpuplan.run(
        command, "--demo", "--strict", "-o", output, *(["--window", "2h"] if command == "forecast" else [])
    )
    assert "sample data" in first.stdout.lower() and first.stderr == ""
    assert gpuplan.run(*first.args[1:]).stdout == first.stdout


def test_yaml_is_the_same_as_json(gpuplan, hostile):
    for flags in (["forecast", "--demo", "--growth", "0.001%"], ["inventory", *hostile]):
        assert yaml.safe_load(gpuplan.run(*flags, "-o", "yaml").stdout) == gpuplan.json(*flags)
    assert gpuplan.json("inventory", *hostile)["gpus"][0]["node"] == HOSTILE


@pytest.mark.parametrize("output", FORMATS)
def test_no_control_character_reaches_the_output(gpuplan, hostile, output):
    done = gpuplan.run("inventory", *hostile, "-o", output)
    assert not re.search("[\x1b\u009b]", done.stdout + done.stderr)


def test_a_name_stays_text_in_html_markdown_and_csv(gpuplan, hostile):
    tags = []
    parser = html.parser.HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append(tag)
    parser.feed(gpuplan.run("inventory", *hostile, "-o", "html").stdout)
    assert "table" in tags and not {"script", "link", "img"} & set(tags)

    markdown = gpuplan.run("inventory", *hostile, "-o", "markdown").stdout
    rows = markdown.split("## GPUs\n\n")[1].split("\n\n")[0].splitlines()
    assert (
        {len(re.findall(r"(?<!\\)\|", row)) for row in rows} == {9}
        and "<script" not in markdown
        and "[a]" not in markdown
    )

    (row,) = csv.DictReader(io.StringIO(gpuplan.run("inventory", *hostile, "-o", "csv").stdout))
    assert row["node"].startswith("'=1+1") and row["utilization"] == "" and row["state"] == "unknown"


def test_the_tree(gpuplan):
    objects = [
        f.mig_node("n", 2, {"3g.20gb": 2}, whole=1),
        f.pod("a", "n", resource="nvidia.com/mig-3g.20gb", owner="Job/j"),
    ]
    tree = gpuplan.run("inventory", *gpuplan.files(objects)).stdout.split("Team\n")[1].split("\n\n")[0]
    assert [re.split(r"(?<=[\w)])  +", line)[:2] for line in tree.splitlines()] == [
        ["default"],
        ["└ n"],
        ["  ├ GPU 0", "free"],
        ["  └ GPU 1", "unknown"],
        ["    ├ 3g.20gb", "unknown"],
        ["    │ └ ml/a", "Job/j (inferred)"],
        ["    └ 3g.20gb", "free"],
    ]


@pytest.mark.parametrize("columns", [50, 80, 120])
def test_tables_fit_the_terminal_with_wide_characters(gpuplan, columns):
    files = gpuplan.files(*f.pool("训练节点" * 12, 2, 1, 50), cluster="서울-클러스터")
    for command in ("inventory", "forecast"):
        for line in gpuplan.run(command, *files, env={"COLUMNS": str(columns)}).stdout.splitlines():
            assert sum(2 if unicodedata.east_asian_width(c) == "W" else 1 for c in line) <= columns, line


def on_a_terminal(gpuplan, *args, **env):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 80, 0, 0))
    subprocess.run(
        [BINARY, *args],
        stdout=theirs,
        stderr=theirs,
        cwd=gpuplan.folder,
        env={**gpuplan.env, **env},
        check=True,
    )
    os.set_blocking(ours, False)
    return os.read(ours, 1 << 16).decode()


def test_colour_and_progress_show_only_on_a_terminal(gpuplan):
    flags = ["inventory", *gpuplan.files(*f.pool("n", 1, 1, 50))]
    shown = on_a_terminal(gpuplan, *flags)
    assert "Reading default" in shown and re.search(r"\x1b\[[\d;]+m", shown)
    assert not re.search(r"\x1b\[[\d;]+m", on_a_terminal(gpuplan, *flags, NO_COLOR="1"))
    piped = gpuplan.run(*flags)
    assert "\x1b" not in piped.stdout and piped.stderr == ""


def test_a_file_is_written_whole_or_not_at_all(gpuplan):
    assert gpuplan.run("inventory", "--demo", "--out", "fleet.json").stdout == ""
    written = (gpuplan.folder / "fleet.json").read_text()
    assert json.loads(written)["kind"] == "Inventory"

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    command = [BINARY, "inventory", "--demo", "-o", "csv", "--out", "fleet.json"]
    assert (
        subprocess.run(
            command, cwd=gpuplan.folder, preexec_fn=limit_file_size, capture_output=True
        ).returncode
        == 2
    )
    assert [path.read_text() for path in gpuplan.folder.iterdir()] == [written]
