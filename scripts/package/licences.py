"""Gathers the licences of the conda packages that some files came from."""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

Package = dict[str, Any]
COMPILED_IN = "include/nlohmann/json.hpp"


def texts_of(package: Package) -> list[Path]:
    unpacked = Path(package["extracted_package_dir"])
    folders = (unpacked / "info/licenses", unpacked / "share/licenses")
    texts = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    if not texts:
        sys.exit(
            f"There is no licence for {package['name']} in {unpacked}. "
            "If conda's cache was cleaned, remove .deps/ and run make again."
        )
    return texts


def gather(files: list[Path], environment: Path, target: Path) -> None:
    installed = [json.loads(path.read_text()) for path in environment.glob("conda-meta/*.json")]
    owners = {file: package for package in installed for file in package["files"]}
    shipped = [COMPILED_IN, *(str(file.relative_to(environment)) for file in files)]
    packages = {owners[file]["name"]: owners[file] for file in shipped}

    index = ["torchc is under ../LICENSE. It ships with parts of these conda-forge packages:\n"]
    for name, package in sorted(packages.items()):
        index.append(f"{name} {package['version']} {package['build']}: {package['license']}")
        texts = texts_of(package)
        if package["license"].startswith("GPL-3.0"):
            # GCC's packages hold only their exception to the GPL.
            texts += [
                text
                for text in texts_of(owners["bin/x86_64-conda-linux-gnu-strip"])
                if text.name == "COPYING3"
            ]
        (target / name).mkdir(parents=True)
        for text in texts:
            shutil.copyfile(text, target / name / text.name)
    index.append(
        "\nMKL is unchanged. The other libraries are stripped, and libstdc++ and its symbols are"
        "\nrenamed, by scripts/package/runtime.py in torchc's source. Each package's recipe at"
        "\nconda-forge names its source.\n"
    )
    (target / "README").write_text("\n".join(index))
