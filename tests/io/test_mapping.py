"""torchc_io_load_mapped."""

from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch

from .file_checks import assert_same, refusal

DATA = {"a": torch.arange(50_000.0), "flags": torch.tensor([True, False]), "none": torch.ones(0)}


def is_mapped(lib, path):
    return str(path) in Path(f"/proc/{lib.process.pid}/maps").read_text()


@pytest.mark.parametrize("save", [torch.save, safetensors.torch.save_file])
def test_a_mapping_is_private_and_lasts_as_long_as_its_tensors(lib, path, save):
    save(DATA, path)
    original = path.read_bytes()
    lib.scope_open()
    loaded = lib.io_load_mapped(str(path))
    assert is_mapped(lib, path)
    assert_same(lib, loaded, lib.read(lib.io_load(str(path))))
    lib.neg_(loaded["a"])
    assert path.read_bytes() == original
    lib.io_save({}, str(path))
    assert torch.equal(lib.read(loaded["a"]), -DATA["a"])
    assert torch.equal(lib.read(lib.resize_(loaded["a"], [60_000]))[:50_000], -DATA["a"])
    lib.scope_close()
    assert not is_mapped(lib, path)


@pytest.mark.parametrize(
    "save",
    [
        lambda file, array: np.savez_compressed(file, a=array),
        lambda file, array: np.save(file, array.astype(">f8")),
        lambda file, array: np.save(file, array),
        lambda file, array: torch.save(
            [torch.ones(1, dtype=torch.uint8), torch.tensor(array)],
            file,
            _use_new_zipfile_serialization=False,
        ),
    ],
)
def test_every_format_gives_what_reading_gives(lib, path, save):
    with path.open("wb") as file:
        save(file, np.arange(1000.0))
    assert_same(lib, lib.io_load_mapped(str(path)), lib.read(lib.io_load(str(path))))


@pytest.mark.parametrize(("kept", "cause"), [(0, "empty"), (10_000, "truncated")])
def test_a_short_file_is_refused(lib, path, kept, cause):
    path.write_bytes(safetensors.torch.save(DATA)[:kept])
    assert cause in refusal(lib.io_load_mapped, str(path))
