"""`make test-cuda-host` runs these on the stand-in for CUDA, which has two devices of 2 GiB."""

import torch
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


def test_a_block_that_another_stream_uses_waits_for_it(lib):
    side, tensor = lib.stream_new(), allocate(lib, 100)
    launches(lib)
    lib.record_stream(tensor, side)
    lib.release(tensor)
    assert launches(lib) == ["cuda:0 side event"]


def test_live_bytes_count_every_device(lib):
    before = lib.live_bytes()
    tensors = [allocate(lib, MIB, device) for device in ("cuda:0", "cuda:1")]
    assert lib.live_bytes() - before == 2 * MIB
    for tensor in tensors:
        lib.release(tensor)
    assert lib.live_bytes() == before


def test_memory_can_be_used_again_after_running_out():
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
