"""Each row of the command table, in every format and language, on the demo and on files of bare clusters."""

import pytest
from html5lib.html5parser import ParseError
from jsonschema import ValidationError

from support import every_command as every
from support import formats
from support.served import Served, converse, route, shared_gpuplan, tool_call, until

pytestmark = pytest.mark.exhaustive


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with Served(shared_gpuplan(tmp_path_factory), "--demo", "--refresh=0s") as server:
        yield server


@pytest.mark.parametrize("command", every.COMMANDS)
def test_each_format_and_language_of_the_demo(demo, command):
    words = every.OF_DEMO.get(command, [])
    result = every.check_formats(demo, command, dict(zip((flag[2:] for flag in words[::2]), words[1::2])))
    assert result["sampleData"] and "unjudged" not in result


@pytest.mark.parametrize("command", [name for name in every.COMMANDS if not name.startswith("plan ")])
def test_the_demo_fits_the_terminal(gpuplan, command):
    flags = ["--demo", *every.OF_DEMO.get(command, [])]
    for language, columns, more in (("en", 80, ["--details"]), ("zh", 60, []), ("ko", 120, ["--details"])):
        assert every.check_terminal(gpuplan, command, flags + more, language, columns).stdout


@pytest.mark.parametrize("case", ["no GPUs", "no Prometheus"])
def test_a_bare_cluster(gpuplan, case):
    every.check_bare_cluster(gpuplan, gpuplan.files(every.BARE[case]), case)


def test_an_empty_list_is_refused_by_every_front_end_with_what_to_check(gpuplan):
    """kubectl's empty list names no kind, so it cannot stand for a cluster with no nodes."""
    source, hint = gpuplan.files(every.BARE["empty"]), "check kubectl's context"
    assert hint in gpuplan.error("capture", *source, "--out", "empty.capture", code=3)
    commands = [name for name in every.COMMANDS if name not in every.OF_BARE]
    replies = converse(gpuplan, source, *(tool_call(command, {}) for command in commands))
    with Served(gpuplan, *source, ready=False) as server:
        for command, reply in zip(commands, replies, strict=True):
            assert hint in gpuplan.run(*command.split(), *source, code=3).stderr
            assert hint in reply["result"]["content"][0]["text"]
            until(lambda: hint in server.get(route(command)).text)
        assert server.get("/readyz").status == 503 and server.get("/").status == 200


@pytest.mark.parametrize(
    "check, text",
    [
        (formats.parse_json, '{"kind": "Doctor"}'),
        (formats.check_csv, "a,b\n1\n"),
        (
            lambda text: formats.check_html(text, "en"),
            '<!doctype html><html lang="en"><title>t</title><p></b>',
        ),
        (lambda text: formats.check_markdown(text, "en"), "# t\n\n| a | b |\n|---|---|\n| 1 | 2 | 3 |\n"),
        (lambda text: formats.check_terminal(text, "zh", 5), "利用率\n"),
        (lambda text: formats.check_wording(text, "en"), "Overall: forecast.no-pools"),
    ],
)
def test_the_checks_refuse_what_is_malformed(check, text):
    with pytest.raises((AssertionError, ValidationError, ParseError)):
        check(text)
