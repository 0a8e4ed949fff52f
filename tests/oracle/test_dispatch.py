import pytest
import torch
from harness.errors import fails


def test_keywords_and_defaults(lib):
    a, b = torch.randn(2, 3), torch.randn(3)
    assert torch.equal(lib.read(lib.dispatch_call("add.Tensor", (a, b))), a + b)
    scaled = lib.dispatch_call("aten::add.Tensor", (a,), {"alpha": 3, "other": b})
    assert torch.equal(lib.read(scaled), torch.add(a, b, alpha=3))


def test_a_bare_name_takes_the_overload_that_fits(lib):
    a = torch.arange(6).view(2, 3)
    assert torch.equal(lib.read(lib.dispatch_call("sum", (a, [1]))), a.sum(1))
    assert torch.equal(lib.read(lib.dispatch_call("mul", (a, 0.5))), a * 0.5)
    values, indices = lib.read(lib.dispatch_call("max", (a, 0)))
    assert values.tolist() == [3, 4, 5]
    assert indices.tolist() == [1, 1, 1]


def test_an_autogen_variant_is_reached(lib):
    a, out = torch.randn(4), lib.handle(torch.empty(4))
    lib.dispatch_call("relu.out", (a,), {"out": out})
    assert torch.equal(lib.read(out), a.relu())


def test_enums_keep_their_kind(lib):
    assert lib.dispatch_call("promote_types", (torch.int8, torch.uint8)) == torch.int16
    made = lib.dispatch_call("zeros.default", ([2],), {"dtype": torch.int8, "device": "cpu"})
    assert lib.info(made)["dtype"] == "int8"


def test_one_int_fills_a_sized_list(lib):
    image = torch.randn(1, 4, 4)
    pooled = lib.dispatch_call("max_pool2d", (image, 2))
    assert torch.equal(lib.read(pooled), torch.max_pool2d(image, 2))


@pytest.mark.parametrize(
    ("name", "arguments", "keywords", "kind", "cause"),
    [
        ("no_such_thing", (), {}, "unavailable", "no operator no_such_thing"),
        ("relu", (), {}, "type", "needs the argument 'self'"),
        ("relu", ("x",), {}, "type", "argument 'self': expected tensor, but got str"),
        ("relu", (torch.ones(1),), {"slope": 1}, "type", "no argument 'slope'"),
        ("relu", (torch.ones(1),), {"self": torch.ones(1)}, "type", "got 'self' twice"),
        ("zeros", ([2],), {"dtype": 999}, "type", "expected dtype, but got int"),
    ],
)
def test_a_bad_call_names_its_cause(lib, name, arguments, keywords, kind, cause):
    with fails(kind, cause):
        lib.dispatch_call(name, arguments, keywords)
