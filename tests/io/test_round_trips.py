"""Loading a file and saving it again loses nothing, or is refused."""

import argparse
import collections
import functools
import io

import numpy as np
import pytest
import safetensors
import safetensors.torch
import torch

from .file_checks import refusal
from .file_samples import torch_bytes
from .round_trip import differences, exactly, labelled, other_types, python_types

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture
def loaded(lib, path):
    def load(data, **options):
        path.write_bytes(torch_bytes(data, **options))
        return lib.value("io_load", str(path))

    return load


def in_python(lib, value, **options):
    return torch.load(io.BytesIO(lib.io_save_bytes(value)), **options)


@pytest.mark.parametrize("legacy", [False, True], ids=["zip", "legacy"])
@pytest.mark.parametrize("protocol", [2, 4, 5])
@pytest.mark.parametrize("make", [python_types, other_types])
def test_every_type_comes_back(lib, loaded, make, protocol, legacy):
    value = loaded(make(), legacy=legacy, pickle_protocol=protocol)
    assert differences(in_python(lib, value, weights_only=make is python_types), make()) == {}


def test_tied_parameters_stay_one(lib, loaded):
    first, second, other = in_python(lib, loaded(python_types()["parameters"]))
    assert (first is second, first is other) == (True, False)


def test_a_changed_state_dict_keeps_its_metadata(lib, loaded):
    state = torch.nn.BatchNorm1d(1).state_dict()
    copy = in_python(lib, lib.value("value_with", loaded(state), "step", 3))
    assert (copy._metadata, copy["step"]) == ({"": {"version": 2}}, 3)


def test_integers_from_digits(lib):
    for number in 0, -5, 2**63, -(2**63) - 1, 10**50, -(2**2039):
        assert exactly(in_python(lib, lib.value("value_from_digits", str(number)))) == exactly(
            number
        )
    assert "255 bytes" in refusal(lib.io_save_bytes, lib.value("value_from_digits", str(2**2039)))
    for text in "", "-", "1e5", "007", "-0":
        assert "not an integer" in refusal(lib.value_from_digits, text)


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (lambda: labelled(torch.ones(1), options=argparse.Namespace()), "argparse.Namespace"),
        (lambda: labelled(collections.OrderedDict(), at=range(2)), "range"),
        (lambda: collections.defaultdict(functools.partial(int, 1)), "default_factory"),
        (lambda: collections.defaultdict(argparse.Namespace), "argparse.Namespace"),
    ],
)
def test_what_cannot_be_kept_loads_but_is_not_saved(lib, loaded, make, name):
    value = loaded(make())
    assert name in refusal(lib.io_save_bytes, value)
    assert type(in_python(lib, lib.value("value_with_origin", value, None))) in (dict, torch.Tensor)


@pytest.mark.parametrize(
    ("contents", "origin", "kind", "cause"),
    [
        ([[1]], {"type": "set"}, "type", "cannot hold a list"),
        (("a",), {"type": "torch.Size"}, "type", "expected int"),
        ([["a"], []], {"type": "numpy.ndarray", "dtype": "<U1", "shape": (2, 1)}, "value", "shape"),
        ({}, {"type": "collections.defaultdict", "factory": "builtins.a\nb"}, "value", "factory"),
        (1, {"type": "fractions.Fraction"}, "value", "fractions.Fraction"),
    ],
)
def test_contents_that_do_not_fit_their_origin_are_refused(lib, contents, origin, kind, cause):
    value = lib.value("value_with_origin", contents, origin)
    assert cause in refusal(lib.io_save_bytes, value, kind=kind)


def test_an_array_of_strings_grows_to_fit(lib):
    origin = {"type": "numpy.ndarray", "dtype": "<U1", "shape": (1,)}
    copy = in_python(lib, lib.value("value_with_origin", ["a", "long"], origin), weights_only=False)
    assert exactly(copy) == exactly(np.array(["a", "long"]))


def test_safetensors_keeps_its_metadata(lib, tmp_path):
    first, second = (str(tmp_path / f"{name}.safetensors") for name in "ab")
    safetensors.torch.save_file({"w": torch.ones(1)}, first, metadata={"format": "pt"})
    lib.io_save(lib.value("io_load", first), second)
    assert safetensors.safe_open(second, "pt").metadata() == {"format": "pt"}


def test_a_lone_surrogate_is_saved_again(lib, loaded):
    data = {"path": "caf\udce9"}
    assert in_python(lib, loaded(data)) == data
