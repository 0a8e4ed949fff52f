"""PyTorch's own optimizer inputs: 20 steps on each of torchc's routes."""

import inspect
import itertools
import random

import pytest
import torch
from harness.data import api
from harness.errors import fails
from torch.testing._internal.common_optimizers import optim_db
from training.twin import FULL, OPTIMIZERS, Twin, assert_same

TOLERANCES = {
    torch.float64: {"rtol": 1e-6, "atol": 1e-7},
    torch.complex128: {"rtol": 1e-6, "atol": 1e-7},
    torch.float32: {"rtol": 2e-4, "atol": 2e-5},
}
ROUTES = ["tuned", "stock", "foreach", "fused", "capturable"]
LACKING = {
    "Optimizer": "the base class; a host writes its own optimizer from operators",
    "LRScheduler": "the base class; LambdaLR takes any curve",
    "lr_scheduler": "a name space",
    "swa_utils": "weight averaging is a lerp_ over the parameters of a module's deep copy",
    "swap_in_optimizer_params_and_state": "it serves Python's tracers",
}


def cases():
    choose = random.Random(0)
    for info in optim_db:
        accepted = inspect.signature(info.optim_cls).parameters
        routes = [route for route in ROUTES if route in accepted or route in ("tuned", "stock")]
        dtypes = [dtype for dtype in TOLERANCES if info.supports_complex or not dtype.is_complex]
        if info.name == "LBFGS":
            # Its many decisions near the optimum turn on rounding in float32.
            routes, dtypes = ["tuned"], [torch.float64, torch.complex128]
        for number, given in enumerate(info.optim_inputs_func(device="cpu")):
            ways = list(itertools.product(routes, dtypes))
            for route, dtype in ways if FULL else {ways[0], choose.choice(ways)}:
                name = f"{info.name}-{number}-{given.desc}-{route}-{dtype}"
                yield name, (info.name, given.kwargs, route, dtype)


CASES = dict(sorted(cases()))


@pytest.mark.parametrize(("name", "options", "route", "dtype"), CASES.values(), ids=CASES)
def test_twenty_steps_match_python(lib, name, options, route, dtype):
    flags = {route: True} if route not in ("tuned", "stock") else {}
    # With a rate that is a float32 tensor, Python works out the step in float32.
    coarse = torch.is_tensor(options.get("lr"))
    tolerance = TOLERANCES[torch.float32 if coarse else dtype]
    if name == "LBFGS":
        options = {"max_iter": 3} | options
    twin = Twin(lib, name, options, dtype=dtype, ours=flags)
    # With fused, stock kernels mean LibTorch's fused operators, as on CUDA.
    lib.runtime_set_tuned(route not in ("stock", "fused"))
    try:
        twin.run(20)
    finally:
        lib.runtime_set_tuned(True)
    twin.check_parameters(**tolerance)
    expected = twin.python_state()
    for group in expected["param_groups"]:
        group.update(flags)
    if name == "LBFGS":
        tolerance = {"rtol": 1e-3, "atol": 1e-6}
    assert_same(twin.our_state(), expected, **tolerance)


@pytest.mark.parametrize("info", optim_db, ids=lambda info: info.name)
def test_the_hyperparameters_that_python_refuses_are_named(lib, info):
    refused = [
        case.optimizer_error_input.kwargs
        for case in info.optim_error_inputs_func(device="cpu", dtype=torch.float32)
        if case.error_type is ValueError and case.optimizer_error_input.params is None
    ]
    refused = [options for options in refused if "tensor" not in repr(options)]
    param = lib.zeros([2, 2])
    for options in [*refused, {"lr": -0.1}, {"lr": float("nan")}]:
        with fails("value", rf"{info.name}: .*({'|'.join(options)})"):
            getattr(lib, f"optim_{info.name}")([param], **options)


def constructors(name_space):
    prefix = f"torchc_{name_space}_"
    functions = [f for f in api()["functions"] if f["symbol"].startswith(prefix)]
    return {function["symbol"].removeprefix(prefix): function for function in functions}


def test_each_public_name_that_we_lack_has_a_reason():
    public = {*torch.optim.__all__, *torch.optim.lr_scheduler.__all__}
    assert public - constructors("optim").keys() - constructors("lr_scheduler").keys() == set(
        LACKING
    )
    assert {info.name for info in optim_db} == set(OPTIMIZERS)


@pytest.mark.parametrize(
    "module", [torch.optim, torch.optim.lr_scheduler], ids=lambda m: m.__name__
)
def test_constructors_have_pythons_arguments_and_defaults(module):
    ours = constructors(module.__name__.rpartition(".")[2])
    assert len(ours) == 15
    for name, function in ours.items():
        expected = inspect.signature(getattr(module, name)).parameters
        assert [argument["name"] for argument in function["arguments"]] == list(expected)
        for argument in function["arguments"]:
            default = expected[argument["name"]].default
            if (name, argument["name"]) == ("Adafactor", "eps"):
                continue  # None stands for Python's pair
            default = list(default) if isinstance(default, tuple) else default
            assert argument.get("default", inspect.Parameter.empty) == default, (name, argument)
