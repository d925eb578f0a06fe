"""What a benchmark tells the runner: a line of JSON on standard output for each target. row.h is its like."""

import json
import shutil
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Row:
    what: str
    measured: str
    baseline: str
    target: str
    verdict: Literal["met", "missed", "skipped", "failed"]


def emit(row: Row) -> None:
    print(json.dumps(asdict(row)), flush=True)


def report(what: str, measured: str, target: str, is_met: bool, baseline: str = "") -> None:
    emit(Row(what, measured, baseline, target, "met" if is_met else "missed"))


def progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def has(what: str, *needs: Path | str) -> bool:
    """Whether these files and programs are all there. If not, `what` is reported as skipped."""
    for need in needs:
        if not (need.exists() if isinstance(need, Path) else shutil.which(need)):
            emit(Row(what, f"{Path(need).name} is absent", "", "", "skipped"))
            return False
    return True
