"""Helm, with the chart in deploy/."""

import json
import subprocess

import yaml

from support.program import ROOT
from support.servers import program

CHART = ROOT / "deploy"
EVERYTHING = {part: {"enabled": True} for part in ("serviceMonitor", "prometheusRule", "grafanaDashboard")}


def helm(folder, *words, values=None, code=0):
    """It knows only the cluster of the file `admin` in the folder, if there is one."""
    done = subprocess.run(
        [program("helm"), *map(str, words), *(["--values", "-"] if values else [])],
        input=json.dumps(values),
        env={"HOME": str(folder), "KUBECONFIG": str(folder / "admin")},
        capture_output=True,
        text=True,
        timeout=180,
    )
    assert done.returncode == code, done.stdout + done.stderr
    return done


def rendered(folder, values, release="gpuplan"):
    return list(
        filter(None, yaml.safe_load_all(helm(folder, "template", release, CHART, values=values).stdout))
    )


def only(objects, kind):
    (found,) = (each for each in objects if each["kind"] == kind)
    return found


def rights(rules):
    return {
        (verb, group, resource, name)
        for rule in rules
        for verb in rule["verbs"]
        for group in rule["apiGroups"]
        for resource in rule["resources"]
        for name in rule.get("resourceNames", [None])
    }
