"""Each model of the catalogue, through the C ABI, against the Python model that it came from."""

import os

import pytest
import torch
from models.kit import Loaded, assert_same
from models.zoo.catalogue import CATALOGUE

BATCHES_AND_LENGTHS = ((1, 7), (2, 16), (3, 61))


@pytest.mark.parametrize("name", CATALOGUE)
def test_outputs_match_python(lib, name):
    entry = CATALOGUE[name]
    original = entry.model()
    model = Loaded(lib, lib.model_load(f"{os.environ['TORCHC_MODELS']}/{name}.pt2"))
    for batch, length in BATCHES_AND_LENGTHS:
        inputs = entry.inputs(batch, length)
        with torch.no_grad():
            expected = original(**inputs)
        expected = expected if isinstance(expected, torch.Tensor) else dict(expected)
        # Rounding errors grow with the numbers that are summed, and not with their sum.
        largest = max(float(leaf.abs().max()) for leaf in torch.utils._pytree.tree_leaves(expected))
        # With gradients the graph runs as exported, and without them as rewritten.
        for gradients in (True, False) if batch == 1 else (False,):
            lib.context_set_grad_enabled(gradients)
            assert_same(model(**inputs), expected, rtol=1e-4, atol=1e-4 * largest)
