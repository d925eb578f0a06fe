"""Checks each output format with a parser of its own."""

import csv
import io
import json
import re
import unicodedata

import html5lib
import jsonschema
import yaml
from markdown_it import MarkdownIt

from support.program import ROOT, UNFILLED_MESSAGE, schemas
from support.schemas import closed

LANGUAGES = ["en", "zh", "ko"]
SCRIPTS = {"zh": re.compile("[\u4e00-\u9fff]"), "ko": re.compile("[\uac00-\ud7a3]")}
# In ASCII, since a placeholder may follow a Chinese or Korean word with no space.
UNFILLED = re.compile(UNFILLED_MESSAGE.pattern, re.ASCII)
MESSAGE_IDS = set(
    re.findall(r'^    \{"(\w+\.[\w.-]+)"', (ROOT / "src/report/messages_en.cc").read_text(), re.M)
)
TO_PASTE = re.compile(r"\s*(gpuplan|kubectl|aicr) ")
MARKDOWN = MarkdownIt("commonmark").enable("table")


def languages_in(text):
    return [language for language, script in SCRIPTS.items() if script.search(text)]


def width_of(line):
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in line)


def check_wording(text, language):
    assert languages_in(text) == [language] * (language != "en")
    assert UNFILLED.findall(text) == []
    assert MESSAGE_IDS.isdisjoint(re.findall(r"(?<![\w./-])\w+\.[\w.-]*\w", text, re.ASCII))


def refuse(constant):
    raise ValueError(f"{constant} is not JSON")


def parse_json(text):
    result = json.loads(text, parse_constant=refuse)
    jsonschema.Draft202012Validator(closed(schemas()[result["kind"]])).validate(result)
    return result


def check_yaml(text, result, is_plan):
    documents = [each for each in yaml.load_all(text, yaml.CSafeLoader) if each is not None]
    assert documents == (result["manifests"] if is_plan else [result])


def check_csv(text):
    header, *rows = csv.reader(io.StringIO(text, newline=""), strict=True)
    assert all(header) and len(set(header)) == len(header) > 1
    assert {len(row) for row in rows} <= {len(header)}


def check_html(text, language):
    """Returns how many rows its tables have."""
    page = html5lib.HTMLParser(strict=True, namespaceHTMLElements=False).parse(text)
    assert page.get("lang").startswith(language) and page.findtext("head/title")
    assert not [each.tag for each in page.iter() if each.get("src") or each.get("href")]
    for table in page.iter("table"):
        assert len({len(row) for row in table.iter("tr")}) == 1
    check_wording(
        " ".join(each.text or "" for each in page.iter() if each.tag not in ("style", "script")), language
    )
    return len(list(page.iter("tr")))


def check_markdown(text, language):
    """Returns the number of rows. The parser pads a ragged one, so cells are counted in the text."""
    tokens, lines = MARKDOWN.parse(text), text.split("\n")
    assert tokens[0].tag == "h1"
    for token in tokens:
        assert not any(each.type.startswith("html") for each in [token, *(token.children or [])]), token
        if token.type == "table_open":
            assert len({re.sub(r"\\.", "", line).count("|") for line in lines[slice(*token.map)]}) == 1
    check_wording(text, language)
    return sum(token.type == "tr_open" for token in tokens)


def check_terminal(text, language, columns):
    """A command is never wrapped, so that it can be pasted."""
    assert text.endswith("\n") and "\x1b" not in text
    assert [line for line in text.splitlines() if width_of(line) > columns and not TO_PASTE.match(line)] == []
    check_wording(text, language)
