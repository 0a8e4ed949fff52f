import pytest
import torch
from harness.data import TorchcError


def test_nested_data_keeps_its_kinds_and_order(lib):
    data = {
        "z": [None, True, 2**53 + 1, 2**64 - 1, 0.1, 1 - 2j],
        7: ("a\0é", b"\xff", {}, ()),
        (1, "key"): [torch.int8, torch.sparse_coo, torch.preserve_format, torch.device("cuda:1")],
    }
    assert repr(lib.value_at([data], 0)) == repr(data)


@pytest.mark.parametrize("size", [3, 300])
def test_dicts_find_keys_as_python_does(lib, size):
    keys = [*range(size), "1", 1.0]
    assert lib.value_dict(keys, list(range(size + 2))) == {k: i for i, k in enumerate(keys)}
    assert lib.value_find(dict.fromkeys(range(size), "x"), 2.0) == "x"
    assert lib.value_find(dict.fromkeys(range(size), "x"), "2") is None


def test_access_errors_name_the_cause(lib):
    with pytest.raises(TorchcError, match="no key 'b'"):
        lib.value_get({"a": 1}, "b")
    with pytest.raises(TorchcError, match="index 2 is out of range for a list of 2"):
        lib.value_at([1, 2], 2)
    with pytest.raises(TorchcError, match="expected int, but got str"):
        lib.value_to_int("1")


def test_nesting_has_a_limit(lib):
    deep = []
    for _ in range(200):
        deep = [deep]
    with pytest.raises(TorchcError, match="more than 200 deep"):
        lib.value_length(deep)


@pytest.mark.parametrize(
    ("data", "dtype"),
    [
        ([[1, 2], [3, 4]], None),
        ([True, False], None),
        ([True, 2], None),
        ([1, 2.5], None),
        ([1, 2j], None),
        ([[], []], None),
        ([torch.tensor(0.1, dtype=torch.float64), 1], None),
        (3, None),
        ([0.1], torch.float64),
        ([2**53 + 1], torch.int64),
        ([2**64 - 1], torch.uint64),
        ([0.1, 70000], torch.float16),
    ],
)
def test_tensors_from_and_to_nested_lists(lib, data, dtype):
    expected = torch.tensor(data, dtype=dtype)
    made = lib.tensor_from_value(data, options={"dtype": dtype})
    torch.testing.assert_close(lib.read(made), expected, rtol=0, atol=0)
    assert repr(lib.tensor_to_value(made)) == repr(expected.tolist())


@pytest.mark.parametrize("ragged", [[[1, 2], [3], [4, 5, 6]], [1, [2]], [[1], 2]])
def test_ragged_lists_are_refused(lib, ragged):
    with pytest.raises(TorchcError, match="Inconsistent dimensions"):
        lib.tensor_from_value(ragged)


def test_a_number_that_the_dtype_cannot_hold_is_refused(lib):
    with pytest.raises(TorchcError, match="overflow"):
        lib.tensor_from_value([300], options={"dtype": torch.int8})


def test_a_seed_gives_pythons_numbers(lib):
    lib.random_manual_seed(5)
    torch.manual_seed(5)
    assert torch.equal(lib.read(lib.randn([20])), torch.randn(20))
    assert torch.equal(
        lib.read(lib.generator_get_state(lib.generator_default())), torch.get_rng_state()
    )
