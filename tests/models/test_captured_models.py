"""Loaded models inside a captured step."""

import pytest
import torch
from harness.data import TorchcError
from torch import nn


def test_a_torchscript_model_is_trained_by_replays(lib, load):
    original = nn.Sequential(nn.Linear(3, 4), nn.ReLU(), nn.Linear(4, 1))
    model = load(torch.jit.script(original))
    ours = lib.optim_SGD(model.parameters(), lr=0.1)
    theirs = torch.optim.SGD(original.parameters(), lr=0.1)

    def step(x):
        lib.optimizer_zero_grad(ours)
        lib.tensor_backward(lib.sum(model.forward(x)))
        lib.optimizer_step(ours)

    capture = lib.capture_new(step)
    for x in torch.randn(6, 2, 3):
        lib.capture_run(capture, (x.clone(),))
        theirs.zero_grad()
        original(x).sum().backward()
        theirs.step()
    torch.testing.assert_close(lib.read(model.state_dict()), dict(original.state_dict()))
    assert lib.capture_stats(capture)["replays"] > 0


class Listing(nn.Module):
    def forward(self, x):
        numbers: list[float] = x.tolist()
        return torch.full([1], numbers[0])


class Summing(nn.Module):
    def forward(self, x):
        total = torch.tensor(0.0)
        total += x.sum()
        return total


class Remembering(nn.Module):
    def __init__(self):
        super().__init__()
        self.seen = [0]

    def forward(self, x):
        self.seen.append(1)
        return x * len(self.seen)


@pytest.mark.parametrize("kind", [Listing, Summing])
def test_torchscript_that_works_without_operators_still_gives_its_results(lib, load, kind):
    capture = lib.capture_of_module(load(torch.jit.script(kind())).handle)
    results = [lib.capture_run(capture, (torch.tensor([float(n)]),)) for n in range(5)]
    assert [lib.item(result) for result in results] == [0, 1, 2, 3, 4]


def test_torchscript_that_changes_its_own_list_is_refused(lib, load):
    capture = lib.capture_of_module(load(torch.jit.script(Remembering())).handle)
    with pytest.raises(TorchcError, match="assigns to its attributes"):
        lib.capture_run(capture, (torch.ones(1),))


def test_an_exported_model_whose_weights_the_step_updates_is_replayed(lib, load):
    original, x = nn.Conv2d(2, 2, 1, bias=False), torch.randn(1, 2, 3, 3)
    model = load(torch.export.export(original, (x,)))
    lib.context_set_grad_enabled(False)

    def step(images):
        result = model.forward(images)
        lib.mul__Scalar(model.get_parameter("weight"), 0.5)
        return result

    capture = lib.capture_new(step)
    for power in range(5):
        result = lib.read(lib.capture_run(capture, (x,)))
        torch.testing.assert_close(result, original(x) * 0.5**power)
    assert lib.capture_stats(capture)["replays"] == 3
