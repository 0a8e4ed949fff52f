""".npy and .npz files, both ways."""

import io

import numpy as np
import pytest
import torch

from . import file_samples as samples
from .file_checks import assert_same, described, refusal
from .file_samples import numpy_bytes


def arrays():
    grid = np.arange(24).reshape(2, 3, 4) % 5
    return {
        f"{order}{code}{layout}": (grid * (1 + 2j if "c" in code else 1)).astype(
            order + code, layout
        )
        for code in samples.NUMPY_CODES
        for order in "<>"
        for layout in "CF"
    } | {"scalar": np.array(1.5), "empty": np.empty((0, 3)), "vector": np.arange(3)}


def test_npy_in_every_dtype_and_order(lib):
    for array in arrays().values():
        assert_same(lib, lib.io_load_bytes(numpy_bytes(np.save, array)), array)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy_in_every_version(lib, load, version):
    array = np.arange(3.0)
    assert_same(lib, load(numpy_bytes(np.lib.format.write_array, array, version)), array)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz(lib, load, save):
    noise = np.random.default_rng(0).integers(0, 256, 600_000, np.uint8)
    data = arrays() | {"a/é": np.array(["cat", "dög"]), "noise": noise}
    assert_same(lib, load(numpy_bytes(save, **data)), data)
    assert load(numpy_bytes(save)) == {}


def test_strings_and_objects_become_plain_data(lib, load):
    words = samples.numpy_data()["strings"]
    for array in words, words.T, words.astype(">U9"), np.array([b"a\0b", b""]), np.array("é"):
        assert load(numpy_bytes(np.save, array)) == array.tolist()
    data = {"weights": np.arange(3.0), "step": 2}
    assert_same(lib, load(numpy_bytes(np.save, data)), data)
    objects = np.asfortranarray(np.array([[1, "a", None], [2.5, "b", True]], dtype=object))
    assert load(numpy_bytes(np.save, objects)) == objects.tolist()


@pytest.mark.parametrize(
    ("dtype", "cause"), [("i4,f4", "structured"), ("M8[s]", "<M8[s]"), (np.longdouble, "<f16")]
)
def test_dtypes_that_tensors_lack(load, dtype, cause):
    assert cause in refusal(load, numpy_bytes(np.save, np.zeros(2, dtype)))


def test_numpy_loads_what_we_save(lib, tmp_path):
    data = {name: torch.from_numpy(array) for name, array in arrays().items() if name[0] != ">"}
    data |= samples.views() | {"a/é": torch.ones(1, requires_grad=True)}
    lib.io_save(data, str(tmp_path / "a.npz"))
    assert described(dict(np.load(tmp_path / "a.npz"))) == described(data)
    for tensor in data.values():
        assert described(np.load(io.BytesIO(lib.io_save_bytes(tensor, "npy")))) == described(tensor)


def test_what_numpy_cannot_keep(lib):
    half = torch.ones(1, dtype=torch.bfloat16)
    assert "'a' is bfloat16" in refusal(lib.io_save_bytes, {"a": half}, "npz", kind="type")
    assert "one tensor" in refusal(lib.io_save_bytes, {"a": half}, "npy", kind="type")
    assert "sparse_coo" in refusal(lib.io_save_bytes, lib.to_sparse(half), "npy", kind="type")
    assert "NUL" in refusal(lib.io_save_bytes, {"a\0": torch.ones(1)}, "npz")
