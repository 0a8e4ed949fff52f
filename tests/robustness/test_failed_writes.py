"""A call that fails leaves the tensors that it would have written with their shapes."""

import pytest
import torch
from harness.data import TorchcError
from harness.errors import fails

HUGE = 2**44


def state(lib, tensor):
    info = lib.info(tensor)
    layout = [info[name] for name in ("layout", "shape", "strides", "storage_offset")]
    return layout, lib.read(tensor).tolist()


def assert_refused_whole(lib, call, *tensors):
    before = [state(lib, tensor) for tensor in tensors]
    with pytest.raises(TorchcError):
        call()
    assert [state(lib, tensor) for tensor in tensors] == before


@pytest.fixture
def view(lib):
    return lib.handle(torch.arange(24.0).view(4, 6)[1:, 1::2].t())


def vast(lib, *shape):
    return lib.expand(torch.ones(1), shape)


WRITES = {
    "resize": lambda lib, x: lib.resize_(x, [HUGE]),
    "bytes overflow": lambda lib, x: lib.resize_(x, [2**62]),
    "count overflows": lambda lib, x: lib.resize_(x, [2**40, 2**40]),
    "wrong format": lambda lib, x: lib.resize_(x, [2, 9], torch.channels_last),
    "resize_as": lambda lib, x: lib.resize_as_(x, vast(lib, HUGE)),
    "set": lambda lib, x: lib.set__source_Tensor_storage_offset(x, torch.ones(3), 1, [HUGE], [1]),
    "set offset": lambda lib, x: lib.set__source_Tensor_storage_offset(x, torch.ones(3), HUGE, [2]),
    "pointwise": lambda lib, x: lib.exp_out(vast(lib, HUGE), x),
    "factory": lambda lib, x: lib.zeros_out([HUGE], x),
    "product": lambda lib, x: lib.mm_out(vast(lib, 2**22, 1), vast(lib, 1, 2**22), x),
    "composite": lambda lib, x: lib.outer_out(vast(lib, 2**22), vast(lib, 2**22), x),
    "list": lambda lib, x: lib.unbind_copy_int_out(vast(lib, 1, HUGE), 0, [x]),
    "bad index": lambda lib, x: lib.index_select_out(torch.ones(2, 2), 0, torch.tensor([5]), x),
    "by name": lambda lib, x: lib.dispatch_call("resize_", (x, [HUGE])),
    "out by name": lambda lib, x: lib.dispatch_call("neg.out", (vast(lib, HUGE),), {"out": x}),
}


@pytest.mark.parametrize("inference", [False, True])
@pytest.mark.parametrize("write", WRITES)
def test_a_failed_write_keeps_the_tensor(lib, view, write, inference):
    lib.context_set_inference_mode(inference)
    assert_refused_whole(lib, lambda: WRITES[write](lib, view), view)


def test_an_out_that_was_resized_goes_back_if_the_next_cannot_be(lib, view, tmp_path):
    (tmp_path / "numbers").write_bytes(bytes(16))
    mapped = lib.from_file(str(tmp_path / "numbers"), True, 2, options={"dtype": torch.int64})
    for fixed in (mapped, lib.request("run", "robustness.hosts", "over_own_memory")):
        for call in (
            lambda fixed=fixed: lib.sort_values(torch.rand(99), -1, False, view, fixed),
            lambda fixed=fixed: lib.resize_(fixed, [3]),
        ):
            assert_refused_whole(lib, call, view, fixed)


def test_a_resize_that_works_is_kept(lib, view):
    lib.exp_out(torch.zeros(50), lib.resize_(view, [0]))
    assert lib.read(view).tolist() == [1] * 50


def test_a_quantized_tensor_cannot_be_set_beyond_its_storage(lib):
    quantized = lib.quantize_per_tensor(torch.ones(4), 0.5, 0, torch.quint8)
    storage = lib.tensor_storage(quantized)
    with pytest.raises(TorchcError):
        lib.set__source_Storage_storage_offset(quantized, storage, 0, [HUGE], [1])
    with fails("out_of_memory"):
        lib.resize_(quantized, [HUGE])
    assert lib.read(lib.dequantize_self(quantized)).tolist() == [1] * 4


def test_a_failed_sparse_resize_keeps_the_parts(lib):
    coo, csr = lib.to_sparse_sparse_dim(torch.eye(3), 1), lib.to_sparse_csr(torch.eye(3))
    for call in (
        lambda: lib.sparse_resize_(coo, [3, HUGE], 1, 1),
        lambda: lib.sparse_resize_(coo, [2**62, 3], 1, 1),
        lambda: lib.sparse_resize_and_clear_(coo, [2**62, 2**62], 2, 0),
        lambda: lib.resize_(csr, [HUGE, 3]),
    ):
        assert_refused_whole(lib, call, coo, csr)


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_a_scripted_model_that_fails_keeps_its_arguments_and_buffers(lib, view, tmp_path):
    class Filler(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.kept = torch.nn.Buffer(torch.ones(2))

        def forward(self, source: torch.Tensor, out: torch.Tensor, own: bool):
            return torch.neg(source, out=self.kept if own else out)

    torch.jit.script(Filler()).save(str(tmp_path / "model.pt"))
    model = lib.model_load(str(tmp_path / "model.pt"))
    kept = lib.module_get_buffer(model, "kept")
    for own in (False, True):
        arguments = (vast(lib, HUGE), view, own)
        assert_refused_whole(lib, lambda a=arguments: lib.module_call(model, a), view, kept)
