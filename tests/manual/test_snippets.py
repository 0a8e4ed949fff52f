"""Every code block of the manual is compiled or run. docs/architecture.md has the rules."""

import json
import re
import sys
from functools import cache
from itertools import pairwise

import pytest
import yaml
from harness.commands import output
from harness.data import ROOT, api
from harness.manual import INSTALLING, PAGES, prose, snippets_of
from manual import shell
from manual.programs import ENVIRONMENT, build_c, build_go, build_rust

# tests/package runs each block of the page on installing.
SNIPPETS = [snippet for page in PAGES if page != INSTALLING for snippet in snippets_of(page)]
SHOWN_OUTPUT = {
    snippet: after.code
    for snippet, after in pairwise(SNIPPETS)
    if after.language == "text" and after.page == snippet.page and snippet.language != "text"
}


def is_part_of(part, whole):
    return all(whole.get(key) == value for key, value in part.items())


class Checks:
    """One method a language. Those that run the snippet return what it printed."""

    def __init__(self, folders):
        # A page's snippets run in order in one folder, so each finds the files of those before.
        self.folder = cache(lambda page: folders.mktemp("page"))
        self.new_home = lambda: folders.mktemp("home")
        self.program = cache(
            lambda build, language: build(
                [snippet for snippet in SNIPPETS if snippet.language == language],
                folders.mktemp(language),
            )
        )

    def _run(self, snippet, *command):
        return output(*command, cwd=self.folder(snippet.page), env=ENVIRONMENT)

    def check_c(self, snippet):
        program = build_c(snippet, self.folder(snippet.page))
        return program and self._run(snippet, program)

    def check_go(self, snippet):
        return self._run(snippet, self.program(build_go, "go"), snippet.identifier)

    def check_rust(self, snippet):
        return self._run(snippet, self.program(build_rust, "rust"), snippet.identifier)

    def check_ruby(self, snippet):
        return self._run(snippet, "ruby", "-rtorchc", "-e", snippet.code)

    def check_python(self, snippet):
        return self._run(snippet, sys.executable, "-c", snippet.code)

    def check_sh(self, snippet):
        if snippet.page not in (shell.GO_GUIDE, shell.RUST_GUIDE):
            return shell.run_beside_the_checkout(snippet.code, self.new_home(), without=shell.LONG)

    def check_cpp(self, snippet):
        sources = ("".join(path.read_text().split()) for path in ROOT.glob("src/**/*.cpp"))
        quoted = "".join(snippet.code.split())
        assert any(quoted in source for source in sources), "C++ must be quoted from src/"

    def check_yaml(self, snippet):
        quoted = yaml.safe_load(snippet.code)
        entries = quoted.pop("entries")
        schemas = [yaml.safe_load(path.read_text()) for path in ROOT.glob("capi/schema/*.yaml")]
        assert any(is_part_of(quoted, schema) for schema in schemas)
        for entry in entries:
            assert any(is_part_of(entry, real) for file in schemas for real in file["entries"])

    def check_json(self, snippet):
        assert any(is_part_of(json.loads(snippet.code), real) for real in api()["functions"])

    def check_text(self, snippet):
        assert snippet.code in SHOWN_OUTPUT.values(), "text must follow the block that prints it"


@pytest.fixture(scope="module")
def checks(tmp_path_factory):
    return Checks(tmp_path_factory)


@pytest.mark.parametrize("snippet", SNIPPETS, ids=str)
def test_snippet(checks, snippet):
    check = getattr(checks, f"check_{snippet.language}", None)
    assert check, f"nothing here checks a block marked '{snippet.language}'"
    printed = check(snippet)
    if snippet in SHOWN_OUTPUT:
        assert printed == SHOWN_OUTPUT[snippet]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_no_block_escapes(page):
    assert not re.findall(r"```.*|~~~.*|\n\n {4,}\S.*", prose(page.read_text()))
