"""Runs the manual's shell blocks, as a reader who has built the library would."""

import os

from harness.commands import output
from harness.data import BUILD, ROOT
from harness.loopback import LOOPBACK, free_port

# A whole build, which `make test-install` runs.
LONG = "cmake --build build-own"
# Their shell blocks download pretrained models, so `make test-models` runs them.
GO_GUIDE, RUST_GUIDE = ROOT / "docs/go.md", ROOT / "docs/rust.md"


def commands_of(code):
    return [line.partition("  #")[0].strip() for line in code.splitlines()]


def run(code, folder, without=None, **variables):
    """What the block prints. Whatever it leaves in the background is stopped."""
    commands = [command for command in commands_of(code) if command != without]
    # Under -e, a failure on the left of && would go unnoticed.
    steps = [step for command in commands for step in command.split(" && ")]
    script = "\n".join(["trap 'jobs -p | xargs -r kill' EXIT", *steps])
    return output("bash", "-ec", script, cwd=folder, env=os.environ | {"MAKEFLAGS": ""} | variables)


def run_beside_the_checkout(code, home, **settings):
    """In a folder of links to the checkout, so that all it writes and installs stays in `home`."""
    sources = [path for path in ROOT.iterdir() if not path.name.startswith(("build", "dist"))]
    links = {path.name: path for path in sources} | {
        "build": BUILD,
        "main.c": ROOT / "examples/c/tensors.c",
    }
    assert ".deps" in links, "these blocks need the environment that `make deps` installs"
    folder = home / "torchc"
    folder.mkdir()
    for name, target in links.items():
        (folder / name).symlink_to(target)
    (home / ".gemrc").write_text("install: --local --no-document\n")
    return run(
        code,
        folder,
        HOME=str(home),
        PREFIX=str(home / "prefix"),
        GEM_HOME=str(home / "gems"),
        GEM_PATH=output("gem", "env", "path").strip(),
        LIBTORCH=str(links[".deps"].resolve()),
        OMP_NUM_THREADS="1",
        # torchrun's usual port may be taken.
        PET_MASTER_ADDR=LOOPBACK,
        PET_MASTER_PORT=str(free_port()),
        # `make test` must not reach this suite again.
        TESTS="--no-tests=error --test-dir build/tests/generator",
        **settings,
    )
