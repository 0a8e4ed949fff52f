"""torch.nn.utils, beside Python's."""

import pytest
import torch
from models.kit import refused
from torch import nn
from torch.testing import assert_close

NORMS = [
    ("Linear", (3, 4), (5, 3), "weight_norm", {}),
    ("Conv1d", (2, 4, 3), (1, 2, 6), "weight_norm", {"dim": 2}),
    ("Conv2d", (2, 4, 3), (1, 2, 5, 5), "weight_norm", {"dim": None}),
    ("GRU", (3, 4), (2, 5, 3), "weight_norm", {"name": "weight_hh_l0"}),
    ("Linear", (3, 4), (5, 3), "spectral_norm", {"n_power_iterations": 3}),
    ("ConvTranspose2d", (2, 4, 3), (1, 2, 5, 5), "spectral_norm", {}),
    ("Conv2d", (2, 4, 3), (1, 2, 5, 5), "spectral_norm", {"dim": 2}),
]


def first(output):
    return output[0] if isinstance(output, tuple) else output


@pytest.mark.parametrize(("layer", "sizes", "shape", "norm", "options"), NORMS)
def test_normalized_weights(lib, layer, sizes, shape, norm, options):
    torch.manual_seed(0)
    lib.random_manual_seed(0)
    python = getattr(nn.utils, norm)(getattr(nn, layer)(*sizes), **options)
    ours = getattr(lib, f"nn_{layer}")(*sizes)
    getattr(lib, f"nn_utils_{norm}")(ours, **options)
    inputs = torch.randn(shape)

    def compare(module):
        # Two calls before one backward pass, as a discriminator takes.
        outputs = [first(lib.module_call(module, (inputs,))) for _ in range(2)]
        expected = [first(python(inputs)) for _ in range(2)]
        assert_close(lib.read(outputs), expected)
        weights = [torch.randn_like(output) for output in expected]
        assert_close(
            lib.read(lib.autograd_grad(outputs, lib.module_parameters(module), weights)),
            torch.autograd.grad(expected, list(python.parameters()), weights),
        )
        state = lib.read(lib.module_state_dict(module))
        assert list(state) == list(python.state_dict())
        assert_close(state, python.state_dict())

    compare(ours)
    copy = lib.module_deep_copy(ours)
    lib.module_eval(copy)
    python.eval()
    compare(copy)
    name = options.get("name", "weight")
    getattr(lib, f"nn_utils_remove_{norm}")(copy, name)
    getattr(nn.utils, f"remove_{norm}")(python, name)
    compare(copy)


def test_a_normalized_weight_follows_its_parts(lib):
    layer = lib.nn_Linear(3, 2)
    lib.nn_utils_weight_norm(layer)
    python = nn.utils.weight_norm(nn.Linear(3, 2))
    lib.module_load_state_dict(layer, dict(python.state_dict()))
    assert_close(lib.read(lib.module_attribute(layer, "weight")), python.weight)


def test_a_refused_norm_changes_nothing(lib):
    layer = lib.nn_Linear(3, 2, bias=False)
    with refused("key", "no parameter 'bias'"):
        lib.nn_utils_weight_norm(layer, "bias")
    for norm in (lib.nn_utils_weight_norm, lib.nn_utils_spectral_norm):
        with refused("index", "out of range"):
            norm(layer, dim=2)
    with refused("value", "n_power_iterations"):
        lib.nn_utils_spectral_norm(layer, n_power_iterations=0)
    assert list(lib.module_state_dict(layer)) == ["weight"]
    lib.nn_utils_weight_norm(layer)
    with refused("value", "normalized already"):
        lib.nn_utils_spectral_norm(layer)
    with refused("value", "no spectral_norm"):
        lib.nn_utils_remove_spectral_norm(layer)
    assert list(lib.module_state_dict(layer)) == ["weight_g", "weight_v"]


def test_parameters_as_a_vector(lib):
    python, ours = nn.Conv2d(2, 3, 2), lib.nn_Conv2d(2, 3, 2)
    lib.module_to(ours, memory_format=torch.channels_last)
    vector, parameters = (
        nn.utils.parameters_to_vector(python.parameters()),
        lib.module_parameters(ours),
    )
    lib.nn_utils_vector_to_parameters(vector, parameters)
    with refused("value", "shape [27], not [26]"):
        lib.nn_utils_vector_to_parameters(torch.zeros(26), parameters)
    assert_close(lib.read(parameters), list(python.parameters()))
    assert_close(lib.read(lib.nn_utils_parameters_to_vector(parameters)), vector)


def test_clipping_in_two_steps(lib):
    gradients = [torch.arange(6.0).view(2, 3), torch.tensor([-4.0])]
    total = nn.utils.get_total_norm(gradients, 3)
    assert_close(lib.read(lib.nn_utils_get_total_norm(gradients, 3)), total)
    parameters = [lib.handle(torch.zeros_like(each, requires_grad=True)) for each in gradients]
    for parameter, gradient in zip(parameters, gradients, strict=True):
        lib.tensor_set_grad(parameter, gradient)
    lib.nn_utils_clip_grads_with_norm_(parameters, 2, total)
    clipped = [lib.read(lib.tensor_grad(parameter)) for parameter in parameters]
    assert_close(clipped, [gradient * 2 / total for gradient in gradients])
