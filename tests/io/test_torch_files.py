"""torch.save files, both ways."""

import argparse
import collections
import io
import mmap
import os
import pickle
import struct
import zipfile

import numpy as np
import pytest
import torch

from . import file_samples as samples
from .file_checks import assert_same, described, refusal
from .file_samples import torch_bytes

both_formats = pytest.mark.parametrize("legacy", [False, True], ids=["zip", "legacy"])


def back_in_python(lib, data):
    """Through our saver, and Python's default loader."""
    return torch.load(io.BytesIO(lib.io_save_bytes(data)))


@both_formats
@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
@pytest.mark.parametrize(
    "make",
    [samples.checkpoint, samples.python_data, samples.views, samples.numpy_data],
)
def test_loads_what_python_saves(lib, load, make, protocol, legacy):
    data = make()
    assert_same(lib, load(torch_bytes(data, legacy, pickle_protocol=protocol)), data)


@pytest.mark.parametrize("make", [samples.checkpoint, samples.python_data, samples.views])
def test_python_loads_what_we_save(lib, path, make):
    data = make()
    lib.io_save(data, str(path))
    assert described(torch.load(path)) == described(data)
    assert described(torch.load(path, mmap=True)) == described(data)
    assert zipfile.ZipFile(path).testzip() is None
    assert_same(lib, lib.io_load(str(path)), data)


def test_python_resumes_training_from_our_copy_of_its_checkpoint(lib, load):
    copy = back_in_python(lib, load(torch_bytes(samples.checkpoint())))
    model = torch.nn.Sequential(torch.nn.Linear(3, 2), torch.nn.BatchNorm1d(2))
    optimizer = torch.optim.Adam(model.parameters())
    model.load_state_dict(copy["model"])
    optimizer.load_state_dict(copy["optimizer"])
    resumed = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
    assert described(copy | resumed) == described(samples.checkpoint())
    assert copy["step"] == 2**40


@both_formats
@pytest.mark.filterwarnings("ignore:.*experimental")
def test_every_dtype_both_ways(lib, load, legacy):
    data = {str(dtype): samples.pattern(dtype) for dtype in samples.PLAIN_DTYPES}
    assert len(data) >= 27
    loaded = load(torch_bytes(data, legacy))
    assert_same(lib, loaded, data)
    assert described(back_in_python(lib, loaded)) == described(data)


@both_formats
def test_views_share_their_storage_both_ways(lib, load, legacy):
    data = samples.views()
    loaded = load(torch_bytes(data, legacy))
    for name, tensor in data.items():
        assert lib.info(loaded[name])["strides"] == tensor.stride()
    copy = back_in_python(lib, loaded)
    for each in data, copy:
        each["base"].neg_()
    lib.neg_(loaded["base"])
    assert_same(lib, loaded, data)
    assert described(copy) == described(data)
    assert copy["again"] is copy["base"]


@both_formats
def test_parameters_and_flags_both_ways(lib, load, legacy):
    data = samples.special_tensors()
    loaded = load(torch_bytes(data, legacy))
    assert_same(lib, loaded, data)
    copy = back_in_python(lib, loaded)
    assert described(copy) == described(data)
    for name, tensor in data.items():
        assert lib.info(loaded[name])["requires_grad"] == tensor.requires_grad, name
        assert copy[name].requires_grad == tensor.requires_grad, name
        assert copy[name].stride() == tensor.stride(), name


@both_formats
@pytest.mark.parametrize("make", [samples.sparse_tensors, samples.quantized_tensors])
@pytest.mark.filterwarnings("ignore")
def test_sparse_and_quantized_both_ways(lib, load, make, legacy):
    data = make()
    loaded = load(torch_bytes(data, legacy))
    for name, tensor in data.items():
        dense = lib.dequantize_self if tensor.is_quantized else lib.to_dense
        expected = tensor.dequantize() if tensor.is_quantized else tensor.to_dense()
        assert_same(lib, dense(loaded[name]), expected)
    assert described(back_in_python(lib, loaded)) == described(data)


def test_a_newer_dtype_keeps_requires_grad(lib):
    tensor = samples.pattern(torch.float8_e4m3fn).requires_grad_()
    assert back_in_python(lib, tensor).requires_grad


@pytest.mark.parametrize("protocol", [2, 5])
def test_other_containers_are_read_as_plain_ones(load, protocol):
    loaded = load(torch_bytes(samples.containers(), pickle_protocol=protocol))
    assert loaded == [{"a": [1]}, {"a": 2, "b": 1}, [1, 2], [7], [8], b"\xffa", b"", (2, 3)]


def test_integers_past_64_bits_are_read_as_their_digits(load):
    numbers = [2**64, -(2**63) - 1, -(2**64), 10**40, -(2**200)]
    numbers.append(np.random.default_rng(0).bit_generator.state["state"]["state"])
    assert load(torch_bytes(numbers)) == [str(number) for number in numbers]


def test_a_big_dict_with_nested_keys(load):
    data = {((i,), (0,)): i for i in range(2100)}
    assert load(torch_bytes(data)) == data


@both_formats
def test_tensors_from_a_gpu_go_to_the_device_asked_for(lib, load, monkeypatch, legacy):
    monkeypatch.setattr(torch.serialization, "location_tag", lambda _: "cuda:3")
    data = samples.checkpoint()
    saved = torch_bytes(data, legacy)
    assert b"cuda:3" in saved
    assert_same(lib, load(saved), data)
    assert_same(lib, load(saved, device="cpu"), data)
    info = lib.info(load(saved, device="meta")["model"]["0.weight"])
    assert (info["device"], info["shape"]) == ("meta", (2, 3))


def test_meta_tensors_stay_meta(lib, load):
    loaded = load(torch_bytes(torch.empty(2**20, 2**20, device="meta").t()))
    copy = back_in_python(lib, loaded)
    assert (copy.is_meta, copy.shape, copy.stride()) == (True, (2**20, 2**20), (1, 2**20))


@pytest.mark.filterwarnings("ignore")
def test_sparse_shapes_are_read_on_the_meta_device(lib, load):
    data = samples.sparse_tensors()
    loaded = load(torch_bytes(data), device="meta")
    for name, tensor in data.items():
        assert tuple(lib.tensor_shape(loaded[name])) == tensor.shape


def test_a_file_from_a_big_endian_machine(lib, load):
    data = [torch.tensor([1.5, -2.0]), torch.tensor([1 + 2j])]
    entries = samples.zip_entries(torch_bytes(data))
    entries["archive/byteorder"] = b"big"
    entries["archive/data/0"] = struct.pack(">2f", 1.5, -2)
    entries["archive/data/1"] = struct.pack(">2f", 1, 2)
    assert_same(lib, load(samples.zip_bytes(entries)), data)


def test_a_file_from_python_2(lib, load):
    """Byte strings, a dict as a list of pairs, a decimal int, and a GPU's storage class."""
    preamble = [torch.serialization.MAGIC_NUMBER, 1001, {}]
    data = (
        b"\x80\x02ccollections\nOrderedDict\n](](U\x01wctorch._utils\n_rebuild_tensor\n"
        b"((U\x07storagectorch.cuda\nFloatStorage\nU\x011U\x06cuda:0K\x03(U\x012K\x01K\x02ttQ"
        b"K\x00K\x02\x85K\x01\x85tRe](U\x01nI1099511627776\nee\x85R."
    )
    storages = pickle.dumps(["1"], 2) + struct.pack("<q3f", 3, 1, 2, 3)
    loaded = load(b"".join(pickle.dumps(part, 2) for part in preamble) + data + storages)
    assert_same(lib, loaded, {"w": torch.tensor([2.0, 3.0]), "n": 2**40})


def test_a_file_that_was_zipped_again(lib, load):
    data = samples.checkpoint()
    entries = {"__MACOSX/._x": b"", "archive/": b""} | samples.zip_entries(torch_bytes(data))
    assert_same(lib, load(samples.zip_bytes(entries, zipfile.ZIP_DEFLATED)), data)


def test_a_file_saved_without_checksums(lib, load, monkeypatch):
    monkeypatch.setattr(torch.utils.serialization.config.save, "compute_crc32", False)
    assert_same(lib, load(torch_bytes(samples.views())), samples.views())


def test_a_file_that_python_edited_in_place(lib, path):
    torch.save(torch.zeros(3), path)
    with torch.serialization.set_default_mmap_options(mmap.MAP_SHARED):
        torch.load(path, mmap=True).fill_(7)
    assert_same(lib, lib.io_load(str(path)), torch.full([3], 7.0))


def test_large_tensors_are_read_in_pieces_on_several_threads(lib, load):
    data = [torch.arange(5_000_001, dtype=torch.int32), torch.arange(3)]
    threads = lib.runtime_thread_count()
    lib.runtime_set_thread_count(3)
    loaded = lib.read(load(torch_bytes(data)))
    lib.runtime_set_thread_count(threads)
    assert all(map(torch.equal, loaded, data))


class Tagged(torch.Tensor):
    pass


class Payload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (self.path,)


@both_formats
def test_a_whole_module_is_refused_with_the_line_to_use(load, legacy):
    message = refusal(load, torch_bytes(samples.trained()[0], legacy))
    assert "whole module torch.nn.modules.container.Sequential" in message
    assert "torch.save(model.state_dict(), path)" in message


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (lambda: torch.nn.Linear(1, 1), "torch.nn.modules.linear.Linear"),
        (lambda: samples.trained()[1], "torch.optim.adam.Adam"),
        (lambda: argparse.Namespace(rate=0.1), "argparse.Namespace"),
        (lambda: os.terminal_size((1, 2)), "os.terminal_size"),
        (lambda: collections.UserDict(a=1), "UserDict"),
        (lambda: torch.nn.ReLU, "torch.nn.modules.activation.ReLU"),
        (lambda: torch.ones(1).as_subclass(Tagged), "Tagged"),
        (lambda: torch.nested.nested_tensor([torch.ones(1), torch.ones(2)]), "nested_tensor"),
        (torch.Generator, "Generator"),
        (lambda: range(3), "range"),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_the_line_in_a_refusal_saves_a_loadable_file(lib, load, path, make, name):
    data = {"step": 1, "run's": [None, make()]}
    message = refusal(load, torch_bytes(data))
    assert name in message
    assert 'at data["run\'s"][1]' in message
    line = message.split("save plain data: ")[1].split(". To run")[0]
    exec(line, {"torch": torch, "data": data, "path": path})
    assert lib.io_load(str(path))["step"] == 1


@both_formats
def test_no_code_is_run(load, tmp_path, legacy):
    assert "posix.mkdir" in refusal(load, torch_bytes(Payload(str(tmp_path / "made")), legacy))
    assert not (tmp_path / "made").exists()


def test_what_python_could_not_load_is_not_saved(lib):
    assert "memory format" in refusal(lib.io_save_bytes, [torch.channels_last], kind="type")
    assert "generator" in refusal(lib.io_save_bytes, [lib.generator_new()], kind="type")
