"""Without gradients a rewritten graph runs. It must give what the exported one gives."""

import math

import pytest
import torch
from models.kit import assert_same, export
from torch import nn
from torch.export import Dim
from torch.nn import functional as F
from torch.utils._pytree import tree_leaves

CLOSE = {"rtol": 1e-4, "atol": 1e-5}


@pytest.fixture(autouse=True)
def without_gradients(lib):
    lib.context_set_grad_enabled(False)
    with torch.no_grad():
        yield
    lib.runtime_set_tuned(True)


def normed(*arguments, **options):
    conv = nn.Conv2d(*arguments, **options)
    norm = nn.BatchNorm2d(conv.out_channels)
    for tensor in (norm.weight, norm.bias, norm.running_mean, norm.running_var):
        nn.init.uniform_(tensor, 0.5, 2)
    return nn.Sequential(conv, norm).eval()


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = normed(3, 16, 3, padding=1)
        self.second = normed(16, 16, 3, padding=2, dilation=2, groups=4, bias=False)
        self.last = nn.Conv2d(32, 4, (1, 3), stride=2)
        self.gain = nn.Parameter(torch.rand(4))

    def forward(self, x):
        x = self.first(x).relu_()
        y = self.second(x)
        y += x
        pooled = F.max_pool2d(torch.cat([x, F.dropout(y, training=False)], 1), 2)
        z = self.last(pooled) * self.gain.exp().view(4, 1, 1)
        return y, z.view(z.shape[0], -1), F.adaptive_avg_pool2d(z, 1), z.mean((2, 3))


@pytest.fixture(scope="module")
def residual():
    original = Residual()
    return original, export(original, (torch.randn(2, 3, 12, 12),), shapes=({0: Dim.DYNAMIC},))


def assert_same_with_strides(lib, model, original, *inputs):
    outputs, expected = model.call(inputs), original(*inputs)
    assert_same(lib.read(outputs), expected, **CLOSE)
    strides = [lib.info(output)["strides"] for output in tree_leaves(outputs)]
    assert strides == [output.stride() for output in tree_leaves(expected)]


def test_convolutions_keep_results_and_strides(lib, load, residual):
    original, program = residual
    for model in (load(program), load(program.run_decompositions())):
        for batch in (3, 1):
            assert_same_with_strides(lib, model, original, torch.randn(batch, 3, 12, 12))
        broken = torch.randn(2, 3, 12, 12)
        broken[0, 0, 0, 0] = math.nan
        assert_same(model(broken), original(broken), **CLOSE)


@pytest.mark.parametrize("scale", [2, 2.01])
def test_upsampling_after_a_convolution_picks_the_same_pixels(lib, load, scale):
    original = nn.Sequential(normed(3, 16, 3), nn.Upsample(scale_factor=scale))
    x = torch.randn(1, 3, 20, 70)
    assert_same_with_strides(lib, load(export(original, (x,))), original, x)


def test_stock_kernels_and_gradients_run_the_graph_as_exported(lib, load, residual):
    original, program = residual
    model, x = load(program), torch.randn(2, 3, 12, 12)
    rewritten = model(x)[0]
    lib.runtime_set_tuned(False)
    stock = model(x)[0]
    assert torch.equal(stock, original(x)[0])
    assert not torch.equal(stock, rewritten)
    lib.runtime_set_tuned(True)
    lib.context_set_grad_enabled(True)
    lib.tensor_backward(lib.sum(model.call((x,))[0]))
    assert lib.tensor_grad(model.get_parameter("first.1.weight")) is not None


@pytest.mark.parametrize("name", ["second.0.weight", "first.1.running_var", "gain"])
@pytest.mark.parametrize("way", ["element", "assignment", "storage"])
def test_changed_weights_are_noticed(lib, load, residual, name, way):
    model, x, changed = load(residual[1]), torch.randn(2, 3, 12, 12), Residual()
    changed.load_state_dict(residual[0].state_dict())
    model(x)
    ours, theirs = model.state_dict()[name], changed.state_dict()[name]
    theirs.view(-1)[3] = 5
    if way == "assignment":
        model.load_state_dict(dict(changed.state_dict()), True, True)
    else:
        if way == "storage":
            ours = lib.set__source_Storage(lib.zeros([0]), lib.tensor_storage(ours))
        lib.set_item(lib.view(ours, [-1]), 3, 5)
    assert_same(model(x), changed(x), **CLOSE)


def test_a_captured_model_follows_its_weights(lib, load, residual):
    model, x, changed = load(residual[1]), torch.randn(2, 3, 12, 12), Residual()
    capture = lib.capture_of_module(model.handle)
    for _ in range(3):
        lib.capture_run(capture, (x,))
    model.load_state_dict(dict(changed.state_dict()))
    assert_same(lib.read(lib.capture_run(capture, (x,))), changed(x), **CLOSE)
    assert lib.capture_stats(capture)["replays"] > 0


def test_writes_through_views_and_to_constants_are_kept(lib, load):
    def writing(self, x):
        y = self.block(x)
        row = y[0]
        F.dropout(y, training=False).mul_(2)
        total = torch.zeros(4)
        total += y.mean()
        return y, row, total, self.block[0].bias * 2

    x = torch.randn(2, 3, 5, 5)
    program = export(writing, (x,), block=normed(3, 4, 3))
    model = load(program)
    for _ in range(2):
        outputs = model.call((x,))
        assert_same(lib.read(outputs), program.module()(x), **CLOSE)
        lib.zero_(outputs[3])


@pytest.mark.parametrize("approximate", ["none", "tanh"])
def test_a_linear_layer_with_gelu(lib, load, approximate):
    original = nn.Sequential(nn.Linear(64, 256), nn.GELU(approximate))
    model = load(export(original, (torch.randn(2, 50, 64),), shapes=({0: Dim.DYNAMIC},)))
    for batch in (1, 4):
        x = torch.randn(batch, 50, 64) * 3
        x[0, 0, 0] = math.nan
        assert_same_with_strides(lib, model, original, x)


@pytest.mark.parametrize("mask_kind", ["none", "keys", "rows", "additive", "three axes"])
def test_attention(lib, load, mask_kind):
    def attend(_, q, k, v, mask):
        heads = [tensor.transpose(1, 2) for tensor in (q, k, v)]
        first = F.scaled_dot_product_attention(*heads, mask)
        return first, F.scaled_dot_product_attention(first.contiguous(), *heads[1:], scale=0.3)

    def inputs(queries, keys):
        additive = torch.randn(1, 3, queries, keys)
        additive[0, 1, 2] = -math.inf
        mask = {
            "none": None,
            "keys": torch.rand(2, 1, 1, keys) > 0.5,
            "rows": torch.rand(queries, 1) > 0.5,
            "additive": additive,
            "three axes": additive[0],
        }[mask_kind]
        return torch.randn(2, queries, 3, 20), *torch.randn(2, 2, keys, 3, 20), mask

    for queries, keys in ((3, 5), (75, 37)):
        given = [None if each is None else each.clone() for each in inputs(queries, keys)]
        model = load(export(attend, tuple(given)))
        assert_same_with_strides(lib, model, lambda *given: attend(None, *given), *given)
