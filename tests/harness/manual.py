"""The pages of the manual, and their code blocks."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

from harness.data import ROOT

PAGES = sorted(
    page
    for pattern in ("README.md", "docs/*.md", "bindings/*/README.md", "bindings/*/*/README.md")
    for page in ROOT.glob(pattern)
)
INSTALLING = ROOT / "docs/installing.md"
BLOCK = re.compile(r"^ *(?P<fence>```|~~~)(?P<language>.*)\n(?P<code>(?s:.*?))^ *(?P=fence)$", re.M)


@dataclass(frozen=True)
class Snippet:
    page: Path
    line: int
    heading: str
    language: str
    code: str

    def __str__(self):
        return f"{self.page.relative_to(ROOT)}:{self.line}"

    @property
    def identifier(self):
        return re.sub(r"\W+", "_", str(self)).lower()


def prose(text):
    return BLOCK.sub("", text)


def headings(text):
    return re.findall(r"^#+ (.*)", prose(text), re.M)


def snippets_of(page):
    text = page.read_text()
    return [
        Snippet(
            page,
            line=text.count("\n", 0, block.start()) + 1,
            heading=headings(text[: block.start()])[-1],
            language=block["language"],
            code=textwrap.dedent(block["code"]),
        )
        for block in BLOCK.finditer(text)
    ]
