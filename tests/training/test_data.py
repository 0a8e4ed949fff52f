import itertools

import pytest
import torch
from harness.errors import fails
from torch.utils.data import DataLoader, DistributedSampler, Subset, TensorDataset, random_split
from training.twin import assert_same


def generators(lib, seed):
    ours = lib.generator_new()
    lib.generator_manual_seed(ours, seed)
    return torch.Generator().manual_seed(seed), ours


def epoch_of(lib, sampler):
    return list(iter(lambda: lib.sampler_next(sampler), None))


@pytest.mark.parametrize(
    ("length", "shuffle", "drop_last", "own_generator"),
    list(itertools.product([3, 12, 14], *[[False, True]] * 3)),
)
def test_the_order_and_the_random_stream_are_pythons(
    lib, length, shuffle, drop_last, own_generator
):
    torch.manual_seed(3)
    lib.random_manual_seed(3)
    python, ours = generators(lib, 5) if own_generator else (None, None)
    options = {"batch_size": 4, "shuffle": shuffle, "drop_last": drop_last}
    loader = DataLoader(range(length), generator=python, **options)
    sampler = lib.data_Sampler(length, generator=ours, **options)
    assert lib.sampler_length(sampler) == len(loader)
    for _ in range(2):
        assert epoch_of(lib, sampler) == [batch.tolist() for batch in loader]
        # An epoch that is left early.
        lib.sampler_begin_epoch(sampler)
        assert lib.sampler_next(sampler) == next((batch.tolist() for batch in loader), None)
        if len(loader) > 0:
            lib.sampler_begin_epoch(sampler)
    assert epoch_of(lib, sampler) == [batch.tolist() for batch in loader]
    assert_same(lib.read(lib.rand([2])), torch.rand(2))


@pytest.mark.parametrize(
    ("length", "shuffle", "padded"), list(itertools.product([1, 9, 11], *[[False, True]] * 2))
)
def test_shards_are_those_of_distributed_sampler(lib, length, shuffle, padded):
    for rank in range(3):
        python = DistributedSampler(range(length), 3, rank, shuffle, 7, drop_last=not padded)
        ours = lib.data_Sampler(
            length, 2, shuffle, num_replicas=3, rank=rank, seed=7, pad_shards=padded
        )
        for epoch in (0, 1, 40):
            python.set_epoch(epoch)
            if epoch == 40:
                lib.sampler_set_epoch(ours, epoch)
            assert list(itertools.chain(*epoch_of(lib, ours))) == list(python)


@pytest.mark.parametrize("lengths", [[20, 3], [0.8, 0.2], [0.34, 0.33, 0.33], [0, 23]])
def test_a_loader_over_a_split_gives_pythons_batches(lib, lengths):
    tensors = [torch.randn(23, 2, 3), torch.arange(23)]
    python, ours = generators(lib, 1)
    expected = random_split(range(23), lengths, python)
    parts = lib.data_random_split(23, lengths, ours)
    assert [part.tolist() for part in lib.read(parts)] == [part.indices for part in expected]

    subset = Subset(TensorDataset(*tensors), expected[-1].indices)
    loader = lib.data_DataLoader(tensors, 2, True, generator=ours, indices=parts[-1])
    for take in (lib.data_loader_next, lib.data_loader_next_pair):
        for batch in DataLoader(subset, 2, True, generator=python):
            assert_same(lib.read(take(loader)), batch)
        assert take(loader) in (None, (None, None))


def test_changing_a_batch_leaves_the_data_alone(lib):
    data = lib.ones([4])
    lib.zero_(lib.data_loader_next(lib.data_DataLoader([data], 4))[0])
    assert lib.read(data).tolist() == [1] * 4


@pytest.mark.parametrize("taken", range(6))
@pytest.mark.parametrize("sharded", [False, True])
def test_a_sampler_resumes_where_it_was(lib, taken, sharded):
    def make(seed):
        if sharded:
            return lib.data_Sampler(19, 4, True, num_replicas=2, rank=1)
        return lib.data_Sampler(10, 4, True, generator=generators(lib, seed)[1])

    first, second = make(1), make(2)
    for _ in range(taken):
        lib.sampler_next(first)
    lib.sampler_load_state_dict(second, lib.read(lib.sampler_state_dict(first)))
    lib.sampler_begin_epoch(second)
    for _ in range(3):
        assert epoch_of(lib, second) == epoch_of(lib, first)


def test_a_state_that_does_not_fit_changes_nothing(lib):
    sampler = lib.data_Sampler(6, 2)
    lib.sampler_next(sampler)
    state = lib.read(lib.sampler_state_dict(sampler)) | {"position": 0}
    for change, kind, match in [
        ({"length": 7}, "value", "7 samples"),
        ({"position": 99}, "value", "position"),
        ({"order": torch.arange(1, 7)}, "index", "order holds 6"),
        ({"order": torch.arange(3)}, "value", "shard of 3"),
        ({"generator": torch.get_rng_state()}, "value", "with a generator"),
    ]:
        with fails(kind, match):
            lib.sampler_load_state_dict(sampler, state | change)
    assert epoch_of(lib, sampler) == [[2, 3], [4, 5]]


def test_bad_arguments_are_named(lib):
    data = lib.ones([4])
    for tensors, options, kind, match in [
        ([], {}, "value", "tensors is empty"),
        ([data, torch.ones(3)], {}, "value", "tensor 1 has 3 rows"),
        ([data], {"batch_size": 0}, "value", "batch_size"),
        ([data], {"indices": torch.tensor([4])}, "index", "indices holds 4"),
        ([data], {"indices": torch.tensor([True])}, "type", "indices"),
        ([data], {"num_replicas": 2, "rank": 2}, "value", "rank"),
        ([data], {"seed": 1}, "value", "pass a generator"),
    ]:
        with fails(kind, match):
            lib.data_DataLoader(tensors, **options)
    for lengths in ([3, 3], [0.5, 0.6], [1.5, 3.5], [-1, 6], []):
        with fails("value", "lengths"):
            lib.data_random_split(5, lengths)
