import math
import random

import pytest
import torch
from harness.data import TorchcError

DTYPES = [
    *(torch.float32, torch.float32, torch.float64, torch.float16, torch.bfloat16),
    *(torch.int64, torch.int8, torch.uint8, torch.uint64, torch.bool),
    *(torch.complex64, torch.complex128, torch.float8_e4m3fn),
]
SHAPES = [(), (0,), (1,), (7,), (40,), (0, 3), (3, 4), (2, 30), (2, 3, 4), (1001,), (9, 2, 70)]
RUBY = (": ", "true", "false", "nil", ":", '"', " => ", True)


def random_tensor(rng):
    dtype, shape = rng.choice(DTYPES), rng.choice(SHAPES)
    source = torch.complex128 if dtype.is_complex else torch.float64
    tensor = torch.randn(shape, dtype=source) * rng.choice([1, 1, 30, 1e-6, 1e9])
    if rng.random() < 0.3 and not dtype.is_complex:
        tensor = tensor.round()
    if tensor.numel() and rng.random() < 0.4:
        tensor.view(-1)[0] = rng.choice([math.nan, math.inf, -math.inf, 0.0, -0.0])
    tensor = tensor.to(dtype)
    if tensor.dim() > 1 and rng.random() < 0.3:
        tensor = tensor.transpose(0, -1)
    return tensor.requires_grad_(dtype.is_floating_point and rng.random() < 0.3)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"profile": "short"},
        {"precision": 0, "linewidth": 20},
        {"sci_mode": True, "threshold": 5, "edgeitems": 1},
        {"sci_mode": False, "precision": 9},
        {"edgeitems": 0, "threshold": 0},
    ],
)
def test_random_tensors_print_as_in_python(lib, options):
    rng = random.Random(0)
    torch.manual_seed(0)
    try:
        lib.print_set_options(**options)
        torch.set_printoptions(**options)
        assert lib.print_get_options() == torch._tensor_str.get_printoptions()
        for _ in range(120):
            tensor = random_tensor(rng)
            assert lib.tensor_repr(tensor) == repr(tensor)
    finally:
        lib.print_set_options(profile="default")
        torch.set_printoptions(profile="default")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("to_sparse", ()),
        ("to_sparse_csr", ()),
        ("to_sparse_csc", ()),
        ("to_sparse_bsr", ([1, 1],)),
        ("to_mkldnn", ()),
        ("quantize_per_tensor", (0.1, 3, torch.quint8)),
        ("quantize_per_channel", (torch.ones(2) / 8, torch.tensor([0, 1]), 0, torch.qint8)),
    ],
)
@pytest.mark.parametrize("scale", [0.0, 1.5])
def test_other_layouts(lib, name, arguments, scale):
    dense = torch.eye(2) * scale
    expected = getattr(torch.ops.aten, name)(dense, *arguments)
    assert lib.tensor_repr(getattr(lib, name)(dense, *arguments)) == repr(expected)


def test_gradient_functions_are_named(lib):
    leaf = torch.ones(2, requires_grad=True)
    assert lib.tensor_repr(lib.mul_Tensor(leaf, leaf)) == repr(leaf * leaf)
    changed = lib.clone(leaf)
    lib.set_item(changed, 0, 3.0)
    assert lib.tensor_repr(changed) == "tensor([3., 1.], grad_fn=<CopySlices>)"


def test_meta_tensors(lib):
    made = lib.zeros([2, 3], options={"device": "meta", "dtype": torch.int64})
    assert lib.tensor_repr(made) == repr(torch.zeros(2, 3, device="meta", dtype=torch.int64))


def test_a_summary_reads_only_what_it_shows(lib):
    shape = (10**6, 10**6)
    assert lib.tensor_repr(lib.expand(torch.ones(1), shape)) == repr(torch.ones(1).expand(shape))


def test_values(lib):
    value = {
        "numbers": [1, -2.0, 1e-05, 1e16, 123456.75, 2**63, 1j, 1.5 - 2j, math.inf, math.nan],
        "text": ("it's", 'a "b"\n', "'\"\\", "é", b"\x00\xff"),
        3: [(), (None,), True, torch.half, torch.strided, torch.channels_last],
        "rest": [torch.device("cuda:1"), torch.ones(2)],
    }
    assert lib.value_repr(value) == repr(value)


def test_a_binding_chooses_the_spelling(lib):
    ruby = lib.spelling_new(*RUBY)
    tensor = torch.tensor([1.5, 2], dtype=torch.float64, requires_grad=True)
    expected = "tensor([1.5000, 2.0000], dtype: :float64, requires_grad: true)"
    assert lib.tensor_repr(tensor, ruby) == expected
    assert lib.tensor_repr(torch.tensor([True, False]), ruby) == "tensor([ true, false])"
    assert lib.value_repr({"k": (3, None)}, ruby) == '{"k" => [3, nil]}'


def test_a_bad_option_changes_nothing(lib):
    before = lib.print_get_options()
    with pytest.raises(TorchcError, match="edgeitems must be from 0"):
        lib.print_set_options(precision=2, edgeitems=-1)
    assert lib.print_get_options() == before
