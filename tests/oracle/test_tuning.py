import math
import random
import subprocess
import sys

import pytest
import torch
from harness.data import TorchcError, worker_environment
from harness.remote import Remote
from torch.nn import functional as F
from torch.utils._pytree import tree_leaves, tree_map

SHAPES = [(64, 300, 257), (1, 2048, 1600), (700, 3, 1500), (4000, 500, 2), (7000, 3, 3), (3, 4, 5)]


@pytest.fixture(scope="module")
def remote():
    """With every kernel on, whatever this processor would choose."""
    with Remote(TORCHC_KERNELS="all") as worker:
        yield worker


def matrix(rows, columns, transposed):
    return torch.randn(columns, rows).t() if transposed else torch.randn(rows, columns)


@pytest.mark.parametrize("transposed", [(False, False), (False, True), (True, False), (True, True)])
@pytest.mark.parametrize(("rows", "inner", "columns"), SHAPES)
def test_products_are_right_in_every_layout(lib, rows, inner, columns, transposed):
    torch.manual_seed(0)
    left, right = matrix(rows, inner, transposed[0]), matrix(inner, columns, transposed[1])
    exact = left.double() @ right.double()
    left, right = lib.handle(left), lib.handle(right)

    def check(result, expected):
        assert lib.info(result)["strides"] == (columns, 1)
        torch.testing.assert_close(lib.read(result), expected.float(), rtol=1e-5, atol=1e-3)

    check(lib.mm(left, right), exact)
    for addend in (torch.randn(2 * columns)[::2], torch.randn(rows, 1), torch.randn(1)):
        check(lib.addmm(addend, left, right), addend + exact)
    check(lib.addmm(addend, left, right, beta=2, alpha=0.5), 2 * addend + exact / 2)


def test_the_switch_restores_stock_results_bit_for_bit(lib):
    left, right = torch.randn(4, 1024), torch.randn(1024, 256)
    lib.runtime_set_tuned(False)
    try:
        assert torch.equal(lib.read(lib.mm(left, right)), left @ right)
        assert lib.runtime_build_info()["kernels"] == []
    finally:
        lib.runtime_set_tuned(True)
    assert "product" in lib.runtime_build_info()["kernels"]
    assert not torch.equal(lib.read(lib.mm(left, right)), left @ right)


def test_the_environment_caps_the_instruction_set():
    with Remote(TORCHC_KERNELS="baseline") as narrow:
        info = narrow.runtime_build_info()
        assert (info["instruction_set"], info["kernels"]) == ("baseline", ["epilogue"])


def test_an_unknown_word_in_the_environment_is_named():
    code = "from harness.binding import Binding; Binding().check()"
    environment = worker_environment() | {"TORCHC_KERNELS": "all,avx"}
    ended = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    assert b"TORCHC_KERNELS takes all, baseline, avx2 and avx512, not 'avx'" in ended.stderr


@pytest.mark.parametrize(("chosen", "is_kept"), [({}, False), ({"DNNL": "1024"}, True)])
def test_onednn_keeps_code_for_few_shapes_unless_the_user_says(capfd, chosen, is_kept):
    settings = {f"{prefix}_PRIMITIVE_CACHE_CAPACITY": size for prefix, size in chosen.items()}
    with Remote(ONEDNN_VERBOSE="profile_create", **settings) as worker:
        weight = worker.ones([8, 8, 3, 3])
        for width in (*range(3, 300), 3):
            capfd.readouterr()
            worker.conv2d(worker.ones([2, 8, 3, width]), weight)
        [last] = (line for line in capfd.readouterr().out.splitlines() if ",convolution," in line)
    assert ("cache_hit" in last) == is_kept


def test_the_environment_turns_the_switch(lib):
    assert lib.runtime_is_tuned()
    with Remote(TORCHC_STOCK_KERNELS="1") as stock:
        assert not stock.runtime_is_tuned()
        assert not stock.runtime_build_info()["mimalloc"]


def test_versions(lib):
    assert torch.__version__.startswith(lib.runtime_libtorch_version())


def assert_close_for_its_size(actual, exact, tolerance=1e-5):
    largest = float(exact.nan_to_num(0, 0, 0).abs().max())
    torch.testing.assert_close(
        actual, exact.float(), rtol=0, atol=tolerance * largest, equal_nan=True
    )


def assert_as_stock(lib, name, stock, *arguments, **options):
    """Strides must be those of stock float32, and values those of stock float64."""

    def widened(value):
        return value.double() if torch.is_tensor(value) and value.is_floating_point() else value

    results = getattr(lib, name)(*arguments, **options)
    exact = stock(*map(widened, arguments), **tree_map(widened, options))
    for result, narrow, wide in zip(
        *map(tree_leaves, (results, stock(*arguments, **options), exact)), strict=True
    ):
        if narrow is not None and narrow.numel() == 0:
            assert lib.read(result).shape == narrow.shape
        elif narrow is not None:
            assert lib.info(result)["strides"] == narrow.stride()
            assert_close_for_its_size(lib.read(result).float(), wide)


@pytest.mark.parametrize("seed", range(40))
def test_batches_of_products_are_right_in_every_layout(lib, seed):
    pick = random.Random(seed).choice
    batch, rows = pick([1, 2, 5]), pick([1, 3, 7, 50, 130])
    inner, columns = pick([1, 10, 48, 272, 528]), pick([2, 10, 80, 208])

    def operand(height, width):
        return pick(
            [
                torch.randn(batch, height, width),
                torch.randn(batch, width, height).mT,
                torch.randn(height, batch, width + 16).transpose(0, 1)[..., 16:],
                torch.randn(1, height, width).expand(batch, -1, -1),
                torch.randn(batch, 1, 1).expand(-1, height, width),
            ]
        )

    left, right = operand(rows, inner), operand(inner, columns)
    assert_as_stock(lib, "bmm", torch.bmm, left, right)
    assert_as_stock(lib, "addmm", torch.addmm, torch.randn(columns), left[-1], right[-1])


@pytest.mark.parametrize("step", [2**29, 2**32, 2**40 + 16])
def test_a_lone_row_may_have_any_stride(lib, step):
    row = torch.randn(1040).as_strided((1, 1040), (step, 1))
    assert_as_stock(lib, "mm", torch.mm, torch.randn(300, 1), row)
    assert_as_stock(lib, "mm", torch.mm, row, torch.randn(1040, 48))


@pytest.mark.parametrize("scales", [(2.01, 2.0), (2.0, 1.01), (1.5, 2.0)])
def test_upsampling_by_a_fraction_picks_the_same_pixels(lib, scales):
    images = torch.randn(1, 16, 20, 90)
    arguments = images, [int(20 * scales[0]), int(90 * scales[1])], *scales
    expected = torch.ops.aten.upsample_nearest2d(*arguments)
    assert torch.equal(lib.read(lib.upsample_nearest2d(*arguments)), expected)


def test_pooling_and_upsampling_keep_values_indices_and_strides(lib):
    images = torch.randn(3, 21, 19, 17).round()
    images[0, 0, 0, 0] = math.nan
    pool = torch.ops.aten.max_pool2d_with_indices
    for window in ([2, 2], [3, 1], [19, 17]):
        assert_as_stock(lib, "max_pool2d_with_indices", pool, images, window, [2, 2])
    for size in ([38, 34], [25, 40]):
        assert_as_stock(lib, "upsample_nearest2d", torch.ops.aten.upsample_nearest2d, images, size)


@pytest.mark.parametrize("approximate", ["none", "tanh"])
def test_gelu(lib, approximate):
    large = torch.logspace(0, 12, 1001)
    numbers = torch.cat([torch.linspace(-12, 12, 100001), large, -large])
    exact = F.gelu(numbers.double(), approximate=approximate).float()
    result = lib.read(lib.gelu(numbers, approximate=approximate))
    torch.testing.assert_close(result, exact, rtol=4e-7, atol=2e-7)
    assert_as_stock(lib, "gelu", F.gelu, torch.randn(5, 3, 7).mT, approximate=approximate)
    photo = torch.randn(5, 7, 3).permute(2, 0, 1).unsqueeze(0)
    assert_as_stock(lib, "gelu", F.gelu, photo, approximate=approximate)
    extremes = torch.tensor([math.inf, -math.inf, math.nan, 1])
    torch.testing.assert_close(
        lib.read(lib.gelu(extremes, approximate=approximate)),
        F.gelu(extremes, approximate=approximate),
        equal_nan=True,
    )


@pytest.mark.parametrize(("queries", "keys", "depth"), [(16, 19, 5), (75, 37, 20), (300, 530, 64)])
@pytest.mark.parametrize("kind", ["plain", "causal", "keys", "rows", "additive", "nan"])
def test_attention_and_its_gradients(lib, queries, keys, depth, kind):
    torch.manual_seed(0)
    query = torch.randn(2, queries, 3, depth).transpose(1, 2)
    key, value = torch.randn(2, 2, 3, keys, depth)
    additive = torch.randn(1, 3, queries, keys)
    additive[0, 1, 2] = additive[0, 2, 5, : keys // 2 + 1] = -math.inf
    masks = {
        "keys": torch.rand(2, 1, 1, keys).round().log(),
        "rows": torch.rand(queries, 1).round().log(),
        "additive": additive,
    }
    if kind == "nan":
        query[0, 0, 1, 0] = math.nan
    inputs = [tensor.clone().requires_grad_() for tensor in (query, key, value)]
    settings = masks.get(kind), 0.0, kind == "causal"
    expected = F.scaled_dot_product_attention(*inputs, *settings)
    gradient = torch.randn_like(expected)
    ours = [lib.requires_grad_(lib.handle(tensor)) for tensor in (query, key, value)]
    result = lib.scaled_dot_product_attention(*ours, *settings)
    assert lib.info(result)["strides"] == expected.stride()
    assert_close_for_its_size(lib.read(result), expected.detach())
    for actual, wanted in zip(
        lib.autograd_grad([result], ours, [gradient]),
        torch.autograd.grad(expected, inputs, gradient),
        strict=True,
    ):
        assert lib.info(actual)["strides"] == wanted.stride()
        assert_close_for_its_size(lib.read(actual), wanted)


@pytest.mark.parametrize("shape", [(2, 3, 64), (1, 5, 7, 75), (40, 2, 1000)])
def test_light_layers(lib, shape):
    torch.manual_seed(0)
    aten, data = torch.ops.aten, torch.randn(shape) * 3 + 5
    data[0, 0] = 0.1
    affine = torch.randn(2, shape[-1])
    assert_as_stock(
        lib, "native_layer_norm", aten.native_layer_norm, data, [shape[-1]], *affine, 1e-5
    )
    statistics = torch.rand(4, shape[1]) + 0.1
    assert_as_stock(
        lib, "native_batch_norm", aten.native_batch_norm, data, *statistics, False, 0.1, 1e-5
    )
    table = data.flatten(0, -2)
    for indices in (torch.randint(len(table), shape[:2]), torch.tensor(1)):
        assert_as_stock(lib, "embedding", aten.embedding, table, indices)
    for outside in (-1, len(table)):
        with pytest.raises(TorchcError, match="out of range"):
            lib.embedding(table, torch.tensor([0, outside]))
    data[-1, -1, 0] = math.inf
    expected = F.layer_norm(data, [shape[-1]], *affine)
    torch.testing.assert_close(
        lib.read(lib.layer_norm(data, [shape[-1]], *affine)), expected, equal_nan=True
    )


def test_blocks_of_many_sizes_never_overlap(lib):
    chooser, held = random.Random(0), {}
    for number in range(400):
        held[number] = lib.full([int(2 ** chooser.uniform(12, 21.1))], float(number))
        if len(held) > 30:
            gone = chooser.choice(list(held))
            assert lib.read(lib.aminmax(held[gone])) == (gone, gone)
            lib.release(held.pop(gone))
