"""Changing and training a loaded model."""

import pytest
import torch
from harness.data import TorchcError
from torch import nn


def loaded(lib, tmp_path, program):
    torch.export.save(program, tmp_path / "model.pt2")
    return lib.model_load(str(tmp_path / "model.pt2"))


def test_a_weight_edited_through_data_is_used(lib, tmp_path):
    original, x = nn.Conv2d(64, 64, 3), torch.randn(1, 64, 5, 5)
    model = loaded(lib, tmp_path, torch.export.export(original, (x,)))
    lib.context_set_grad_enabled(False)
    lib.module_forward(model, x)
    data = lib.data(lib.module_get_parameter(model, "weight"))
    for row in (1, 5):
        lib.zero_(lib.select_int(data, 0, row))
        original.weight.data[row] = 0
        torch.testing.assert_close(lib.read(lib.module_forward(model, x)), original(x))


def test_attention_dropout_fixes_the_mode(lib, tmp_path):
    original, x = nn.MultiheadAttention(4, 1, dropout=0.5), torch.randn(3, 1, 4)
    program = torch.export.export(original, (x, x, x), {"need_weights": False})
    with pytest.raises(TorchcError, match="fixed in training mode"):
        lib.module_eval(loaded(lib, tmp_path, program))


def test_a_decomposed_batch_norm_trains(lib, tmp_path):
    original, x = nn.Sequential(nn.Linear(3, 2), nn.BatchNorm1d(2), nn.ReLU()), torch.randn(5, 3)
    model = loaded(lib, tmp_path, torch.export.export(original, (x,)).run_decompositions())
    lib.tensor_backward(lib.sum(lib.module_forward(model, x)))
    original(x).sum().backward()
    gradient = lib.tensor_grad(lib.module_get_parameter(model, "0.weight"))
    torch.testing.assert_close(lib.read(gradient), original[0].weight.grad)
    torch.testing.assert_close(lib.read(lib.module_state_dict(model)), dict(original.state_dict()))


def test_a_view_survives_strides_that_differ_from_the_export(lib, tmp_path):
    class Flat(nn.Linear):
        def forward(self, x):
            return (self.weight * x).view(-1)

    model = loaded(lib, tmp_path, torch.export.export(Flat(3, 2), (torch.ones(()),)))
    weight = torch.randn(3, 2).t()
    lib.module_register_parameter(model, "weight", weight)
    assert torch.equal(lib.read(lib.module_forward(model, torch.ones(()))), weight.flatten())
