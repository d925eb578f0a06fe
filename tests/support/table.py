"""The command table, so that a test of every command includes the next one."""

import functools
import json
import subprocess

from support.program import BINARY


@functools.cache
def described():
    return json.loads(subprocess.run([BINARY, "__describe"], check=True, capture_output=True).stdout)


def commands(with_result=False):
    return [each for each in described()["commands"] if "route" in each or not with_result]
