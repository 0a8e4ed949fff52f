"""The shell blocks that need pretrained models: make test-manual-models"""

import json
import os
import sys
from pathlib import Path

from go.service import picture
from harness.data import BUILD, ROOT
from harness.loopback import free_port
from harness.manual import snippets_of
from manual import shell


def shell_of(page):
    return "".join(snippet.code for snippet in snippets_of(page) if snippet.language == "sh")


def test_the_go_service_answers(tmp_path):
    picture(0).save(image := tmp_path / "image.jpg")
    code = shell_of(shell.GO_GUIDE).replace("8080", str(free_port()))
    printed = shell.run(code, ROOT, IMAGE=str(image))
    assert len(json.loads(printed.splitlines()[-1])["predictions"]) == 5


def test_the_rust_generator_continues_the_text():
    printed = shell.run(
        shell_of(shell.RUST_GUIDE),
        ROOT,
        CARGO_TARGET_DIR=str(BUILD / "cargo"),
        PATH=f"{Path(sys.executable).parent}:{os.environ['PATH']}",
    )
    assert len(printed.partition("The sea was")[2].split()) > 10
