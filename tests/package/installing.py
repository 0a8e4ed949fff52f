"""`make test-install`: follows docs/installing.md, and trains the digits by each of its ways."""

import os
import re
import shutil
from pathlib import Path

import pytest
from harness.commands import output
from harness.data import ROOT
from harness.digits import require_same_training_as_c
from harness.manual import INSTALLING, snippets_of
from manual import shell

UNPACKING, *RECIPES = snippets_of(INSTALLING)
FILE_OF = {"cmake": "CMakeLists.txt", "ruby": "Gemfile"}
C = ("c/digits.c", "main.c")
RUBY = ("ruby/digits.rb", "main.rb")
GO = ("go/digits/main.go", "main.go")
RUST = ("rust/digits/src/main.rs", "src/main.rs")
# By heading: the example and its place in the user's project, then the command that runs it.
WAYS = {
    "C, with pkg-config": (C, "./main"),
    "C, with CMake": (C, "build/main"),
    "Ruby": (RUBY, "ruby main.rb"),
    "Go": (GO, "./main"),
    "Rust": (RUST, "target/debug/app"),
    "FetchContent": (C, "build/main"),
    "Bundler": (RUBY, "bundle exec ruby main.rb"),
    "go get": (GO, "./main"),
    "Cargo": (RUST, "target/debug/app"),
}


def quick_toolchain(home):
    """A whole build takes half the time without optimization."""
    (home / "quick.cmake").write_text('set(CMAKE_CXX_FLAGS_RELEASE "-O0" CACHE STRING "")')
    return str(home / "quick.cmake")


def clean_environment(home):
    """The user's own tools, and what Cargo needs to reach its registry."""
    tools = home / "bin"
    tools.mkdir()
    for tool in ("cargo", "rustc", "go", "ruby", "gem", "cmake", "pkg-config"):
        (tools / tool).symlink_to(shutil.which(tool, path=os.defpath) or shutil.which(tool))
    (tools / "bundle").symlink_to(output("ruby", "-e", 'print Gem.bin_path("bundler", "bundle")'))
    (home / ".gemrc").write_text("install: --local --no-document\n")
    (home / ".gitconfig").write_text(
        '[protocol]\nallow = never\n[protocol "file"]\nallow = always\n'
    )
    kept = re.compile(r"CERT|_CA_|CAINFO|_PROXY|_HOME$|^OMP_NUM_THREADS$", re.I)
    return {
        "CARGO_HOME": str(Path.home() / ".cargo"),
        "RUSTUP_HOME": str(Path.home() / ".rustup"),
        **{name: value for name, value in os.environ.items() if kept.search(name)},
        "CMAKE_TOOLCHAIN_FILE": quick_toolchain(home),
        "CXX": "false",
        "GEM_HOME": str(home / "gems"),
        "GOCACHE": output("go", "env", "GOCACHE").strip(),
        "GOFLAGS": "-modcacherw",
        "GOPROXY": "off",
        "HOME": str(home),
        "PATH": f"{tools}:{os.defpath}",
    }


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """A user's, once the archive is unpacked."""
    home = tmp_path_factory.mktemp("home")
    shutil.copytree(ROOT / "dist", home / "dist")
    output("git", "clone", "--bare", ROOT, home / "torchc.git")
    given = clean_environment(home) | {
        "DEPS": os.environ["TORCHC_DEPS"],
        "DIST": str(home / "dist"),
        "REPOSITORY": (home / "torchc.git").as_uri(),
    }
    output("bash", "-ec", f"{UNPACKING.code}env -0 > environment", cwd=home, env=given)
    yield dict(line.split("=", 1) for line in (home / "environment").read_text().split("\0")[:-1])
    shutil.rmtree(home)


@pytest.mark.parametrize("heading", dict.fromkeys(recipe.heading for recipe in RECIPES))
def test_the_digits_train(environment, heading, tmp_path):
    (example, place), command = WAYS[heading]
    (tmp_path / place).parent.mkdir(exist_ok=True)
    shutil.copy(ROOT / "examples" / example, tmp_path / place)
    for recipe in (recipe for recipe in RECIPES if recipe.heading == heading):
        if recipe.language == "sh":
            output("bash", "-ec", recipe.code, cwd=tmp_path, env=environment)
        else:
            (tmp_path / FILE_OF[recipe.language]).write_text(recipe.code)
    variables = [f"{name}={value}" for name, value in environment.items()]
    in_project = ["env", "--ignore-environment", f"--chdir={tmp_path}", *variables]
    require_same_training_as_c([*in_project, *command.split()], tmp_path)


def test_plain_cmake_builds_against_a_libtorch_at_hand(tmp_path):
    (block,) = (it for it in snippets_of(ROOT / "docs/c.md") if shell.LONG in it.code)
    tools = {"CC": "clang", "CXX": "clang++", "CMAKE_GENERATOR": "Ninja"}
    shell.run_beside_the_checkout(
        block.code, tmp_path, CMAKE_TOOLCHAIN_FILE=quick_toolchain(tmp_path), **tools
    )
    require_same_training_as_c([tmp_path / "torchc/build-own/bin/digits"], tmp_path)
