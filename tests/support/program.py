"""Runs the built binary, cut off from the user's own clusters and settings."""

import functools
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from record_release import result_schemas
from support.schemas import mismatches

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("GPUPLAN_BUILD", "build")
BINARY = BUILD / "gpuplan"
UNFILLED_MESSAGE = re.compile(r"(?<![\w{])\{[a-z][\w.|-]*\}")


def third_party(path):
    found = ROOT.parent / "shared" / "data" / path
    if not found.exists():
        pytest.skip("third-party captures are not part of this repository, and ../shared/data is absent")
    return found


@functools.cache
def schemas():
    return result_schemas(BINARY)


def checked(result):
    """Every result that a test reads must fit its schema, and have no field that the schema leaves out."""
    assert list(mismatches(result, schemas()[result["kind"]])) == []
    return result


class Gpuplan:
    def __init__(self, folder):
        self.folder = folder
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder), "ASAN_OPTIONS": "exitcode=99"}
        self.env["UBSAN_OPTIONS"] = "exitcode=99"
        # A server that is told to stop does not wait for its threads.
        self.env["TSAN_OPTIONS"] = "exitcode=99:halt_on_error=1:report_thread_leaks=0"
        self._inputs = 0

    def run(self, *args, code=0, stdin=b"", env=None, timeout=180, prefix=()):
        done = subprocess.run(
            [*prefix, BINARY, *map(str, args)],
            input=stdin,
            capture_output=True,
            cwd=self.folder,
            env={**self.env, **(env or {})},
            timeout=timeout,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert done.returncode in (code if isinstance(code, tuple) else [code]), done.stderr
        assert not UNFILLED_MESSAGE.search(done.stdout + done.stderr)
        return done

    def json(self, *args, **options):
        return checked(json.loads(self.run(*args, "-o", "json", **options).stdout))

    def error(self, *args, code, **options):
        """The error's text, which must end with a remedy."""
        stderr = self.run(*args, code=code, **options).stderr
        assert re.search(r"^error: .+\n(  .+\n)+\Z", stderr, re.MULTILINE), stderr
        return stderr

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, list):
            content = {"apiVersion": "v1", "items": content, "kind": "List"}
        if isinstance(content, dict):
            content = json.dumps(content, indent=2)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def files(self, *contents, cluster=None):
        """The -f flags for these lists of objects or texts."""
        flags = []
        for content in contents:
            self._inputs += 1
            name = self.write(f"input-{self._inputs}", content).name
            flags += ["-f", f"{cluster}={name}" if cluster else name]
        return flags
