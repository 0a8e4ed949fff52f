import random

import pytest
import torch
from harness.data import TorchcError
from harness.errors import fails

KINDS = {IndexError: "index", ValueError: "value", RuntimeError: "runtime", TypeError: "type"}


def random_item(rng):
    def bound():
        return rng.choice([None, None, rng.randint(-5, 5), 2**62, -(2**61)])

    return rng.choice(
        [
            rng.randint(-4, 3),
            slice(bound(), bound(), rng.choice([None, None, 1, 2, 3])),
            slice(None),
            Ellipsis,
            None,
            rng.random() < 0.7,
            torch.tensor([rng.randint(-3, 2) for _ in range(2)]),
            torch.tensor(rng.randint(0, 2)),
            torch.tensor([rng.random() < 0.5 for _ in range(3)]),
        ]
    )


def random_indices(seed):
    rng = random.Random(seed)
    return [tuple(random_item(rng) for _ in range(rng.randint(0, 4))) for _ in range(500)]


def outcome(action, *arguments):
    try:
        return action(*arguments), None
    except TorchcError as error:
        return None, error.kind
    except tuple(KINDS) as error:
        return None, KINDS[type(error)]


def test_reading_equals_python(lib):
    source = torch.arange(27.0).view(3, 3, 3)
    handle = lib.handle(source)
    start = lib.info(handle)["data"]
    for index in random_indices(1):
        expected, expected_error = outcome(source.__getitem__, index)
        actual, error = outcome(lib.get_item, handle, index)
        assert error == expected_error, index
        if error is None:
            assert torch.equal(lib.read(actual), expected), index
            if expected.numel():
                is_view = start <= lib.info(actual)["data"] < start + source.nbytes
                assert is_view == (expected._base is source._base), index


@pytest.mark.parametrize("value", [-1.5, 7, True, torch.tensor([-2.0]), torch.tensor([9.0, 8, 7])])
def test_assignment_equals_python(lib, value):
    for index in random_indices(2):
        expected = torch.arange(27.0).view(3, 3, 3)
        handle = lib.handle(expected)
        _, expected_error = outcome(expected.__setitem__, index, value)
        _, error = outcome(lib.set_item, handle, index, value)
        assert error == expected_error, index
        assert torch.equal(lib.read(handle), expected), index


def test_element_0_of_a_0_d_tensor_is_an_index_error(lib):
    with fails("index"):
        lib.get_item(torch.tensor(1.0), 0)


@pytest.mark.parametrize("step", [0, -1])
def test_a_step_must_be_positive(lib, step):
    with fails("value", "step"):
        lib.get_item(torch.ones(3), slice(None, None, step))
