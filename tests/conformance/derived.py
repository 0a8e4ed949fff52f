"""Arguments for an overload that op_db misses: from a related overload, or from its schema."""

import torch
from harness.channel import map_leaves
from harness.data import Enum

from conformance.cases import Case, Made, Seeded, Seen, View
from conformance.overloads import find
from conformance.stock import freeze, thaw

SHAPES = ((3, 3), (2, 3, 4, 4), (2, 3, 4), (5,), (2, 2, 3, 4, 4))
UNFIT = object()


def random_tensor(shape, dtype, random):
    generator = torch.Generator().manual_seed(random.getrandbits(32))
    values = torch.rand(shape, generator=generator)
    return freeze((values * 3).long() + 1 if dtype == "int64" else values * 0.8 + 0.1)


def invent(parameter, random, shape=SHAPES[0], dtype="float32"):
    """A value of the parameter's type. Numbers vary, so that two swapped arguments show."""
    match parameter.type:
        case "Tensor":
            return random_tensor(shape, dtype, random)
        case "List[Tensor]":
            return [random_tensor(shape, dtype, random) for _ in range(2)]
        case "number" if dtype == "int64":
            return random.randint(1, 3)
        case "number" | "float":
            return round(random.uniform(0.1, 0.9), 3)
        case "int":
            return random.randint(0, 3)
        case "List[int]":
            return [random.randint(1, 3) for _ in range(parameter.size or random.randint(1, 2))]
        case "bool":
            return not parameter.default
        case "ScalarType":
            return Enum("ScalarType", "float64")
        case "MemoryFormat":
            return Enum("MemoryFormat", random.choice(["contiguous", "channels_last"]))
        case "Layout":
            return Enum("Layout", "strided")
        case "Device":
            return Enum("Device", "cpu")
        case "Generator":
            return Seeded(random.getrandbits(32))
    return UNFIT


def case_of(overload, arguments, dtype, tags):
    """The case, unless an argument is unfit."""
    arguments = overload.named((), arguments)
    fit = all(value is not UNFIT for value in arguments.values())
    return Case(overload.name, arguments, dtype, frozenset(tags)) if fit else None


def from_schema(overload, random):
    for dtype in ("float32", "int64"):
        for shape in SHAPES * 2:
            required = (parameter for parameter in overload.inputs if parameter.required)
            arguments = {p.name: invent(p, random, shape, dtype) for p in required}
            case = case_of(overload, arguments, dtype, {"schema"})
            yield case and with_outs(case, (), random)


def convert(value, source, target):
    """A value of one parameter as one of another."""
    if value is None:
        return None if target.optional else UNFIT
    if source.type == target.type:
        return value
    if isinstance(value, View) and target.type in ("number", "float"):
        elements = thaw(value).flatten()
        value = elements[0].item() if len(elements) else UNFIT
    elif isinstance(value, list) and len(value) == 1:
        value = value[0]
    match target.type, value:
        case ("number", int() | float() | complex()) | ("int", int()) | ("float", float()):
            return value
        case "Tensor", int() | float() | complex():
            return freeze(torch.tensor(value))
        case "List[int]", int():
            return [value]
    return UNFIT


def from_relative(overload, case, random):
    """Matches arguments by name, then by place; what remains is invented."""
    donor = find(case.overload)
    names = {parameter.name for parameter in overload.inputs}
    by_name = {parameter.name: parameter for parameter in donor.inputs}
    arguments = {}
    for place, target in enumerate(overload.inputs):
        source = by_name.get(target.name)
        if source is None and place < len(donor.inputs) and donor.inputs[place].name not in names:
            source = donor.inputs[place]
        value = UNFIT
        if source is not None and source.name in case.arguments:
            value = convert(case.arguments[source.name], source, target)
        if value is not UNFIT:
            arguments[target.name] = value
        elif target.required:
            arguments[target.name] = invent(target, random)
    origin = case.tags & {"op_db", "inner", "error input", "written", "schema", "backward"}
    return case_of(overload, arguments, case.dtype, origin)


def out_like(seen, random):
    """An empty tensor to be resized, or one of the right shape with gaps between its elements."""
    if not isinstance(seen, Seen):
        return freeze(torch.empty(0))
    if seen.dtype.startswith("q"):
        return UNFIT
    dtype = getattr(torch, seen.dtype)
    if seen.layout != "strided":
        dense = freeze(torch.zeros(seen.shape, dtype=dtype))
        return Made(
            "to_sparse" if seen.layout == "sparse_coo" else "to_sparse_csr", {"self": dense}
        )
    return freeze(
        random.choice(
            [
                torch.empty(0, dtype=dtype),
                torch.ones(seen.shape, dtype=dtype),
                torch.ones((*seen.shape, 2), dtype=dtype)[..., 1],
            ]
        )
    )


def with_outs(case, results, random):
    """Adds the out= arguments, given the results of the functional form."""
    overload = find(case.overload)
    results = (*results, *[None] * len(overload.outs))
    outs = {}
    for out, result in zip(overload.outs, results, strict=False):
        if out.type == "List[Tensor]":
            result = result or []
        outs[out.name] = map_leaves(result, lambda seen: out_like(seen, random))
    return case_of(overload, case.arguments | outs, case.dtype, case.tags)
