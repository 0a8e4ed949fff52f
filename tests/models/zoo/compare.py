"""Each model of the catalogue, run by a C program, against the Python model that it came from."""

import os
import subprocess

import pytest
import torch
from harness.data import BUILD
from models.kit import assert_same
from models.zoo.catalogue import CATALOGUE

# Gradients, batch and length. With gradients the graph runs as exported, and else as rewritten.
CALLS = ((True, 1, 7), (False, 1, 7), (False, 2, 16), (False, 3, 61))


@pytest.mark.parametrize("name", CATALOGUE)
def test_outputs_match_python(tmp_path, name):
    entry = CATALOGUE[name]
    original = entry.model()
    calls = [(gradients, entry.inputs(batch, length)) for gradients, batch, length in CALLS]
    given, results = tmp_path / "calls.pt", tmp_path / "results.pt"
    torch.save(calls, given)
    model = f"{os.environ['TORCHC_MODELS']}/{name}.pt2"
    subprocess.run([BUILD / "bin/run-model", model, given, results], check=True)
    for (_, inputs), actual in zip(calls, torch.load(results), strict=True):
        with torch.no_grad():
            expected = original(**inputs)
        expected = expected if isinstance(expected, torch.Tensor) else dict(expected)
        # Rounding errors grow with the numbers that are summed, and not with their sum.
        largest = max(float(leaf.abs().max()) for leaf in torch.utils._pytree.tree_leaves(expected))
        actual = dict(actual) if isinstance(actual, dict) else actual
        assert_same(actual, expected, rtol=1e-4, atol=1e-4 * largest)
