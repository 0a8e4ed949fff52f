"""PyTorch's NCCL group, over a stand-in for NCCL whose peers never answer."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from harness.errors import fails
from harness.loopback import LOOPBACK, free_port
from harness.ranks import join, on_both, python_rank
from harness.remote import Remote

CUDA = {"device": "cuda"}


def test_a_rank_that_reaches_the_store_but_not_the_nccl_group_is_an_error(lib):
    port = free_port()
    with ThreadPoolExecutor() as threads:
        client = threads.submit(torch.distributed.TCPStore, LOOPBACK, port, 2)
        with fails("distributed", "did not join.*cpu:gloo,cuda:nccl"):
            lib.process_group_new(LOOPBACK, port, 0, 2, "nccl", 5)
        client.result()


def test_nccl_ranks_that_differ_or_die_are_found_before_nccl_waits_for_them():
    def differ(rank, lib, group):
        with fails("distributed", "calls differ"):
            lib.process_group_all_reduce(group, lib.ones([rank + 1], options=CUDA))
        with fails("distributed", "on cpu"):
            lib.process_group_all_reduce(group, lib.ones([1], options=CUDA if rank else None))

    with Remote() as first, Remote() as second:
        groups = join((first, second), backend="nccl")
        on_both(differ, (first, second), groups)
        second.process.kill()
        with fails("distributed"):
            first.process_group_all_reduce(groups[0], first.ones([1], options=CUDA))


@pytest.mark.parametrize(
    "finish",
    [
        lambda lib, _, output: lib.tensor_backward(output),
        lambda lib, group, output: lib.process_group_all_reduce(group, output),
    ],
)
@pytest.mark.parametrize("trouble", [{}, {"STAND_IN_NO_PEER": "1"}])
def test_a_backward_or_a_call_that_nccl_never_finishes_is_an_error(finish, trouble):
    def run(rank, lib, group):
        layer = lib.nn_Linear(2, 1, options=CUDA)
        parallel = lib.distributed_DistributedDataParallel(layer, group, init_sync=False)
        output = lib.module_forward(parallel, lib.ones([2], options=CUDA))
        with fails("distributed", "time"):
            finish(lib, group, output)
        with fails("distributed", "group has failed"):
            lib.module_forward(parallel, output)
        lib.reset()

    with Remote(**trouble) as first, Remote(**trouble) as second:
        on_both(run, (first, second), join((first, second), 3, "nccl"))


def test_a_python_rank_that_joins_and_leaves_is_an_error():
    with (
        Remote(STAND_IN_NO_PEER="1") as lib,
        python_rank(backend="cpu:gloo,cuda:nccl") as (port, python),
    ):
        group = lib.process_group_new(LOOPBACK, port, 0, 2, "nccl", 15)
        assert python.wait() == 0
        with fails("distributed", "NCCL timeout"):
            lib.process_group_all_reduce(group, lib.ones([1], options=CUDA))
