"""Changing a layer after it is made."""

import pytest
import torch
from harness.data import TorchcError


def test_setting_an_option_that_would_do_nothing_is_refused(lib):
    with pytest.raises(TorchcError, match="no option 'prob'"):
        lib.module_set_option(lib.nn_Dropout(), "prob", 0.1)
    with pytest.raises(TorchcError, match="'bias' is a tensor"):
        lib.module_set_option(lib.nn_Linear(1, 1), "bias", False)


def test_an_old_checkpoint_leaves_nothing_on_the_meta_device(lib):
    state = torch.nn.BatchNorm1d(2).state_dict()
    del state["num_batches_tracked"]
    norm = lib.nn_BatchNorm1d(2, options={"device": "meta"})
    lib.module_load_state_dict(norm, dict(state), assign=True)
    assert lib.item(lib.module_get_buffer(norm, "num_batches_tracked")) == 0
