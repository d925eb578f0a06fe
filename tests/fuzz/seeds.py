"""Makes each fuzzer's first corpus and its dictionary. Nothing that is made here is committed."""

import gzip
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[2]
BINARY = ROOT / os.environ.get("GPUPLAN_BUILD", "build") / "gpuplan"
LONGEST = 8192

# The files that these tests write cover most of what the readers know.
TESTS = """assess cpu_formats files forecast_load forecast_scaling forecast_whatif inventory kubeconfig
plan_quotas quota replay_traces simulate_changes stacks trend volcano""".split()

# For each target: what its inputs look like, and the sources whose strings are its dictionary.
TARGETS = {
    "captures": (rb'\A{"format":\s*"gpuplan-capture"', "formats/capture"),
    "documents": (
        rb"\A(\x1f\x8b|\x28\xb5|\xff\xfe|\xfe\xff)|&\w+\s|<<:|\n---|\"items\"",
        "formats/json formats/text",
    ),
    "local": (rb"(?!)", "server/guard.cc sources/files/saved_rate.cc sources/files/source_tree.cc"),
    "metrics": (rb'\w{\w+="|"resultType"|nvidia_smi_log|GPU0|GPU 0|\[MiB\]', "formats/metrics formats/smi"),
    "objects": (rb'\bkind"?:|nvidia\.com/gpu\.product', "formats/objects fleet/stacks"),
    "profiles": (
        rb'\x00|;\S+ \d+\n|\d\.\d+: |callFrame|speedscope|esource_?[pP]rofiles|"head"',
        "formats/profiles",
    ),
    "requests": (rb"\A(GET|POST) /", "server mcp"),
    "scalars": (rb"(?!)", "base formats/table model/catalogue.cc"),
    "snapshots": (rb"measurements|snapshot\.yaml", "formats/snapshot analysis/assess"),
    "tables": (rb"\A[^{]*[,;|\t][^{]*\Z", "formats/table formats/trace"),
    "written": (rb'\b(kind|clusters|prometheus|prices|workloads|steps)"?:', "formats/config formats/objects"),
}


def gpuplan(*words, stdin=b""):
    return subprocess.run([BINARY, *words], input=stdin, env={}, capture_output=True, check=True).stdout


def compact(value):
    return json.dumps(value, separators=(",", ":"), default=str).encode()


def pieces_of(data):
    """The file, what it expands to, and each object of a list, since short inputs are tried faster."""
    if data.count(b", *") > 12:
        return  # Aliases that expand up to the limit take seconds under the sanitizers.
    yield data[:LONGEST]
    try:
        if data.startswith(b"\x1f\x8b"):
            data = gzip.decompress(data) if len(data) < 300_000 else b""
            yield data[:LONGEST]
        is_deep = re.search(rb"[\[{]{8}", data) or data.count(b"{") > 3000
        if re.search(rb'\bkind"?:', data) and not is_deep:
            documents = [json.loads(data)] if data.startswith(b"{") else yaml.load_all(data, yaml.CSafeLoader)
            for document in documents:
                yield compact(document)
                yield from map(compact, document.get("items", [])[:30])
    except (
        ValueError,
        OSError,
        EOFError,
        AttributeError,
        TypeError,
        RecursionError,
        yaml.YAMLError,
        zlib.error,
    ):
        pass  # Many of the files are damaged on purpose.


def files_under(folder):
    for path in sorted(folder.rglob("*")):
        if path.is_file() and not path.is_symlink() and path.stat().st_size < 500_000:
            yield from pieces_of(path.read_bytes())


def small_captures(scratch):
    """The demo's capture, as one capture for each section, with two of its items."""
    gpuplan("capture", "--demo", "--out", scratch / "demo.capture")
    text = subprocess.run(["zstd", "-dc", scratch / "demo.capture"], capture_output=True, check=True).stdout
    header, *sections, end = re.split(rb'(?m)^(?={"section")', text)
    cluster = next(section for section in sections if b'"cluster"' in section[:24])
    for section in sections:
        heading, *items = map(json.loads, section.splitlines())
        for item in items:
            for key, value in item["item"].items():
                item["item"][key] = value[-4:] if isinstance(value, list) else value
        for some in (items[:1], items[-2:]):
            yield header + cluster + b"".join(compact(line) + b"\n" for line in [heading, *some]) + end


def requests():
    """Each remote parameter of each command, by query and by MCP."""
    listing = gpuplan("mcp", "--demo", stdin=b'{"jsonrpc":"2.0","id":1,"method":"tools/list"}\n')
    values = ["2", "30%", "7d", "ml", "true", "ml=50%", "8xH100", "deployment/chat", "a=2"]
    for tool in json.loads(listing)["result"]["tools"]:
        for name, schema in tool["inputSchema"]["properties"].items():
            examples = re.findall(r"[^\s,;]*[\d=|][^\s,;]*", schema.get("description", ""))
            for value in values + examples:
                yield f"GET /api/v1/{tool['name'].replace('_', '/')}?{name}={value}".encode()
            call = {"name": tool["name"], "arguments": {name: 1}}
            yield b"POST /mcp\n\n" + compact(
                {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
            )


def write_seeds(folder, written=None):
    """Fills a folder for each target. `written` holds the files of an earlier run of the tests."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if written is None:
            written = scratch / "tests"
            tests = [ROOT / f"tests/cli/test_{test}.py" for test in TESTS]
            options = ["-p", "no:cacheprovider", "-m", "not exhaustive", "--basetemp", written]
            subprocess.run([sys.executable, "-m", "pytest", *options, *tests], check=True)
        inputs = {*files_under(written), *small_captures(scratch), *requests()}
    for kind in ("aicr", "inference", "load", "profiles", "telemetry", "traces"):
        inputs.update(files_under(ROOT.parent / "shared/data" / kind))
    for target, (looks, _) in TARGETS.items():
        (folder / target).mkdir(parents=True, exist_ok=True)
        for data in inputs:
            if len(data) <= LONGEST and re.search(looks, data):
                (folder / target / hashlib.sha256(data).hexdigest()[:16]).write_bytes(data)


def dictionary(target):
    """The short strings in its readers' sources, and numbers at the ends of their types' ranges."""
    words = {
        "1e308",
        "1e-320",
        "-1",
        "NaN",
        "+Inf",
        "9223372036854775807",
        "-9223372036854775808",
        "2147483648",
    }
    words |= {"9e18", "9007199254740992", "9999-12-31T23:59:59Z", "null", "[]", "{}"}
    for place in TARGETS[target][1].split():
        path = ROOT / "src" / place
        for source in path.iterdir() if path.is_dir() else [path]:
            words.update(re.findall(r'(?<!#include )"([\w./:%+=-]{2,60})"', source.read_text(), re.ASCII))
    return "".join(f'"{word}"\n' for word in sorted(words))
