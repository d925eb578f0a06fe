"""What a build has lost of a recorded release. Each function yields one line for each loss."""

import json

from record_release import CAPTURE_WINDOW
from support.captures import text_of
from support.schemas import parts_of, types_of


def schema_losses(old, new, path):
    """A result may gain fields, and a field may stop being null or absent."""
    allowed = types_of(old) | ({"integer"} if "number" in types_of(old) else set())
    if gained := types_of(new) - allowed:
        yield f"{path} may now be {', '.join(sorted(gained))}"
        return
    parts = parts_of(new)
    for step, part in parts_of(old).items():
        if step not in parts:
            yield f"{path}{step} is gone"
            continue
        if step[1:] in old.get("required", []) and step[1:] not in new.get("required", []):
            yield f"{path}{step} may now be absent"
        yield from schema_losses(part, parts[step], path + step)


def result_losses(folder, schemas):
    for file in sorted((folder / "schemas").iterdir()):
        if file.stem in schemas:
            yield from schema_losses(json.loads(file.read_text()), schemas[file.stem], file.stem)
        else:
            yield f"{file.stem} is gone"


def interface_losses(old, new, path="interface"):
    """Anything may be added but a parameter that is required."""
    if isinstance(old, list):
        yield from (f"{path}: {each} is gone" for each in old if each not in new)
    elif isinstance(old, dict):
        for name, each in old.items():
            yield from interface_losses(each, new[name], f"{path}: {name}") if name in new else [
                f"{path}: {name} is gone"
            ]
        added = (name for name, each in new.items() if name not in old and str(each).startswith("required "))
        yield from (f"{path}: {name} is new and required" for name in added)
    elif old not in (new, f"required {new}"):
        yield f"{path} was {old}, and is {new}"


def holds(new, old):
    if isinstance(old, dict):
        return isinstance(new, dict) and all(
            key in new and holds(new[key], each) for key, each in old.items()
        )
    if isinstance(old, list):
        return isinstance(new, list) and len(new) == len(old) and all(map(holds, new, old))
    return new == old


def sections_of(capture):
    """Each is its cluster, its heading and its items. The file's header is the first heading."""
    sections, cluster = [], None
    for line in map(json.loads, text_of(capture).splitlines()):
        if "item" in line:
            sections[-1][2].append(line["item"])
        elif line.get("section") != "end":
            cluster = line["name"] if line.get("section") == "cluster" else cluster
            sections.append((cluster, {key: each for key, each in line.items() if key != "version"}, []))
    return sections


def capture_losses(gpuplan, capture):
    """The reader passes over what it does not know, so all that it read is written again and compared."""
    gpuplan.run("capture", "-f", capture, "--window", CAPTURE_WINDOW, "--out", "again.capture")
    again = sections_of(gpuplan.folder / "again.capture")
    for cluster, heading, items in sections_of(capture):
        found = [each for name, other, each in again if name == cluster and holds(other, heading)]
        if not any(items == each or all(any(holds(a, b) for a in each) for b in items) for each in found):
            yield f"{cluster}: {heading.get('section', 'the header')} is not read whole"
