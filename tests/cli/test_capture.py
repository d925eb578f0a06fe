import json
import signal
import subprocess
import threading

import pytest

from support import fleet as f
from support import incidents
from support import stacks as s
from support.captures import numbers, text_of
from support.mock_server import HANG
from support.program import BINARY, ROOT


def private_cluster():
    """Every name has "acme" in it, and every secret "hunter2". Some joins go by spelling."""
    secrets = {
        "env": [{"name": "KEY", "value": "hunter2"}],
        "args": ["--key=hunter2"],
        "command": ["hunter2"],
    }
    labels = {
        "acme.example/site": "acme-dc",
        "node-role.kubernetes.io/acme": "",
        "kubernetes.io/hostname": "acme-2",
    }
    taint = {"taints": [{"key": f.GPU, "value": "acme", "effect": "NoSchedule"}]}
    owned = {
        "ns": "acme-ml",
        "owner": "ReplicaSet/acme-web-5d9",
        "labels": {"pod-template-hash": "5d9", "team": "acme-team"},
    }
    objects = [
        f.node("acme-2.acme.example", 4, labels=labels, spec=taint),
        f.node("acme-10", 4, f.T4),
        f.hpa("acme-web", 9, "acme-ml"),
    ]
    objects += [
        f.pod(
            f"acme-web-{i}", "acme-2.acme.example", spec={"containers": [f.container(1, **secrets)]}, **owned
        )
        for i in (1, 2)
    ]
    objects += [f.pod("acme-waits", ns="acme-ml", spec={"nodeSelector": {"acme.example/site": "acme-dc"}})]
    objects += [
        f.pod("acme-z", "acme-10", ns=ns) for ns in ("acme-a", "default", "e-acme", "kube-system", "z-acme")
    ]
    objects += [s.annotated(f.quota("acme-ml", 3, 3), note="hunter2"), f.pod("acme-bad", "acme-10", "lots")]
    objects += [{"kind": "Secret", "metadata": {"name": "acme"}, "stringData": {"key": "hunter2"}}]
    objects += [
        s.resource_slice("acme-s", [s.dra_device("gpu-0", uuid="GPU-acme")], node="acme-dra"),
        f.node("acme-dra", 1, f.A100, capacity={}),
    ]
    objects += [s.claim("acme-c", "gpu-0", "acme-user", node="acme-dra")]
    return objects, f.scrape(
        *(f.readings("acme-2", i, labels={"instance": "acme:9400"}, util=40) for i in range(4)),
        f.readings("acme-lost", 0, util=1),
    )


SOURCES = {
    "demo": lambda gpuplan: ["--demo", "--cluster", "prod-eu-west,research"],
    "names": lambda gpuplan: gpuplan.files(*private_cluster(), cluster="acme-prod"),
    "incidents": lambda gpuplan: gpuplan.files(incidents.objects(), f.api_reply(incidents.series())),
    "nvidia-smi": lambda gpuplan: gpuplan.files(s.SMI_LIST, s.SMI_CSV, s.SMI_TOPOLOGY),
}


@pytest.mark.parametrize("name", SOURCES)
def test_source_capture_and_redacted_capture_give_the_same_numbers(gpuplan, name):
    source = SOURCES[name](gpuplan)
    window = ["--window", "2h" if name == "demo" else "24h"]
    gpuplan.run("capture", *source, *window, "--out", "plain")
    gpuplan.run("capture", "-f", "plain", *window, "--out", "redacted", "--redact")
    for command in ("inventory", "forecast"):
        code = 3 if (name, command) == ("nvidia-smi", "forecast") else 0
        direct, plain, redacted = (
            gpuplan.json(command, *flags, *window, code=code)
            for flags in (source, ["-f", "plain"], ["-f", "redacted"])
        )
        assert numbers(plain) == numbers(direct) == numbers(redacted)
        assert plain["findings"] == direct["findings"]


def test_no_secret_is_in_a_capture_and_no_name_in_a_redacted_one(gpuplan):
    source = SOURCES["names"](gpuplan)
    gpuplan.run("capture", *source, "--out", "plain")
    gpuplan.run("capture", *source, "--out", "redacted", "--redact")
    plain, redacted = text_of(gpuplan.folder / "plain"), text_of(gpuplan.folder / "redacted")
    assert "acme-team" in plain and "hunter2" not in plain
    assert "acme" not in redacted and "hunter2" not in redacted
    assert all(f'"{kept}"' in redacted for kept in (f.GPU, "kubernetes.io/hostname", "kube-system"))
    namespaces = [
        pod["namespace"]
        for gpu in gpuplan.json("inventory", "-f", "redacted")["gpus"][4:8]
        for pod in gpu["pods"]
    ]
    assert namespaces == sorted(namespaces) and (namespaces[1], namespaces[3]) == ("default", "kube-system")


def test_a_capture_answers_new_questions(gpuplan):
    gpuplan.run("capture", *SOURCES["incidents"](gpuplan), "--out", "c")
    earlier = gpuplan.json("inventory", "-f", "renamed=c", "--at", incidents.NOW - 150 * 60)
    assert (earlier["incidents"], earlier["gpus"][0]["utilization"], earlier["gpus"][0]["cluster"]) == (
        [],
        0.97,
        "renamed",
    )
    assert (
        gpuplan.json("doctor", "-f", "c", "-f", "c")["checks"] == gpuplan.json("doctor", "-f", "c")["checks"]
    )


def test_a_damaged_or_newer_capture_is_refused(gpuplan):
    gpuplan.run("capture", *SOURCES["incidents"](gpuplan), "--out", "c")
    whole, text = (gpuplan.folder / "c").read_bytes(), text_of(gpuplan.folder / "c")
    middle = len(whole) // 2
    cases = [
        (whole[:middle], "cut short"),
        (whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :], "damaged"),
        (text[: text.rindex('{"section"')], "cut short"),
        (text.replace('"version":1', '"version":2'), "newer release"),
    ]
    for content, reason in cases:
        assert reason in gpuplan.error("inventory", *gpuplan.files(content), code=2)


def test_unknown_sections_are_passed_over(gpuplan):
    gpuplan.run("capture", *gpuplan.files([f.node("n", 2)]), "--out", "c")
    later = json.dumps({"section": "queues"}) + json.dumps({"item": {"metadata": {"name": "q"}}})
    text = text_of(gpuplan.folder / "c").replace('{"section":"end"}', later + '{"section":"end"}')
    assert gpuplan.json("inventory", *gpuplan.files(text))["summary"]["gpus"] == 2


def test_a_kill_leaves_no_partial_file(gpuplan, serve):
    asked = threading.Event()
    store = serve(lambda request: asked.set() or HANG)
    command = [BINARY, "capture", *gpuplan.files([f.node("n")]), "--prometheus", store.url, "--out", "c"]
    before = set(gpuplan.folder.iterdir())
    with subprocess.Popen(command, cwd=gpuplan.folder, env=gpuplan.env) as child:
        assert asked.wait(30)
        child.send_signal(signal.SIGKILL)
    assert set(gpuplan.folder.iterdir()) == before


def test_a_capture_of_format_1_still_opens(gpuplan):
    """It was made of support/incidents.py, and must never be made again."""
    result = gpuplan.json("inventory", "-f", ROOT / "tests/data/incidents-v1.capture")
    assert (result["summary"]["gpus"], result["summary"]["running"]) == (10, 4)
    assert [(each["workload"], each["oddNode"], each["gpuHoursLost"]) for each in result["incidents"]][0] == (
        "Job/train",
        "c",
        6,
    )
