"""The views and the calls that skip the dispatcher or autograd, against the stock operators."""

import random

import pytest
import torch
from harness.data import TorchcError
from harness.errors import fails
from torch.utils._pytree import tree_leaves

aten = torch.ops.aten


def calls(rng):
    def dim():
        return rng.choice([0, 0, 1, -1, rng.randint(-5, 4)])

    def number():
        return rng.choice([1, 2, rng.randint(-5, 5), rng.randint(-5, 5), 2**62])

    shape = [rng.choice([-1, -1, 1, 1, 2, 2, 3, 4, 6, 0, -2]) for _ in range(rng.randint(0, 3))]
    order = rng.sample(range(-2, 2), rng.randint(1, 2)) + [2] * rng.randint(0, 1)
    return {
        "select.int": (dim(), number()),
        "slice.Tensor": (dim(), rng.choice([None, number()]), number(), rng.randint(0, 3)),
        "narrow.default": (dim(), rng.choice([0, number()]), number()),
        "unsqueeze.default": (dim(),),
        "squeeze.default": (),
        "squeeze.dim": (dim(),),
        "expand.default": (shape,),
        "flatten.using_ints": (dim(), dim()),
        "transpose.int": (dim(), dim()),
        "t.default": (),
        "view.default": (shape,),
        "reshape.default": (shape,),
        "permute.default": (order,),
        "chunk.default": (rng.randint(-1, 5), dim()),
        "split.Tensor": (number(), dim()),
        "unbind.int": (dim(),),
    }


def layouts(rng):
    sizes = [rng.choice([1, 2, 2, 3, 4, 0]) for _ in range(rng.randint(0, 3))]
    dense = list(torch.empty(sizes).stride())
    return sizes, rng.choice([dense, [rng.randint(0, 7) for _ in sizes]]), rng.randint(0, 3)


@pytest.mark.parametrize("overload", calls(random.Random(0)))
def test_shapes_strides_and_errors_are_those_of_stock(lib, overload):
    rng = random.Random(1)
    name, form = overload.split(".")
    ours = getattr(lib, overload.removesuffix(".default").replace(".", "_"))
    memory = torch.arange(100.0)
    handle = lib.handle(memory)
    made = 0
    for _ in range(400):
        layout, arguments = layouts(rng), calls(rng)[overload]
        base = lib.as_strided(handle, *layout)
        try:
            expected = getattr(getattr(aten, name), form)(memory.as_strided(*layout), *arguments)
        except (IndexError, RuntimeError, ValueError):
            with pytest.raises(TorchcError):
                ours(base, *arguments)
            continue
        made += 1
        results = tree_leaves(ours(base, *arguments))
        for result, stock in zip(results, tree_leaves(expected), strict=True):
            info = lib.info(result)
            found = info["shape"], info["strides"], info["storage_offset"]
            assert found == (stock.shape, stock.stride(), stock.storage_offset()), (
                layout,
                arguments,
            )
    assert made >= 20


def test_a_write_through_a_view_is_seen_by_autograd(lib):
    base = lib.handle(torch.ones(2, 2))
    weight = lib.requires_grad_(lib.handle(torch.ones(2, 2)))
    loss = lib.sum(lib.mul_Tensor(base, weight))
    lib.neg_(lib.t(lib.select_int(lib.unsqueeze(base, 0), 0, 0)))
    with fails("runtime", "inplace operation"):
        lib.tensor_backward(loss)


@pytest.mark.parametrize("view", ["t", "squeeze", "mT"])
def test_a_gradient_reaches_the_base_through_a_view_made_without_one(lib, view):
    base = lib.handle(torch.ones(2, 2))
    weight = lib.requires_grad_(lib.handle(torch.ones(2)))
    lib.mul__Tensor(getattr(lib, view)(base), weight)
    lib.tensor_backward(lib.sum(lib.exp(base)))
    torch.testing.assert_close(lib.read(lib.tensor_grad(weight)), torch.full((2,), 2 * torch.e))


def test_one_of_several_views_cannot_take_a_gradient(lib):
    first, _ = lib.chunk(lib.handle(torch.ones(4)), 2)
    with fails("runtime", "multiple views"):
        lib.mul__Tensor(first, lib.requires_grad_(lib.handle(torch.ones(2))))


def test_a_view_made_inside_an_operator_in_inference_mode_is_tracked(lib):
    base = lib.handle(torch.ones(4))
    lib.context_set_inference_mode(True)
    first, _ = lib.unsafe_split_Tensor(base, 2)
    lib.context_set_inference_mode(False)
    with fails("runtime", "inference mode"):
        lib.mul__Tensor(first, lib.requires_grad_(lib.handle(torch.ones(2))))


def test_any_argument_that_needs_a_gradient_is_noticed(lib):
    plain = lib.handle(torch.ones(1, 1, 1))
    leaf = lib.requires_grad_(lib.handle(torch.ones(1)))
    results = [
        lib.addcmul(plain, plain, leaf),
        lib.cat([lib.view(plain, [1]), leaf]),
        lib.convolution(plain, plain, leaf, [1], [0], [1], False, [0], 1),
        lib.clamp_Tensor(plain, None, leaf),
    ]
    assert all(map(lib.tensor_requires_grad, results))
    assert not lib.tensor_requires_grad(lib.addcmul(plain, plain, plain))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.int64])
def test_filling_a_tiny_tensor_touches_only_its_elements(lib, dtype):
    for index in (slice(1, 3), slice(None, None, 2), 3):
        expected = torch.zeros(5, dtype=dtype)
        handle = lib.handle(expected)
        expected[index].fill_(-2.5)
        lib.fill__Scalar(lib.get_item(handle, index), -2.5)
        assert torch.equal(lib.read(handle), expected)
    with fails("runtime", "overflow"):
        lib.fill__Scalar(handle, 1j)


@pytest.mark.parametrize("write", ["neg_", "zero_", "neg_out"])
def test_a_write_is_counted_in_inference_mode_and_refused_outside_it(lib, write):
    def written(tensor):
        getattr(lib, write)(*[torch.ones(2)] * write.endswith("out"), tensor)
        return tensor

    normal = lib.handle(torch.ones(2))
    before = lib._version(normal)
    lib.context_set_inference_mode(True)
    made_inside = written(lib.ones([2]))
    assert lib._version(written(normal)) == before + 1
    lib.context_set_inference_mode(False)
    with fails("runtime", "inference tensor"):
        written(made_inside)
