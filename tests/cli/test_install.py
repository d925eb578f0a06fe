"""Installing and packaging the program as it was built, and running it as kubectl's plugin."""

import gzip
import hashlib
import json
import re
import shlex
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
import yaml

from support.program import BINARY, BUILD, ROOT
from support.servers import program
from support.table import commands

pytestmark = pytest.mark.exhaustive

VERSION = re.search(r"project\(gpuplan VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
SHELLS = ["share/bash-completion/completions/gpuplan", "share/fish/vendor_completions.d/gpuplan.fish"]
PROGRAMS = ["bin/gpuplan", "bin/kubectl-gpuplan", "bin/kubectl_complete-gpuplan"]
needs_debian = pytest.mark.skipif(not Path("/etc/debian_version").exists(), reason="it needs dpkg's database")


def run(*words, code=0, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout + done.stderr


def kubectl(folder, *words, code=0):
    """With only the plugins in this folder, and no cluster."""
    environment = {"PATH": f"{folder}:{Path(shutil.which('dirname')).parent}", "KUBECONFIG": "/dev/null"}
    return run(program("kubectl"), *words, code=code, env=environment, cwd=folder)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    manifest = BUILD / "install_manifest.txt"
    of_a_real_one = manifest.read_bytes() if manifest.exists() else None
    run("cmake", "-E", "env", f"DESTDIR={folder}", "cmake", "--install", BUILD, "--prefix", "/opt/a b")
    (folder / "manifest").write_bytes(manifest.read_bytes())
    manifest.unlink() if of_a_real_one is None else manifest.write_bytes(of_a_real_one)
    return folder / "opt/a b"


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    url = "CPACK_GPUPLAN_DOWNLOAD_URL=https://example.com/v1/"
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder, "-D", url, umask=0o077)
    return folder


def test_an_installed_tree_works_and_its_manifest_lists_all_of_it(installed):
    assert run(installed / "bin/gpuplan", "--version") == f"gpuplan {VERSION}\n"
    others = [
        "share/zsh/site-functions/_gpuplan",
        "share/man/man1/gpuplan.1",
        "share/gpuplan/deploy/rbac.yaml",
    ]
    assert all((installed / name).stat().st_size > 100 for name in PROGRAMS + SHELLS + others)
    files = {f"/opt/a b/{path.relative_to(installed)}" for path in installed.rglob("*") if not path.is_dir()}
    assert set((installed.parents[1] / "manifest").read_text().splitlines()) == files


def test_kubectl_runs_it_and_completes_it(installed):
    folder = installed / "bin"
    assert "Usage: kubectl gpuplan COMMAND" in kubectl(folder, "gpuplan", "--help")
    assert "`kubectl gpuplan waste --help`" in kubectl(folder, "gpuplan", "waste", "--zzzzzz", code=2)
    offered = kubectl(folder, "__complete", "gpuplan", "inventory", "--state", "un")
    assert offered.splitlines()[:3] == ["unknown", "unavailable", ":4"]


def test_as_a_plugin_every_command_that_it_prints_begins_with_kubectl(installed):
    names = "|".join(command["name"] for command in commands())
    printed = ""
    for command in commands():
        printed += run(installed / "bin/kubectl-gpuplan", *command["name"].split(), "--help")
        demos = [shlex.split(line)[1:] for line in command["examples"] if "--demo" in line]
        if demos and "route" in command:
            printed += run(
                installed / "bin/kubectl-gpuplan", *demos[0], env={"COLUMNS": "1000"}, cwd=installed.parent
            )
    assert "kubectl gpuplan explain --demo" in printed
    assert re.findall(rf"(?:^\s*|[`$:] ?|  )gpuplan (?:{names})\b.*", printed, re.MULTILINE) == []


def test_krew_would_find_its_files_in_the_tarball(dist, tmp_path):
    (tarball,) = dist.glob("*.tar.gz")
    manifest = yaml.safe_load((dist / "gpuplan.yaml").read_text())
    (platform,) = manifest["spec"]["platforms"]
    assert tarball.name == "gpuplan-{}-{os}-{arch}.tar.gz".format(
        VERSION, **platform["selector"]["matchLabels"]
    )
    assert (manifest["spec"]["version"], platform["uri"]) == (
        f"v{VERSION}",
        f"https://example.com/v1/{tarball.name}",
    )
    assert platform["sha256"] == hashlib.sha256(tarball.read_bytes()).hexdigest()
    with tarfile.open(tarball) as archive:
        # krew refuses anything else.
        assert all((member.isfile() or member.isdir()) and member.mode & 0o026 == 0o004 for member in archive)
        archive.extractall(tmp_path)
    top = tmp_path / tarball.name.removesuffix(".tar.gz")
    assert kubectl(top / "bin", "gpuplan", "--version") == f"gpuplan {VERSION}\n"

    store = tmp_path / "store"
    store.mkdir()
    for move in platform["files"]:
        shutil.move(tmp_path / move["from"], store / move["to"])
    (tmp_path / "kubectl-gpuplan").symlink_to(store / platform["bin"])
    result = json.loads(kubectl(tmp_path, "gpuplan", "inventory", "--demo", "--cluster=research", "-ojson"))
    assert result["summary"]["gpus"] == 48 and (store / "NOTICES").exists()


@needs_debian
def test_the_deb(dist, tmp_path):
    (deb,) = dist.glob("*.deb")
    assert deb.name == f"gpuplan_{VERSION}_{run('dpkg', '--print-architecture').strip()}.deb"
    depends = {each.split()[0] for each in run("dpkg-deb", "-f", deb, "Depends").split(",")}
    assert depends == {"libcurl4", "ca-certificates", "tzdata", "libc6", "libgcc-s1", "libstdc++6"}
    for line in run("dpkg-deb", "-c", deb).splitlines():
        assert re.match(r"(drwxr-xr-x|-rwxr-xr-x|-rw-r--r--|lrwxrwxrwx) root/root .* \./usr/", line), line
    run("dpkg-deb", "-x", deb, tmp_path)
    usr = tmp_path / "usr"
    others = ["share/zsh/vendor-completions/_gpuplan", "share/doc/gpuplan/copyright"]
    assert all((usr / name).exists() for name in PROGRAMS + SHELLS + others)
    assert gzip.decompress((usr / "share/man/man1/gpuplan.1.gz").read_bytes()).startswith(b".TH GPUPLAN 1")
    assert ", stripped" in run("file", usr / "bin/gpuplan")
    assert run(usr / "bin/gpuplan", "--version") == f"gpuplan {VERSION}\n"


@needs_debian
def test_every_library_whose_header_or_archive_we_use_has_its_notice(installed):
    notices = (installed / "share/gpuplan/NOTICES").read_text()
    sources = "".join(path.read_text() for path in (ROOT / "src").rglob("*.*"))
    headers = {Path("/usr/include", name) for name in re.findall(r"^#include <(.+)>", sources, re.MULTILINE)}
    link = run("ninja", "-C", BUILD, "-t", "commands", "-s", BINARY.name)
    used = [path for path in headers if path.exists() and "boost" not in path.parts]
    used += re.findall(r" (/\S+\.a)\b", link)
    packages = {line.split(":")[0] for line in run("dpkg-query", "-S", *used).splitlines()} - {"libc6-dev"}
    assert len(packages) >= 12
    assert [
        name for name in packages if Path("/usr/share/doc", name, "copyright").read_text() not in notices
    ] == []
    assert "Boost Software License - Version 1.0" in notices
    assert "TERMS AND CONDITIONS FOR USE, REPRODUCTION, AND DISTRIBUTION" in notices


def test_every_package_that_the_page_bundles_has_its_notice(installed):
    notices = (installed / "share/gpuplan/NOTICES").read_text()
    lock = json.loads((ROOT / "web/package-lock.json").read_text())["packages"]
    # The build installs no other. The optional ones are esbuild's executables.
    shipped = [
        name for name, entry in lock.items() if name and not entry.get("dev") and not entry.get("optional")
    ]
    assert "node_modules/preact" in shipped
    for name in shipped:
        (licence,) = (ROOT / "web" / name).glob("LICEN[CS]E*")
        assert licence.read_text() in notices, name


def test_a_library_without_a_licence_file_stops_the_installation(tmp_path):
    (tmp_path / "include").mkdir()
    (tmp_path / "include/odd.h").touch()
    script = tmp_path / "try.cmake"
    script.write_text(
        f"cmake_policy(VERSION 3.21)\ninclude([[{ROOT}/cmake/notices.cmake]])\n"
        f'gpuplan_notices(text [[odd={tmp_path}/include/odd.h]] [[{ROOT}/web]])\nmessage("${{text}}")\n'
    )
    assert "No licence file was found for odd" in run("cmake", "-P", script, code=1)
    (tmp_path / "LICENSE.txt").write_text("Odd's terms; all of them.")
    assert "Odd's terms; all of them." in run("cmake", "-P", script)
