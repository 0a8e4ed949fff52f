"""Schedulers and options in the forms that users really give them."""

import math

import pytest
import torch
from harness.data import TorchcError
from torch.optim import lr_scheduler


def sgd(lib, groups=1):
    return lib.optim_SGD(
        [{"params": [torch.ones(1, requires_grad=True)]} for _ in range(groups)], 1
    )


def python_sgd():
    return torch.optim.SGD([torch.ones(1, requires_grad=True)], 1)


def test_groups_that_share_a_tensor_rate_decay_once(lib):
    optimizer, rate = sgd(lib, groups=2), lib.handle(torch.tensor(1.0))
    lib.optimizer_set_option(optimizer, "lr", rate)
    lib.scheduler_step(lib.lr_scheduler_ExponentialLR(optimizer, 0.5))
    assert lib.item(rate) == 0.5


def test_saved_milestones_are_the_counter_that_python_needs(lib, tmp_path):
    path = str(tmp_path / "scheduler.pt")
    lib.io_save(lib.scheduler_state_dict(lib.lr_scheduler_MultiStepLR(sgd(lib), [3, 6, 6])), path)
    assert sorted(torch.load(path)["milestones"].elements()) == [3, 6, 6]
    lib.io_save(lib.io_load(path), path)
    assert sorted(torch.load(path)["milestones"].elements()) == [3, 6, 6]
    lib.io_save({"milestones": {3: 1}, "base_lrs": []}, path)
    assert type(torch.load(path)["milestones"]) is dict


def test_pythons_whole_floats_load_as_counts(lib):
    ours = lib.lr_scheduler_StepLR(sgd(lib), 1)
    lib.scheduler_load_state_dict(ours, lr_scheduler.StepLR(python_sgd(), 10 / 2).state_dict())
    assert lib.scheduler_state_dict(ours)["step_size"] == 5


@pytest.mark.parametrize(
    ("name", "option", "value"),
    [("SGD", "lr", math.inf), ("RMSprop", "alpha", 2), ("Rprop", "step_sizes", (5, 1))],
)
def test_options_that_could_only_give_nonsense_are_refused(lib, name, option, value):
    with pytest.raises(TorchcError, match=option):
        getattr(lib, f"optim_{name}")([torch.ones(1, requires_grad=True)], **{option: value})
