import pytest
import torch
from harness.data import TorchcError
from nn.replay import SEED, overloads
from torch.nn import init

CASES = [
    ("uniform_", (4, 5), {"a": -2.0, "b": 3.0}),
    ("normal_", (4, 5), {"mean": 1.0, "std": 0.1}),
    ("trunc_normal_", (20, 5), {"a": -1.0, "b": 1.0}),
    ("trunc_normal_", (20, 5), {"std": 0.5, "a": 1.0, "b": 1.5}),
    ("constant_", (3,), {"val": 0.3}),
    ("ones_", (3,), {}),
    ("zeros_", (3,), {}),
    ("eye_", (3, 5), {}),
    ("dirac_", (4, 3, 5), {}),
    ("dirac_", (6, 2, 3, 4), {"groups": 2}),
    ("xavier_uniform_", (4, 5, 2), {"gain": 2.0}),
    ("xavier_normal_", (4, 5), {}),
    ("kaiming_uniform_", (4, 5, 3), {"a": 0.2}),
    ("kaiming_uniform_", (0, 5), {}),
    ("kaiming_normal_", (4, 5, 3), {"mode": "fan_out", "nonlinearity": "relu"}),
    ("orthogonal_", (3, 2, 4), {"gain": 2.0}),
    ("orthogonal_", (6, 3), {}),
    ("sparse_", (10, 4), {"sparsity": 0.25}),
]


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize(("name", "shape", "keywords"), CASES)
def test_a_seed_gives_pythons_values(lib, name, shape, keywords, dtype):
    expected = torch.full(shape, 9.0, dtype=dtype, requires_grad=True)
    actual = lib.handle(expected)
    lib.random_manual_seed(SEED)
    getattr(lib, f"init_{name}")(actual, **keywords)
    torch.manual_seed(SEED)
    getattr(init, name)(expected, **keywords)
    tolerance = {} if name == "orthogonal_" else {"rtol": 0, "atol": 0}
    torch.testing.assert_close(lib.read(actual), expected.detach(), **tolerance)
    assert lib.tensor_grad_fn_name(actual) is None


def test_every_initializer_is_compared():
    public = {name for name in init.__all__ if name.endswith("_")}
    assert {case[0] for case in CASES} == public == overloads("init").keys() - {"calculate_gain"}


def test_a_generator_is_used_in_place_of_the_default(lib):
    generator = lib.generator_new()
    lib.generator_manual_seed(generator, 3)
    actual = lib.init_xavier_normal_(torch.empty(4, 5), generator=generator)
    expected = init.xavier_normal_(torch.empty(4, 5), generator=torch.Generator().manual_seed(3))
    assert torch.equal(lib.read(actual), expected)


@pytest.mark.parametrize("name", ["conv2d", "sigmoid", "tanh", "relu", "leaky_relu", "selu"])
@pytest.mark.parametrize("param", [None, 0.2])
def test_gains_are_pythons(lib, name, param):
    assert lib.init_calculate_gain(name, param) == init.calculate_gain(name, param)


def test_an_empty_interval_is_refused(lib):
    with pytest.raises(TorchcError, match="a at most b"):
        lib.init_trunc_normal_(torch.empty(3), a=1.0, b=-1.0)
