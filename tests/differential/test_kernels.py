"""Each tuned path against stock float32 and float64, on data of ill-matched scales.

TORCHC_DIFFERENTIAL=full runs many more seeds.
"""

import math
import random

import pytest
import torch
from differential.extent import seeds
from differential.kernel_checks import (
    EPSILON,
    FEW_STEPS,
    LEAST,
    RUNNING_SUM,
    assert_as_exact,
    assert_ran,
    of_sizes,
    roundings,
    traced,
    widened,
)
from differential.kernel_data import FINITE, KINDS, one_ill
from harness.remote import Remote
from models.kit import Function
from torch import nn
from torch.nn import functional as F

aten = torch.ops.aten
SEEDS = seeds(1, 25)
# A processor that lacks a set runs the next narrower one, on other data.
every_set = pytest.mark.parametrize("forced", ["avx512", "avx2", "baseline"], indirect=True)
every_kind = pytest.mark.parametrize("kind", KINDS)


@pytest.fixture(scope="module")
def forced(request):
    """libtorchc with every kernel on."""
    with Remote(TORCHC_KERNELS=f"all,{getattr(request, 'param', 'avx512')}") as worker:
        yield worker


@pytest.fixture
def lib(forced):
    forced.reset()
    return forced


@pytest.fixture(params=SEEDS)
def pick(request):
    chooser = random.Random(request.node.name)
    torch.manual_seed(chooser.getrandbits(32))
    return chooser.choice


def in_some_layout(pick, matrices):
    padded = F.pad(matrices, (3, 2))[..., 3:-2]
    return pick([matrices, matrices.mT.contiguous().mT, padded])


@every_set
@every_kind
@pytest.mark.parametrize("heights", [[1, 2, 5, 12], [13, 47, 100]], ids=["thin", "tall"])
def test_products(lib, pick, kind, heights):
    rows, depth = pick(heights), pick([3, 40, 257, 700, 4500])
    columns = max(pick([2, 17, 64, 95]), 30_000 // (rows * depth) + 1)
    left, right, bias = one_ill(pick, kind, (2, rows, depth), (2, depth, columns), (columns,))
    left, right = in_some_layout(pick, left), in_some_layout(pick, right)
    for name, operands in (("bmm", (left, right)), ("addmm", (bias, left[0], right[0]))):
        with traced(lib) as names:
            ours = lib.read(getattr(lib, name)(*operands))
        stock, wide = getattr(torch, name), [each.double() for each in operands]
        terms = stock(*map(torch.abs, wide)) + depth * LEAST / EPSILON / RUNNING_SUM
        assert_as_exact(ours, stock(*operands), stock(*wide), terms, RUNNING_SUM)
        assert_ran(names, "product")


def attention_terms(query, key, value, mask, gradient):
    """For the result and the three gradients. A score's error becomes a share of its weight."""
    scale = query.shape[-1] ** -0.5
    weights = (query @ key.mT * scale + mask).softmax(-1).nan_to_num(0)
    query, key, value, gradient = map(torch.abs, (query, key, value, gradient))
    scores = query @ key.mT * scale + mask.abs().nan_to_num(0, 0, 0)
    weights = weights * (1 + scores + (weights * scores).sum(-1, keepdim=True)) + LEAST / EPSILON
    output = weights @ value + LEAST / EPSILON
    for_scores = weights * (gradient @ value.mT + (gradient * output).sum(-1, keepdim=True))
    for_scores = for_scores * scale + LEAST / EPSILON
    return output, for_scores @ key, for_scores.mT @ query, weights.mT @ gradient


@every_set
@every_kind
@pytest.mark.parametrize("masking", ["none", "causal", "mask"])
def test_attention(lib, pick, kind, masking):
    queries, keys, depth = pick([16, 49, 100]), pick([17, 64, 300]), pick([5, 32, 72])
    shapes = [(1, 2, length, depth) for length in (queries, keys, keys, queries)]
    *inputs, gradient = one_ill(pick, kind, *shapes)
    mask = torch.zeros(queries, keys)
    if masking == "causal":
        mask = torch.ones(queries, keys).tril().log()
    elif masking == "mask":
        hidden = torch.rand(pick([(queries, keys), (1, keys), (queries, 1)])) < 0.3
        mask = torch.randn(hidden.shape).masked_fill(hidden, pick([-math.inf, -1e4]))
    given, is_causal = mask if masking == "mask" else None, masking == "causal"

    def in_python(dtype):
        leaves = [each.to(dtype, copy=True).requires_grad_() for each in inputs]
        cast = None if given is None else given.to(dtype)
        output = F.scaled_dot_product_attention(*leaves, cast, 0.0, is_causal)
        return output.detach(), *torch.autograd.grad(output, leaves, gradient.to(dtype))

    with traced(lib) as names:
        leaves = [lib.requires_grad_(lib.handle(each)) for each in inputs]
        output = lib.scaled_dot_product_attention(*leaves, given, 0.0, is_causal)
        ours = lib.read([output, *lib.autograd_grad([output], leaves, [gradient])])
    terms = attention_terms(*(each.double() for each in (*inputs, mask, gradient)))
    for each in zip(ours, in_python(torch.float32), in_python(torch.float64), terms, strict=True):
        assert_as_exact(*each, RUNNING_SUM)
    assert_ran(names, "attention", *inputs, gradient)
    assert "attention_backward" in names


@every_set
def test_attention_keeps_weights_that_are_denormal(lib):
    query, key, value = torch.zeros(3, 1, 1, 16, 4)
    value[0, 0, 1] = 1e38
    mask = torch.full((16, 16), -math.inf)
    mask[:, 0], mask[:, 1] = 0, -torch.linspace(80, 95, 16)
    with traced(lib) as names:
        ours = lib.read(lib.scaled_dot_product_attention(query, key, value, mask))
    exact = mask.double().softmax(-1) @ value.double()
    assert roundings(ours, exact, exact + 1e38 * LEAST / EPSILON) <= FEW_STEPS
    assert_ran(names, "attention")


@every_set
@every_kind
@pytest.mark.parametrize("approximate", ["none", "tanh"])
def test_gelu(lib, pick, kind, approximate):
    data = KINDS[kind]((pick([7, 515, 20_000]),)) * pick([1, 4])
    with traced(lib) as names:
        ours = lib.read(lib.gelu(data, approximate=approximate))
    stock, exact = (F.gelu(each, approximate=approximate) for each in (data, data.double()))
    assert_as_exact(ours, stock, exact, data.double().abs())
    assert_ran(names, "gelu", data)


@every_set
@every_kind
def test_layer_norm(lib, pick, kind):
    length, eps = pick([64, 75, 1000, 16_384]), pick([1e-5, 1e-12])
    data, (weight, bias) = KINDS[kind]((3, length)), torch.randn(2, length)
    with traced(lib) as names:
        ours = lib.read(lib.native_layer_norm(data, [length], weight, bias, eps))
    stock = aten.native_layer_norm(data, [length], weight, bias, eps)
    exact = aten.native_layer_norm(data.double(), [length], weight.double(), bias.double(), eps)
    sizes = data.double().abs()
    mean, scale = sizes.mean(-1, keepdim=True), exact[2]
    terms = (sizes + mean) * scale * weight.abs() + bias.abs(), mean, scale
    for each in zip(ours, stock, exact, terms, strict=True):
        assert_as_exact(*each)
    assert_ran(names, "layer_norm", data)


@every_set
@every_kind
def test_batch_norm(lib, pick, kind):
    data, *operands = one_ill(pick, kind, (2, 9, pick([64, 333])), (9,), (9,), (9,), (9,))
    operands[3] = operands[3].abs()
    with traced(lib) as names:
        ours = lib.read(lib.native_batch_norm(data, *operands, False, 0.1, 1e-5)[0])

    def normed(*tensors):
        return aten.native_batch_norm(*tensors, False, 0.1, 1e-5)[0]

    wide = [each.double() for each in (data, *operands)]
    sizes = [each.abs() for each in wide]
    terms = normed(*sizes[:3], -sizes[3], sizes[4])
    assert_as_exact(ours, normed(data, *operands), normed(*wide), terms)
    assert_ran(names, "batch_norm", *operands)


def assert_identical(ours, stock):
    torch.testing.assert_close(ours, stock, rtol=0, atol=0, equal_nan=True)


@every_set
@every_kind
def test_kernels_that_only_pick_elements(lib, pick, kind):
    images = KINDS[kind]((2, pick([16, 21, 70]), 23, pick([23, 40])))
    images[0, 0, :4] = -math.inf
    height, width = images.shape[2:]
    for kernel, name, arguments in (
        ("max_pool", "max_pool2d_with_indices", (images, [3, 2], [2, 1], [pick([0, 1]), 1])),
        ("upsample_nearest", "upsample_nearest2d", (images, [2 * height, width + pick([0, 9])])),
        ("embedding", "embedding", (images.flatten(0, 2), torch.randint(700, (5, 3)))),
    ):
        with traced(lib) as names:
            ours = lib.read(getattr(lib, name)(*arguments))
        assert_identical(ours, getattr(aten, name)(*arguments))
        assert_ran(names, kernel)


# The profiler turns this shortcut off, so it cannot be seen to run.
@every_kind
def test_arithmetic_on_tiny_tensors(lib, pick, kind):
    left, right = KINDS[kind]((3, 37)), KINDS[pick(list(KINDS))]((3, 37))
    for name in ("add", "sub", "mul", "div"):
        ours = lib.read(getattr(lib, f"{name}_Tensor")(left, right))
        assert_identical(ours, getattr(torch, name)(left, right))


def built(lib, layers):
    """The same Sequential in Python and in torchc. Its weights are positive, so errors add up."""
    model = nn.Sequential(*(getattr(nn, name)(*given, **named) for name, given, named in layers))
    for parameter in model.parameters():
        nn.init.uniform_(parameter, 0.1, 1)
    ours = lib.nn_Sequential(
        [getattr(lib, f"nn_{name}")(*given, **named) for name, given, named in layers]
    )
    lib.module_load_state_dict(ours, dict(model.state_dict()), True, False)
    return model, ours


def layer(name, *given, **named):
    return name, given, named


def results_of(model, images, gradient):
    images = images.clone().requires_grad_()
    output = model(images)
    return output.detach(), *torch.autograd.grad(output, [images, *model.parameters()], gradient)


POOL = layer("AvgPool2d", 2)
# Each follows a stretch that does run channels-last, and must either join it or stay out of it.
AFTER_A_STRETCH = {
    "dense": [layer("Conv2d", 8, 12, 3, stride=2), POOL],
    "dilated": [layer("Conv2d", 8, 5, 3, dilation=2, padding=1), POOL],
    "grouped": [layer("Conv2d", 8, 16, 3, groups=8), POOL],
    "pointwise": [layer("Conv2d", 8, 16, 1), POOL],
    "wide pool": [layer("AvgPool2d", 7, 1, 3)],
    "fixed batch norm": [layer("BatchNorm2d", 8), POOL],
}


def assert_trains_as_exactly(lib, model, ours, images, gradient, terms):
    with traced(lib) as names:
        leaves = [lib.requires_grad_(lib.handle(images)), *lib.module_parameters(ours)]
        output = lib.module_forward(ours, leaves[0])
        results = lib.read([output, *lib.autograd_grad([output], leaves, [gradient])])
    exact = results_of(widened(model), images.double(), gradient.double())
    stock = results_of(model, images, gradient)
    for each in zip(results, stock, exact, terms(exact), strict=True):
        assert_as_exact(*each, RUNNING_SUM)
    assert_ran(names, "channels_last")


@pytest.mark.parametrize("kind", ["fill of 1e9", "offset", "hot pixel", "denormal", "NaN"])
@pytest.mark.parametrize("tail", AFTER_A_STRETCH)
def test_a_sequential_and_its_gradients(lib, pick, kind, tail):
    model, ours = built(lib, [layer("Conv2d", 3, 8, 3), POOL, *AFTER_A_STRETCH[tail]])
    lib.module_train(ours, model.eval().training)
    images = KINDS[kind]((8, 3, 98, 98))
    shape = model(images).shape
    # As a mean's gradient is. Equal terms are the worst for a running sum.
    gradient = torch.full(shape, 0.1) if kind == "offset" else pick(list(FINITE.values()))(shape)
    terms = results_of(of_sizes(model), images.double().abs(), gradient.double().abs())
    assert_trains_as_exactly(lib, model, ours, images, gradient, lambda _: terms)


def test_a_sequential_with_batch_statistics(lib, pick):
    model, ours = built(lib, [layer("Conv2d", 3, 8, 3, bias=False), POOL, layer("BatchNorm2d", 8)])
    images, gradient = torch.rand(8, 3, 162, 162) + pick([3, 30]), torch.randn(8, 8, 80, 80)
    # Every result depends on the whole batch.
    assert_trains_as_exactly(
        lib, model, ours, images, gradient, lambda exact: [each.abs().max() for each in exact]
    )


def normed(*given, mean=1.0, weight=1.0, **named):
    conv, norm = nn.Conv2d(*given, **named), nn.BatchNorm2d(given[1])
    nn.init.uniform_(conv.weight, 0.1 * weight, weight)
    nn.init.uniform_(norm.weight, 0.5 * weight, 2 * weight)
    nn.init.uniform_(norm.running_var, 0.5, 2)
    nn.init.uniform_(norm.running_mean, -mean, mean)
    return nn.Sequential(conv, norm).eval()


def then(function):
    return Function(lambda self, x: function(self.first(x)), first=normed(24, 10, 3))


def with_residual(self, x):
    return (self.first(x) + self.second(x)).relu()


EXPORTED = {
    "batch norm": lambda: normed(24, 19, 3, padding=1),
    "large running mean": lambda: normed(24, 16, 7, mean=1e7),
    "tiny weights": lambda: normed(24, 16, 3, mean=0, weight=1e-22, bias=False),
    "depthwise": lambda: normed(24, 24, 5, groups=24),
    "long grouped sums": lambda: nn.Sequential(normed(24, 20, 1), normed(20, 6, 11, groups=2)),
    "long pointwise sums": lambda: nn.Sequential(normed(24, 2048, 1), normed(2048, 8, 1, stride=2)),
    "residual": lambda: Function(with_residual, first=normed(24, 9, 1), second=normed(24, 9, 1)),
    "mean": lambda: then(lambda y: y.mean((2, 3))),
    "adaptive pool": lambda: then(lambda y: F.adaptive_avg_pool2d(y, 3)),
    "average pool": lambda: then(lambda y: F.avg_pool2d(y, 5, 2, 2)),
    "bilinear": lambda: then(lambda y: F.interpolate(y, scale_factor=2, mode="bilinear")),
}


@pytest.fixture
def load(lib, tmp_path):
    def load_model(model, images):
        torch.export.save(torch.export.export(model, (images,)), tmp_path / "model.pt2")
        lib.context_set_grad_enabled(False)
        return lib.model_load(str(tmp_path / "model.pt2"), None)

    with torch.no_grad():
        yield load_model


@pytest.mark.parametrize("name", EXPORTED)
def test_an_exported_model(lib, load, pick, name):
    model, shape = EXPORTED[name](), (2, 24, 16, 21)
    ours, wide, sizes = load(model, torch.ones(shape)), widened(model), of_sizes(model)
    for kind in KINDS.values():
        images = kind(shape)
        with traced(lib) as names:
            result = lib.read(lib.module_forward(ours, images))
        terms = sizes(images.double().abs())
        assert_as_exact(result, model(images), wide(images.double()), terms, 2 * FEW_STEPS)
    assert {"packed_conv2d", "epilogue"} <= names


def test_an_exported_convolution_of_one_small_image(lib, load, pick):
    model, shape = nn.Conv2d(512, 16, 3), (1, 512, 6, 6)
    nn.init.constant_(model.weight, 0.01)
    ours, wide, sizes = load(model, torch.ones(shape)), widened(model), of_sizes(model)
    for kind in KINDS.values():
        images = kind(shape)
        with traced(lib) as names:
            result = lib.read(lib.module_forward(ours, images))
        assert_as_exact(result, model(images), wide(images.double()), sizes(images.double().abs()))
    assert "packed_conv2d" in names


def test_an_exported_model_with_batch_statistics(lib, load, pick):
    model = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8, track_running_stats=False)).eval()
    images = torch.rand(8, 3, 96, 96) + pick([3, 30])
    with traced(lib) as names:
        result = lib.read(lib.module_forward(load(model, images), images))
    exact = widened(model)(images.double())
    assert_as_exact(result, model(images), exact, exact.abs().max())
    assert_ran(names, "packed_conv2d")
