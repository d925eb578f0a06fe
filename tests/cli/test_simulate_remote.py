"""`simulate` from a capture, from an API server, over the API and MCP, and for a viewer of one namespace."""

import itertools
import json
import re

import pytest

from support import fleet as f
from support import queues as q
from support.captures import numbers, text_of
from support.fleet import GPU
from support.mock_server import kubeconfig, status
from support.program import ROOT
from support.queues import KUEUE
from support.served import FORMATS, Served, converse, route, shared_gpuplan, tool_call

HIDDEN = "walrus"
PATH = route("simulate")


def renamed(value, **names):
    text = json.dumps(value)
    for old, new in names.items():
        text = re.sub(rf'(?<=["/-]){old}(?=["-])', new, text)
    return json.loads(text)


def busy():
    """Blue's 28 GPUs are 12 more than it owns, and one more of its jobs waits. Red holds none."""
    wish = {"tolerations": [{"key": "blue-key", "operator": "Exists"}], "nodeSelector": {"gpu": "h100"}}
    held = q.running("blue-old", ["n1", "n2"], ns="blue", hours=9, by_host=True)
    held += q.running("blue-new", ["n3", "n3", "n4"], 4, "blue", 2, by_host=True, **wish)
    held[3]["spec"]["podSets"][0]["topologyRequest"] = {"required": q.RACK}
    held += [q.waiting("blue-next", 2, ns="blue"), q.finished("blue-weekly", 4, ns="blue")]
    held += [q.waiting("blue-lost", ns="blue"), q.local_queue("blue", "blue-spare", clusterQueue="blue-gone")]
    held[-2]["spec"]["queueName"] = "blue-typo"
    held += [
        q.pod(
            "blue-pod", ns="blue", priorityClassName="high", priority=1000, nodeSelector={"blue-key": "blue"}
        )
    ]
    held += [q.with_metadata(f.quota("blue", 64, 29), name="blue-quota")]
    held += [q.cluster_queue("blue", 16, namespaceSelector={"matchLabels": {"team": "blue"}})]
    held += [q.cluster_queue("blue-alone", cohortName="blue-cohort"), q.kueue("Cohort", "blue-cohort")]
    return q.two_racks(*held)


def private():
    """Every name has "acme" in it."""
    pool = [
        q.node_pool("acme-pool", {GPU: 16}, labels={"acme.example/site": "acme"}),
        q.node_claim("acme-c", pool="acme-pool"),
    ]
    names = "red blue main all h100 racks urgent high tiny n1 n2 n3 n4".split()
    text = json.dumps(renamed(busy(), **{name: f"acme-{name}" for name in names}))
    return [*json.loads(text.replace(q.RACK, "acme.example/rack")), *pool]


def test_a_capture_gives_the_same_answer_and_a_redacted_one_the_same_numbers(gpuplan):
    source = [*gpuplan.files(private(), cluster="acme-prod"), "--at", q.NOW]
    gpuplan.run("capture", *source, "--out", "plain")
    gpuplan.run("capture", *source, "--out", "redacted", "--redact")
    assert re.findall(".{0,40}acme.{0,20}", text_of(gpuplan.folder / "redacted")) == []
    # Aliases sort as the names did.
    third = sorted({gpu["node"] for gpu in gpuplan.json("inventory", "-f", "redacted")["gpus"]})[2]
    direct, plain, redacted = (
        gpuplan.json("simulate", *flags, "--drain", node)
        for flags, node in ((source, "acme-n3"), (["-f", "plain"], "acme-n3"), (["-f", "redacted"], third))
    )
    assert (direct["verdict"], direct["total"]["lostGpuHours"], direct["confidence"]) == (
        "risk",
        24,
        "medium",
    )
    assert {**plain, "assumptions": []} == {**direct, "assumptions": []}
    assert numbers(redacted) == numbers(direct)


def test_a_capture_keeps_what_placement_and_kueues_settings_need(gpuplan):
    apart = {"labelSelector": {"matchLabels": {"app": "chat"}}, "topologyKey": q.HOST}
    rival = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [apart]}}
    settings = q.configuration(
        resources={"excludeResourcePrefixes": ["cpu"]}, featureGates={"PriorityBoost": True}
    )
    cluster = q.two_teams(
        q.pod("loner", "n1", affinity=rival), q.config_map(settings), q.controller("v0.18.0")
    )
    job = q.job("chat", 2, 1, limits={"cpu": 1})
    job["spec"]["template"]["metadata"]["labels"] = {"app": "chat"}
    direct = q.simulate(gpuplan, cluster, submit=job)
    assert (q.started(direct), direct["confidence"]) == ({"chat": {"n2": 2}}, "low")
    gpuplan.run("capture", *gpuplan.files(cluster, cluster="lab"), "--at", q.NOW, "--out", "c")
    captured = gpuplan.json("simulate", "-f", "c", "--submit", "submit.yaml")
    assert (captured["started"], captured["warnings"]) == (direct["started"], direct["warnings"])


def test_a_capture_from_before_this_command_opens_with_low_confidence(gpuplan):
    job = gpuplan.write("job.yaml", q.plain_job("probe", gpus=1))
    result = gpuplan.json("simulate", "-f", ROOT / "tests/data/incidents-v1.capture", "--submit", job)
    assert result["confidence"] == "low" and "Make a new one" in json.dumps(result["warnings"])
    assert "probe" in q.started(result) | q.waits(result)


def api_server(objects, forbidden=None):
    """Serves Kueue's group and the built-in kinds."""

    def plural(kind):
        return re.sub("ys$", "ies", re.sub("ss$", "ses", kind.lower() + "s"))

    version = {"groupVersion": f"{KUEUE}/v1beta2", "version": "v1beta2"}
    kinds = "ClusterQueue Cohort LocalQueue ResourceFlavor Topology WorkloadPriorityClass Workload".split()

    def answer(request):
        last = request.path.rsplit("/", 1)[1]
        if last == forbidden:
            return status(403, f"{last} is forbidden")
        if last == "apis":
            return {"groups": [{"name": KUEUE, "versions": [version], "preferredVersion": version}]}
        if last == "v1beta2":
            return {"resources": [{"name": plural(kind), "kind": kind, "verbs": ["list"]} for kind in kinds]}
        if request.path == "/api/v1/namespaces/kueue-system/configmaps/kueue-manager-config":
            return next(item for item in objects if item["kind"] == "ConfigMap")
        return {"metadata": {}, "items": [item for item in objects if plural(item["kind"]) == last]}

    return answer


@pytest.mark.parametrize(
    "forbidden, confidence, code",
    [(None, "high", 0), ("kueue-manager-config", "medium", 0), ("workloads", "low", 3)],
)
def test_a_strict_check_fails_when_part_of_the_cluster_cannot_be_read(
    gpuplan, serve, forbidden, confidence, code
):
    server = serve(api_server(q.two_teams(*q.running("held", ["n1"])), forbidden))
    config = gpuplan.write("kubeconfig", kubeconfig(lab=({"server": server.url}, {})))
    flags = ["--kubeconfig", config, "--apply", gpuplan.write("red.yaml", q.cluster_queue("red", 9))]
    result = gpuplan.json("simulate", *flags, "--fail-on", "risk", "--strict", code=code)
    assert result["confidence"] == confidence and q.bounds(result, "red")[1][:3] == (9, 9, 17)
    assert {request.method for request in server.requests} == {"GET"}
    assert not any("services" in request.path for request in server.requests), "it needs no Prometheus"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    gpuplan = shared_gpuplan(tmp_path_factory)
    flags = [*gpuplan.files(renamed(busy(), blue=HIDDEN), cluster="lab"), "--at", q.NOW]
    tokens = gpuplan.write("tokens", "full\nlimited red\n")
    with Served(gpuplan, *flags, "--listen-token-file", tokens, "--refresh=0s") as server:
        yield gpuplan, flags, server.with_token("full"), server.with_token("limited")


JOB = json.dumps(q.job("train", 2))
STEPS = json.dumps({"steps": [{"submit": q.job("train", 2)}, {"finish": "train"}]})
CHANGES = {
    "none": {},
    "job": {"submit": [JOB]},
    "edits": {"apply": [json.dumps(q.cluster_queue("red", 4))], "prune": True, "addNodes": ["n1=1"]},
    "local queues": {"apply": [json.dumps([q.local_queue("red"), f.quota("red", 1, 0)])], "prune": True},
    "drain": {"drain": ["n1", "n3"]},
    "steps": {"steps": STEPS},
}


def as_flags(gpuplan, change):
    flags = ["--prune"] * ("prune" in change)
    flags += [f"--drain={each}" for each in change.get("drain", [])]
    flags += [f"--add-nodes={each}" for each in change.get("addNodes", [])]
    for flag in {"apply", "submit", "steps"} & set(change):
        flags += [f"--{flag}", gpuplan.write(flag, "".join(change[flag]))]
    return flags


@pytest.mark.parametrize("case", ["job", "edits", "drain", "steps"])
def test_the_command_line_the_api_and_mcp_give_the_same_json(site, case):
    gpuplan, flags, full, _ = site
    change = {**CHANGES[case], "limit": 200}
    printed = gpuplan.json("simulate", *flags, *as_flags(gpuplan, change), "--limit=200")
    assert full.post(PATH, change).json() == printed
    assert full.tool("simulate", **change)["structuredContent"] == printed
    assert (
        converse(gpuplan, flags, tool_call("simulate", change))[0]["result"]["structuredContent"] == printed
    )


@pytest.mark.parametrize(
    "lang, script", [("zh", "[\u4e00-\u9fff]"), ("ko", "[\uac00-\ud7a3]")], ids=["zh", "ko"]
)
def test_reports_are_translated_with_every_placeholder_filled(site, lang, script):
    for change in CHANGES.values():
        text = site[2].post(PATH, {**change, "output": "markdown", "lang": lang}).text
        assert re.search(script, text) and re.findall(r"\{[a-z][\w.|-]*\}|\b(?:the|would) \w+", text) == []


@pytest.mark.exhaustive
def test_a_tools_result_stays_small_for_a_large_change(gpuplan):
    flags = gpuplan.files(q.two_teams(q.cluster_queue("red", 300)))
    gang = {"addNodes": ["n1=2000"], "submit": [json.dumps(q.job_set("wide", 2000))]}
    scenario = {"steps": json.dumps([{"submit": q.job(f"job-{i}", gpus=1)} for i in range(100)])}
    last_steps = {**scenario, "list": "steps", "offset": 90}
    replies = converse(gpuplan, flags, *(tool_call("simulate", each) for each in (gang, last_steps)))
    assert [len(json.dumps(each["result"]["structuredContent"])) // 30_000 for each in replies] == [0, 0]


def test_one_question_leaves_nothing_behind_for_the_next(site):
    full = site[2]
    before = full.api("simulate")
    sizes = [
        full.post(PATH, {"submit": [json.dumps(q.job("train", 1, n))]}).json()["started"][0]["gpus"]
        for n in (1, 2)
    ]
    assert sizes == [1, 2] and full.api("simulate") == before


@pytest.mark.parametrize("name", ["apply", "submit", "steps"])
def test_manifests_come_by_post_and_are_never_a_path(site, name):
    gpuplan, flags, full, _ = site
    text = STEPS if name == "steps" else JOB
    assert "POST" in full.get(PATH, **{name: text}).error(400)
    path = gpuplan.write("readable.yaml", text)
    for value in (str(path), path.name, "-"):
        assert "--" not in full.post(PATH, {name: value}).error(400)
    (reply,) = converse(
        gpuplan, [*flags, "--allow-dir", gpuplan.folder], tool_call("simulate", {name: str(path)})
    )
    assert reply["result"]["isError"]


@pytest.mark.parametrize("case", CHANGES)
def test_a_limited_token_sees_no_other_namespace_workload_or_queue(site, case):
    _, _, full, limited = site
    assert HIDDEN in full.post(PATH, CHANGES[case]).text
    texts = [json.dumps(limited.tool("simulate", **CHANGES[case]))]
    for output, lang in [*itertools.product(FORMATS, ["en"]), ("markdown", "zh")]:
        reply = limited.post(PATH, {**CHANGES[case], "output": output, "lang": lang})
        assert reply.status == 200, reply.text
        texts.append(reply.text)
    assert re.findall(f".{{0,60}}{HIDDEN}.{{0,30}}", "\n".join(texts)) == []


def test_a_limited_token_gets_the_same_answer_about_its_own_job(site):
    full, limited = (viewer.post(PATH, CHANGES["job"]).json() for viewer in site[2:])
    assert q.started(limited) == q.started(full) == {"train": {"n3": 1, "n4": 1}}
    assert (limited["total"], q.bounds(limited, "red")) == (full["total"], q.bounds(full, "red"))
    assert sorted(q.waits(limited).values()) == sorted(q.waits(full).values())


def test_a_limited_token_learns_nothing_from_a_name_that_it_guesses(site):
    def reply(name):
        manifests = [q.cluster_queue(name, 1), q.local_queue("red", "x", clusterQueue=f"{name}-alone")]
        changes = [{"apply": [json.dumps(manifests)]}, {"submit": [json.dumps(q.job("probe", ns=name))]}]
        changes.append({"steps": json.dumps([{"finish": f"job-{name}-old-1a2b3"}])})
        return [site[3].post(PATH, change).text.replace(name, "guess") for change in changes]

    assert reply(HIDDEN) == reply("walnut")
