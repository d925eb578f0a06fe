#!/usr/bin/env python3
"""Records what a build of gpuplan promises, in tests/releases/VERSION. See docs/compatibility.md."""

import argparse
import http.client
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

Json = dict[str, Any]

ROOT = Path(__file__).resolve().parents[1]
RELEASES = ROOT / "tests" / "releases"
INPUTS = RELEASES / "inputs"
CAPTURE_WINDOW = "1h"
OTHER_PATHS = ["/", "/api/openapi.json", "/healthz", "/readyz", "/metrics"]
LIST_TOOLS = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
ENVIRONMENT = {"KUBECONFIG": os.devnull}
FLAG = re.compile(r"^  (?:(-\w), )?(--[\w-]+)( \S)?(.*(?:\n {3,}.*)*)", re.MULTILINE)


def run(binary: Path, *arguments: str, stdin: str = "", folder: Path = ROOT) -> str:
    done = subprocess.run(
        [binary, *arguments], input=stdin, capture_output=True, text=True, env=ENVIRONMENT, cwd=folder
    )
    if done.returncode != 0:
        raise RuntimeError(f"gpuplan {' '.join(arguments)}: {done.stderr}")
    return done.stdout


def version_of(binary: Path) -> str:
    return run(binary, "--version").split()[1]


def command_names(binary: Path) -> list[str]:
    return re.findall(r"^  (\w+(?: \w+)?)  ", run(binary, "--help"), re.MULTILINE)


def list_tools(binary: Path) -> list[Json]:
    """One for each row of the command table."""
    reply = run(binary, "mcp", "--demo", "--allow-dir", ".", stdin=LIST_TOOLS + "\n")
    return list(json.loads(reply)["result"]["tools"])


def result_schemas(binary: Path) -> dict[str, Json]:
    """By each result's `kind`."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {tool["outputSchema"]["title"]: dialect | tool["outputSchema"] for tool in list_tools(binary)}


def flags_in(help_text: str) -> dict[str, str]:
    """The kind of each flag, and the flag that each short one stands for."""
    flags = {}
    for short, name, takes_value, rest in FLAG.findall(help_text):
        several = "list" if "(repeats," in rest else "repeated"
        flags[name] = "switch" if not takes_value else several if "(repeats" in rest else "value"
        if short:
            flags[short] = name
    if not re.search(r"^Usage: [a-z ]+ \[FLAGS\]$", help_text, re.MULTILINE):
        flags["ARGUMENT"] = "optional"
    return flags


def type_of(schema: Json, is_required: bool) -> str:
    items = f" of {type_of(schema['items'], False)}" if "items" in schema else ""
    return f"{'required ' if is_required else ''}{schema['type']}{items}"


def parameters_in(schema: Json) -> dict[str, str]:
    required = schema.get("required", [])
    return {name: type_of(each, name in required) for name, each in schema["properties"].items()}


def route_of(operation: Json) -> Json:
    parameters = {
        each["name"]: type_of(each["schema"], each.get("required", False))
        for each in operation.get("parameters", [])
    }
    if "requestBody" in operation:
        parameters |= parameters_in(operation["requestBody"]["content"]["application/json"]["schema"])
    content = operation["responses"]["200"]["content"]
    result = content["application/json"]["schema"]["$ref"].rsplit("/", 1)[1]
    return {"parameters": parameters, "result": result, "formats": list(content)}


def metrics_in(text: str) -> Json:
    metrics = {}
    for name, kind in re.findall(r"^# TYPE (\w+) (\w+)$", text, re.MULTILINE):
        series = " ".join(re.findall(rf"^{name}\{{(.*)\}} ", text, re.MULTILINE))
        metrics[name] = {"type": kind, "labels": sorted(set(re.findall(r'(\w+)="', series)))}
    return metrics


@contextmanager
def serving(binary: Path) -> Iterator[int]:
    """The port of a server of the demo, on loopback."""
    words = [str(binary), "serve", "--demo", "--listen", "127.0.0.1:0", "--refresh", "0s"]
    with subprocess.Popen(
        words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=ENVIRONMENT
    ) as server:
        try:
            found = (re.search(r"http://127\.0\.0\.1:(\d+)", line) for line in server.stdout or [])
            yield int(next(filter(None, found))[1])
        finally:
            server.terminate()


def fetch(port: int, path: str, body: str | None = None) -> tuple[int, str, str]:
    """The status, the media type and the text."""
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=300)) as connection:
        connection.request("POST" if body else "GET", path, body, {"Content-Type": "application/json"})
        reply = connection.getresponse()
        return reply.status, reply.headers["Content-Type"].split(";")[0], reply.read().decode()


def describe_server(port: int) -> Json:
    deadline = time.monotonic() + 300
    while fetch(port, "/readyz")[0] != 200 and time.monotonic() < deadline:
        time.sleep(0.05)
    replies = {f"GET {path}": fetch(port, path) for path in OTHER_PATHS}
    replies["POST /mcp"] = fetch(port, "/mcp", LIST_TOOLS)
    routes = {name: {"formats": [media]} for name, (status, media, _) in replies.items() if status == 200}
    for path, operations in json.loads(replies["GET /api/openapi.json"][2])["paths"].items():
        routes |= {f"{method.upper()} {path}": route_of(each) for method, each in operations.items()}
    return {"routes": routes, "metrics": metrics_in(replies["GET /metrics"][2])}


def describe(binary: Path) -> Json:
    """The commands and flags, routes, metrics, tools and rules."""
    commands = {name: flags_in(run(binary, *name.split(), "--help")) for name in command_names(binary)}
    tools = {
        tool["name"]: {
            "parameters": parameters_in(tool["inputSchema"]),
            "result": tool["outputSchema"]["title"],
        }
        for tool in list_tools(binary)
    }
    catalogue = (ROOT / "src/report/messages_en.cc").read_text()
    rules = sorted(re.findall(r'"rule\.([\w-]+)\.message"', catalogue))
    with serving(binary) as port:
        return {"commands": commands, **describe_server(port), "tools": tools, "rules": rules}


def write_capture(binary: Path, path: Path) -> None:
    """Two clusters of the demo have every kind of history, and a third has every kind of object."""
    with tempfile.TemporaryDirectory() as folder:
        demo, window = f"{folder}/demo.capture", ["--window", CAPTURE_WINDOW]
        run(binary, "capture", "--demo", "--cluster", "prod-eu-west,research", *window, "--out", demo)
        run(
            binary,
            "capture",
            "-f",
            demo,
            "-f",
            "lab=objects.yaml",
            *window,
            "--out",
            str(path),
            folder=INPUTS,
        )


def record(binary: Path, folder: Path) -> None:
    documents = {f"schemas/{kind}.json": schema for kind, schema in result_schemas(binary).items()}
    documents["interface.json"] = describe(binary)
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "schemas").mkdir(parents=True)
    for name, document in documents.items():
        (folder / name).write_text(compact(document) + "\n")
    for name in ("config.yaml", "load-test.csv"):
        shutil.copy(INPUTS / name, folder)
    write_capture(binary, folder / "fleet.capture")


def compact(value: Any, indent: str = "") -> str:
    """JSON in which whatever fits on a line is on one, so that a change reads well in a diff."""
    text = json.dumps(value)
    if len(indent + text) <= 100 or not isinstance(value, dict):
        return text
    members = (f"{indent}  {json.dumps(key)}: {compact(each, indent + '  ')}" for key, each in value.items())
    return "{\n" + ",\n".join(members) + f"\n{indent}}}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", nargs="?", type=Path, default=ROOT / "build/gpuplan")
    parser.add_argument("--replace", action="store_true", help="record again a version that is not yet out")
    arguments = parser.parse_args()
    binary = arguments.binary.resolve()
    folder = RELEASES / version_of(binary)
    if folder.exists() and not arguments.replace:
        parser.error(f"{folder} exists: raise the version in CMakeLists.txt, or give --replace")
    record(binary, folder)
    print(f"recorded {folder.relative_to(ROOT)}")


if __name__ == "__main__":
    main()
