"""Each optimizer's steps, in every dtype, against Python's in float64."""

import pytest
import torch
from training.twin import OPTIMIZERS, send_gradient

DTYPES = [torch.float16, torch.bfloat16, torch.float32, torch.float64]
DTYPES += [torch.complex64, torch.complex128]
# Less than one vector, whole vectors of any width, and vectors with a tail.
SHAPES = [(1, 3), (8, 8), (7, 19)]
STEPS = 3
# Each step moves an element by about a tenth, which the narrowest dtype can show.
CASES = [
    ("Adadelta", {"lr": 0.5, "eps": 0.05}),
    ("Adafactor", {"lr": 0.2}),
    ("Adagrad", {"lr": 0.2}),
    ("Adagrad", {"lr": 0.2, "lr_decay": 0.1, "weight_decay": 0.1, "maximize": True}),
    ("Adam", {"lr": 0.2}),
    ("Adam", {"lr": 0.2, "weight_decay": 0.1, "amsgrad": True, "maximize": True}),
    ("AdamW", {"lr": 0.2, "weight_decay": 0.3}),
    ("Adamax", {"lr": 0.2}),
    ("ASGD", {"lr": 0.2}),
    ("Muon", {"lr": 0.5}),
    ("NAdam", {"lr": 0.2}),
    ("RAdam", {"lr": 0.2}),
    ("RMSprop", {"lr": 0.02, "momentum": 0.5}),
    ("Rprop", {"lr": 0.2}),
    ("SGD", {"lr": 0.2}),
    ("SGD", {"lr": 0.2, "momentum": 0.5, "dampening": 0.25}),
    ("SGD", {"lr": 0.2, "momentum": 0.5, "nesterov": True, "weight_decay": 0.1, "maximize": True}),
    ("SparseAdam", {"lr": 0.2}),
]
FUSED = {"Adagrad", "Adam", "AdamW", "SGD"}
ONLY_REAL = {"Adafactor", "Muon", "SparseAdam"}


def runs():
    for number, (name, options) in enumerate(CASES):
        routes = [{}, {"fused": True}] if name in FUSED else [{}]
        routes += [{"foreach": True}] if name not in ("Muon", "SparseAdam") else []
        for dtype in DTYPES:
            for route in routes if not (dtype.is_complex and name in ONLY_REAL) else ():
                label = "-".join([f"{name}{number}", str(dtype).removeprefix("torch."), *route])
                yield pytest.param(name, options, route, dtype, id=label)


def test_each_optimizer_that_steps_without_a_closure_has_a_case():
    assert {name for name, _ in CASES} == set(OPTIMIZERS) - {"LBFGS"}


@pytest.mark.parametrize(("name", "options", "route", "dtype"), list(runs()))
def test_every_element_takes_its_steps(lib, name, options, route, dtype):
    random = torch.Generator().manual_seed(0)
    widest = torch.complex128 if dtype.is_complex else torch.float64

    def drawn(shape):
        return (torch.rand(shape, dtype=widest, generator=random) + 0.5).to(dtype)

    starts = [drawn(shape) for shape in SHAPES]
    wide = [start.to(widest, copy=True) for start in starts]
    handles = [lib.handle(start) for start in starts]
    python = getattr(torch.optim, name)(wide, **options)
    ours = getattr(lib, f"optim_{name}")(handles, **options, **route)
    for _ in range(STEPS):
        for parameter, handle in zip(wide, handles, strict=True):
            grad = drawn(parameter.shape)
            # Muon would blow up the rounding errors of a matrix whose elements are all alike.
            grad = grad - 1 if name == "Muon" else grad
            grad = grad.to_sparse() if name == "SparseAdam" else grad
            parameter.grad = grad.to(widest, copy=True)
            send_gradient(lib, handle, grad)
        python.step()
        lib.optimizer_step(ours)
    # Muon works in bfloat16, and several optimizers keep their rates in float32.
    rounding = torch.finfo(torch.bfloat16 if name == "Muon" else dtype).eps
    tolerance = 2 * STEPS * max(rounding, torch.finfo(torch.float32).eps)
    for actual, expected, start in zip(lib.read(handles), wide, starts, strict=True):
        assert (expected - start).abs().mean() > 2 * tolerance
        torch.testing.assert_close(actual.to(widest), expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("rate", [0.25, torch.tensor(0.25)], ids=["number", "tensor"])
def test_the_fused_operator_writes_all_three_lists(lib, dtype, rate):
    lists = [[lib.handle(torch.full((99,), fill, dtype=dtype))] for fill in (3.0, 8.0, 4.0)]
    options = {"weight_decay": 0.0, "momentum": 0.5, "lr": rate, "dampening": 0.0}
    options |= {"nesterov": False, "maximize": False, "is_first_step": False}
    lib.dispatch_call("_fused_sgd_", tuple(lists), options | {"grad_scale": torch.tensor(4.0)})
    assert [items[0].unique().tolist() for items in lib.read(lists)] == [[2], [2], [4]]
