"""This build against each recorded release, and the same checks against altered copies."""

import copy
import json
import re
import shutil
import subprocess

import jsonschema
import pytest
import yaml

import record_release
from record_release import INPUTS, RELEASES
from support import every_command
from support.captures import text_of
from support.compatibility import capture_losses, interface_losses, result_losses, sections_of
from support.program import BINARY, ROOT, schemas
from support.schemas import mismatches, parts_of, types_of

FIRST = RELEASES / "0.1.0"
each_release = pytest.mark.parametrize("release", sorted(RELEASES.glob("[0-9]*")), ids=lambda path: path.name)


@pytest.fixture(scope="module")
def interface():
    return record_release.describe(BINARY)


def recorded(release):
    return json.loads((release / "interface.json").read_text())


def test_this_version_is_recorded():
    assert (RELEASES / record_release.version_of(BINARY)).is_dir(), "run scripts/record_release.py"


@each_release
def test_no_command_flag_route_metric_tool_or_rule_is_lost(release, interface):
    assert list(interface_losses(recorded(release), interface)) == []


@each_release
def test_no_field_of_a_result_is_lost(release):
    assert list(result_losses(release, schemas())) == []


@each_release
def test_its_capture_is_read_whole(gpuplan, release):
    assert list(capture_losses(gpuplan, release / "fleet.capture")) == []


@each_release
def test_its_files_give_results_that_fit_its_schemas(gpuplan, release):
    flags = ["-f", release / "fleet.capture", "--config", release / "config.yaml", "-o", "json"]
    flags += ["--cluster", "research,prod-eu-west"]
    for name in (tool.replace("_", " ") for tool in recorded(release)["tools"]):
        done = gpuplan.run(*name.split(), *every_command.OF_DEMO.get(name, []), *flags, code=(0, 3))
        if not done.stdout:
            assert name == "trend" and "history" in done.stderr  # It needs days, and the capture has an hour.
            continue
        result = json.loads(done.stdout)
        jsonschema.validate(result, json.loads((release / f"schemas/{result['kind']}.json").read_text()))


def test_the_first_configuration_still_means_what_it_did(gpuplan):
    flags = ["-f", FIRST / "fleet.capture", "--config", FIRST / "config.yaml", "--cluster", "research"]
    waste = gpuplan.json("waste", *flags, "--window", "1h")
    assert (waste["currency"], waste["window"]["timeZone"]) == ("EUR", "Europe/Berlin")
    assert waste["idleRule"] == {"below": 0.05, "forSeconds": 1800}
    assert waste["total"]["cost"] == pytest.approx(48 * 1.5, abs=0.01)
    assert {each["contact"] for each in waste["idle"] if each["team"] == "vision"} == {"#vision-gpus"}
    assert [pool["gpusAtLimit"] for pool in gpuplan.json("simulate", *flags)["nodePools"]] == [4 * 8]
    assert gpuplan.json("inventory", *flags)["findings"] == []


def test_the_help_is_understood(interface):
    flags = interface["commands"]["inventory"]
    expected = {"--demo": "switch", "--window": "value", "--gpu": "list", "-n": "--namespace"}
    expected |= {"--prometheus-header": "repeated", "--prometheus-insecure-skip-tls-verify": "switch"}
    assert {name: flags[name] for name in expected} == expected
    assert "ARGUMENT" not in flags and "ARGUMENT" in interface["commands"]["plan quotas"]


def maps_in(value, path=()):
    """Each map, and its place without the positions in lists."""
    if isinstance(value, dict):
        yield path, value
    for key, each in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(each, (dict, list)):
            yield from maps_in(each, path if isinstance(key, int) else (*path, key))


def test_the_next_configuration_uses_every_key(gpuplan):
    """The binary lists a map's keys when it meets one that is like none of them."""
    config = yaml.safe_load((INPUTS / "config.yaml").read_text())
    shutil.copy(INPUTS / "load-test.csv", gpuplan.folder)
    used, known = set(), set()
    for path, each in list(maps_in(config)):
        used |= {(*path, key) for key in each}
        each["qqqqqqqq"] = {}
        done = gpuplan.run("inventory", "-f", "absent", "--config", gpuplan.write("c.yaml", config), code=2)
        del each["qqqqqqqq"]
        if listed := re.search(r"Choose from: (.*)\.", done.stderr):
            known |= {(*path, key) for key in listed[1].split(", ")}
    assert {("mute", "rule"), ("clusters", "elsewhere", "prometheus", "tenant")} <= known
    assert known - used == set()


def test_the_next_capture_has_every_kind_of_object(gpuplan):
    record_release.write_capture(BINARY, gpuplan.folder / "next.capture")
    filled = {
        heading["section"] for _, heading, items in sections_of(gpuplan.folder / "next.capture") if items
    }
    kinds = set(re.findall(r'visit\("(\w+)", &Objects::', (ROOT / "src/model/objects.h").read_text()))
    assert len(kinds) > 30
    assert (kinds | {"latest", "history", "facts", "load", "cpuUse", "labelSchemes"}) - filled == set()


def opaque_parts(schema, path):
    if types_of(schema) & {"object", "array"} and not parts_of(schema):
        yield path
    for step, part in parts_of(schema).items():
        yield from opaque_parts(part, path + step)


def test_the_schemas_are_valid_and_describe_all_but_other_programs_manifests():
    for kind, schema in schemas().items():
        jsonschema.Draft202012Validator.check_schema(schema)
        assert set(opaque_parts(schema, kind)) <= {f"{kind}.manifests[]"}


def altered(document, path, value):
    """A copy with this value at the path. None removes it, and a function changes it."""
    document = holder = copy.deepcopy(document)
    *steps, last = path.split("|")
    for step in steps:
        holder = holder[step]
    if value is None:
        del holder[last]
    else:
        holder[last] = value(holder[last]) if callable(value) else value
    return document


def without(item):
    return lambda items: [each for each in items if each != item]


GPU = "Inventory|properties|gpus|items"
SCHEMA_CHANGES = [
    ("Waste", None, "Waste is gone"),
    (f"{GPU}|properties|uuid", None, "Inventory.gpus[].uuid is gone"),
    (f"{GPU}|properties|state|type", "integer", "Inventory.gpus[].state may now be integer"),
    (f"{GPU}|properties|state|type", ["string", "null"], "Inventory.gpus[].state may now be null"),
    (f"{GPU}|properties|index|type", ["number", "null"], "Inventory.gpus[].index may now be number"),
    (f"{GPU}|required", without("state"), "Inventory.gpus[].state may now be absent"),
    ("Diff|properties|warnings|items", {"type": "object"}, "Diff.warnings[] may now be object"),
    (
        "Inventory|properties|pools|items|properties|devices|additionalProperties|type",
        "string",
        "Inventory.pools[].devices.* may now be string",
    ),
    (f"{GPU}|properties|colour", {"type": "string"}, None),
    (f"{GPU}|properties|uuid|type", "string", None),
]


@pytest.mark.parametrize("path, value, loss", SCHEMA_CHANGES)
def test_a_change_to_a_schema_is_judged(path, value, loss):
    first = {file.stem: json.loads(file.read_text()) for file in (FIRST / "schemas").iterdir()}
    assert list(result_losses(FIRST, altered(first, path, value))) == [loss] * bool(loss)


INTERFACE_CHANGES = [
    ("commands|plan mig", None, "plan mig is gone"),
    ("commands|serve|--listen", None, "--listen is gone"),
    ("commands|waste|-n", None, "-n is gone"),
    ("commands|waste|-n", "--node", "-n was --namespace, and is --node"),
    ("commands|waste|--spread", "value", "--spread was switch, and is value"),
    ("commands|waste|--team", "value", "--team was list, and is value"),
    ("commands|trend|ARGUMENT", None, "ARGUMENT is gone"),
    ("routes|GET /readyz", None, "GET /readyz is gone"),
    ("routes|POST /api/v1/simulate|parameters|apply", None, "apply is gone"),
    ("routes|GET /api/v1/waste|formats", without("text/csv"), "text/csv is gone"),
    ("routes|GET /api/v1/waste|result", "Showback", "result was Waste, and is Showback"),
    ("tools|plan_quotas", None, "plan_quotas is gone"),
    ("tools|waste|parameters|limit", "string", "limit was integer, and is string"),
    ("tools|explain|parameters|workload", "required string", "workload was string, and is required string"),
    ("tools|explain|parameters|reason", "required string", "reason is new and required"),
    ("metrics|gpuplan_gpus|labels", without("state"), "state is gone"),
    ("rules", without("idle-holder"), "idle-holder is gone"),
    ("tools|explain|parameters|reason", "string", None),
    ("commands|tidy", {"--all": "switch"}, None),
]


@pytest.mark.parametrize("path, value, loss", INTERFACE_CHANGES)
def test_a_change_to_the_interface_is_judged(path, value, loss):
    losses = interface_losses(recorded(FIRST), altered(recorded(FIRST), path, value))
    assert [each.rsplit(": ", 1)[1] for each in losses] == [loss] * bool(loss)


def test_a_required_parameter_is_recorded_as_such():
    schema = {"properties": {"a": {"type": "string"}, "b": {"type": "string"}}, "required": ["b"]}
    assert record_release.parameters_in(schema) == {"a": "string", "b": "required string"}


@pytest.mark.parametrize(
    "old, new, loss",
    [
        ('"section":"hyperNodes"', '"section":"domains"', "lab: domains is not read whole"),
        ('"allocatable":', '"offered":', "research: nodes is not read whole"),
    ],
)
def test_a_capture_with_what_the_reader_passes_over_is_noticed(gpuplan, old, new, loss):
    text = text_of(FIRST / "fleet.capture").replace(old, new)
    packed = subprocess.run(["zstd", "-1"], input=text.encode(), capture_output=True, check=True).stdout
    assert loss in capture_losses(gpuplan, gpuplan.write("altered.capture", packed))


def test_a_configuration_with_a_key_that_is_no_longer_known_is_noticed(gpuplan):
    text = (FIRST / "config.yaml").read_text().replace("longestGap", "longestPause")
    flags = ["-f", FIRST / "fleet.capture", "--config", gpuplan.write("config.yaml", text)]
    assert "longestPause" in gpuplan.error("inventory", *flags, code=2)


@pytest.mark.parametrize(
    "path, value, mismatch",
    [
        ("summary|gpus", 1.5, ".summary.gpus is 1.5, and not integer"),
        ("summary|gpus", None, ".summary.gpus is absent"),
        ("summary|tpus", 0, ".summary.tpus is not in the schema"),
        ("warnings", [True], ".warnings[] is True, and not string"),
    ],
)
def test_a_result_that_departs_from_its_schema_is_noticed(gpuplan, path, value, mismatch):
    result = gpuplan.json("inventory", "-f", INPUTS / "objects.yaml")
    assert list(mismatches(altered(result, path, value), schemas()["Inventory"])) == [mismatch]
