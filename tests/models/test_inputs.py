"""How an exported program's arguments are nested, named and checked."""

import math
import re
from collections import namedtuple
from dataclasses import dataclass

import pytest
import torch
from models.kit import assert_same, edit_archive, export, refused
from torch.export import Dim
from torch.utils import _pytree

Pair = namedtuple("Pair", "left right")
_pytree._register_namedtuple(Pair, serialized_type_name="tests.Pair")


@dataclass
class Box:
    top: torch.Tensor
    bottom: torch.Tensor


torch.export.register_dataclass(Box, serialized_type_name="tests.Box")


def nested(_, x, extra, *, scale, mode):
    return {"sum": x + extra["rows"][0][1::2, None], "rest": [(scale * 2, mode)]}


def arguments(batch=3, **changes):
    extra = {"rows": [torch.ones(2 * batch + 1)]}
    named = {"x": torch.ones(batch, 2), "extra": extra, "scale": torch.ones(()), "mode": "fast"}
    return {name: value for name, value in (named | changes).items() if value is not None}


@pytest.fixture(scope="module")
def program():
    batch, given = Dim("batch", min=3, max=9), arguments()
    shapes = {"x": {0: batch}, "extra": {"rows": [{0: 2 * batch + 1}]}, "scale": None, "mode": None}
    return export(nested, (given.pop("x"), given.pop("extra")), given, shapes)


def test_nesting_is_kept_and_names_stand_for_positions(load, program):
    model, given = load(program), arguments(5)
    expected = nested(None, **given)
    assert_same(model(**given), expected)
    assert_same(model(given["x"], given["extra"], mode="fast", scale=given["scale"]), expected)


def test_the_signature(lib, load, program):
    [s] = (str(symbol) for symbol in program.range_constraints if symbol.is_symbol)
    assert lib.model_signature(load(program).handle).splitlines()[:2] == [
        f"forward(x: float32[{s}, 2], extra: {{'rows': [float32[2 * {s} + 1]]}}, *, "
        f"scale: float32[], mode: 'fast') -> "
        f"{{'sum': float32[{s}, 2], 'rest': [(float32[], 'fast')]}}",
        f"  where 3 <= {s} <= 9",
    ]
    with refused("type", "not a loaded model"):
        lib.model_signature(lib.nn_Linear(1, 1))


@pytest.mark.parametrize(
    ("given", "kind", "cause"),
    [
        (arguments(2), "value", "<= 9, but has the shape [2, 2]"),
        (arguments(10), "value", "<= 9, but has the shape [10, 2]"),
        (arguments(x=torch.ones(3, 1)), "value", "2], but has the shape [3, 1]"),
        (arguments(x=torch.ones(3)), "value", "but has the shape [3]"),
        (arguments(x=torch.ones(4, 2)), "value", "= 4, but has the shape [7]"),
        (arguments(x=torch.ones(3, 2).double()), "type", "x must be float32, but is float64"),
        (arguments(x=1), "type", "x must be a tensor, but got int"),
        (arguments(mode="slow"), "value", "mode was fixed at 'fast'"),
        (arguments(scale=None), "type", "needs the argument 'scale'"),
        (arguments(bias=1), "type", "has no argument 'bias'"),
        (arguments(extra={}), "key", "extra lacks the key 'rows'"),
        (arguments(extra={"row": 1}), "key", "exported without the key 'row'"),
        (arguments(extra={"rows": []}), "value", "extra['rows'] must have 1 items, but has 0"),
        (arguments(extra=[1]), "type", "extra must be a dict, but got list"),
    ],
)
def test_other_inputs_are_refused(load, program, given, kind, cause):
    with refused(kind, cause):
        load(program)(**given)


def test_keywords_are_taken_by_position_only_if_there_is_one(load, program):
    x = torch.ones(2)
    assert_same(load(export(lambda _, x: -x, (), {"x": x}))(x), -x)
    with refused("type", "pass by keyword"):
        load(program)(*arguments().values())
    with refused("type", "twice got the argument 'x'"):
        load(program)(x, **arguments())


def test_a_size_that_is_only_derived(load):
    model = load(export(lambda _, x: x.view(-1, 3), (torch.ones(6),), shapes=({0: 3 * Dim("n")},)))
    assert model(torch.ones(12)).shape == (4, 3)
    with refused("value", "but has the shape [13]"):
        model(torch.ones(13))


def test_classes_become_tuples_and_dicts(load):
    def swapped(_, pair, box):
        return Box(pair.right, pair.left), Pair(box.bottom, box.top)

    a, b, c, d = (torch.full((1,), n) for n in range(4))
    model = load(export(swapped, (Pair(a, b), Box(c, d))))
    for pair in ([a, b], {"right": b, "left": a}):
        assert_same(model(pair, {"bottom": d, "top": c}), ({"top": b, "bottom": a}, (d, c)))


def test_the_branch_that_was_traced_is_guarded(load):
    def even(_, *inputs, **named):
        x, y = inputs[0]["x"], named["y"]
        return x * 2 if x.shape[0] % 2 == 0 and y.shape[0] != 5 else x

    def call(x, y):
        return ({"x": torch.ones(x)},), {"y": torch.ones(y)}

    shapes, example = torch.export.ShapesCollection(), call(4, 3)
    shapes[example[0][0]["x"]] = shapes[example[1]["y"]] = {0: Dim.AUTO}
    model = load(export(even, *example, shapes))
    assert model.call(*call(6, 7)) is not None
    for sizes, cause in (((7, 3), "['x'].size(0) % 2 == 0"), ((4, 5), "y.size(0) != 5")):
        with refused("value", cause):
            model.call(*call(*sizes))


@pytest.mark.parametrize(
    "formula",
    [
        "2 + 3 * n - 8 // 3 - -n % 4",
        "-(2**2**n) // 7 + 2**-1 * 4",
        "(n << 2 | 1) & 14 ^ n >> 1",
        "math.floor(-n / 2) + math.ceil(n / 2) * round(2.5) + abs(-n) + 7.5 // 2 + -7.5 % 2",
        "max(1, n, 2) - min(n, 1e1)",
        "1 + (n + 1 if n > 5 or not n != 3 and True else n - 1 if n else 0)",
    ],
)
def test_guards_mean_what_they_do_in_python(lib, save, program, formula):
    guard = re.sub(r"\bn\b", "L['x'].size()[0]", formula)

    def load_with(value):
        change = {"guards_code": [f"({guard}) == {value}"]}
        return lib.model_load(edit_archive(save(program), "model.json", lambda j: j.update(change)))

    right = eval(formula, {"math": math, "n": 3})
    lib.module_call(load_with(right), None, arguments())
    with refused("value", "exported for inputs where"):
        lib.module_call(load_with(right + 1), None, arguments())
