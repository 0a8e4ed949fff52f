import math
import re
from pathlib import Path

import pytest
import torch
from harness.data import TorchcError
from torch.nn.functional import ctc_loss

LOWEST = -(2**63)


def test_a_seeded_part_of_the_sweep_finds_nothing(run):
    calls = re.search(r"(\d+) calls, 0 crashed", run("edge_sweep", "--calls-each", "60"))
    assert int(calls[1]) > 100_000


def test_calls_that_kill_stock_libtorch_return(run):
    known = Path(__file__).with_name("known_crashes.txt")
    count = len(known.read_text().splitlines())
    assert f"{count} calls, 0 crashed" in run("edge_sweep", "--replay", str(known))


def test_the_sweep_notices_a_crash(run):
    assert "SIGSEGV" in run("hosts", "index_beyond_an_internal_operator")


@pytest.mark.parametrize("dtype", [torch.int32, torch.int64])
def test_one_row_guards_every_way_to_an_operator(lib, dtype):
    lowest = torch.tensor([7, torch.iinfo(dtype).min], dtype=dtype)
    minus_one = torch.tensor([-1], dtype=dtype)
    for call in (
        lambda: lib.div_Tensor_mode(lowest, minus_one, "trunc"),
        lambda: lib.div_Scalar_mode(lowest, -1, "trunc"),
        lambda: lib.div__Tensor_mode(lowest, minus_one, "trunc"),
        lambda: lib.div_out_mode(lowest, minus_one, "trunc", torch.empty(2, dtype=dtype)),
        lambda: lib.divide_Tensor_mode(lowest, minus_one, "trunc"),
        lambda: lib.dispatch_call("div", (lowest, minus_one), {"rounding_mode": "trunc"}),
    ):
        with pytest.raises(TorchcError, match=r"aten::div_?: the result for -\d+ overflows"):
            call()


def test_input_next_to_the_refused_is_accepted(lib):
    dividend, divisor = torch.tensor([LOWEST, LOWEST + 1]), torch.tensor([1, -1])
    assert lib.read(lib.div_Tensor_mode(dividend, divisor, "trunc")).tolist() == [LOWEST, 2**63 - 1]
    narrow = torch.tensor([-(2**31)])
    assert lib.read(lib.div_Scalar_mode(narrow, -1, "trunc")).tolist() == [2**31]
    padded = (torch.randn(5, 1, 3).log_softmax(2), torch.tensor([[1, 2, -100]]), [5], [2])
    torch.testing.assert_close(lib.read(lib.ctc_loss_IntList(*padded)), ctc_loss(*padded))


@pytest.mark.parametrize("inference", [False, True])
def test_a_composite_operator_is_guarded_in_every_mode(lib, inference):
    lib.context_set_inference_mode(inference)
    with pytest.raises(TorchcError, match="linalg_matrix_power: n must be from"):
        lib.linalg_matrix_power(torch.eye(2), LOWEST)
    with pytest.raises(TorchcError, match="should not contain infs or NaNs"):
        lib.linalg_eigvals(torch.full((2, 2), math.nan))


def test_a_guarded_composite_operator_still_has_gradients(lib):
    matrix = torch.randn(3, 3, requires_grad=True)
    handle = lib.handle(matrix)
    lib.tensor_backward(lib.sum(lib.linalg_matrix_power(handle, 3)))
    torch.linalg.matrix_power(matrix, 3).sum().backward()
    torch.testing.assert_close(lib.read(lib.tensor_grad(handle)), matrix.grad)


def test_the_median_along_an_expanded_dimension_is_right(lib):
    column = torch.tensor([[5.0], [1.0], [2.0]])
    values, _ = lib.read(lib.median_dim(column.expand(3, 3), 1))
    assert values.tolist() == [5, 1, 2]


def test_strided_ctc_targets_give_the_loss_of_dense_ones(lib):
    scores, targets = torch.randn(6, 2, 5).log_softmax(2), torch.tensor([1, 4, 2, 4, 3, 4, 1, 4])
    loss = lib.read(lib.ctc_loss_IntList(scores, targets[::2], [6, 6], [2, 2]))
    torch.testing.assert_close(loss, ctc_loss(scores, targets[::2].clone(), [6, 6], [2, 2]))


def test_rrelu_resizes_an_empty_out(lib):
    slope = {"lower": 0.5, "upper": 0.5, "training": True}
    values = torch.tensor([-2.0, 3.0])
    result = lib.rrelu_with_noise_out(values, torch.empty(2), **slope, out=torch.empty(0))
    assert lib.read(result).tolist() == [-1, 3]


def test_sparse_invariants_are_checked_by_default(lib):
    assert lib.runtime_are_sparse_invariants_checked()
    with pytest.raises(TorchcError, match="size is inconsistent with indices"):
        lib.sparse_coo_tensor_indices_size(torch.tensor([[0, 9]]), torch.ones(2), [3])
    with pytest.raises(TorchcError, match="col_indices"):
        rows, columns = torch.tensor([0, 1]), torch.tensor([9])
        lib.sparse_csr_tensor_crow_col_value_size(rows, columns, torch.ones(1), [1, 3])
    with pytest.raises(TorchcError, match="must not decrease"):
        rows = torch.tensor([0, 2**40, 1])
        lib.sparse_csr_tensor_crow_col_value_size(rows, torch.tensor([0]), torch.ones(1), [2, 3])


@pytest.mark.parametrize("bad", [4, -1, LOWEST, 2**63 - 1])
@pytest.mark.parametrize("place", [0, -1])
def test_one_bad_index_among_many_is_found(lib, place, bad):
    indices = torch.full((100_001,), 3)
    indices[place] = bad
    with pytest.raises(TorchcError, match=rf"(index|indices).*{bad}"):
        lib.sparse_coo_tensor_indices_size(indices[None], indices.float(), [4])
    indices, images = indices.view(-1, 1, 1), torch.ones(len(indices), 2, 2)
    with pytest.raises(TorchcError, match=f"indices must be from 0 to 3, not {bad}"):
        lib.adaptive_max_pool2d_backward(indices.float(), images, indices)


@pytest.mark.parametrize("dtype", [torch.complex64, torch.complex128])
def test_eigvals_looks_at_every_part_of_every_element(lib, dtype):
    matrix = torch.eye(3, dtype=dtype)
    matrix[2, 2] = complex(1, math.inf)
    for view in (matrix, matrix.T, matrix[1:, 1:]):
        with pytest.raises(TorchcError, match="should not contain infs or NaNs"):
            lib.linalg_eigvals(view)
    assert lib.read(lib.linalg_eigvals(matrix[:2, :2])).tolist() == [1, 1]


def test_a_valid_sparse_tensor_keeps_its_gradient(lib):
    values = lib.handle(torch.tensor([2.0, 3.0], requires_grad=True))
    sparse = lib.sparse_coo_tensor_indices_size(torch.tensor([[2, 0]]), values, [3])
    lib.tensor_backward(lib.to_dense(sparse), torch.tensor([5.0, 6.0, 7.0]))
    assert lib.read(lib.tensor_grad(values)).tolist() == [7, 5]
