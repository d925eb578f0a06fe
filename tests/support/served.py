"""Runs `gpuplan serve` on loopback, and `gpuplan mcp` on pipes."""

import http.client
import itertools
import json
import re
import signal
import socket
import subprocess
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass
from urllib.parse import urlencode

import pytest

from support.program import BINARY, Gpuplan, checked

COMMANDS = ["status", "inventory", "waste", "forecast", "plan alerts", "assess", "doctor"]
FORMATS = ["json", "yaml", "csv", "markdown", "html", "table"]
JSON = {"Content-Type": "application/json"}
SAMPLE = re.compile(r"^gpuplan_(\w+)(?:\{(.*)\})? (\S+)$", re.MULTILINE)
LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')
_logs = itertools.count()


def until(condition, seconds=90):
    """Its first true value. The deadline is only there to end a failing test."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)
    return value


def route(command):
    return "/api/v1/" + command.replace(" ", "/")


def as_flags(parameters):
    flags = []
    for name, value in parameters.items():
        flag = "--" + re.sub("[A-Z]", lambda capital: "-" + capital[0].lower(), name)
        values = value if isinstance(value, list) else [value]
        flags += [flag] if value is True else [f"{flag}={each}" for each in values]
    return flags


def request(method, params=None, id=1):
    return {"jsonrpc": "2.0", "id": id, "method": method, **({} if params is None else {"params": params})}


def tool_call(command, arguments):
    return request("tools/call", {"name": command.replace(" ", "_"), "arguments": arguments})


@dataclass
class Response:
    status: int
    headers: object
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    def json(self, status=200):
        assert self.status == status, self.body[:2000]
        assert self.headers["Content-Type"] == "application/json"
        return json.loads(self.body)

    def error(self, status):
        """The message and the remedy, which must both be there."""
        error = self.json(status)["error"]
        assert error["message"] and error["remedy"]
        return f"{error['message']}. {error['remedy']}"


class Client:
    def __init__(self, port, headers=None):
        self.port, self.headers = port, headers or {}

    def sending(self, headers):
        return Client(self.port, {**self.headers, **headers})

    def with_token(self, token):
        return self.sending({"Authorization": f"Bearer {token}"})

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=60)

    def send(self, method, target, body=None, headers=None):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(method, target, body, {**self.headers, **(headers or {})})
            reply = connection.getresponse()
            return Response(reply.status, reply.headers, reply.read())

    def get(self, path, /, **parameters):
        query = urlencode({k: "true" if v is True else v for k, v in parameters.items()}, doseq=True)
        return self.send("GET", f"{path}?{query}" if query else path)

    def post(self, path, value):
        return self.send("POST", path, json.dumps(value), JSON)

    def api(self, command, /, **parameters):
        return checked(self.get(route(command), **parameters).json())

    def tool(self, command, /, **arguments):
        return self.post("/mcp", tool_call(command, arguments)).json()["result"]

    def metric(self, name, *labels):
        """Its values by those of these labels, or its only value."""
        reply = self.get("/metrics")
        assert reply.status == 200, reply.body
        found = [(dict(LABEL.findall(own)), v) for each, own, v in SAMPLE.findall(reply.text) if each == name]
        values = {tuple(own[label] for label in labels): float(value) for own, value in found}
        assert len(values) == len(found)
        return values if labels else values[()]


class Served(Client):
    """It must exit with 0 when it is stopped, which is how a sanitizer's report fails a test."""

    def __init__(self, gpuplan, *flags, ready=True, env=None, prefix=()):
        self.log = gpuplan.folder / f"serve-{next(_logs)}.log"
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                [*prefix, BINARY, "serve", "--listen", "127.0.0.1:0", *map(str, flags)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=gpuplan.folder,
                env={**gpuplan.env, **(env or {})},
            )
        try:
            super().__init__(int(until(self._address)[1]))
            until(lambda: not ready or self.get("/readyz").status == 200)
        except BaseException:
            self.process.kill()
            self.process.wait()
            raise

    def _address(self):
        assert self.process.poll() is None, self.log.read_text()
        return re.search(r"http://127\.0\.0\.1:(\d+)\D", self.log.read_text())

    def stop(self, by=signal.SIGTERM):
        self.process.send_signal(by)
        try:
            assert self.process.wait(60) == 0, self.log.read_text()
        finally:
            self.process.kill()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.stop()


@pytest.fixture(name="start")
def start_fixture(gpuplan):
    """Starts servers, and stops them after the test."""
    with ExitStack() as servers:
        yield lambda *flags, **options: servers.enter_context(Served(gpuplan, *flags, **options))


def shared_gpuplan(tmp_path_factory):
    """For a fixture that outlives a test."""
    return Gpuplan(tmp_path_factory.mktemp("served"))


def converse(gpuplan, flags, *messages, **options):
    """The replies of `gpuplan mcp`. A message in bytes is sent as it is."""
    lines = [each if isinstance(each, bytes) else json.dumps(each).encode() for each in messages]
    done = gpuplan.run("mcp", *flags, stdin=b"".join(line + b"\n" for line in lines), **options)
    return [json.loads(line) for line in done.stdout.split("\n")[:-1]]


def check_same_json(gpuplan, flags, server, command, parameters):
    """The command line's result, once the API and both MCP transports have given the same."""
    words = [*command.split(), *flags]
    printed = gpuplan.json(*words, *as_flags(parameters))
    assert server.api(command, **parameters) == printed
    assert server.post(route(command), parameters).json() == printed
    # A tool always pages.
    paged = parameters if command == "plan alerts" else {"limit": 200, **parameters}
    page = printed if paged == parameters else gpuplan.json(*words, *as_flags(paged))
    assert server.tool(command, **paged)["structuredContent"] == page
    (reply,) = converse(gpuplan, flags, tool_call(command, paged))
    assert reply["result"]["structuredContent"] == page
    return printed
