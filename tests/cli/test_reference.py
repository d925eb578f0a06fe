"""The pages that are made from the command table."""

import re
import subprocess
import sys

from support.program import BINARY, ROOT
from support.servers import program
from support.table import commands

REFERENCE = ROOT / "docs/reference"


def pages_in(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_the_reference_pages_are_current(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts/reference.py", BINARY, tmp_path], check=True)
    assert pages_in(REFERENCE) == pages_in(tmp_path), "run `make reference`"


def test_a_flag_takes_the_same_kind_of_value_in_every_command():
    values = {}
    for command in commands():
        for flag in command["flags"]:
            # Less its optional prefix, its scope, and the dots of one that repeats.
            value = re.sub(r"^\[.*?\]|^\w+=|\.\.\.$", "", flag["value"])
            values.setdefault(flag["name"], set()).add(value)
    assert {name: kinds for name, kinds in values.items() if len(kinds) > 1} == {}


def test_their_links_lead_to_headings():
    links = [
        (path, link) for path in REFERENCE.iterdir() for link in re.findall(r"\]\((.*?)\)", path.read_text())
    ]
    assert len(links) > 100
    for path, link in links:
        page, _, anchor = link.partition("#")
        headings = re.findall(r"^#+ (.*)", (REFERENCE / (page or path.name)).read_text(), re.MULTILINE)
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings
        ], link


def test_the_man_page_has_all_of_the_help_and_no_warning(gpuplan):
    page = gpuplan.write("gpuplan.1", gpuplan.run("__man").stdout)
    for width in ("80", "400"):
        done = subprocess.run(
            [program("man"), "--warnings=w", "-E", "UTF-8", "-l", page],
            env={**gpuplan.env, "MANWIDTH": width, "LC_ALL": "C.UTF-8"},
            capture_output=True,
            text=True,
        )
        assert (done.returncode, done.stderr) == (0, "")
    text = " ".join(done.stdout.split())
    for command in commands():
        for line in gpuplan.run(*command["name"].split(), "--help").stdout.splitlines():
            assert " ".join(line.removeprefix("Usage:").split()) in text or line == "Examples:"
