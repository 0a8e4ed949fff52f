"""Truncated, corrupt and absurd files each get an error, in a process with little memory."""

import gzip
import io
import pickle
import struct
import zipfile

import numpy as np
import pytest
import safetensors.torch
import torch
from harness.remote import Remote

from . import file_samples as samples
from .file_checks import refusal
from .file_samples import numpy_bytes, safetensors_bytes, torch_bytes, zip_bytes

HEADROOM = 256 << 20


@pytest.fixture(scope="module")
def remote():
    with Remote(TORCHC_STOCK_KERNELS="1") as capped:
        capped.io_load_bytes(torch_bytes(torch.ones(1)))
        capped.cap_memory(HEADROOM)
        yield capped


class Call:
    """Pickles as a call that Python's own saver would never write."""

    def __init__(self, function, *arguments):
        self.reduced = function, arguments

    def __reduce__(self):
        return self.reduced


def view(offset, shape, strides, of=(0.0, 1.0, 2.0, 3.0)):
    storage = torch.tensor(of)._typed_storage()
    return Call(torch._utils._rebuild_tensor_v2, storage, offset, shape, strides, False, {})


def sparse(layout, *parts):
    parts = tuple(torch.tensor(part) if isinstance(part, list) else part for part in parts)
    return Call(torch._utils._rebuild_sparse_tensor, layout, parts)


def archive(opcodes, compression=zipfile.ZIP_STORED):
    return zip_bytes({"a/data.pkl": b"\x80\x02" + opcodes + b"."}, compression)


def npy(descr, shape, data=b""):
    buffer = io.BytesIO()
    fields = {"descr": descr, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(buffer, fields)
    return buffer.getvalue() + data


def one_tensor(dtype="F32", shape=(1,), offsets=(0, 4)):
    return {"dtype": dtype, "shape": shape, "data_offsets": offsets}


def relisted(data, **fields):
    """A zip file whose last entry has other facts in the directory."""
    buffer = io.BytesIO(data)
    with zipfile.ZipFile(buffer, "a") as file:
        for name, value in fields.items():
            setattr(file.filelist[-1], name, value)
        file.comment = b"so that the directory is written"
    return buffer.getvalue()


def doubled(leaf, times):
    for _ in range(times):
        leaf = [leaf, leaf]
    return leaf


def cycle():
    items = []
    items.append({"self": items})
    return items


WHOLE = {
    "zip": lambda: torch_bytes({"a": torch.ones(3)}),
    "legacy": lambda: torch_bytes({"a": torch.ones(3)}, legacy=True),
    "safetensors": lambda: safetensors.torch.save({"a": torch.ones(3)}),
    "npy": lambda: numpy_bytes(np.save, np.ones(3)),
    "npz": lambda: numpy_bytes(np.savez_compressed, a=np.ones(3)),
}


@pytest.mark.parametrize("form", WHOLE)
def test_every_truncation(lib, form):
    data = WHOLE[form]()
    lib.io_load_bytes(data)
    for size in range(len(data)):
        refusal(lib.io_load_bytes, data[:size])


@pytest.mark.parametrize("count", [100, 5_000_000])
def test_one_wrong_bit_in_an_npz(load, count):
    data = bytearray(numpy_bytes(np.savez, np.full(count, 3, np.float32)))
    data[data.rindex(struct.pack("<2f", 3, 3))] ^= 1
    assert "checksum" in refusal(load, data)


ARRAY = npy("<f4", (1,), bytes(4))
BAD = {
    "empty": (lambda: b"", "is empty"),
    "text": (lambda: b"some other text", 'starts with "some other text"'),
    "lfs": (lambda: b"version https://git-lfs.example/spec/v1\n", "git lfs pull"),
    "html": (lambda: b"<!DOCTYPE html>", "web page"),
    "gzip": (lambda: gzip.compress(torch_bytes(1)), "gzip"),
    "pickle": (lambda: pickle.dumps({"a": 1}), "plain pickle"),
    "zipped": (lambda: zip_bytes({"model.pt": torch_bytes(1)}), "'model.pt'; unpack"),
    "torchscript": (lambda: zip_bytes({"m/data.pkl": "", "m/constants.pkl": ""}), "TorchScript"),
    "pt2": (lambda: zip_bytes({"m/archive_format": "pt2"}), ".pt2 model"),
    # zip
    "bzip2": (lambda: zip_bytes({"a.npy": ARRAY}, zipfile.ZIP_BZIP2), "other than deflate"),
    "encrypted": (lambda: relisted(zip_bytes({"a.npy": ARRAY}), flag_bits=1), "encrypted"),
    "overlap": (
        lambda: relisted(zip_bytes({"a.npy": ARRAY, "b.npy": ARRAY}), header_offset=0),
        "overlap",
    ),
    "size past the end": (
        lambda: relisted(zip_bytes({"a.npy": ARRAY}), file_size=2**40, compress_size=2**40),
        "truncated or corrupt",
    ),
    "impossible inflation": (
        lambda: relisted(zip_bytes({"a.npy": ARRAY}, zipfile.ZIP_DEFLATED), file_size=2**40),
        "claims to keep",
    ),
    "data bomb": (
        lambda: relisted(
            zip_bytes({"a.npy": bytes(2**22)}), compress_type=zipfile.ZIP_DEFLATED, file_size=2**31
        ),
        "would inflate",
    ),
    "pickle bomb": (lambda: archive(b"]" * 2**23, zipfile.ZIP_DEFLATED), "would inflate"),
    # pickle
    "wrong bit": (lambda: torch_bytes("abcdef").replace(b"abcdef", b"abcdeg"), "checksum"),
    "deep": (lambda: archive(b"N" + b"\x85" * 100_000), "nest more than 200"),
    "shared deep": (lambda: torch_bytes(doubled(1, 60)), "expands to more"),
    "shared text": (lambda: torch_bytes(["x" * 2**20] * 2**12), "expands to more"),
    "cycle": (lambda: torch_bytes(cycle()), "contains itself"),
    "long string": (lambda: archive(b"\x8d" + struct.pack("<Q", 2**62)), "truncated or corrupt"),
    "memo": (lambda: archive(b"Nr\xff\xff\xff\xff"), "memo index"),
    "stack": (lambda: archive(b"N(R"), "too little on the stack"),
    "colliding keys": (lambda: torch_bytes({float("nan"): i for i in range(9999)}), "all alike"),
    "missing storage": (
        lambda: torch_bytes(torch.ones(1)).replace(b"data/0", b"data/9"),
        "'archive/data/0' is missing",
    ),
    "short storage": (
        lambda: zip_bytes(
            samples.zip_entries(torch_bytes(torch.ones(9))) | {"archive/data/0": "ab"}
        ),
        "has 2 bytes, not 36",
    ),
    # tensors
    "shape": (lambda: torch_bytes(view(0, (5,), (1,))), "reaches outside"),
    "offset": (lambda: torch_bytes(view(4, (), ())), "reaches outside"),
    "negative offset": (lambda: torch_bytes(view(-1, (1,), (1,))), "reaches outside"),
    "negative stride": (lambda: torch_bytes(view(0, (2,), (-1,))), "reaches outside"),
    "wrapping stride": (lambda: torch_bytes(view(0, (5,), (2**62,))), "reaches outside"),
    "few strides": (lambda: torch_bytes(view(0, (2, 2), (1,))), "reaches outside"),
    "wrapping shape": (lambda: torch_bytes(view(0, (2**40, 2**40), (0, 0))), "no tensor can"),
    "dimensions": (lambda: torch_bytes(view(0, (1,) * 65, (1,) * 65)), "limit is 64"),
    "coo index": (lambda: torch_bytes(sparse(torch.sparse_coo, [[9]], [1.0], (3,))), "index 9"),
    "not coalesced": (
        lambda: torch_bytes(sparse(torch.sparse_coo, [[1, 0]], [1.0, 2.0], (3,), True)),
        "uncoalesced",
    ),
    "csr index": (
        lambda: torch_bytes(sparse(torch.sparse_csr, [0, 1], [9], [1.0], (1, 3))),
        "col_indices",
    ),
    "endless indices": (
        lambda: torch_bytes(
            sparse(
                torch.sparse_coo, view(0, (1, 2**50), (0, 0), [0]), view(0, (2**50,), (0,)), (3,)
            )
        ),
        "expands to more",
    ),
    # safetensors
    "header size": (lambda: struct.pack("<Q", 2**60) + b'{"a":1}', "limit is 100000000"),
    "json depth": (lambda: safetensors_bytes(b'{"a":' + b"[" * 100_000), "nests more than 200"),
    "json syntax": (lambda: safetensors_bytes(b'{"a"}'), "malformed"),
    "repeated name": (lambda: safetensors_bytes(b'{"a":1,"b":2,"a":3}'), "'a' twice"),
    "dtype": (lambda: safetensors_bytes({"a": one_tensor("F6_E2M3")}), "no dtype F6_E2M3"),
    "range": (lambda: safetensors_bytes({"a": one_tensor(shape=[2])}, bytes(4)), "do not span"),
    "huge tensor": (
        lambda: safetensors_bytes({"a": one_tensor("U8", [2**40], [0, 2**40])}),
        "truncated or corrupt",
    ),
    "shared range": (
        lambda: safetensors_bytes({"a": one_tensor(), "b": one_tensor()}, bytes(4)),
        "overlap",
    ),
    # numpy
    "huge array": (lambda: npy("<f8", (2**40,)), "truncated or corrupt"),
    "negative size": (lambda: npy("<f8", (-1,)), "no tensor can"),
    "endless lists": (lambda: npy("<U1", (2**40, 0)), "expands to more"),
    "endless strings": (lambda: npy("<U0", (2**40,)), "expands to more"),
    "header": (lambda: ARRAY.replace(b"False", b"f(42)"), "header of an array"),
    "header length": (lambda: b"\x93NUMPY\2\0\xff\xff\xff\xff", "limit is 10000"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_refused_with_its_cause(load, path, name):
    make, cause = BAD[name]
    message = refusal(load, make())
    assert message.startswith(f"cannot load '{path}': ")
    assert cause in message


def test_a_file_larger_than_memory_fails_but_its_shapes_can_be_read(lib, path):
    size = 4 * HEADROOM
    with path.open("wb") as file:
        file.truncate(file.write(npy("|u1", (size,))) + size)
    refusal(lib.io_load, str(path), kind="out_of_memory")
    assert lib.info(lib.io_load(str(path), "meta"))["shape"] == (size,)
