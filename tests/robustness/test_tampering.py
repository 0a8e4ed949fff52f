"""What a kernel trusts can be changed through another tensor. That must end in an error."""

import re

import pytest
import torch
from harness.data import TorchcError
from harness.errors import fails
from robustness.tampering import INDEX_PARTS

FAR = 2**40
MATRIX = torch.tensor([[1.0, 0, 2, 0], [0, 3, 0, 0], [0, 0, 0, 4], [5, 0, 6, 0]])


@pytest.mark.parametrize("kind", ["sparse", "saved", "alias", "overlap"])
def test_a_seeded_part_of_the_sweep_finds_nothing(run, kind):
    printed = run("edge_sweep", "--tamper", kind, "--calls-each", "12")
    assert int(re.search(r"(\d+) calls, 0 crashed", printed)[1]) > 9000


@pytest.mark.parametrize("by_name", [False, True])
def test_an_out_needs_memory_of_its_own(lib, by_name):
    def pad(images, out):
        if by_name:
            return lib.dispatch_call("replication_pad2d.out", (images, [40] * 4), {"out": out})
        return lib.replication_pad2d_out(images, [40] * 4, out)

    images = lib.handle(torch.ones(9, 2, 2))
    for strides in ([0, 0, 0], [1, 1, 1]):
        with fails("runtime", "out: .* its elements share memory"):
            pad(images, lib.as_strided(torch.zeros(200), [9, 82, 82], strides))
    assert lib.read(pad(images, torch.zeros(9, 82, 82))).eq(1).all()
    assert lib.info(pad(images, images))["shape"] == (9, 82, 82)


def test_an_input_can_be_the_out_but_one_tensor_cannot_be_two(lib):
    numbers = lib.handle(torch.tensor([3, 1, 2]))
    assert lib.read(lib.cumsum_out(numbers, 0, None, numbers)).tolist() == [3, 4, 6]
    with fails("runtime", "indices: one tensor cannot take two results"):
        lib.sort_values(torch.tensor([1, 0]), -1, False, numbers, numbers)


def sparse(lib, layout):
    blocks = [2, 2] if layout in ("sparse_bsr", "sparse_bsc") else None
    return lib.to_sparse(MATRIX, getattr(torch, layout), blocks)


def uses(lib, tensor):
    yield lambda: lib.read(tensor)
    yield lambda: lib.to_dense(tensor)
    yield lambda: lib.to_sparse(lib.clone(tensor))
    yield lambda: lib.dispatch_call("mul.Tensor", (tensor, tensor))


@pytest.mark.parametrize("bad", [FAR, -1, 5])
@pytest.mark.parametrize(
    ("layout", "part"), [(layout, part) for layout, parts in INDEX_PARTS.items() for part in parts]
)
def test_bad_sparse_indices_are_refused_until_they_are_mended(lib, layout, part, bad):
    tensor = sparse(lib, layout)
    indices = getattr(lib, part)(tensor)
    good = lib.read(indices)
    lib.set_item(lib.data(indices), (..., 1), bad if layout == "sparse_coo" else bad * 2)
    for use in uses(lib, tensor):
        with fails("runtime", "a sparse tensor's .*indices must"):
            use()
    lib.copy_(getattr(lib, part)(tensor), good)
    assert lib.read(tensor).equal(MATRIX)


def test_valid_indices_take_effect_even_out_of_order(lib):
    tensor = sparse(lib, "sparse_coo")
    indices = torch.tensor([[3, 0, 3, 0, 3, 0], [1, 1, 1, 2, 0, 2]])
    lib.copy_(lib.indices(tensor), indices)
    wanted = torch.zeros(4, 4).index_put_(tuple(indices), torch.arange(1.0, 7), accumulate=True)
    assert lib.read(lib.to_sparse_csr(tensor)).equal(wanted)
    assert lib.read(lib.mm(tensor, torch.eye(4))).equal(wanted)


CHANGES = {
    "filled": lambda lib, part: lib.fill__Scalar(part, FAR),
    "resized": lambda lib, part: lib.resize_(part, [0]),
    "emptied": lambda lib, part: lib.set_(part),
    "retyped": lambda lib, part: lib.set_data(part, lib.to_dtype(part, torch.int8)),
    "expanded": lambda lib, part: lib.set_data(part, torch.zeros(1).long().expand(2)),
}


@pytest.mark.parametrize(
    ("place", "change"),
    [(place, change) for place in (0, 1) for change in CHANGES] + [(2, "resized"), (2, "retyped")],
)
def test_a_constructors_arguments_stay_checked(lib, place, change):
    parts = [lib.handle(torch.tensor(items)) for items in ([0, 2], [0, 2], [1.0, 2.0])]
    tensor = lib.sparse_csr_tensor_crow_col_value_size(*parts, [1, 3], {"dtype": torch.float32})
    CHANGES[change](lib, parts[place])
    with fails("runtime", "a sparse tensor's"):
        lib.mm(tensor, torch.ones(3, 2))


def test_an_unchecked_sparse_tensor_is_still_refused_by_operators(lib):
    lib.runtime_set_sparse_invariants_checked(False)
    try:
        tensor = lib.sparse_coo_tensor_indices_size(torch.tensor([[FAR]]), torch.ones(1), [3])
    finally:
        lib.runtime_set_sparse_invariants_checked(True)
    with fails("runtime", f"indices must be from 0 to 2, not {FAR}"):
        lib.to_dense(tensor)


def test_a_call_cannot_write_the_indices_that_it_follows(lib):
    indices = lib.handle(torch.tensor([[1, 0]]))
    options = {"dtype": torch.int64}
    tensor = lib.sparse_coo_tensor_indices_size(indices, torch.tensor([FAR, FAR]), [2], options)
    with fails("runtime", "must not share memory with a sparse tensor's indices"):
        lib.add__Tensor(lib.select_int(indices, 0, 0), tensor)
    places, ones = lib.handle(torch.zeros(1, 2, 2).long()), torch.ones(1, 2, 2).double()
    with fails("runtime", "grad_input must not share memory with indices"):
        alias = lib.view_dtype(places, torch.float64)
        lib.adaptive_max_pool2d_backward_grad_input(ones, ones, places, alias)


@pytest.mark.parametrize("part", ["size", "strides", "storage_offsets"])
@pytest.mark.parametrize("bad", [FAR, -1])
def test_a_nested_tensors_sizes_stay_checked(lib, part, bad):
    nested = lib.dispatch_call("_nested_tensor_from_tensor_list", ([torch.ones(2), torch.ones(3)],))
    assert lib.read(lib.to_padded_tensor(nested, 0)).tolist() == [[1, 1, 0], [1, 1, 1]]
    lib.fill__Scalar(lib.dispatch_call(f"_nested_tensor_{part}", (nested,)), bad)
    with fails("runtime", "nested tensor"):
        lib.to_padded_tensor(nested, 0)


def pooled(name, *arguments, rank):
    def forward(lib):
        images = lib.handle(torch.rand(1, 1, *[4] * rank, requires_grad=True))
        return getattr(lib, name)(images, *arguments)

    return forward


def bagged(place, mode=0, weighted=False):
    def forward(lib):
        table = lib.handle(torch.rand(3, 2, requires_grad=not weighted))
        given = [lib.handle(torch.tensor(items)) for items in ([0, 2, 1], [0, 1])]
        weights = lib.handle(torch.rand(3, requires_grad=True)) if weighted else None
        results = lib.embedding_bag(table, *given, False, mode, False, weights)
        return results[0], [*given, *results[1:]][place]

    return forward


def scored(name, scores, targets, *arguments):
    def forward(lib):
        given = lib.handle(torch.ones(targets).long())
        leaf = lib.handle(torch.rand(scores, requires_grad=True))
        return getattr(lib, name)(leaf, given, *arguments), given

    return forward


def segmented(lib):
    lengths = lib.handle(torch.tensor([1, 3]))
    return lib.segment_reduce(
        lib.handle(torch.rand(4, requires_grad=True)), "sum", lengths
    ), lengths


SAVED = {
    "max_pool1d": pooled("max_pool1d_with_indices", [2], rank=1),
    "max_pool2d": pooled("max_pool2d_with_indices", [2], rank=2),
    "max_pool3d": pooled("max_pool3d_with_indices", [2], rank=3),
    "adaptive1d": pooled("adaptive_max_pool1d", [2], rank=1),
    "adaptive2d": pooled("adaptive_max_pool2d", [2], rank=2),
    "adaptive3d": pooled("adaptive_max_pool3d", [2], rank=3),
    "fractional2d": pooled("fractional_max_pool2d", [2], [2], torch.rand(1, 1, 2), rank=2),
    "fractional3d": pooled("fractional_max_pool3d", [2], [2], torch.rand(1, 1, 3), rank=3),
    "sort": pooled("sort", rank=1),
    "topk": pooled("topk", 2, rank=1),
    "cummax": pooled("cummax", 2, rank=1),
    "unpool": scored("max_unpool2d", (1, 2, 2), (1, 2, 2), [4, 4]),
    "bag indices": bagged(0),
    "bag of each index": bagged(2, mode=1),
    "bag maxima": bagged(4, mode=2),
    "weighted bag indices": bagged(0, weighted=True),
    "nll_loss": scored("nll_loss", (2, 3), (2,)),
    "nll_loss unreduced": scored("nll_loss", (2, 3), (2,), None, 0),
    "nll_loss2d unreduced": scored("nll_loss2d", (1, 3, 2, 2), (1, 2, 2), None, 0),
    "multi_margin_loss": scored("multi_margin_loss", (2, 3), (2,)),
    "ctc_loss": scored("ctc_loss_IntList", (5, 1, 3), (1, 2), [5], [2]),
    "segment_reduce": segmented,
}


@pytest.mark.parametrize("bad", [FAR, -FAR])
@pytest.mark.parametrize("case", SAVED)
def test_saved_indices_are_checked_in_the_backward_pass(lib, case, bad):
    output, indices = SAVED[case](lib)
    loss = lib.sum(output)
    lib.tensor_backward(loss, retain_graph=True)
    lib.fill__Scalar(lib.data(indices), bad)
    with pytest.raises(TorchcError, match=r"must be from|out of (bounds|range)"):
        lib.tensor_backward(loss)


@pytest.mark.parametrize(
    "data", [torch.ones(1, 1), torch.ones(2, 3).double(), torch.ones(1).expand(2, 3)]
)
def test_saved_data_can_be_replaced_only_by_its_like(lib, data):
    leaf = lib.handle(torch.ones(2, 3, requires_grad=True))
    loss = lib.sum(lib.square(leaf))
    lib.set_data(leaf, torch.full((2, 3), 4.0))
    lib.tensor_backward(loss, retain_graph=True)
    assert lib.read(lib.tensor_grad(leaf)).eq(8).all()
    lib.set_data(leaf, data)
    with fails("runtime", "modified by an inplace operation"):
        lib.tensor_backward(loss)


def test_a_quantizer_keeps_the_shape_of_its_scales_and_a_clone_has_its_own(lib):
    scales, zeros = (
        lib.handle(torch.tensor([0.5, 0.25]).double()),
        lib.handle(torch.zeros(2).long()),
    )
    quantized = lib.quantize_per_channel(torch.ones(2), scales, zeros, 0, torch.qint8)
    clone = lib.clone(quantized)
    for given in (scales, zeros, lib.q_per_channel_scales(quantized)):
        lib.set_(given)
    assert lib.read(lib.dequantize_self(quantized)).tolist() == [1, 1]
    lib.fill__Scalar(lib.q_per_channel_scales(quantized), 1)
    lib.fill__Scalar(lib.q_per_channel_zero_points(quantized), 1)
    assert lib.read(lib.dequantize_self(quantized)).tolist() == [1, 3]
    assert lib.read(lib.dequantize_self(clone)).tolist() == [1, 1]


def test_an_optimizers_counter_cannot_be_emptied(lib):
    parameter = lib.handle(torch.ones(2, requires_grad=True))
    lib.tensor_set_grad(parameter, torch.ones(2))
    optimizer = lib.optim_Adam([parameter])
    lib.optimizer_step(optimizer)
    lib.set_(lib.optimizer_state_dict(optimizer)["state"][0]["step"])
    with fails("value", "'step' must hold one number, not 0"):
        lib.optimizer_step(optimizer)


@pytest.mark.filterwarnings("ignore:.*torch.jit")
@pytest.mark.parametrize("is_exported", [False, True])
def test_copies_of_a_model_do_not_give_out_one_constant(lib, tmp_path, is_exported):
    constant = torch.tensor([1.0, 2.0])

    class Constants(torch.nn.Module):
        def forward(self, x):
            return x + 1, constant, constant[1:], torch.full((2,), 3.0)

    path, arguments = str(tmp_path / "model.pt2"), (torch.ones(1),)
    if is_exported:
        torch.export.save(torch.export.export(Constants(), arguments), path)
    else:
        torch.jit.trace(Constants(), arguments).save(path)
    model = lib.model_load(path)
    lib.context_set_grad_enabled(False)
    lib.module_call(model, arguments)
    copy = lib.module_deep_copy(model)
    for _ in range(3):
        for result in lib.module_call(model, arguments):
            lib.zero_(result)
    results = lib.read(lib.module_call(copy, arguments))
    assert [result.tolist() for result in results] == [[2], [1, 2], [2], [3, 3]]
