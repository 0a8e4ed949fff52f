"""`make test-cuda-host` runs these on the stand-in for CUDA, which has two devices of 2 GiB."""

import random
import subprocess
import sys

import pytest
import torch
from harness.data import LIBRARY
from harness.errors import fails
from harness.remote import Remote

CUDA = {"device": "cuda"}
MIB = 2**20


def launches(lib):
    return lib.request("run", "conformance.launches", "take_notes")


def place_of_a_launch(lib):
    launches(lib)
    lib.ones([2], options=CUDA)
    (launch,) = launches(lib)
    return " ".join(launch.split()[:2])


def allocate(lib, size, device="cuda"):
    return lib.empty_memory_format([size], options={"device": device, "dtype": torch.uint8})


def address_of_a_freed_block(lib, size, device="cuda", before_release=lambda _: None):
    # A request must recur for its block to be kept.
    lib.release(allocate(lib, size, device))
    tensor = allocate(lib, size, device)
    address = lib.info(tensor)["data"]
    before_release(tensor)
    lib.release(tensor)
    return address


def statistic(lib, name):
    return lib.cuda_memory_stats()[name]


def test_the_context_keeps_its_device_and_stream(lib):
    assert place_of_a_launch(lib) == "cuda:0 default"
    lib.context_set_device("cuda:1")
    assert place_of_a_launch(lib) == "cuda:1 default"
    lib.context_set_stream(lib.stream_new())
    assert place_of_a_launch(lib) == "cuda:1 side"
    lib.context_set_stream(None)
    assert place_of_a_launch(lib) == "cuda:1 default"
    lib.reset()
    assert place_of_a_launch(lib) == "cuda:0 default"


@pytest.mark.parametrize("size", [101, 4 * MIB + 1])
def test_a_freed_block_serves_the_same_request_without_libtorchs_allocator(lib, size):
    before = statistic(lib, "allocation.all.allocated")
    # Garbage collectors ask for the live bytes after each call.
    assert len({(address_of_a_freed_block(lib, size), lib.live_bytes()) for _ in range(5)}) == 1
    assert statistic(lib, "allocation.all.allocated") == before + 2


def test_a_freed_block_stays_with_its_stream_and_device(lib):
    addresses = [address_of_a_freed_block(lib, 100), address_of_a_freed_block(lib, 100, "cuda:1")]
    lib.context_set_stream(lib.stream_new())
    assert len({*addresses, address_of_a_freed_block(lib, 100)}) == 3


def test_a_block_that_another_stream_uses_is_left_to_libtorch(lib):
    side = lib.stream_new()
    launches(lib)
    address_of_a_freed_block(lib, 100, before_release=lambda it: lib.record_stream(it, side))
    assert launches(lib) == ["cuda:0 side event"]


def test_live_blocks_never_overlap_and_are_counted_exactly(lib):
    numbers, live = random.Random(0), {}
    streams = [None, lib.stream_new()]
    lib.cuda_empty_cache()
    before = statistic(lib, "requested_bytes.all.current")
    live_before = lib.live_bytes()
    for step in range(3000):
        if live and numbers.random() < len(live) / 40:
            lib.release(live.pop(numbers.choice(sorted(live))))
            continue
        size = numbers.choice([1, 512, 513, 70_000, MIB, 5 * MIB, 16 * MIB, 17 * MIB])
        lib.context_set_stream(numbers.choice(streams))
        tensor = allocate(lib, size)
        start = lib.info(tensor)["data"]
        assert all(start + size <= low or high <= start for low, high in live)
        live[start, start + size] = tensor
        assert lib.live_bytes() - live_before == sum(high - low for low, high in live)
        if step % 200 == 0:
            requested = statistic(lib, "requested_bytes.all.current") - before
            assert requested == sum(high - low for low, high in live)


def test_kept_blocks_add_little_to_the_peak(lib):
    lib.cuda_reset_peak_memory_stats()
    before = statistic(lib, "requested_bytes.all.current")
    for size in range(MIB, MIB + 200):
        address_of_a_freed_block(lib, size)
    assert statistic(lib, "requested_bytes.all.peak") - before <= 18 * MIB


def test_kept_blocks_are_given_back_before_memory_runs_out():
    with Remote() as lib:
        lib.reset()
        blocks = []
        with fails("out_of_memory"):
            while True:
                blocks.append(allocate(lib, 16 * MIB))
        lib.release(blocks.pop())
        blocks.append(allocate(lib, 15 * MIB))
        for block in blocks:
            lib.release(block)
        lib.cuda_empty_cache()
        assert statistic(lib, "reserved_bytes.all.current") == 0


BESIDE_PYTHON = """
import ctypes, sys, torch
ctypes.CDLL(sys.argv[1]).torchc_context_new()
def block():
    tensor = torch.empty(100, device="cuda")
    assert torch._C._has_Standard_Deleter(tensor.untyped_storage()._cdata)
    return tensor.data_ptr()
with torch.cuda.stream(torch.cuda.Stream()):
    graph = torch.cuda.CUDAGraph()
    before = {block() for _ in range(3)}
    graph.capture_begin()
    inside = {block() for _ in range(3)}
    graph.capture_end()
    assert not inside & (before | {block()})
"""


def test_another_user_of_libtorch_keeps_its_graphs_memory_apart():
    subprocess.run([sys.executable, "-W", "ignore", "-c", BESIDE_PYTHON, LIBRARY], check=True)


def replayed(lib, step):
    capture, argument = lib.capture_new(step), lib.ones([8], options=CUDA)
    for _ in range(4):
        lib.capture_run(capture, (argument,))
    return capture, argument


def test_a_replay_is_one_launch(lib):
    capture, argument = replayed(lib, lambda it: lib.sin(lib.cos(lib.sin(it))))
    launches(lib)
    lib.capture_run(capture, (argument,))
    assert [line for line in launches(lib) if "copy" not in line] == ["cuda:0 default graph 3"]


def test_live_graphs_share_no_cublas_workspace_and_released_ones_pass_theirs_on():
    def recorded():
        launches(lib)
        capture, _ = replayed(lib, lambda it: lib.dot(it, it))
        return capture, {line.split()[-1] for line in launches(lib) if "workspace" in line}

    def allocated():
        return statistic(lib, "allocated_bytes.all.current") // MIB

    with Remote() as lib:
        lib.reset()
        _, of_first = recorded()
        second, of_second = recorded()
        assert of_second - of_first
        with_two = allocated()
        lib.release(second)
        recorded()
        assert allocated() == with_two
        replayed(lib, lib.sin)
        assert allocated() == with_two


def test_a_step_that_breaks_a_cuda_graph_leaves_random_numbers_and_later_graphs_working(lib):
    # Its kernel reads the value on the host.
    broken, _ = replayed(lib, lambda it: lib.masked_fill_Tensor(it, lib.isnan(it), lib.sum(it)))
    assert lib.capture_stats(broken) == {"recordings": 2, "replays": 2, "cuda_graph_replays": 0}
    lib.randn([2], options=CUDA)
    whole, _ = replayed(lib, lib.rand_like)
    assert lib.capture_stats(whole)["cuda_graph_replays"] == 2
