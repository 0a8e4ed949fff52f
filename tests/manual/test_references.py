"""What the manual names must exist."""

import re

import pytest
from harness.data import BUILD, ROOT
from harness.manual import PAGES, headings, prose, snippets_of

pytestmark = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def text_of(*paths):
    return "\n".join(path.read_text() for path in paths)


def quoted(page):
    return re.findall(r"`([^`]+)`", prose(page.read_text()))


def test_links(page):
    text = re.sub(r"`[^`]+`", "", prose(page.read_text()))
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            titles = [re.sub(r"[^\w -]", "", title) for title in headings(target.read_text())]
            assert anchor in [title.lower().replace(" ", "-") for title in titles]


def test_make_targets(page):
    rules = text_of(ROOT / "Makefile", *ROOT.glob("make/*.mk"))
    targets = " ".join(re.findall(r"^([a-z][\w -]*):", rules, re.M)).split()
    commands = quoted(page) + [s.code for s in snippets_of(page) if s.language == "sh"]
    assert set(re.findall(r"^make ([a-z][\w-]*)", "\n".join(commands), re.M)) <= set(targets)


def test_c_names(page):
    declared = set(re.findall(r"torchc_\w+", text_of(*BUILD.glob("include/**/*.h"))))
    for name in set(re.findall(r"(?<![\w/])torchc_\w+", " ".join(quoted(page)))) - declared:
        assert name.endswith("_") and any(known.startswith(name) for known in declared)


def test_the_readme_lists_every_page(page):
    assert page.parent.name != "docs" or f"(docs/{page.name})" in text_of(ROOT / "README.md")
