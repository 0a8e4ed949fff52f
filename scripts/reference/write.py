"""Writes the searchable reference, one page that needs no network: PREFIX_OR_BUILD FILE."""

import json
import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Item = dict[str, Any]


def entry(name: str, group: str, code: str, doc: str = "", schema: str = "") -> dict[str, str]:
    return {"name": name, "group": group, "code": code, "doc": doc, "schema": schema}


def prototype(name: str, c: Item) -> str:
    parameters = ", ".join(f"{each['type']} {each['name']}" for each in c["parameters"])
    return f"{c['returns']} {name}({parameters or 'void'});"


def functions(api: Item) -> Iterator[dict[str, str]]:
    for function in api["functions"]:
        if function["stable"]:
            symbol, doc = function["symbol"], function.get("unavailable", function.get("doc", ""))
            code = prototype(symbol, function["c"])
            yield entry(symbol, function["group"], code, doc, function.get("schema", ""))


def types(api: Item, headers: Path) -> Iterator[dict[str, str]]:
    declared = "".join(path.read_text() for path in sorted(headers.glob("*.h")))
    docs = {item.get("c_type", item["name"]): item.get("doc", "") for item in api["types"]}
    docs |= {item["name"]: item["doc"] for item in api["structs"] + api["callback_types"]}
    forms = (
        r"struct (\w+) \{[^}]*\} \w+",
        r"int32_t (\w+);\nenum \{[^}]*\}",
        r"\w+ \(\*(\w+)\)[^;]*",
    )
    for declaration in re.finditer(f"typedef (?:{'|'.join(forms)});", declared):
        name = next(filter(None, declaration.groups()))
        yield entry(name, "types", declaration[0], docs[name])


def macros(header: Path) -> Iterator[dict[str, str]]:
    for doc, lines in re.findall(
        r"/\* (.*) \*/\n((?:#define .*\n(?:  .*\n)?)+)", header.read_text()
    ):
        for code, name in re.findall(r"(#define (\w+).*(?:\n  .*)?)", lines):
            yield entry(name, header.stem, code, doc)


def conventions(header: Path) -> str:
    comment = header.read_text().partition("*/")[0]
    return textwrap.dedent(re.sub(r"^[/ ]\*", "", comment, flags=re.M)).strip()


def page(prefix: Path) -> str:
    api = json.loads((prefix / "share/torchc/api.json").read_text())
    headers = prefix / "include/torchc"
    data = {
        "title": f"torchc {api['version']}, with LibTorch {api['libtorch_version']}",
        "conventions": conventions(prefix / "include/torchc.h"),
        "entries": [*types(api, headers), *macros(headers / "literals.h"), *functions(api)],
    }
    # No text may end the script that holds it.
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return Path(__file__).with_name("page.html").read_text().replace("@DATA@", text)


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(page(Path(sys.argv[1])))
