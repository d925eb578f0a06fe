"""Writes profiles in each format, and reads the results of `cpu`.

Stacks are {"root;caller;leaf": samples}, sampled at 100 Hz. A frame is "name" or "name@file:line".
"""

import gzip
import json
import struct
from itertools import accumulate

PERIOD = 10_000_000
CPU_TYPES = (("samples", "count"), ("cpu", "nanoseconds"))


def varint(number):
    number &= 2**64 - 1
    encoded = bytearray()
    while number > 127:
        encoded.append(number & 127 | 128)
        number >>= 7
    return bytes(encoded) + bytes([number])


def field(number, value):
    """An integer is a varint, and a list is packed."""
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    if isinstance(value, list):
        value = b"".join(map(varint, value))
    value = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(value)) + value


def message(*values):
    """Its fields from 1, less those that are None."""
    return b"".join(field(number, value) for number, value in enumerate(values, 1) if value is not None)


def fields_of(data):
    """The varints and bytes of a message, by field number."""
    stream, found = iter(data), {}

    def take_varint(byte):
        return byte if byte < 128 else byte & 127 | take_varint(next(stream)) << 7

    for first in stream:
        tag, value = take_varint(first), take_varint(next(stream))
        found[tag >> 3] = bytes(next(stream) for _ in range(value)) if tag & 7 == 2 else value
    return found


class Table(dict):
    """Numbers its keys from 0, as they are first asked for."""

    def __missing__(self, key):
        self[key] = len(self)
        return self[key]


def parts_of(frame):
    name, _, place = frame.partition("@")
    file, _, line = place.partition(":")
    return name, file, int(line or 0)


def pprof(stacks, seconds=10, types=CPU_TYPES, start=0, labels=None, drop="", keep="", odd=False):
    """`labels` has those of each stack. "outer>inner" is one location. `odd` is legal, but unlike Go's."""
    strings, locations, functions = Table({"": 0}), Table(), Table()
    first_id = 2**40 if odd else 1
    parts = [field(1, message(strings[name], strings[unit])) for name, unit in types]
    for stack, count in stacks.items():
        ids = [first_id + locations[frame] for frame in reversed(stack.split(";"))]
        values = [count * (PERIOD if unit == "nanoseconds" else 1) for _, unit in types]
        sample = field(1, ids[0]) + message(ids[1:], values) if odd else message(ids, values)
        for key, text in (labels or {}).get(stack, {}).items():
            sample += field(3, message(strings[key], strings[text]))
        parts.append(field(2, sample))
    for location, at in locations.items():
        frames = [parts_of(frame) for frame in reversed(location.split(">")) if frame != "?"]
        lines = [field(4, message(first_id + functions[name, file], line)) for name, file, line in frames]
        parts.append(field(4, message(first_id + at) + b"".join(lines)))
    for (name, file), at in functions.items():
        parts.append(field(5, message(first_id + at, strings[name], None, strings[file])))
    parts += [field(7, strings[drop]), field(8, strings[keep]), field(9, start * 10**9)]
    parts += [field(10, round(seconds * 1e9)), field(11, message(*map(strings.__getitem__, types[-1])))]
    parts.append(field(12, PERIOD))
    table = [field(6, text) for text in strings]
    return b"".join(table + parts[len(types) :][::-1] + parts[: len(types)] if odd else parts + table)


def each_sample(stacks):
    return [stack.split(";") for stack, count in stacks.items() for _ in range(count)]


def folded(stacks):
    return "".join(f"{stack} {count}\n" for stack, count in stacks.items())


def perf(stacks, seconds=10, comm="app", header="{comm} 77 {time:.6f}: 10000000 cpu-clock:"):
    """The file of a frame is its binary."""
    samples, blocks = each_sample(stacks), []
    for i, frames in enumerate(samples):
        lines = [header.format(comm=comm, time=500 + seconds * i / max(len(samples) - 1, 1))]
        for name, module, _ in map(parts_of, reversed(frames)):
            lines.append(f"\t    55d0c0de {name}+0x1f ({module or '/srv/' + comm})")
        blocks.append("\n".join(lines) + "\n")
    return "\n".join(blocks) + "\n"


def speedscope(stacks, seconds=10, exporter="test"):
    frames = Table()
    samples = [[frames[frame] for frame in each] for each in each_sample(stacks)]
    profile = {"type": "sampled", "name": "main", "unit": "milliseconds", "startValue": 0}
    profile |= {"endValue": seconds * 1000, "samples": samples, "weights": [10] * len(samples)}
    shared = [dict(zip(("name", "file", "line"), parts_of(frame))) for frame in frames]
    return {"exporter": exporter, "shared": {"frames": shared}, "profiles": [profile]}


def cpuprofile(stacks, seconds=10):
    """The thread is idle for the rest of the time. A frame without a file is built in."""
    stacks = {**stacks, "(idle)": seconds * 100 - sum(stacks.values())}
    ids = Table({("(root)",): 0})
    paths = [[("(root)", *frames[: i + 1]) for i in range(len(frames))] for frames in each_sample(stacks)]
    samples = [[ids[path] + 1 for path in each][-1] for each in paths]
    nodes = []
    for path, at in ids.items():
        name, _, url = path[-1].partition("@")
        call = {"functionName": name, "url": url, "lineNumber": 0 if url else -1}
        children = [other + 1 for below, other in ids.items() if below[:-1] == path]
        nodes.append({"id": at + 1, "callFrame": call, "hitCount": 1, "children": children})
    deltas = [0] + [10_000] * (len(samples) - 1)
    return {
        "nodes": nodes,
        "startTime": 0,
        "endTime": seconds * 10**6,
        "samples": samples,
        "timeDeltas": deltas,
    }


class Otlp:
    """The tables of an OTLP message about one service."""

    def __init__(self, stacks, seconds=10, service="app"):
        self.counts, self.nanos, self.service = list(stacks.values()), seconds * 10**9, service
        self.strings = Table({"": 0, "samples": 1, "count": 2, "cpu": 3, "nanoseconds": 4})
        self.stacks = [[]] + [[self.strings[name] for name in reversed(each.split(";"))] for each in stacks]

    def json(self):
        samples = [{"stackIndex": i, "values": [str(count)]} for i, count in enumerate(self.counts, 1)]
        profile = {
            "sampleType": {"typeStrindex": 1, "unitStrindex": 2},
            "periodType": {"typeStrindex": 3, "unitStrindex": 4},
            "period": str(PERIOD),
            "durationNano": str(self.nanos),
            "samples": samples,
        }
        resource = {"attributes": [{"key": "service.name", "value": {"stringValue": self.service}}]}
        dictionary = {
            "stringTable": list(self.strings),
            "functionTable": [{"nameStrindex": i} for i in self.strings.values()],
            "locationTable": [{"lines": [{"functionIndex": i}]} for i in self.strings.values()],
            "stackTable": [{"locationIndices": each} for each in self.stacks],
        }
        scopes = [{"profiles": [profile]}]
        return {
            "resourceProfiles": [{"resource": resource, "scopeProfiles": scopes}],
            "dictionary": dictionary,
        }

    def protobuf(self, values_field=4):
        """Values are field 2 in releases 1.8 and 1.9. With None, each sample is a timestamp."""
        profile = message(message(1, 2), None, None, self.nanos, message(3, 4), PERIOD)
        for i, count in enumerate(self.counts, 1):
            stamps = struct.pack(f"<{count}Q", *accumulate([PERIOD] * count))
            profile += field(
                2, message(i) + (field(values_field, [count]) if values_field else field(5, stamps))
            )
        resource = message(message("service.name", message(self.service)))
        tables = [field(2, field(3, message(i))) + field(3, message(i)) for i in self.strings.values()]
        tables += [field(5, text) for text in self.strings] + [
            field(7, message(each)) for each in self.stacks
        ]
        return message(message(resource, field(2, profile)), b"".join(tables))


def packed(content):
    content = json.dumps(content) if isinstance(content, dict) else content
    return gzip.compress(content.encode() if isinstance(content, str) else content)


def cpu(gpuplan, content, *flags, name="app.prof", **options):
    return gpuplan.json("cpu", gpuplan.write(name, content).name, *flags, **options)


def shares(result, kind="selfShare"):
    return {each["name"]: each[kind] for each in result["functions"] if each[kind] > 0}


def ranking(result):
    return {each["name"]: each["cores"] for each in result["consumers"]}


def notes(result):
    return "\n".join(result["warnings"] + result["assumptions"])
