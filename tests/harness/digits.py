"""The digits example, which every language has."""

import subprocess

from harness.data import BUILD, ROOT


def require_same_training_as_c(command, folder):
    weights = folder / "weights.safetensors"

    def train(program):
        data = ROOT / "examples/data/digits.safetensors"
        lines = subprocess.check_output([*program, data, weights], text=True).splitlines()
        return lines, weights.read_bytes()

    expected = train([BUILD / "bin/digits"])
    weights.unlink()
    assert sum("loss" in line for line in expected[0]) == 20
    assert train(command) == expected
