import json
import subprocess
import sys

import pytest
import torch
from harness.data import BUILD, ROOT
from harness.errors import fails
from harness.loopback import LOOPBACK, free_port
from harness.ranks import join, on_both, python_rank
from harness.remote import Remote
from safetensors.torch import load_file
from torch import nn


def batch(rank, step=0):
    return torch.randn(4, 3, generator=torch.Generator().manual_seed(10 * step + rank))


def normalized(lib):
    return lib.nn_Sequential([lib.nn_Linear(3, 3), lib.nn_BatchNorm1d(3), lib.nn_Linear(3, 1)])


def normalized_in_python():
    return nn.Sequential(nn.Linear(3, 3), nn.BatchNorm1d(3), nn.Linear(3, 1))


def gradients(lib, module):
    found = map(lib.tensor_grad, lib.module_parameters(module))
    return [lib.read(gradient and lib.to_dense(gradient)) for gradient in found]


def test_data_parallel_starts_alike_and_averages(ranks):
    def run(rank, lib, group):
        lib.random_manual_seed(rank)
        layer = lib.nn_Linear(2, 1, bias=False)
        parallel = lib.distributed_DistributedDataParallel(layer, group)
        (weight,) = lib.module_parameters(layer)
        gradients = []
        for sync in (False, True):
            lib.distributed_set_gradient_sync(parallel, sync)
            lib.tensor_backward(
                lib.sum(lib.module_forward(parallel, torch.tensor([1.0, 4 * rank])))
            )
            gradients += lib.read(lib.tensor_grad(weight)).tolist()
        return lib.read(weight).tolist(), gradients

    first, second = on_both(run, *ranks)
    assert first[0] == second[0]
    assert (first[1], second[1]) == ([[1, 0], [2, 4]], [[1, 4], [2, 4]])


def test_two_forwards_share_a_backward_through_buffers(ranks):
    theirs = normalized_in_python()

    def run(rank, lib, group):
        ours = normalized(lib)
        lib.module_load_state_dict(ours, theirs.state_dict())
        parallel = lib.distributed_DistributedDataParallel(ours, group)
        outputs = [lib.module_forward(parallel, batch(rank, step)) for step in range(2)]
        lib.tensor_backward(lib.sum(lib.mul_Tensor(*outputs)))
        return gradients(lib, ours)

    results = on_both(run, *ranks)
    sum((theirs(batch(rank)) * theirs(batch(rank, 1))).sum() / 2 for rank in range(2)).backward()
    torch.testing.assert_close(results, [[p.grad for p in theirs.parameters()]] * 2)


@pytest.mark.parametrize("init_sync", [True, False])
@pytest.mark.parametrize("forward_sync", [True, False])
def test_buffers_are_copied_when_asked(ranks, init_sync, forward_sync):
    def run(rank, lib, group):
        layer, mark = lib.nn_Linear(3, 1), lib.handle(torch.tensor(rank))
        lib.module_register_buffer(layer, "mark", mark)
        parallel = lib.distributed_DistributedDataParallel(
            layer, group, forward_sync_buffers=forward_sync, init_sync=init_sync
        )
        at_first = lib.item(mark)
        lib.fill__Scalar(mark, rank)
        lib.module_forward(parallel, batch(rank))
        return at_first, lib.item(mark)

    assert on_both(run, *ranks) == [(0, 0), (int(not init_sync), int(not forward_sync))]


def test_an_output_that_the_loss_leaves_out_is_unused(ranks):
    def run(rank, lib, group):
        heads = [lib.nn_Linear(3, 1, bias=False) for _ in range(3)]
        model = lib.nn_ModuleList(heads)
        lib.module_set_forward(
            model, lambda *_: {n: lib.module_forward(heads[n], batch(rank)) for n in range(2)}
        )
        parallel = lib.distributed_DistributedDataParallel(
            model, group, find_unused_parameters=True
        )
        for _ in range(2):
            lib.tensor_backward(lib.sum(lib.module_call(parallel, ())[rank]))
        return gradients(lib, model)

    expected = [*(batch(rank).sum(0, keepdim=True) for rank in range(2)), None]
    torch.testing.assert_close(on_both(run, *ranks), [expected] * 2)


def test_sparse_gradients_are_averaged(ranks):
    def run(rank, lib, group):
        table = lib.nn_Embedding(3, 1, sparse=True)
        parallel = lib.distributed_DistributedDataParallel(table, group)
        for _ in range(2):
            lib.module_zero_grad(table)
            lib.tensor_backward(lib.sum(lib.module_forward(parallel, torch.tensor([rank, 1]))))
        return gradients(lib, table)[0].tolist()

    assert on_both(run, *ranks) == [[[0.5], [1.5], [0]]] * 2


def with_buffer(lib, size):
    layer = lib.nn_Linear(3, 1)
    lib.module_register_buffer(layer, "kept", torch.ones(size))
    return layer


@pytest.mark.parametrize(
    ("make", "settings", "cause"),
    [
        (lambda lib: with_buffer(lib, 900), {}, r"buffer 0 float32\[900\]"),
        (lambda lib: lib.nn_Linear(3, 1), {}, "of 2 tensors"),
        (lambda lib: with_buffer(lib, 1), {"find_unused_parameters": True}, "find_unused=true"),
    ],
)
def test_modules_that_differ_are_an_error_on_both_ranks(ranks, make, settings, cause):
    def run(rank, lib, group):
        module = make(lib) if rank else with_buffer(lib, 1)
        with fails("distributed", cause):
            lib.distributed_DistributedDataParallel(module, group, **(settings if rank else {}))
        return len(lib.process_group_all_gather(group, torch.ones(1)))

    assert on_both(run, *ranks) == [2, 2]


def test_gradients_that_would_be_laid_out_differently_are_an_error_on_both_ranks(ranks):
    def run(rank, lib, group):
        with fails("distributed", "sparse"):
            lib.distributed_DistributedDataParallel(lib.nn_Embedding(3, 2, sparse=rank == 1), group)
        layer = lib.nn_Conv2d(2, 2, 2)
        lib.module_to(layer, memory_format=torch.channels_last if rank else None)
        with fails("distributed", r"strides \[8, 1, 4, 2\]"):
            lib.distributed_DistributedDataParallel(layer, group)
        layers = [lib.nn_Linear(2, 2, bias=False) for _ in range(2)]
        lib.module_requires_grad_(layers[rank], False)
        with fails("distributed", "frozen parameter 0"):
            lib.distributed_DistributedDataParallel(lib.nn_Sequential(layers), group)

    on_both(run, *ranks)


def test_buffers_that_are_never_sent_may_differ(ranks):
    def run(rank, lib, group):
        parallel = lib.distributed_DistributedDataParallel(
            with_buffer(lib, 1 + rank), group, forward_sync_buffers=False, init_sync=False
        )
        lib.tensor_backward(lib.sum(lib.module_forward(parallel, batch(rank))))
        return gradients(lib, parallel)[1].item()

    assert on_both(run, *ranks) == [4, 4]


def test_a_capture_is_refused_and_training_goes_on(ranks):
    def run(rank, lib, group):
        layer = lib.nn_Linear(3, 1, bias=False)
        parallel = lib.distributed_DistributedDataParallel(layer, group)

        def step(inputs):
            lib.tensor_backward(lib.sum(lib.module_forward(parallel, inputs)))

        with fails("runtime", "DistributedDataParallel's forward cannot be captured"):
            lib.capture_run(lib.capture_new(step), (batch(rank),))
        step(batch(rank))
        return gradients(lib, layer)

    expected = [(batch(0) + batch(1)).sum(0, keepdim=True) / 2]
    torch.testing.assert_close(on_both(run, *ranks), [expected] * 2)


@pytest.mark.parametrize("dies", [True, False])
def test_a_peer_that_dies_or_stalls_fails_the_backward_and_later_forwards(dies):
    def wrap(_, lib, group):
        return lib.distributed_DistributedDataParallel(lib.nn_Linear(3, 1), group)

    with Remote() as first, Remote() as second:
        parallel, _ = on_both(wrap, (first, second), join((first, second), timeout=3))
        loss = first.sum(first.module_forward(parallel, batch(0)))
        if dies:
            second.process.kill()
        with fails("distributed"):
            first.tensor_backward(loss)
        with fails("distributed"):
            first.module_forward(parallel, batch(0))


PYTHON_RANK = """
from torch import nn
model = nn.Sequential(nn.Linear(3, 3), nn.BatchNorm1d(3), nn.Linear(3, 1))
parallel = nn.parallel.DistributedDataParallel(model)
optimizer = torch.optim.SGD(model.parameters(), 0.1)
for step in range(3):
    optimizer.zero_grad()
    parallel(torch.eye(3) * step).square().sum().backward()
    optimizer.step()
print(nn.utils.parameters_to_vector(model.parameters()).tolist())
"""


def test_a_python_rank_trains_the_same_model(lib):
    with python_rank(PYTHON_RANK) as (port, python):
        group = lib.process_group_new(LOOPBACK, port, 0, 2, timeout=120)
        parallel = lib.distributed_DistributedDataParallel(normalized(lib), group)
        optimizer = lib.optim_SGD(lib.module_parameters(parallel), 0.1)
        for step in range(3):
            lib.optimizer_zero_grad(optimizer)
            lib.tensor_backward(lib.sum(lib.square(lib.module_forward(parallel, batch(0, step)))))
            lib.optimizer_step(optimizer)
        ours = torch.cat([p.flatten() for p in lib.read(lib.module_parameters(parallel))])
        theirs = json.loads(python.communicate()[0].splitlines()[-1])
        torch.testing.assert_close(ours, torch.tensor(theirs))


def test_torchrun_ends_with_the_weights_of_one_process(tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    digits = [BUILD / "bin/digits", ROOT / "examples/data/digits.safetensors"]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--no-python", "--nproc-per-node=2"]
    meeting = [f"--master-addr={LOOPBACK}", f"--master-port={free_port()}"]

    def weights(epochs, *launcher):
        subprocess.run([*launcher, *digits, tmp_path / "weights", str(epochs)], check=True)
        return [tensor.clone() for _, tensor in sorted(load_file(tmp_path / "weights").items())]

    # Adam magnifies rounding in single weights, in Python too, so whole tensors are compared.
    for start, one, two in zip(
        weights(0), weights(1), weights(1, *torchrun, *meeting), strict=True
    ):
        assert (two - one).norm() < 0.02 * (one - start).norm()
