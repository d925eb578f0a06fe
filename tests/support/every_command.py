"""Puts each row of the command table through every format, language and front end."""

import re

from record_release import list_tools
from support import fleet as f
from support import formats
from support import queues as q
from support.program import BINARY
from support.served import Served, converse, route, tool_call

COMMANDS = [tool["name"].replace("_", " ") for tool in list_tools(BINARY)]
# What a command cannot do without.
OF_DEMO = {"explain": ["--workload", "jobset/pretrain-encoder"]}
OF_BARE = {"explain": {"workload": "pod/web", "namespace": "default"}}

BARE = {
    "empty": [],
    "no GPUs": [
        f.node("n1", product=None, capacity={"cpu": 8, "pods": 110}),
        q.pod("web", "n1", 0, "default"),
    ],
    "no Prometheus": [q.node("n1"), q.pod("web", "n1", 1, "default")],
}
# These need only Nodes and Pods.
ANSWERED = {"inventory", "quota", "explain", "simulate", "assess", "doctor"}
ABOUT_GPUS = {"inventory", "waste", "forecast", "quota", "plan mig", "plan alerts", "doctor"}
# A remedy names a flag or a command to run.
ACTIONABLE = re.compile(r"(?<!\w)--?[a-z]|`(gpuplan|kubectl) ")


def check_formats(server, command, parameters):
    """Returns the JSON."""

    def ask(output, language):
        reply = server.get(route(command), output=output, lang=language, **parameters)
        assert reply.status == 200, reply.text
        return reply.text

    data = {output: ask(output, "en") for output in ("json", "yaml", "csv")}
    result = formats.parse_json(data["json"])
    formats.check_yaml(data["yaml"], result, command.startswith("plan "))
    formats.check_csv(data["csv"])
    rows = set()
    for language in formats.LANGUAGES:
        in_markdown = formats.check_markdown(ask("markdown", language), language)
        assert in_markdown >= formats.check_html(ask("html", language), language), "a table does not parse"
        rows.add(in_markdown)
        if command.startswith("plan "):
            formats.check_yaml(ask("table", language), result, True)
        else:
            formats.check_wording(ask("table", language), language)
        assert {output: ask(output, language) for output in data} == data
    assert len(rows) == 1
    return result


def check_terminal(gpuplan, command, flags, language, columns, code=0):
    done = gpuplan.run(*command.split(), *flags, "--lang", language, env={"COLUMNS": str(columns)}, code=code)
    if done.stdout and not command.startswith("plan "):
        formats.check_terminal(done.stdout, language, columns)
    return done


def check_bare_command(gpuplan, source, server, command, tool_reply):
    """Returns the exit code, and all that the command line said."""
    parameters = OF_BARE.get(command, {})
    flags = [*source, *(f"--{name}={value}" for name, value in parameters.items())]
    done = check_terminal(gpuplan, command, flags, "en", 80, code=(0, 2, 3))
    if done.returncode == 0:
        assert done.stdout
    else:
        remedy = re.search(r"^error: .+\n((?:  .+\n)+)\Z", done.stderr, re.MULTILINE)
        assert remedy and ACTIONABLE.search(remedy[1]), done.stderr
    reply = server.get(route(command), **parameters)
    assert tool_reply["isError"] == (reply.status != 200)
    if reply.status == 200:
        assert ("unjudged" in check_formats(server, command, parameters)) == (done.returncode == 3)
        assert tool_reply["structuredContent"]["kind"] == reply.json()["kind"]
        for language in ("zh", "ko"):
            check_terminal(gpuplan, command, flags, language, 80, code=done.returncode)
    else:
        assert reply.error({2: 400, 3: 503}[done.returncode]) and tool_reply["content"][0]["text"]
    return done.returncode, " ".join((done.stdout + done.stderr).split())


def check_bare_cluster(gpuplan, source, case):
    """Every command, `serve`, `mcp` and `capture`, on a cluster whose Nodes are listed."""
    calls = [tool_call(command, OF_BARE.get(command, {})) for command in COMMANDS]
    replies = converse(gpuplan, source, *calls)
    with Served(gpuplan, *source, "--refresh=0s") as server:
        for command, reply in zip(COMMANDS, replies, strict=True):
            code, said = check_bare_command(gpuplan, source, server, command, reply["result"])
            if (command, case) == ("explain", "empty"):
                assert code == 2 and "there is no pod/web" in said
            else:
                assert code in ((0,) if command in ANSWERED else (0, 3)), said
            if case == "no Prometheus":
                assert code == 0 or re.search("Prometheus|--prometheus|--query|--context", said), said
            elif command in ABOUT_GPUS:
                assert ("no nodes" if case == "empty" else "no node offers a GPU") in said
        assert server.get("/").status == 200 and server.metric("cluster_up", "cluster")
    assert "no metrics" in gpuplan.run("capture", *source, "--out", "bare.capture").stderr
    summary = gpuplan.json("inventory", "-f", "bare.capture")["summary"]
    assert summary["gpus"] == (8 if case == "no Prometheus" else 0)
