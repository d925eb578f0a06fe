import itertools
import re

import pytest

from support import fleet as f
from support import incidents, planted
from support.formats import SCRIPTS, UNFILLED, check_terminal, languages_in
from support.past import json_text
from support.served import COMMANDS, Served, route, shared_gpuplan

REPORTS = [command for command in COMMANDS if command != "plan alerts"]
each_language = pytest.mark.parametrize("language", SCRIPTS)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Clusters with idle holders, with faults and a hang, and with no telemetry."""
    gpuplan = shared_gpuplan(tmp_path_factory)
    shift = planted.NOW - incidents.NOW
    sick = [(m, labels, [(t + shift, v) for t, v in points]) for m, labels, points in incidents.series()]
    flags = planted.afternoon().files(gpuplan, cluster="idle")
    flags += gpuplan.files(incidents.objects(), json_text(f.api_reply(sick)), cluster="sick")
    flags += gpuplan.files([f.node("a"), f.pod("p", "a"), f.pod("bad", "a", "many")], cluster="blind")
    with Served(gpuplan, *flags, "--refresh=0s") as server:
        yield gpuplan, flags, server


@each_language
@pytest.mark.parametrize("command", COMMANDS)
def test_reports_are_translated_with_every_placeholder_filled(site, command, language):
    for output in ["markdown", "html"] + ["table"] * (command in REPORTS):
        text = site[2].get(route(command), lang=language, output=output).text
        assert languages_in(text) == [language] and UNFILLED.findall(text) == []
        assert output != "html" or re.search(f'<html lang="{language}', text)
    page_data = site[2].get(route(command).replace("api", "ui"), lang=language).text
    assert languages_in(page_data) == [language] and UNFILLED.findall(page_data) == []


@each_language
@pytest.mark.parametrize("command", REPORTS)
def test_tables_fit_the_terminal(site, command, language):
    gpuplan, flags, _ = site
    for columns, more in ((50, []), (80, ["--details"])):
        done = gpuplan.run(command, *flags, "--lang", language, *more, env={"COLUMNS": str(columns)})
        assert languages_in(done.stderr) == [language] and UNFILLED.findall(done.stderr) == []
        check_terminal(done.stdout, language, columns)


@pytest.mark.parametrize("command", COMMANDS)
def test_json_yaml_and_csv_stay_english(site, command):
    gpuplan, flags, server = site
    for language, output in itertools.product(SCRIPTS, ["json", "yaml", "csv"]):
        english = server.get(route(command), output=output)
        assert server.get(route(command), output=output, lang=language).text == english.text
        assert english.status == 200 and languages_in(english.text) == []
    assert gpuplan.json(*command.split(), *flags, env={"LANG": "ko_KR.UTF-8"}) == server.api(command)


@pytest.mark.parametrize(
    "env, flags, expected",
    [
        ({"LANG": "zh_CN.UTF-8"}, [], ["zh"]),
        ({"LANG": "zh_CN.UTF-8", "LC_MESSAGES": "ko_KR"}, [], ["ko"]),
        ({"LC_MESSAGES": "ko_KR", "LC_ALL": "C"}, [], []),
        ({"LANG": "ko", "LC_ALL": ""}, [], ["ko"]),
        ({"LANG": "kok_IN.UTF-8"}, [], []),
        ({"LANG": "de_DE.UTF-8"}, [], []),
        ({"LC_ALL": "zh_CN.UTF-8"}, ["--lang=en"], []),
        ({"LC_ALL": "zh_CN.UTF-8"}, ["--lang=ko"], ["ko"]),
    ],
    ids=str,
)
def test_the_flag_wins_over_the_locale(gpuplan, env, flags, expected):
    done = gpuplan.run("inventory", *gpuplan.files([f.node("a")]), *flags, env=env)
    assert languages_in(done.stdout) == expected


def test_an_unknown_language_is_refused(site):
    gpuplan, flags, server = site
    assert "zh" in gpuplan.error("inventory", *flags, "--lang=fr", code=2)
    assert "zh" in server.get(route("inventory"), lang="fr").error(400)


def test_the_servers_locale_is_not_the_viewers(gpuplan):
    with Served(gpuplan, *gpuplan.files([f.node("a")]), env={"LC_ALL": "zh_CN.UTF-8"}) as server:
        assert languages_in(server.get(route("doctor"), output="table", lang="ko").text) == ["ko"]
        assert languages_in(server.get(route("doctor"), output="table").text) == []
        assert languages_in(str(server.tool("doctor"))) == []
