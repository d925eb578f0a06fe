"""Each reader of profiles, on files whose figures can be worked out by hand."""

import codecs
import gzip
import json
import random
import subprocess
import zlib

import pytest
from pytest import approx

from support import profiles as p
from support.profiles import cpu, notes, ranking, shares
from support.program import BINARY

# 5 s of CPU in 10 s. `walk` calls itself.
STACKS = {"main;serve;walk;walk": 250, "main;serve;walk;hash": 150, "main;serve": 100}
FORMATS = {
    "pprof": p.pprof(STACKS),
    "pprof, gzipped": p.packed(p.pprof(STACKS)),
    "pprof, unpacked and out of order": p.pprof(STACKS, odd=True),
    "perf": p.perf(STACKS),
    "speedscope": p.speedscope(STACKS),
    "otlp": p.Otlp(STACKS).protobuf(),
    "otlp 1.8": p.Otlp(STACKS).protobuf(values_field=2),
    "otlp, timestamps only": p.Otlp(STACKS).protobuf(values_field=None),
    "otlp, json": p.Otlp(STACKS).json(),
    "folded": p.folded(STACKS),
    "cpuprofile": p.cpuprofile(STACKS),
}


def check_stacks(result):
    assert (result["cpuSeconds"], result["cores"]) == approx((5, 0.5))
    assert ranking(result) == approx({"app": 0.5})
    tree = [(call["name"], call["selfShare"], call["totalShare"]) for call in result["callTree"]]
    assert [name for name, _, _ in tree] == ["main", "serve", "walk", "hash"]
    assert [share for _, *both in tree for share in both] == approx([0, 1, 0.2, 1, 0.5, 0.8, 0.3, 0.3])
    assert result["hotPath"] == ["main", "serve", "walk"]


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_figures(gpuplan, name):
    flags = ["--sample-rate=100", "--duration=10s"] if name == "folded" else []
    result = cpu(gpuplan, FORMATS[name], *flags)
    check_stacks(result)
    raw = 0.5 if name == "cpuprofile" else 1  # The other half is (idle).
    assert shares(result, "totalShare")["walk"] == approx(0.8 * raw)
    assert shares(result)["hash"] == approx(0.3 * raw)


@pytest.mark.parametrize("name", ["perf", "folded", "speedscope"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_text_as_windows_saves_it(gpuplan, name, encoding):
    text = json.dumps(FORMATS[name], indent=1) if name == "speedscope" else FORMATS[name].rstrip()
    saved = codecs.encode(text.replace("\n", "\r\n"), encoding)
    check_stacks(cpu(gpuplan, saved, "--sample-rate=100", "--duration=10s"))


def test_a_profile_may_come_on_standard_input_or_after_f(gpuplan):
    check_stacks(gpuplan.json("cpu", "app=-", stdin=FORMATS["pprof, gzipped"]))
    check_stacks(gpuplan.json("cpu", "-f", gpuplan.write("app.pb", FORMATS["pprof"])))


def test_pprof_gives_self_time_to_the_innermost_inlined_frame(gpuplan):
    result = cpu(gpuplan, p.pprof({"main;outer>middle>inner": 100}))
    assert shares(result) == {"inner": 1}
    assert result["hotPath"] == ["main", "outer", "middle", "inner"]


def test_pprof_drops_frames_with_their_callees_unless_they_are_kept(gpuplan):
    stacks = {"main;trace_a;deep": 50, "main;trace_b;deep": 30, "main;my_trace_c": 20}
    result = cpu(gpuplan, p.pprof(stacks, drop="trace_.*", keep="trace_b"))
    assert shares(result) == approx({"main": 0.5, "deep": 0.3, "my_trace_c": 0.2})


def test_pprof_picks_cpu_by_name_and_another_type_on_request(gpuplan):
    profile = p.pprof(STACKS, types=[("cpu", "nanoseconds"), ("alloc_space", "bytes")])
    assert cpu(gpuplan, profile)["cpuSeconds"] == approx(5)
    assert cpu(gpuplan, profile, "--sample-type=alloc_space")["analyzed"]["measures"] == "allocation"
    assert "cpu/nanoseconds" in gpuplan.error("cpu", "app.prof", "--sample-type=wall", code=2)


@pytest.mark.parametrize("seconds", [0, 1_700_000_000])
def test_a_duration_that_cannot_be_right_gives_no_cores(gpuplan, seconds):
    result = cpu(gpuplan, p.pprof(STACKS, seconds))
    assert (result["cpuSeconds"], result["cores"]) == (approx(5), None)
    assert "--duration" in notes(result) and "--sample-rate" not in notes(result)


@pytest.mark.parametrize(
    "kind, measures",
    [
        (("wall", "nanoseconds"), "wall"),
        (("delay", "nanoseconds"), "lock"),
        (("alloc_space", "bytes"), "allocation"),
    ],
)
def test_what_is_not_cpu_is_analysed_and_never_priced(gpuplan, kind, measures):
    result = cpu(gpuplan, p.pprof(STACKS, types=[kind]), "--sample-rate=100", "--duration=10s")
    assert (result["analyzed"]["measures"], result["issues"][0]["function"]) == (measures, "walk")
    money = [result["consumers"][0]["costPerYear"], result["issues"][0]["costPerYear"]]
    assert [result["cpuSeconds"], result["cores"], *money] == [None] * 4
    assert "not CPU time" in notes(result)


def test_an_unknown_rate_or_window_gives_shares_and_names_its_flag(gpuplan):
    result = cpu(gpuplan, FORMATS["folded"])
    assert (result["cpuSeconds"], result["consumers"][0]["costPerYear"]) == (None, None)
    assert shares(result) == approx({"walk": 0.5, "hash": 0.3, "serve": 0.2})
    assert "--sample-rate" in notes(result) and "--duration" in notes(result)
    assert "$" not in gpuplan.run("cpu", "app.prof").stdout


@pytest.mark.parametrize(
    "header, comm",
    [
        ("{comm} 77/78 [003] {time:.6f}: 10000000 cpu-clock:pppH:", "Web Content 2"),
        ("{comm} 77 [003] {time:.6f}:   10000000 task-clock:u:", "[pool 1]"),
        ("{comm}    77 {time:.6f}: 10000000 cpu-clock:", "1234"),
    ],
)
def test_perf_headers_are_read_from_the_right(gpuplan, header, comm):
    assert ranking(cpu(gpuplan, p.perf(STACKS, comm=comm, header=header))) == approx({comm: 0.5})


def test_perf_keeps_symbols_whole(gpuplan):
    names = ["std::function<void (int)>::operator()(int) const", "<[u8; 2] as a::B>::c", "Ptr::operator->"]
    text = "".join(
        f"app 1 {i}.0: 5 cpu-clock:\n\tff {name}+0x10 ([JIT app cache])\n\n" for i, name in enumerate(names)
    )
    functions = cpu(gpuplan, text)["functions"]
    assert {(each["name"], each["module"]) for each in functions} == {(n, "[JIT app cache]") for n in names}


def test_perf_weighs_by_period_and_never_adds_events(gpuplan):
    rows = [
        ("instructions", 900, "a"),
        ("cycles", 30, "b"),
        ("cycles:u", 10, "c"),
        ("sched:sched_switch", 1, "d"),
    ]
    text = "".join(
        f"app 1 {i}.5: {n} {event}:\n\tff {leaf} (/app)\n\n" for i, (event, n, leaf) in enumerate(rows)
    )
    result = cpu(gpuplan, text)
    assert (shares(result), result["cpuSeconds"]) == ({"b": 0.75, "c": 0.25}, None)
    assert "instructions" in notes(result) and "sched:sched_switch" in notes(result)
    assert cpu(gpuplan, "# cmdline : /usr/bin/perf record -F 50 -g\n" + text)["cpuSeconds"] == approx(2 / 50)


def test_perf_of_a_whole_machine_ranks_processes_without_the_idle_task(gpuplan):
    header = "{comm} 9 [000] {time:.6f}: 10000000 cpu-clock:"
    loads = {"swapper": 600, "api": 200, "kubelet": 300, "perf": 100}
    result = cpu(gpuplan, "".join(p.perf({"a;b": n}, comm=comm, header=header) for comm, n in loads.items()))
    assert result["cores"] == approx(1.2)
    assert ranking(result) == approx({"kubelet": 0.3, "api": 0.2})
    assert result["analyzed"]["name"] == "api"


def test_folded_stacks_as_profilers_write_them(gpuplan):
    lines = [
        "# a comment",
        'process 7:"python a.py";thread (7): MainThread;run (a.py:3);work (a.py:10) 30',
        "run (a.py:4);work (a.py:11) 20",
        "[pool-1 tid=9];Main.run_[j];Main.inner_[i];vfs_read_[k] 25",
        "main;<[u8; 2] as Foo>::bar 15",
        "Wrote 100 samples.",
        " 10",
    ]
    result = cpu(gpuplan, "\n".join(lines))
    assert shares(result) == approx({"work (a.py)": 0.5, "vfs_read": 0.25, "<[u8; 2] as Foo>::bar": 0.15})
    assert {call["name"] for call in result["callTree"] if not call["depth"]} == {
        "run (a.py)",
        "Main.run",
        "main",
    }
    assert not result["complete"] and "line 6" in notes(result)


def test_speedscope_events_give_the_time_between_them(gpuplan):
    events = [("O", 0, 0), ("O", 1, 1), ("C", 4, 1), ("C", 4, 0)]
    profile = {"type": "evented", "unit": "seconds", "startValue": 0, "endValue": 8}
    profile["events"] = [dict(zip(("type", "at", "frame"), each)) for each in events]
    document = {"shared": {"frames": [{"name": "a"}, {"name": "b"}]}, "profiles": [profile]}
    result = cpu(gpuplan, document)
    assert (shares(result), result["cores"]) == ({"b": 0.75, "a": 0.25}, 0.5)
    profile["events"][2]["frame"] = 0
    assert "closes a call" in gpuplan.error("cpu", gpuplan.write("bad.json", document), code=2)


def test_the_end_of_a_py_spy_profile_is_no_window(gpuplan):
    result = cpu(gpuplan, p.speedscope(STACKS, 5, exporter="py-spy@0.4.2"))
    assert (result["cpuSeconds"], result["cores"]) == (approx(5), None)


def test_negative_deltas_of_v8_do_not_make_time_drift(gpuplan):
    profile = p.cpuprofile({"work": 100}, seconds=1)
    profile["timeDeltas"][10:13] = [20_000, -10_000, 20_000]
    assert cpu(gpuplan, profile)["cpuSeconds"] == approx(1)


@pytest.mark.parametrize(
    "content, words",
    [
        (b"", "empty"),
        ("Dear reader,\nthis is a letter.\n", "not a profile"),
        ({"kind": "List", "items": []}, "not a profile"),
        (b"PERFILE2" + bytes(100), "perf script"),
        (b"FLR\0" + bytes(100), "jfrconv"),
        (FORMATS["pprof, gzipped"][:-30], "cut"),
        (FORMATS["pprof"][:-5], "cut short"),
        (FORMATS["otlp"][:-5], "cut short"),
        (json.dumps(FORMATS["cpuprofile"])[:-500], "cut"),
    ],
    ids=lambda each: each if isinstance(each, str) and len(each) < 20 else "",
)
def test_what_cannot_be_read_is_refused_by_name(gpuplan, content, words):
    error = gpuplan.error("cpu", gpuplan.write("given.prof", content).name, code=2)
    assert "given.prof" in error and words in error


def test_a_sample_that_refers_to_nothing_is_skipped_and_counted(gpuplan):
    lost = {**FORMATS["cpuprofile"], "samples": FORMATS["cpuprofile"]["samples"] + [999]}
    for content in (FORMATS["pprof"] + p.field(2, p.message([999], [1, 1])), lost):
        result = cpu(gpuplan, content)
        assert result["cpuSeconds"] == approx(5)
        assert not result["complete"] and "not defined" in notes(result)


def test_a_cycle_in_a_call_tree_is_refused(gpuplan):
    profile = p.cpuprofile(STACKS)
    profile["nodes"][3]["children"].append(1)
    assert "cycle" in gpuplan.error("cpu", gpuplan.write("a.cpuprofile", profile), code=2)


def deep_cpuprofile(depth):
    profile = p.cpuprofile(STACKS)
    call = {"functionName": "f", "url": "a.js", "lineNumber": 1}
    profile["nodes"] += [
        {"id": 100 + i, "callFrame": call, "parent": 99 + i if i else 1} for i in range(depth)
    ]
    profile["samples"][-1] = 99 + depth
    return profile


@pytest.mark.exhaustive
@pytest.mark.parametrize("write", [p.pprof, p.folded, p.perf, p.speedscope, p.Otlp, deep_cpuprofile])
def test_a_stack_of_100_000_frames_is_skipped_and_counted(gpuplan, write):
    content = write(100_000 if write is deep_cpuprofile else {**STACKS, ";".join("fg" * 50_000): 1})
    result = cpu(gpuplan, content.protobuf() if write is p.Otlp else content)
    assert result["hotPath"] == ["main", "serve", "walk"]
    assert not result["complete"] and "deeper than the limit" in notes(result)


def test_the_deepest_stack_that_is_allowed_can_be_shown(gpuplan):
    gpuplan.write("deep", p.folded({";".join("fg" * 2048): 100}))
    assert gpuplan.json("cpu", "deep")["complete"]
    assert len(gpuplan.run("cpu", "deep").stdout.splitlines()) < 80


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "start, filler",
    [(b"", b"\0"), (FORMATS["pprof"], b"\0"), (b"a;b 1\n", b"a")],
    ids=["zeros", "pprof", "one line"],
)
def test_a_gzip_bomb_is_refused(gpuplan, start, filler):
    # After a full flush a block stands alone, so one can be repeated: 8 GiB in all.
    packer = zlib.compressobj(9, wbits=31)
    head, block = (
        packer.compress(each) + packer.flush(zlib.Z_FULL_FLUSH) for each in (start, filler * 2**23)
    )
    error = gpuplan.error("cpu", gpuplan.write("bomb.gz", head + block * 1024), code=2)
    assert "limit" in error or "not a profile" in error or "expands" in error


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", [name for name in FORMATS if "," not in name])
def test_damaged_bytes_give_a_result_or_an_error(gpuplan, name):
    whole, chance = gzip.decompress(p.packed(FORMATS[name]))[:6000], random.Random(name)
    for _ in range(12):
        damaged = bytearray(whole[: chance.choice([len(whole), chance.randrange(len(whole))]) + 1])
        for _ in range(3):
            damaged[chance.randrange(len(damaged))] = chance.randrange(256)
        command = [BINARY, "cpu", "-", "-o", "json"]
        done = subprocess.run(
            command, input=damaged, capture_output=True, env=gpuplan.env, cwd=gpuplan.folder
        )
        assert done.returncode in (0, 2, 3), (bytes(damaged), done.stderr)
        assert b"error: " in done.stderr if done.returncode else json.loads(done.stdout)["consumers"]
