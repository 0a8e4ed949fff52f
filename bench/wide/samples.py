"""The calls to time: the conformance samples as they are and enlarged, and matrix products."""

import math
import pickle
import warnings
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from itertools import product
from typing import Any

from conformance.cases import Case, Made, View, leaves
from harness.channel import map_leaves
from harness.data import BUILD, Enum

SIZES = (1, 2, 3, 7, 16, 33, 64, 127, 257, 512, 1000, 4099, 20000)
LEAST_WORK, MOST_WORK = 5e5, 1e8


def views_of(case: Case) -> list[View]:
    return [leaf for leaf in leaves(case.arguments) if isinstance(leaf, View)]


def record() -> dict[tuple[str, str], list[Case]]:
    warnings.simplefilter("ignore")
    plan, stock = import_module("conformance.plan"), import_module("conformance.stock")
    found: dict[tuple[str, str], list[Case]] = {}
    for name, cases in import_module("conformance.recorded").record(plan.Extent(8, 8, 0)).items():
        # Repeating a call that writes its arguments would change what it does.
        if not any(parameter.written for parameter in stock.find(name).parameters):
            for case in cases:
                if "error input" not in case.tags:
                    found.setdefault((name, case.dtype), []).append(case)
    return found


def recorded() -> list[Case]:
    """The largest sample of each overload in each dtype. Recording is slow, so they are kept."""
    cache = BUILD / "wide-samples.pickle"
    if not cache.exists():
        cases = [
            max(group, key=lambda case: sum(math.prod(view.shape) for view in views_of(case)))
            for _, group in sorted(record().items())
        ]
        cache.write_bytes(pickle.dumps(cases))
    return pickle.loads(cache.read_bytes())


def enlargements(case: Case, factor: int) -> Iterator[Case]:
    """Ways to repeat the first dimension, of which the operator may accept one."""
    views = [view for view in views_of(case) if view.shape and 0 not in view.shape]
    if not views:
        return
    alike = [view for view in views if view.shape[0] == views[0].shape[0]]
    same_rank = [view for view in alike if len(view.shape) == len(views[0].shape)]
    for chosen in dict.fromkeys(map(tuple, (alike, same_rank, views[:1]))):

        def repeated(leaf: Any, chosen: tuple[View, ...] = chosen) -> Any:
            if not any(leaf is view for view in chosen):
                return leaf
            return Made("repeat", {"self": leaf, "repeats": [factor] + [1] * (len(leaf.shape) - 1)})

        yield replace(case, arguments=map_leaves(case.arguments, repeated))


def matrix(rows: int, columns: int, is_transposed: bool, dtype: str) -> Made:
    size = [columns, rows] if is_transposed else [rows, columns]
    made = Made("rand", {"size": size, "dtype": Enum("ScalarType", dtype)})
    return Made("t", {"self": made}) if is_transposed else made


def products() -> Iterator[Case]:
    """Odd and skinny shapes. The transposes and the bias take turns among them."""
    shapes = [s for s in product(SIZES, repeat=3) if LEAST_WORK <= math.prod(s) <= MOST_WORK]
    for turn, (rows, inner, columns) in enumerate(shapes):
        if max(rows * inner, inner * columns, rows * columns) > 5e6:
            continue
        left = matrix(rows, inner, turn % 5 == 0, "float32")
        right = matrix(inner, columns, turn % 2 == 0, "float32")
        if turn % 3:
            yield Case("mm", {"self": left, "mat2": right}, "float32")
        else:
            bias = Made("rand", {"size": [columns]})
            yield Case("addmm", {"self": bias, "mat1": left, "mat2": right}, "float32")


def described(leaf: Any) -> str:
    """A tensor's shape, in short."""
    if isinstance(leaf, View):
        return "x".join(map(str, leaf.shape)) or "()"
    if leaf.overload == "rand":
        return "x".join(map(str, leaf.arguments["size"]))
    if leaf.overload == "t":
        return "x".join(map(str, leaf.arguments["self"].arguments["size"][::-1])) + "(transposed)"
    if leaf.overload == "repeat":
        return f"{leaf.arguments['repeats'][0]}*{described(leaf.arguments['self'])}"
    return leaf.overload


def name_of(case: Case) -> str:
    shapes = [described(leaf) for leaf in leaves(case.arguments) if isinstance(leaf, View | Made)]
    return " ".join([case.overload, case.dtype, *shapes[:4]])
