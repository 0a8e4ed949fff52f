import pytest
import torch
from harness.remote import Remote

SHAPES = [(64, 300, 257), (1, 2048, 1600), (700, 3, 1500), (4000, 500, 2), (3, 4, 5)]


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
    left, right = torch.randn(64, 1024), torch.randn(1024, 256)
    lib.runtime_set_tuned(False)
    try:
        assert torch.equal(lib.read(lib.mm(left, right)), left @ right)
    finally:
        lib.runtime_set_tuned(True)
    uses_onednn = lib.runtime_build_info()["onednn_matmul"]
    assert torch.equal(lib.read(lib.mm(left, right)), left @ right) != uses_onednn


def test_the_environment_turns_the_switch(lib):
    assert lib.runtime_is_tuned()
    with Remote(TORCHC_STOCK_KERNELS="1") as stock:
        assert not stock.runtime_is_tuned()
        assert not stock.runtime_build_info()["mimalloc"]


def test_versions(lib):
    assert torch.__version__.startswith(lib.runtime_libtorch_version())
