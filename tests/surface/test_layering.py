"""Calls run one way. The library is one target, so its include path does not enforce that."""

import re

from harness.data import ROOT


def included_by(folder):
    files = [path for path in (ROOT / folder).rglob("*") if path.suffix in (".h", ".cpp")]
    includes = re.findall(r'#include [<"](.*)[">]', "".join(path.read_text() for path in files))
    assert includes
    return set(includes)


def headers_of(folder):
    return {str(path.relative_to(ROOT / folder)) for path in (ROOT / folder).rglob("*.h")}


def test_the_core_knows_nothing_of_c():
    above = headers_of("capi") | {"torchc.h", "enum_tables.h"}
    assert not {n for n in included_by("src") if n in above or n.startswith(("torchc/", ".."))}


def test_the_public_header_knows_nothing_of_what_is_behind_it():
    behind = headers_of("capi") | headers_of("src")
    assert not {
        n for n in included_by("include") if n in behind or re.match("ATen/|c10/|torch/", n)
    }
