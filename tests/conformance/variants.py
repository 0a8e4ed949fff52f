"""Changes to a case that PyTorch accepts. Each function yields attempts, best first."""

import torch
from harness.channel import map_leaves

from conformance.cases import View, leaves
from conformance.derived import UNFIT, invent
from conformance.overloads import find
from conformance.stock import freeze, name_of, thaw

DIFFERENTIABLE = {"float16", "bfloat16", "float32", "float64", "complex64", "complex128"}


def map_tensors(case, change):
    def change_view(leaf):
        return freeze(change(thaw(leaf))) if isinstance(leaf, View) else leaf

    return map_leaves(case.arguments, change_view)


def views_in(data):
    return [leaf for leaf in leaves(data) if isinstance(leaf, View)]


def in_dtype(case, dtype):
    def cast(tensor):
        if name_of(tensor.dtype) != case.dtype:
            return tensor
        if dtype.is_complex:
            return tensor.to(dtype) * (1 + 0.5j)
        if dtype.is_floating_point or not tensor.is_floating_point():
            return tensor.to(dtype)
        return tensor.nan_to_num(1, 9, -9).clamp(-9, 9).ceil().to(dtype)

    if any(view.dtype == case.dtype for view in views_in(case.arguments)):
        yield case.changed("cast", arguments=map_tensors(case, cast), dtype=name_of(dtype))
    elif find(case.overload).is_factory:
        arguments = case.arguments | freeze({"dtype": dtype})
        yield case.changed("cast", arguments=arguments, dtype=name_of(dtype))


def non_contiguous(case):
    def spread(tensor):
        return torch.stack([torch.zeros_like(tensor), tensor], dim=-1)[..., 1]

    if any(max(view.shape, default=0) > 1 for view in views_in(case.arguments)):
        yield case.changed("non-contiguous", arguments=map_tensors(case, spread))


def without_defaults(case):
    defaulted = {p.name for p in find(case.overload).parameters if not p.required}
    if defaulted:
        arguments = {name: v for name, v in case.arguments.items() if name not in defaulted}
        yield case.changed("defaults left out", arguments=arguments)


def with_argument(case, parameter, random):
    for _ in range(2):
        shapes = [view.shape for view in views_in(case.arguments)] or [()]
        value = invent(parameter, random, random.choice(shapes), case.dtype)
        current = case.arguments.get(parameter.name, parameter.default)
        value = not current if parameter.type == "bool" else value
        if value is not UNFIT and value != current:
            yield case.changed("varied", arguments=case.arguments | {parameter.name: value})


def with_gradients(case):
    names = tuple(
        name
        for name, value in case.arguments.items()
        if (views := views_in(value)) and all(view.dtype in DIFFERENTIABLE for view in views)
    )
    # Arguments such as running statistics come last, and refuse to be differentiated.
    for count in range(len(names), 0, -1):
        yield case.changed("gradients", differentiated=names[:count])
