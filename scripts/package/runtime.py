"""Copies the libraries that torchc needs out of a conda environment, to run from any folder."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

# MKL opens the kernels for the processor in hand. Custom operators and AOTInductor packages link
# libtorch.so, which is otherwise empty.
OPENED_LATER = r"libmkl_(vml_\w+|def|mc\d|avx\d+)\.so\.\d+"
FOR_EXTENSIONS = "libtorch.so"
SYSTEM_CXX, PRIVATE_CXX = "libstdc++.so.6", "libstdc++-torchc.so.6"


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def needed_by(binary: Path) -> list[str]:
    return output("patchelf", "--print-needed", binary).split()


def copy_needed(binaries: list[Path], source: Path, target: Path) -> dict[Path, Path]:
    """Maps each original to its copy. What the source lacks is the C library."""
    waiting = [name for binary in binaries for name in needed_by(binary)] + [FOR_EXTENSIONS]
    waiting += sorted(p.name for p in source.iterdir() if re.fullmatch(OPENED_LATER, p.name))
    copies: dict[Path, Path] = {}
    for name in waiting:
        original, copy = (source / name).resolve(), target / name
        if copy.exists() or not original.exists():
            continue
        if original in copies:
            copy.symlink_to(copies[original].name)
        else:
            copies[original] = Path(shutil.copyfile(original, copy))
            waiting += needed_by(original)
    return copies


def private_symbols(library: Path) -> list[str]:
    """All of libstdc++ but exceptions and operator new, which must be the host's if it has them."""
    symbols = output("nm", "--dynamic", "--defined-only", "--format=just-symbols", library)
    return sorted(set(re.findall(r"^(?!_Zn[wa]|_Zd[la])(\w+)@+GLIBCXX_", symbols, re.M)))


def make_cxx_private(binaries: list[Path], folder: Path) -> None:
    """Lets our libstdc++ load beside a host's older one.

    A soname of its own is not enough: the loader would still bind some of its symbols to the
    host's copy, and the two would then number their locales' facets from different counters.
    """
    private = (folder / SYSTEM_CXX).rename(folder / PRIVATE_CXX)
    users = [binary for binary in binaries if binary.exists() and SYSTEM_CXX in needed_by(binary)]
    with tempfile.NamedTemporaryFile("w") as names:
        names.writelines(f"{name} {name}.torchc\n" for name in private_symbols(private))
        names.flush()
        output("patchelf", "--rename-dynamic-symbols", names.name, private, *users)
    output("patchelf", "--set-soname", PRIVATE_CXX, private)
    output("patchelf", "--replace-needed", SYSTEM_CXX, PRIVATE_CXX, *users)


def bundle(prefix: Path, environment: Path) -> list[Path]:
    """Gives an installed torchc its runtime, in lib/torchc. Returns the originals."""
    folder = prefix / "lib/torchc"
    folder.mkdir()
    library, command = (prefix / "lib/libtorchc.so").resolve(), prefix / "bin/torchc"
    copies = copy_needed([library, command], environment / "lib", folder)
    # Intel's licence forbids any change to MKL.
    binaries = [library, command, *(p for p in copies.values() if not p.name.startswith("libmkl"))]
    output("strip", "--strip-unneeded", *binaries)
    make_cxx_private(binaries, folder)
    output("patchelf", "--add-needed", FOR_EXTENSIONS, library)
    # Unlike a run path, an rpath comes before LD_LIBRARY_PATH. Conda's libraries have their own.
    for binary, path in (
        (library, "$ORIGIN/torchc"),
        (command, "$ORIGIN/../lib:$ORIGIN/../lib/torchc"),
    ):
        output("patchelf", "--force-rpath", "--set-rpath", path, binary)
    return list(copies)
