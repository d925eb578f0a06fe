"""Runs every `gpuplan …` of the README, the manual, the skills and the help, as it is written.

Only placeholders and addresses are filled in, and a synopsis is run with --help. An example that names
a new file needs it in `example_site.files`.
"""

import itertools
import re
import shlex

import pytest

from record_release import command_names, run
from support import example_site as site
from support.mock_server import MockServer, kubeconfig
from support.profilers import Pyroscope
from support.program import BINARY, ROOT, Gpuplan
from support.served import Served, converse, request
from support.servers import Prometheus

FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"(?:^\s*(?:\$ )?|\| |&& |<\(|\$\()(?:\S*/|kubectl )?gpuplan (.*)", re.MULTILINE)
FILE_FOR = {"cpu": "cpu.pb.gz", "assess": "snapshot.yaml", "serve": "snapshot.yaml"}
CAPTURES = ["fleet.capture", "cluster.capture", "monday.capture", "friday.capture"]


def examples_in(text):
    """Each as its arguments, up to a comment, a pipe or a redirection."""
    blocks = [code for language, code in FENCED.findall(text) if language in ("", "sh", "console")]
    spans = [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", FENCED.sub("", text))]
    for line in COMMAND.findall("\n".join(blocks + spans).replace("\\\n", " ")):
        line = re.sub(r"( \S*[A-Z]\S*)? \[FLAGS\]", " --help", line)  # A synopsis must name a command.
        words = shlex.shlex(line, posix=True, punctuation_chars=True)
        words.whitespace_split = True
        yield tuple(itertools.takewhile(lambda word: word[0] not in "|&;>)", words))


def all_examples():
    """With the context that each is about."""
    pages = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md"), *(ROOT / "skills").rglob("*.md")]
    texts = [(page.read_text(), "east" if page.name == "volcano.md" else "prod") for page in pages]
    for name in command_names(BINARY):
        examples = run(BINARY, *name.split(), "--help").split("Examples:\n")[1].split("\n\n")[0]
        texts.append((f"```\n{examples}\n```", "prod"))
    return sorted({(words, context) for text, context in texts for words in examples_in(text)})


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    retention = ["--storage.tsdb.retention.time=90d"]
    with Prometheus(tmp_path_factory.mktemp("store"), site.history(), flags=retention) as prometheus:
        answers = {
            "prod": site.api_server(site.prod(), prometheus.url),
            "east": site.api_server(site.east()),
            "west": site.api_server(site.east()),
            "--pyroscope": Pyroscope(ended=site.NOW),
        }
        mocks = {name: MockServer(answer) for name, answer in answers.items()}
        yield {"--prometheus": prometheus.url, **{name: mock.url for name, mock in mocks.items()}}
        for mock in mocks.values():
            mock.stop()


def make_current(gpuplan, servers, context):
    contexts = {name: ({"server": servers[name]}, {}) for name in ("prod", "east", "west")}
    gpuplan.write(".kube/config", kubeconfig(context, **contexts))


@pytest.fixture(scope="module")
def files(servers, tmp_path_factory):
    gpuplan = Gpuplan(tmp_path_factory.mktemp("capture"))
    make_current(gpuplan, servers, "prod")
    gpuplan.run("capture", "--window", "2h", "--out", "prod.capture")
    return site.files() | dict.fromkeys(CAPTURES, (gpuplan.folder / "prod.capture").read_bytes())


def filled_in(words, servers):
    """No example may reach beyond the test's own servers and folder."""
    for flag, word in zip(("", *words), words):
        if flag in ("--prometheus", "--pyroscope"):
            yield servers[flag]
        elif flag == "--listen":
            yield "127.0.0.1:0"
        else:
            assert not re.search(r"(^|=)(https?://|/|\.\.)", word) and flag not in ("--dce", "--server"), word
            word = re.sub("FILE$", FILE_FOR.get(words[0], "FILE"), word)
            yield "inventory" if word == "COMMAND" else word.removeprefix("~/")


@pytest.mark.parametrize(
    "words, context", all_examples(), ids=lambda each: each if isinstance(each, str) else " ".join(each)
)
def test_an_example_runs(gpuplan, servers, files, words, context):
    make_current(gpuplan, servers, context)
    for name, content in files.items():
        gpuplan.write(name, content)
    command, *flags = filled_in(words, servers)
    if command == "serve" and "--help" not in flags:
        with Served(gpuplan, *flags) as server:
            assert server.with_token(files["tokens"].strip()).api("inventory")["summary"]["gpus"] > 0
    elif command == "mcp" and "--help" not in flags:
        assert converse(gpuplan, flags, request("tools/list"))[0]["result"]["tools"]
    else:
        stdin = (gpuplan.folder / "research-queue.yaml").read_bytes()
        done = gpuplan.run(command, *flags, stdin=stdin, code=(0, 1) if "--fail-on" in flags else 0)
        assert done.stdout or (gpuplan.folder / flags[flags.index("--out") + 1]).stat().st_size > 0


def test_examples_are_found_however_they_are_written():
    text = (
        "gpuplan is a program. Run `gpuplan a\n--b`, or `x | gpuplan c -`.\n"
        "```sh\nbuild/gpuplan d 'e f' # g\n$ kubectl gpuplan h \\\n  --i >> j\nsource <(gpuplan k)\n```\n"
        "`gpuplan l FILE... [FLAGS]`"
    )
    expected = [("d", "e f"), ("h", "--i"), ("k",), ("a", "--b"), ("c", "-"), ("l", "--help")]
    assert list(examples_in(text)) == expected
