"""Checks that each folder of src/ includes only the folders before it, and that the pure ones stay pure."""

import re
import sys
from pathlib import Path

PURE = ["base", "model", "fleet", "sched", "analysis"]
LAYERS = PURE + ["formats", "demo", "sources", "report", "commands", "mcp", "server", "cli"]

# Their one way to use more cores, which leaves no trace in a result.
THREADS = ("parallel.h", "#include <thread>")

INCLUDE = re.compile(r'^\s*#\s*include\s*"([^/"]+)/')
NAMESPACE = re.compile(r"^namespace (gpuplan\S*)", re.MULTILINE)
TYPE = re.compile(r"^(?:struct|class|enum class) (\w+)[^;\n]*\{", re.MULTILINE)
IMPURE = re.compile(
    r"#\s*include\s*<(boost/|curl/|sys/|yaml|zlib|zstd|unistd|fcntl)"
    r"|#\s*include\s*<(fstream|iostream|filesystem|cstdio|ctime|thread)"
    r"|\w+_clock::now|getenv|fmt::print"
)


def problems_in(path: Path, layer: str) -> list[str]:
    if layer not in LAYERS:
        return [f"{path}: the folder {layer} has no place in the order of layers"]
    allowed = LAYERS[: LAYERS.index(layer) + 1]
    problems = []
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        include = INCLUDE.match(line)
        if include and include[1] not in allowed:
            problems.append(f"{path}:{number}: {layer} may not include {include[1]}")
        if layer in PURE and IMPURE.search(line) and (path.name, line) != THREADS:
            problems.append(f"{path}:{number}: {layer} may use no I/O, clock or JSON library")
    return problems


def types_defined_twice(sources: list[Path]) -> list[str]:
    """The linker would merge their inline members without a word."""
    homes: dict[str, Path] = {}
    problems = []
    for path in (path for path in sources if path.suffix == ".h"):
        text = path.read_text(encoding="utf-8")
        namespace = "".join(NAMESPACE.findall(text)[:1])
        for name in TYPE.findall(text):
            if homes.setdefault(f"{namespace}::{name}", path) != path:
                problems.append(f"{path}: {name} is also defined in {homes[f'{namespace}::{name}']}")
    return problems


def main(root: Path) -> int:
    sources = sorted(path for path in root.rglob("*") if path.suffix in (".h", ".cc"))
    problems = [problem for path in sources for problem in problems_in(path, path.relative_to(root).parts[0])]
    problems += types_defined_twice(sources)
    print("\n".join(problems) or f"layers: {len(sources)} files in order")
    return 1 if problems or not sources else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
