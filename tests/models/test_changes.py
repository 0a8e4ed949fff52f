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


CHANGES_TO_A_CHILD = {
    "replacement": lambda lib, model: lib.module_add_module(model, "0", lib.nn_Linear(2, 2)),
    "replacement without weights": lambda lib, model: lib.module_add_module(
        model, "1", lib.nn_Tanh()
    ),
    "override": lambda lib, model: lib.module_set_forward(
        lib.module_get_submodule(model, "2.0"), lambda module, arguments, keywords: arguments[0]
    ),
    "hook": lambda lib, model: lib.module_register_forward_hook(
        lib.module_get_submodule(model, "2"), lambda *_: None
    ),
    "pre-hook": lambda lib, model: lib.module_register_forward_pre_hook(
        lib.module_get_submodule(model, "0"), lambda *_: None
    ),
}


def nested():
    inner = nn.Sequential(nn.Linear(2, 2), nn.BatchNorm1d(2))
    return nn.Sequential(nn.Linear(2, 2), nn.ReLU(), inner).eval()


@pytest.mark.parametrize("change", CHANGES_TO_A_CHILD)
@pytest.mark.parametrize("kind", ["exported", "scripted"])
def test_a_change_to_a_child_that_could_have_no_effect_is_refused(lib, load, kind, change):
    original, x = nested(), torch.ones(3, 2)
    is_exported = kind == "exported"
    model = load(torch.export.export(original, (x,)) if is_exported else torch.jit.script(original))
    model(x)
    CHANGES_TO_A_CHILD[change](lib, model.handle)
    with pytest.raises(TorchcError, match=r"'[012.]+'.* cannot|cannot .*'[012.]+'"):
        model(x)


def test_a_removed_hook_a_new_child_and_a_hook_on_the_model_are_welcome(lib, load):
    original, x = nested(), torch.ones(3, 2)
    model = load(torch.export.export(original, (x,)))
    lib.hook_remove(CHANGES_TO_A_CHILD["hook"](lib, model.handle))
    model.add_module("head", lib.nn_Tanh())
    model.register_forward_hook(
        lambda module, _, __, output: lib.module_forward(model.get_submodule("head"), output)
    )
    torch.testing.assert_close(model(x), original(x).tanh())


def test_only_a_child_whose_mode_matters_must_keep_it(lib, load):
    original, x = nested(), torch.ones(3, 2)
    model = load(torch.export.export(original, (x,)))
    lib.module_train(model.get_submodule("0"))
    torch.testing.assert_close(model(x), original(x))
    lib.module_train(model.get_submodule("2.1"))
    with pytest.raises(TorchcError, match=r"'2\.1' was fixed"):
        model(x)


def test_an_argument_over_a_weight_is_seen_when_the_model_writes_it(lib, load):
    class Writing(nn.Linear):
        def forward(self, x):
            x.add_(1)
            return self.bias * 2 + x

    model = load(torch.export.export(Writing(2, 2), (torch.ones(2),)))
    lib.context_set_grad_enabled(False)
    bias = lib.zero_(model.get_parameter("bias"))
    assert [model(lib.detach(bias)).tolist() for _ in range(2)] == [[3, 3], [6, 6]]


def test_a_folded_weight_can_be_cloned_lazily(lib, load):
    original, x = nn.Conv2d(2, 2, 1, bias=False), torch.randn(1, 2, 3, 3)
    model = load(torch.export.export(original, (x,)))
    lib.context_set_grad_enabled(False)
    model(x)
    copy = lib._lazy_clone(model.get_parameter("weight"))
    model(x)
    lib.neg_(model.get_parameter("weight"))
    torch.testing.assert_close((model(x), lib.read(copy)), (-original(x), original.weight))
