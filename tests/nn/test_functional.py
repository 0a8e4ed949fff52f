"""torch.nn.functional, torch.nn.utils.rnn and the Python-level functions of torch."""

from itertools import islice

import pytest
import torch
import torch.nn.functional as F
from harness.data import TorchcError
from nn.replay import FULL, SEED, assert_close, overloads, replay_function, some
from torch.nn.utils import rnn
from torch.testing._internal.common_methods_invocations import op_db

PYTHON = {"functional": F, "torch": torch, "rnn": rnn}


def place(info):
    name = info.name.removeprefix("nn.functional.")
    return ("torch" if name == info.name else "functional"), name


SAMPLED = [
    info
    for info in op_db
    if place(info)[1] in overloads(place(info)[0]) and info.supported_dtypes("cpu")
]
DTYPES = (torch.float64, torch.float32, torch.int64, torch.complex128)


@pytest.mark.parametrize("info", SAMPLED, ids=lambda info: info.full_name)
def test_pytorchs_samples_match(lib, info):
    namespace, name = place(info)
    torch.manual_seed(SEED)
    supported = info.supported_dtypes("cpu")
    dtype = next(d for d in DTYPES if d in supported)
    differentiable = info.supports_autograd and dtype.is_floating_point
    samples = info.sample_inputs("cpu", dtype, requires_grad=differentiable)
    chosen = some(samples if FULL else islice(samples, 100), info.name, 4)
    assert chosen
    for sample in chosen:
        lib.reset()
        arguments, keywords = (sample.input, *sample.args), dict(sample.kwargs)
        if name in ("embedding", "embedding_bag"):
            arguments = (arguments[1], arguments[0], *arguments[2:])
        if name == "broadcast_shapes":
            assert lib.torch_broadcast_shapes(arguments) == list(torch.broadcast_shapes(*arguments))
            continue
        # A callback is tested below: its tensors would have to cross between the processes.
        keywords.pop("distance_function", None)
        try:
            python = getattr(PYTHON[namespace], name)
            replay_function(lib, namespace, name, python, arguments, keywords)
        except Exception as error:
            error.add_note(sample.summary())
            raise


def x(*shape):
    return torch.randn(shape, dtype=torch.float64, requires_grad=True)


def plain(*shape):
    return x(*shape).detach()


torch.manual_seed(0)
IN_PLACE = [
    "relu", "relu6", "selu", "silu", "mish", "hardsigmoid", "hardswish", "hardtanh", "elu", "celu",
    "leaky_relu", "dropout", "dropout1d", "dropout2d",
]  # fmt: skip
CASES = [
    *[("functional", name, [plain(4, 6)], {"inplace": True}) for name in IN_PLACE],
    *[("functional", name, [x(2, 3, 4)], {}) for name in ("softmax", "log_softmax", "softmin")],
    ("functional", "gumbel_softmax", [x(3, 5)], {"tau": 0.5}),
    ("functional", "gumbel_softmax", [x(3, 5)], {"hard": True, "dim": 0}),
    *[
        ("functional", name, [x(2, 2, *[6] * dims), *rest], {})
        for dims in (1, 2, 3)
        for name, rest in (
            (f"lp_pool{dims}d", [2.0, 3, 2]),
            (f"lp_pool{dims}d", [-torch.inf, 2]),
            (f"max_pool{dims}d_with_indices", [3, 2, 1]),
            (f"adaptive_max_pool{dims}d_with_indices", [2]),
        )
    ],
    ("functional", "fractional_max_pool2d_with_indices", [x(2, 7, 7), 2, 3], {}),
    ("functional", "fractional_max_pool3d_with_indices", [x(2, 7, 7, 7), 2, None, (0.5,) * 3], {}),
    *[
        ("functional", name, [x(3, 4), x(3, 4)], {"weight": plain(3, 4).abs()})
        for name in ("l1_loss", "mse_loss", "huber_loss")
    ],
    ("functional", "gaussian_nll_loss", [x(3, 4), x(3, 4), 0.5], {"full": True}),
    ("functional", "interpolate", [x(1, 2, 8, 8), 3], {"mode": "bicubic", "antialias": True}),
    ("functional", "affine_grid", [x(2, 2, 3), (2, 1, 4, 5), True], {}),
    ("functional", "fold", [x(1, 8, 9), (4, 5), 2], {"padding": 1, "stride": 2}),
    ("functional", "affine_grid", [x(1, 3, 4), (1, 1, 2, 4, 5)], {}),
    ("functional", "grouped_mm", [torch.randn(2, 4, 8), torch.randn(2, 8, 4)], {}),
    ("torch", "unravel_index", [torch.tensor([[7, 23], [0, 11]]), (2, 3, 4)], {}),
    ("rnn", "pack_padded_sequence", [x(4, 3, 2), [4, 2, 1]], {}),
    ("rnn", "pack_padded_sequence", [x(3, 4, 2), torch.tensor([2, 4, 1]), True, False], {}),
    ("rnn", "pack_sequence", [[x(1, 2), x(3, 2), x(2, 2)], False], {}),
    ("rnn", "unpad_sequence", [x(3, 4, 2), torch.tensor([2, 4, 0]), True], {}),
]
PACKED = rnn.pack_sequence([plain(1, 2), plain(3, 2), plain(2, 2)], enforce_sorted=False)
CASES += [
    ("rnn", "pad_packed_sequence", [PACKED, True, -1.0, 5], {}),
    ("rnn", "unpack_sequence", [PACKED], {}),
]


@pytest.mark.parametrize(("namespace", "name", "arguments", "keywords"), CASES)
def test_a_function_matches_python(lib, namespace, name, arguments, keywords):
    replay_function(lib, namespace, name, getattr(PYTHON[namespace], name), arguments, keywords)


def test_every_function_is_compared():
    compared = {place(info) for info in SAMPLED} | {case[:2] for case in CASES}
    assert {(space, name) for space in PYTHON for name in overloads(space)} <= compared


def test_a_distance_can_be_a_callback(lib):
    rows = [plain(3, 4) for _ in range(3)]
    actual = lib.functional_triplet_margin_with_distance_loss(
        *rows, distance_function=lambda a, b: lib.cosine_similarity(a, b)
    )
    expected = F.triplet_margin_with_distance_loss(*rows, distance_function=F.cosine_similarity)
    assert_close(lib, actual, expected)


def test_the_causal_mask_is_pythons(lib):
    expected = torch.nn.Transformer.generate_square_subsequent_mask(3)
    assert_close(lib, lib.nn_generate_square_subsequent_mask(3), expected)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("functional_interpolate", (plain(1, 1, 4, 4), [2], None, "linear"), "4 dimensions"),
        ("functional_interpolate", (plain(1, 1, 4), None, [float("nan")]), "scaled by nan"),
        ("functional_group_norm", (plain(2, 4), 0), "num_groups"),
        ("functional_batch_norm", (plain(1, 4), None, None, None, None, True), "more than 1"),
        ("functional_mse_loss", (plain(2), plain(2), "all"), "reduction"),
        ("rnn_pack_padded_sequence_IntList", (plain(2, 2, 1), [9, 1]), "lengths"),
    ],
)
def test_bad_input_is_named(lib, name, arguments, message):
    with pytest.raises(TorchcError, match=message):
        getattr(lib, name)(*arguments)
