"""How an outcome differs from the oracle's."""

import cmath
from dataclasses import fields, replace
from functools import cache

import torch
from harness.data import Dense, api
from harness.remote import from_dense

from conformance.cases import OPTIONS, Seen


@cache
def c_signatures():
    operators = (function for function in api()["functions"] if function["kind"] == "operator")
    return {f"{f['name']}.{f['overload']}".rstrip("."): f["c"] for f in operators}


def tensor_of(seen):
    dtype = "float32" if seen.dtype.startswith("q") else seen.dtype
    return from_dense(Dense(seen.data, dtype, seen.shape))


def value_difference(actual, expected):
    """Most results are the same bytes. Tuned kernels add in another order, so may round apart."""
    actual, expected = tensor_of(actual), tensor_of(expected)
    try:
        torch.testing.assert_close(actual, expected, equal_nan=True)
    except AssertionError as error:
        return " ".join(str(error).split())
    return None


def tensor_differences(where, actual, expected, by_value):
    if replace(actual, data=b"") != replace(expected, data=b""):
        for name in (field.name for field in fields(Seen) if field.name != "data"):
            if getattr(actual, name) != getattr(expected, name):
                yield f"{where}: {name} is {getattr(actual, name)}, not {getattr(expected, name)}"
    elif by_value and (difference := value_difference(actual, expected)):
        yield f"{where}: {difference}"


def is_nan(item):
    return isinstance(item, float | complex) and cmath.isnan(item)


def data_differences(where, actual, expected, by_value):
    if type(actual) is not type(expected):
        yield f"{where} is {actual}, not {expected}"
    elif isinstance(expected, list | tuple) and len(actual) == len(expected):
        for place, pair in enumerate(zip(actual, expected, strict=True)):
            yield from data_differences(f"{where}[{place}]", *pair, by_value)
    elif actual == expected or (is_nan(actual) and is_nan(expected)):
        return
    elif isinstance(expected, Seen):
        yield from tensor_differences(where, actual, expected, by_value)
    else:
        yield f"{where} is {actual}, not {expected}"


def order_differences(overload):
    """Cases name their arguments, so they would not show C parameters that are out of order."""
    ours = [p["name"].rstrip("_") for p in c_signatures()[overload.name]["parameters"]]
    theirs = [p.name.rstrip("_") for p in overload.parameters]
    if overload.is_factory:
        theirs = ["options" if n == "dtype" else n for n in theirs if n not in OPTIONS[1:]]
    if [name for name in ours if name in theirs] != theirs:
        yield f"{overload.name} takes {ours} in C, but {theirs} in PyTorch"


def ending(outcome):
    return f"a {outcome.error} error ({outcome.message[:200]})" if outcome.error else "a result"


def differences(actual, expected, by_value=True):
    if actual.error != expected.error:
        yield f"gave {ending(actual)}, not {ending(expected)}"
        return
    yield from data_differences("results", actual.results, expected.results, by_value)
    for name, argument in expected.arguments.items():
        yield from data_differences(name, actual.arguments[name], argument, by_value)
    yield from data_differences("written", actual.written, expected.written, by_value)
    yield from data_differences("gradients", actual.gradients, expected.gradients, by_value)
