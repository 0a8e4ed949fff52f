"""Paths and formats; and that tensors do not depend on where they came from."""

import os
import stat

import pytest
import torch

from .file_checks import assert_same, refusal

OLD, NEW = {"a": torch.arange(50_000.0)}, {"a": torch.zeros(60_000)}
each_format = pytest.mark.parametrize("form", ["torch", "safetensors", "npz"])


@pytest.mark.parametrize(
    ("name", "form"),
    [("a.pt", "torch"), ("a", "torch"), ("é b.SafeTensors", "safetensors"), ("a.npz", "npz")],
)
def test_the_extension_chooses_the_format(lib, tmp_path, name, form):
    lib.io_save(OLD, str(tmp_path / name))
    assert lib.io_file_format(str(tmp_path / name)) == form
    assert (tmp_path / name).read_bytes() == lib.io_save_bytes(OLD, form)
    assert os.listdir(tmp_path) == [name]


def test_wrong_arguments(lib, path, tmp_path):
    assert "not 'onnx'" in refusal(lib.io_save, OLD, str(path), "onnx")
    assert "only safetensors" in refusal(lib.io_save_bytes, OLD, "torch", {"a": "b"})
    assert "got str" in refusal(lib.io_load_bytes, "a.pt", kind="type")
    assert f"{path}': No such file" in refusal(lib.io_load, str(path), kind="io")
    assert "No such file" in refusal(lib.io_save, OLD, str(path / "a"), kind="io")
    assert "folder" in refusal(lib.io_load, str(tmp_path), kind="io")
    assert "folder" in refusal(lib.io_save, OLD, str(tmp_path), kind="io")
    assert os.listdir(tmp_path) == []


def test_a_pipe_is_neither_waited_for_nor_replaced(lib, path):
    os.mkfifo(path)
    assert "pipe" in refusal(lib.io_load, str(path), kind="io")
    assert "pipe" in refusal(lib.io_save, OLD, str(path), kind="io")
    assert path.is_fifo()


@each_format
def test_tensors_do_not_depend_on_the_bytes(lib, form):
    data = lib.handle(torch.tensor(list(lib.io_save_bytes(OLD, form)), dtype=torch.uint8))
    loaded = lib.io_load_bytes(data)
    lib.zero_(data)
    assert_same(lib, loaded, OLD)


@each_format
def test_tensors_do_not_depend_on_the_file(lib, path, form):
    changes = [
        lambda: lib.io_save(loaded, str(path), form),
        lambda: lib.io_save(NEW, str(path), form),
        lambda: torch.save(NEW, path),
        lambda: os.truncate(path, 0),
        path.unlink,
    ]
    for change in changes:
        lib.io_save(OLD, str(path), form)
        loaded = lib.io_load(str(path))
        change()
        assert torch.equal(lib.read(loaded["a"]), OLD["a"])


def test_a_save_keeps_links_and_permissions(lib, path, tmp_path):
    link = tmp_path / "latest"
    link.symlink_to(path.name)
    lib.io_save(OLD, str(link))
    (tmp_path / "plain").touch()
    assert path.stat().st_mode == (tmp_path / "plain").stat().st_mode
    path.chmod(0o640)
    lib.io_save(NEW, str(link))
    assert link.is_symlink()
    assert stat.S_IMODE(path.stat().st_mode) == 0o640
    assert torch.equal(torch.load(path)["a"], NEW["a"])


def test_asking_for_cuda_gives_it_or_the_reason(lib, path):
    torch.save(OLD, path)
    if torch.cuda.is_available():
        assert lib.info(lib.io_load(str(path), "cuda")["a"])["device"] == "cuda:0"
    else:
        message = refusal(lib.io_load, str(path), "cuda", kind="unavailable")
        assert lib.cuda_unavailable_reason() in message


@each_format
def test_a_large_load_into_used_memory(lib, path, form):
    """Past 64 MiB, such memory is filled another way. Odd lengths reach that copy's edges."""
    lib.scope_open()
    saved = {
        str(i): lib.randint(256, [3_000_001 + i], options={"dtype": "uint8"}) for i in range(24)
    }
    lib.io_save(saved, str(path), form)
    for _ in range(3):
        lib.scope_open()
        loaded = lib.io_load(str(path))
        assert all(lib.equal(loaded[key], saved[key]) for key in saved)
        for tensor in loaded.values():
            lib.zero_(tensor)
        lib.scope_close()
    lib.scope_close()
