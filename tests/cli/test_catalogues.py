import re

import pytest

from support.program import ROOT

ENTRY = re.compile(r'\{\s*"([^"]+)",\s*((?:"(?:[^"\\]|\\.)*"\s*)+)\}')
LITERAL = re.compile(r'"((?:[^"\\]|\\.)*)"')
# {name|one|many} only chooses a form, and a language without plurals drops it.
PLACEHOLDER = re.compile(r"\{([^{}|]*)\}")
# ASCII only, since a Korean particle or a Chinese word may follow a flag with no space.
FLAG = re.compile(r"(?<![\w-])--?[A-Za-z][\w-]*", re.ASCII)

pytestmark = pytest.mark.parametrize("language", ["zh", "ko"])


def entries(language):
    source = (ROOT / f"src/report/messages_{language}.cc").read_text(encoding="utf-8")
    found = [(name, "".join(LITERAL.findall(text))) for name, text in ENTRY.findall(source)]
    assert found and len(found) == len(re.findall(r'^\s*\{"', source, re.M)), "an entry was not understood"
    return found


def pairs(language):
    english = dict(entries("en"))
    return [(name, english[name], text) for name, text in entries(language) if name in english]


def test_a_language_has_each_english_id_once_and_no_other(language):
    english = {name for name, _ in entries("en")}
    names = [name for name, _ in entries(language)]
    assert not english - set(names), "missing"
    assert not set(names) - english, "extra"
    assert not {name for name in names if names.count(name) > 1}, "repeated"


def test_placeholders_are_those_of_the_english_entry(language):
    different = {
        name: odd
        for name, english, text in pairs(language)
        if (odd := set(PLACEHOLDER.findall(english)) ^ set(PLACEHOLDER.findall(text)))
    }
    assert not different


def test_flags_are_kept(language):
    lost = {
        name: flags
        for name, english, text in pairs(language)
        if (flags := set(FLAG.findall(english)) - set(FLAG.findall(text)))
    }
    assert not lost
