"""Compares tuned results with stock float32 and with float64, element by element."""

import copy
import json
import tempfile
from contextlib import contextmanager
from pathlib import Path

import torch

EPSILON, LEAST = 2.0**-23, 2.0**-149
# Ours may err by this many times as much as stock does anywhere in the same result.
TIMES_STOCK = 4
# Stock is sometimes lucky, so this many roundings are always allowed: for a few operations, and for
# a running sum of 256 equal terms, which the BLAS has too.
FEW_STEPS, RUNNING_SUM = 4, 32


def roundings(result, exact, terms):
    """The worst error, where each element's is counted in roundings of the terms that it sums."""
    errors = (result.double() - exact).abs() / (terms * EPSILON + LEAST)
    return float(errors.nan_to_num(0, 0, 0).max())


def assert_as_exact(ours, stock, exact, terms, allowed=FEW_STEPS):
    # Stock's attention can overflow by rounding alone. A right answer is no fault there.
    compared = ~(ours.isfinite() & exact.float().isfinite())
    for test in (torch.isnan, torch.isposinf, torch.isneginf):
        assert torch.equal(test(ours), test(stock) & compared), f"{test.__name__} is not as stock"
    ours, stock = roundings(ours, exact, terms), roundings(stock, exact, terms)
    assert ours <= max(TIMES_STOCK * stock, allowed), f"{ours:.3g} roundings; stock has {stock:.3g}"


@contextmanager
def traced(lib):
    """Gives a set, which afterwards holds the names of the kernels and fused steps that ran."""
    names, profiler = set(), lib.profiler_new()
    lib.profiler_start(profiler)
    try:
        yield names
    finally:
        lib.profiler_stop(profiler)
    with tempfile.NamedTemporaryFile() as file:
        lib.profiler_export_chrome_trace(profiler, file.name)
        events = json.loads(Path(file.name).read_bytes())["traceEvents"]
    names.update(event["name"] for event in events if event.get("cat") in ("kernel", "model"))


def assert_ran(names, kernel, *inputs):
    """Only infinity or NaN may hand a call back to LibTorch."""
    assert kernel in names, f"{kernel} did not run"
    assert "stock" not in names or not all(each.isfinite().all() for each in inputs)


def widened(model):
    return copy.deepcopy(model).double()


def of_sizes(model):
    """For a model that is linear in each operand: one that adds up the sizes of its terms."""
    sizes = widened(model)
    for name, tensor in sizes.state_dict().items():
        tensor.copy_(-tensor.abs() if name.endswith("running_mean") else tensor.abs())
    return sizes
