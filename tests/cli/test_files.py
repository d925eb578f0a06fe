"""Untidy files give the clean file's result, and bad ones the place, the cause and the remedy."""

import gzip
import json
import subprocess

import pytest
import yaml

from support import fleet as f

OBJECTS, SCRAPE = f.pool("n", 4, 2, 50)
LIST = {"apiVersion": "v1", "items": OBJECTS, "kind": "List"}
JSON, YAML = json.dumps(LIST, indent=4), yaml.dump(LIST)


def zstd(data):
    return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout


def api_list(kind):
    items = [
        {key: value for key, value in item.items() if key != "kind"}
        for item in OBJECTS
        if item["kind"] == kind
    ]
    return {"kind": f"{kind}List", "items": items}


SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be, no bom": lambda text: text.encode("utf-16-be"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "prompt above": lambda text: "[me@box ~]$ kubectl get all\nWarning: v1 is deprecated: use v2\n\n" + text,
    "comment above": lambda text: "# saved today\n" + text,
    "no last newline": lambda text: text.rstrip("\n"),
    "gzip in two members": lambda text: gzip.compress(text[:50].encode()) + gzip.compress(text[50:].encode()),
    "zstd of utf-16": lambda text: zstd(text.encode("utf-16")),
}
SHAPES = {
    "array": json.dumps(OBJECTS),
    "json lines": "\n".join(map(json.dumps, OBJECTS)),
    "yaml documents": "---\n" + yaml.dump_all(OBJECTS) + "---\n",
    "api lists": json.dumps(api_list("Node")) + json.dumps(api_list("Pod")),
    "kind after the items": "".join(json.dumps(api_list(kind), sort_keys=True) for kind in ("Node", "Pod")),
    "array of lists": json.dumps([api_list("Node"), api_list("Pod")]),
    "bare numbers": JSON.replace('"4"', "4"),
    "other kinds too": json.dumps(
        [*OBJECTS, {"kind": "Secret", "metadata": {"name": "s"}, "data": {"result": []}}]
    ),
    "latin-1 annotation": JSON.replace('"labels"', '"annotations": {"by": "José"}, "labels"').encode(
        "latin-1"
    ),
}


def figures(gpuplan, *contents):
    result = gpuplan.json("inventory", *gpuplan.files(*contents), "--strict")
    return [
        (gpu["state"], gpu["utilization"], [pod["workload"] for pod in gpu["pods"]]) for gpu in result["gpus"]
    ]


CLEAN = [("running", 0.5, ["Deployment/n"])] * 2 + [("running", 0.5, [])] * 2


@pytest.mark.parametrize("way", SAVED_AS)
@pytest.mark.parametrize("objects", [JSON, YAML], ids=["json", "yaml"])
def test_however_it_was_saved(gpuplan, way, objects):
    assert figures(gpuplan, SAVED_AS[way](objects), SAVED_AS[way](SCRAPE)) == CLEAN


@pytest.mark.parametrize("shape", SHAPES)
def test_whatever_shape_the_objects_come_in(gpuplan, shape):
    assert figures(gpuplan, SHAPES[shape], SCRAPE) == CLEAN


def test_a_folder_and_standard_input(gpuplan):
    gpuplan.write("dump/deep/objects.txt", JSON)
    gpuplan.write("dump/README", "Saved from production.\n")
    result = gpuplan.json("inventory", "-f", "./dump", "-f", "-", stdin=gzip.compress(SCRAPE.encode()))
    assert result["summary"]["running"] == 4 and result["complete"] and "README" in result["warnings"][0]


def test_a_prefix_names_a_cluster_only_if_it_has_no_slash(gpuplan):
    gpuplan.write("a=b.json", JSON)
    gpuplan.write("b.json", JSON)
    assert [
        each["name"] for each in gpuplan.json("inventory", "-f", "./a=b.json", "-f", "a=b.json")["clusters"]
    ] == ["a", "default"]


BILLION_LAUGHS = "kind: List\na0: &a0 [x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(12)
)
UNREADABLE = {
    "empty": ("", "empty"),
    "cut json": (JSON[:200], "line 10, column"),
    "broken json": ('{\n"items": [\n{"a" 1}]}', "line 3, column 6"),
    "broken yaml": ("kind: List\nitems:\n\t- a\n", "line 3"),
    "joined yaml": (YAML + YAML, "---"),
    "html": ("<!DOCTYPE html><title>Sign in</title>", "HTML"),
    "table": ("NAME STATUS\nn Ready\n", "-o json"),
    "binary": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"),
    "other json": ('{"hello": "world"}', "no Kubernetes objects"),
    "api error": ('{"kind": "Status", "message": "nodes is forbidden"}', "nodes is forbidden"),
    "query error": ('{"status": "error", "error": "parse error"}', "parse error"),
    "cut gzip": (gzip.compress(JSON.encode())[:-20], "cut short"),
    "damaged gzip": (gzip.compress(JSON.encode())[:-8] + b"\0" * 8, "damaged"),
    "deep json": ("[" * 100_000, "nested deeper"),
    "deep yaml": ("kind: " + "[" * 100_000, "nested deeper"),
    "aliases": (BILLION_LAUGHS, "aliases expand"),
    "long line": ("# TYPE a gauge\n" + "a" * 2_000_000, "line 2 is longer"),
    "bomb": (gzip.compress(b'{"a": "') + gzip.compress(b"x" * 2**20) * 4000, "limit"),
}


@pytest.mark.parametrize("case", UNREADABLE)
def test_an_unreadable_input_stops_the_command(gpuplan, case):
    content, cause = UNREADABLE[case]
    gpuplan.write("bad-file", content)
    error = gpuplan.error("inventory", *gpuplan.files(JSON), "-f", "bad-file", code=2)
    assert "bad-file" in error and cause in error


def test_a_missing_file(gpuplan):
    assert "absent.json: No such file" in gpuplan.error("inventory", "-f", "absent.json", code=2)


def test_a_credential_given_by_mistake_is_not_echoed(gpuplan):
    for content in ("eyJhbGciOi.secret", '{"token": secret}'):
        assert "secret" not in gpuplan.error("inventory", *gpuplan.files(content), code=2)


def test_a_bad_record_is_skipped_counted_and_reported(gpuplan):
    objects = [*OBJECTS, f.pod("odd", "n", "lots"), {"kind": "Node", "metadata": {}}, 7]
    result = gpuplan.json("inventory", *gpuplan.files(objects, SCRAPE + 'DCGM_FI_DEV_GPU_UTIL{gpu="0",UU'))
    assert result["summary"]["running"] == 4 and result["complete"] is False
    assert "skipped 3 bad records" in result["warnings"][0] and 'Pod "odd"' in result["warnings"][0]
    assert "skipped 1 bad record; the first: line 13" in result["warnings"][1]


@pytest.mark.parametrize(
    "content, warning",
    [
        (YAML.removesuffix("kind: List\n"), "cut short"),
        ({**LIST, "metadata": {"continue": "abc"}}, "one page"),
        ({"status": "success", "warnings": ["store down"], "data": {"result": []}}, "store down"),
        ({"status": "success", "data": {"result": [{"metric": {}, "value": [1, "5"]}]}}, "no metric name"),
    ],
)
def test_an_input_that_may_lack_data_makes_the_result_incomplete(gpuplan, content, warning):
    result = gpuplan.json("inventory", *gpuplan.files(JSON, SCRAPE, content))
    assert result["complete"] is False and warning in result["warnings"][0]
