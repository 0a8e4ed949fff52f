from pathlib import Path

import pytest
import torch
from harness.data import TorchcError
from harness.errors import fails
from harness.loopback import LOOPBACK, free_port
from harness.ranks import join, on_both, python_rank
from harness.remote import Remote


@pytest.mark.parametrize(
    ("op", "expected"),
    [("sum", [4, 6]), ("avg", [2, 3]), ("product", [3, 8]), ("min", [1, 2]), ("max", [3, 4])],
)
def test_all_reduce_of_a_strided_view(ranks, op, expected):
    def run(rank, lib, group):
        whole = lib.handle(torch.tensor([1.0 + 2 * rank, 9, 2 + 2 * rank]))
        lib.process_group_all_reduce(group, lib.get_item(whole, slice(None, None, 2)), op)
        return lib.read(whole).tolist()

    assert on_both(run, *ranks) == [[expected[0], 9, expected[1]]] * 2


def test_the_other_collectives(ranks):
    def run(rank, lib, group):
        mine = lib.handle(torch.tensor([rank + 1j, 5]))
        gathered = lib.read(lib.process_group_all_gather(group, mine))
        parts = [torch.tensor([10 * rank]), torch.tensor([rank + 1])]
        scattered = lib.read(lib.process_group_reduce_scatter(group, parts))
        lib.process_group_broadcast(group, mine, 1)
        lib.process_group_barrier(group)
        note = lib.handle(torch.tensor(7 * rank))
        (lib.process_group_send if rank else lib.process_group_receive)(group, note, 1 - rank)
        return [t.tolist() for t in (*gathered, scattered, lib.read(mine), lib.read(note))]

    common = [[1j, 5], [1 + 1j, 5]]
    assert on_both(run, *ranks) == [[*common, [10], [1 + 1j, 5], 7], [*common, [3], [1 + 1j, 5], 7]]


def test_calls_that_differ_are_an_error_on_both_ranks(ranks):
    def run(rank, lib, group):
        tensor = torch.ones(4 + 400 * rank)
        with pytest.raises(TorchcError, match=r"all_reduce sum float32\[404\]"):
            lib.process_group_all_reduce(group, tensor)
        with pytest.raises(TorchcError, match=r"a message of float32\[404\]"):
            (lib.process_group_send if rank else lib.process_group_receive)(group, tensor, 1 - rank)
        return len(lib.process_group_all_gather(group, torch.ones(1)))

    assert on_both(run, *ranks) == [2, 2]


def test_nothing_listens_beyond_loopback(ranks):
    inodes = {
        str(link.readlink()).removeprefix("socket:[").rstrip("]")
        for lib in ranks[0]
        for link in Path(f"/proc/{lib.process.pid}/fd").iterdir()
    }
    rows = [
        row.split()
        for path in Path("/proc/net").glob("tcp*")
        for row in path.read_text().splitlines()
    ]
    listening = [row[1] for row in rows if row[3] == "0A" and row[9] in inodes]
    assert listening
    assert all(address.startswith("0100007F:") for address in listening)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [((1, 2, 2), "rank must be"), ((0, 0, 1), "port must be"), ((1, 0, 1, "mpi"), "backend must")],
)
def test_bad_settings_are_named(lib, settings, cause):
    with pytest.raises(TorchcError, match=cause):
        lib.process_group_new(LOOPBACK, *settings)


@pytest.mark.parametrize("rank", [0, 1])
def test_a_peer_that_never_joins_is_an_error(lib, rank):
    with fails("distributed"):
        lib.process_group_new(LOOPBACK, free_port(), rank, 2, timeout=0.5)


@pytest.mark.parametrize("dies", [True, False])
def test_a_peer_that_dies_or_stalls_is_an_error(dies):
    with Remote() as first, Remote() as second:
        group, _ = join((first, second), timeout=3)
        if dies:
            second.process.kill()
        with fails("distributed"):
            first.process_group_all_reduce(group, torch.ones(4))
        assert first.read(first.relu(torch.ones(1))).item() == 1


PYTHON_RANK = """
tensor = torch.tensor([10.0, 20.0])
dist.all_reduce(tensor)
print(tensor.tolist())
"""


def test_a_python_rank_shares_an_all_reduce(lib):
    with python_rank(PYTHON_RANK) as (port, python):
        group = lib.process_group_new(LOOPBACK, port, 0, 2, timeout=120)
        tensor = lib.handle(torch.tensor([1.0, 2.0]))
        lib.process_group_all_reduce(group, tensor)
        assert lib.read(tensor).tolist() == [11, 22]
        assert python.communicate()[0].endswith("[11.0, 22.0]\n")
