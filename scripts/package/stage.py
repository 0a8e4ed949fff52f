"""Lays out what the archive holds: BUILD CONDA_ENVIRONMENT NEW_FOLDER."""

import shutil
import sys
from pathlib import Path

import licences

import runtime

ROOT = Path(__file__).resolve().parents[2]


def repoint(file: Path, environment: Path, runtime_folder: str) -> None:
    file.write_text(file.read_text().replace(str(environment / "lib"), runtime_folder))


def stage(build: Path, environment: Path, prefix: Path) -> None:
    runtime.output("cmake", "--install", build, "--prefix", prefix)
    originals = runtime.bundle(prefix, environment)
    repoint(prefix / "lib/pkgconfig/torchc.pc", environment, "${libdir}/torchc")
    repoint(
        prefix / "lib/cmake/torchc/torchcConfig.cmake", environment, "${_IMPORT_PREFIX}/lib/torchc"
    )

    shared = prefix / "share/torchc"
    licences.gather(originals, environment, shared / "licences")
    build_products = shutil.ignore_patterns("target", "Cargo.lock")
    for language in ("go", "rust"):
        shutil.copytree(ROOT / "bindings" / language, shared / language, ignore=build_products)
    runtime.output(
        sys.executable, ROOT / "scripts/reference/write.py", prefix, shared / "reference.html"
    )


if __name__ == "__main__":
    stage(*(Path(argument).resolve() for argument in sys.argv[1:]))
