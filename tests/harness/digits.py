"""The digits example, which every language has."""

import os
import subprocess

from harness.data import BUILD, ROOT
from harness.loopback import LOOPBACK, free_port

C_DIGITS = [BUILD / "bin/digits"]
DATA = ROOT / "examples/data/digits.safetensors"


def require_same_training_as_c(command, folder):
    weights = folder / "weights.safetensors"

    def train(program):
        lines = subprocess.check_output([*program, DATA, weights], text=True).splitlines()
        return lines, weights.read_bytes()

    expected = train(C_DIGITS)
    weights.unlink()
    assert sum("loss" in line for line in expected[0]) == 20
    assert train(command) == expected


def require_same_data_parallel_training_as_c(command, folder):
    """Two epochs on two processes, with the environment that torchrun would give them."""
    weights = folder / "weights.safetensors"

    def train(program):
        group = {"MASTER_ADDR": LOOPBACK, "MASTER_PORT": str(free_port()), "WORLD_SIZE": "2"}
        ranks = [
            subprocess.Popen(
                [*program, DATA, weights, "2"],
                env=os.environ | group | {"RANK": rank, "OMP_NUM_THREADS": "1"},
                stdout=subprocess.PIPE,
                text=True,
            )
            for rank in "01"
        ]
        return [(rank.communicate()[0], rank.returncode) for rank in ranks], weights.read_bytes()

    expected = train(C_DIGITS)
    weights.unlink()
    assert [(output.count("loss"), status) for output, status in expected[0]] == [(2, 0), (0, 0)]
    assert train(command) == expected
