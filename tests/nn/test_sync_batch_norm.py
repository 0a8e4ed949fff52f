from concurrent.futures import ThreadPoolExecutor

import torch
from harness.loopback import LOOPBACK, free_port
from harness.remote import Remote
from torch import nn


def test_two_ranks_normalize_as_one_batch_would():
    torch.manual_seed(0)
    batch = (torch.randn(5, 3, 4) + 10).requires_grad_()
    upstream = torch.randn(5, 3, 4)
    shares = [slice(0, 1), slice(1, 5)]
    port = free_port()

    def run_rank(rank):
        with Remote() as lib:
            group = lib.process_group_new(LOOPBACK, port, rank, 2, timeout=120)
            layer = lib.nn_SyncBatchNorm(3, process_group=group)
            share = lib.handle(batch[shares[rank]])
            output = lib.module_forward(layer, share)
            leaves = [share, *lib.module_parameters(layer)]
            gradients = lib.autograd_grad([output], leaves, [upstream[shares[rank]]])
            lib.process_group_barrier(group)
            printed = lib.module_repr(layer)
            return printed, lib.read(lib.module_state_dict(layer)), *lib.read([output, *gradients])

    with ThreadPoolExecutor() as pool:
        printed, states, outputs, *gradients = zip(*pool.map(run_rank, range(2)), strict=True)

    whole = nn.SyncBatchNorm(3)
    expected = whole(batch)
    expected.backward(upstream)
    assert printed[0] == repr(whole)
    torch.testing.assert_close(states, (dict(whole.state_dict()),) * 2)
    torch.testing.assert_close(torch.cat(outputs), expected)
    torch.testing.assert_close(
        [torch.cat(gradients[0]), sum(gradients[1]), sum(gradients[2])],
        [batch.grad, whole.weight.grad, whole.bias.grad],
        rtol=1e-4,
        atol=1e-4,
    )
