"""Checks that each folder of src/ includes only the folders before it, and that the pure ones stay pure."""

import re
import sys
from pathlib import Path

PURE = ["base", "model", "fleet", "sched", "analysis"]
LAYERS = PURE + ["formats", "demo", "sources", "report", "commands", "mcp", "server", "cli"]

INCLUDE = re.compile(r'^\s*#\s*include\s*"([^/"]+)/')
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
        if layer in PURE and IMPURE.search(line):
            problems.append(f"{path}:{number}: {layer} may use no I/O, clock or JSON library")
    return problems


def main(root: Path) -> int:
    sources = sorted(path for path in root.rglob("*") if path.suffix in (".h", ".cc"))
    problems = [problem for path in sources for problem in problems_in(path, path.relative_to(root).parts[0])]
    print("\n".join(problems) or f"layers: {len(sources)} files in order")
    return 1 if problems or not sources else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
