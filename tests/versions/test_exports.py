"""Programs that other releases of PyTorch exported run here."""

import os
import subprocess
from pathlib import Path

import pytest
import torch
from harness.data import ROOT
from models.kit import Loaded, assert_same

RELEASES = [path.stem for path in sorted(Path(__file__).parent.glob("libtorch-*.yml"))]


@pytest.mark.parametrize("release", RELEASES)
def test_an_export_from(lib, release, tmp_path):
    python = Path(os.environ.get("TORCHC_DEPS", ROOT / ".deps")) / release / "bin/python"
    subprocess.run([python, Path(__file__).with_name("export_samples.py"), tmp_path], check=True)
    inputs, expected = torch.load(tmp_path / "call.pt")
    for form in ("plain", "decomposed"):
        assert_same(Loaded(lib, lib.model_load(f"{tmp_path}/{form}.pt2"))(**inputs), expected)
