"""`make test-cuda` runs this folder. No file is named test_*, so `make test` needs no GPU."""

import subprocess

import pytest
import torch
from harness.data import BUILD, LIBRARY, ROOT, TorchcError, api
from harness.errors import fails
from harness.loopback import LOOPBACK, free_port
from harness.remote import Remote
from torch import nn

CUDA = {"device": "cuda"}


def gpu(lib, tensor):
    return lib.to_device(tensor, "cuda", tensor.dtype)


def test_the_devices_are_pythons(lib):
    assert lib.cuda_is_available()
    assert lib.cuda_unavailable_reason() is None
    assert lib.cuda_device_count() == torch.cuda.device_count()
    assert lib.cuda_device_name() == torch.cuda.get_device_name()
    with pytest.raises(TorchcError, match="there is no cuda:99"):
        lib.context_set_device("cuda:99")


def test_a_hidden_gpu_is_given_as_the_reason():
    with (
        Remote(CUDA_VISIBLE_DEVICES="") as lib,
        pytest.raises(TorchcError, match="CUDA_VISIBLE_DEVICES") as caught,
    ):
        lib.ones([1], options=CUDA)
    assert caught.value.kind == "unavailable"


def test_the_stable_symbols_are_the_locked_ones():
    locked = {line.split()[0] for line in (ROOT / "capi/abi.lock").read_text().splitlines()}
    stable = {function["symbol"] for function in api()["functions"] if function["stable"]}
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", "-j", LIBRARY], text=True)
    assert stable <= set(symbols.split())
    assert stable == {name for name in locked if name.startswith("torchc_")} - {
        item["name"] for item in api()["structs"] + api()["callback_types"]
    }


def test_a_program_linked_as_needed_has_cuda(tmp_path):
    source = tmp_path / "ask.c"
    source.write_text(
        "#include <torchc.h>\nint main(void) { bool there = false;\n"
        "torchc_cuda_is_available(torchc_context_new(), &there); return !there; }\n"
    )
    linking = ["-Wl,--as-needed", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-ltorchc"]
    subprocess.run(
        ["cc", "-O2", f"-I{BUILD}/include", source, "-o", tmp_path / "ask", *linking], check=True
    )
    subprocess.run([tmp_path / "ask"], check=True)


def test_a_seed_gives_pythons_numbers_and_printing(lib):
    torch.manual_seed(3)
    expected = torch.randn(5, device="cuda")
    for seed in (lib.random_manual_seed, lib.cuda_manual_seed, lib.cuda_manual_seed_all):
        seed(3)
        assert lib.tensor_repr(lib.randn([5], options=CUDA)) == repr(expected)
    generator = lib.generator_new("cuda")
    lib.generator_manual_seed(generator, 3)
    assert torch.equal(lib.read(lib.randn_generator([5], generator, options=CUDA)), expected.cpu())


def test_work_goes_to_the_contexts_stream_and_events_order_it(lib):
    big = lib.full([8192, 8192], 1 / 8192, options=CUDA)
    lib.mm(big, big)
    lib.cuda_synchronize()
    side, start, end = lib.stream_new(), lib.event_new(True), lib.event_new(True)
    lib.context_set_stream(side)
    lib.event_record(start)
    product = big
    for _ in range(20):
        product = lib.mm(product, big)
    lib.event_record(end)
    lib.context_set_stream(None)
    assert not lib.stream_query(side)
    assert lib.stream_query(lib.stream_current())
    lib.event_wait(end)
    assert lib.item(lib.sum(product)) == pytest.approx(8192, rel=1e-3)
    assert lib.event_query(end)
    assert lib.event_elapsed_time(start, end) > 0


def test_pinned_memory(lib):
    assert lib.is_pinned(lib.empty_memory_format([4], options={"pin_memory": True}))
    assert lib.is_pinned(lib.pin_memory(torch.ones(2)))


def test_memory_is_counted_given_back_and_survives_running_out(lib):
    def stat(name):
        return lib.cuda_memory_stats()[f"{name}_bytes.all.current"]

    lib.cuda_empty_cache()
    before = stat("allocated"), stat("reserved"), lib.live_bytes()
    held = lib.empty_memory_format([2**28], options=CUDA)
    assert stat("allocated") - before[0] == lib.live_bytes() - before[2] == 2**30
    lib.release(held)
    lib.cuda_empty_cache()
    assert stat("reserved") == before[1]
    with fails("out_of_memory"):
        lib.empty_memory_format([2**42], options=CUDA)
    assert lib.item(lib.sum(lib.ones([3], options=CUDA))) == 3


@pytest.mark.parametrize("name", ["SGD", "Adam", "AdamW", "Adagrad", "RMSprop"])
def test_mixed_precision_training_equals_pythons(lib, name):
    torch.manual_seed(0)
    inputs, theirs = torch.randn(16, 8), nn.Linear(8, 4)
    ours = lib.nn_Linear(8, 4, options=CUDA)
    lib.module_load_state_dict(ours, theirs.state_dict())
    optimizer = getattr(lib, f"optim_{name}")(lib.module_parameters(ours), lr=0.01)
    scaler = lib.amp_GradScaler(2.0**20)
    their_optimizer = getattr(torch.optim, name)(theirs.cuda().parameters(), lr=0.01)
    their_scaler = torch.amp.GradScaler(init_scale=2.0**20)
    for _ in range(10):
        lib.optimizer_zero_grad(optimizer)
        lib.context_set_autocast("cuda", torch.float16)
        output = lib.module_forward(ours, gpu(lib, inputs))
        lib.context_set_autocast("cuda", None)
        assert lib.tensor_dtype(output) == torch.float16
        lib.tensor_backward(
            lib.grad_scaler_scale(scaler, lib.mean(lib.square(output), dtype=torch.float32))
        )
        lib.grad_scaler_step(scaler, optimizer)
        lib.grad_scaler_update(scaler)

        their_optimizer.zero_grad()
        with torch.autocast("cuda"):
            output = theirs(inputs.cuda())
        their_scaler.scale(output.square().mean(dtype=torch.float32)).backward()
        their_scaler.step(their_optimizer)
        their_scaler.update()
    assert lib.grad_scaler_get_scale(scaler) == their_scaler.get_scale() < 2.0**20
    expected = theirs.cpu().state_dict()
    torch.testing.assert_close(
        lib.read(lib.module_state_dict(ours)), expected, rtol=1e-3, atol=1e-4
    )


def test_a_host_hook_runs_in_a_gpu_backward(lib):
    leaf = lib.ones([2], options=CUDA | {"requires_grad": True})
    lib.tensor_register_hook(leaf, lambda gradient: lib.mul_Scalar(gradient, 7))
    lib.tensor_backward(lib.sum(leaf))
    assert lib.read(lib.tensor_grad(leaf)).tolist() == [7, 7]


def test_checkpoints_cross_devices(lib, tmp_path):
    path, saved = str(tmp_path / "saved.pt"), torch.arange(6.0).cuda()
    torch.save({"x": saved}, path)
    assert lib.tensor_device(lib.io_load(path)["x"]) == torch.device("cpu")
    loaded = lib.io_load(path, "cuda")
    assert lib.tensor_device(loaded["x"]) == torch.device("cuda:0")
    lib.io_save(loaded, path)
    assert torch.equal(torch.load(path)["x"].cuda(), saved)


@pytest.mark.parametrize("exported_on", ["cpu", "cuda"])
def test_an_exported_model_loads_to_the_gpu_and_replays_as_a_cuda_graph(lib, tmp_path, exported_on):
    layers = (
        nn.Conv2d(3, 8, 3),
        nn.BatchNorm2d(8),
        nn.ReLU(),
        nn.Flatten(2),
        nn.TransformerEncoderLayer(36, 4, 32, batch_first=True),
    )
    theirs, path = nn.Sequential(*layers).eval().to(exported_on), str(tmp_path / "model.pt2")
    torch.export.save(torch.export.export(theirs, (torch.randn(2, 3, 8, 8).to(exported_on),)), path)
    capture = lib.capture_of_module(lib.model_load(path, "cuda"))
    lib.context_set_grad_enabled(False)
    for _ in range(5):
        images = torch.randn(2, 3, 8, 8)
        output = lib.capture_run(capture, (gpu(lib, images),))
        torch.testing.assert_close(lib.read(output), theirs.cpu()(images), rtol=1e-2, atol=1e-2)
    assert lib.capture_stats(capture)["cuda_graph_replays"] >= 3


@pytest.mark.parametrize("backend", ["nccl", "gloo"])
def test_a_group_of_one_trains_on_the_gpu(lib, backend):
    group = lib.process_group_new(LOOPBACK, free_port(), 0, 1, backend, 60)
    tensor = gpu(lib, torch.tensor([1.0, 2]))
    lib.process_group_all_reduce(group, tensor)
    lib.process_group_broadcast(group, tensor)
    lib.process_group_barrier(group)
    gathered = lib.process_group_all_gather(group, tensor)
    assert lib.read(lib.process_group_reduce_scatter(group, gathered)).tolist() == [1, 2]
    layer = lib.nn_Linear(2, 1, bias=False, options=CUDA)
    lib.tensor_backward(
        lib.module_forward(lib.distributed_DistributedDataParallel(layer, group), tensor)
    )
    assert lib.read(lib.tensor_grad(lib.module_parameters(layer)[0])).tolist() == [[1, 2]]


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.Sequential(nn.Conv2d(8, 8, 3, padding=1), nn.BatchNorm2d(8), nn.ReLU())
        self.second = nn.Conv2d(8, 8, 3, padding=1)

    def forward(self, x):
        return (self.second(self.first(x)) + x).relu()


def test_fused_convolutions_keep_values_strides_and_nans_and_follow_training(lib, tmp_path):
    theirs, images, path = Residual().eval(), torch.randn(2, 8, 9, 9), str(tmp_path / "model.pt2")
    torch.export.save(torch.export.export(theirs, (images,)), path)
    ours = lib.model_load(path, "cuda")
    capture, optimizer = (
        lib.capture_of_module(ours),
        lib.optim_Adam(lib.module_parameters(ours), 0.1),
    )

    def check(inputs):
        theirs.load_state_dict(lib.read(lib.module_state_dict(ours)))
        expected, inputs = theirs(inputs), gpu(lib, inputs)
        lib.context_set_grad_enabled(False)
        replayed = [lib.capture_run(capture, (inputs,)) for _ in range(3)]
        for output in (lib.module_forward(ours, inputs), *replayed):
            assert lib.info(output)["strides"] == expected.stride()
            torch.testing.assert_close(
                lib.read(output), expected, rtol=1e-2, atol=1e-2, equal_nan=True
            )
        lib.context_set_grad_enabled(True)

    check(images)
    lib.tensor_backward(lib.sum(lib.module_forward(ours, gpu(lib, images))))
    lib.optimizer_step(optimizer)
    check(images)
    assert lib.capture_stats(capture)["cuda_graph_replays"] >= 3
    check(torch.full_like(images, torch.nan))
